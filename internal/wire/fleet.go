// Package wire turns a config into flows. It is the only importer of the adapters.
package wire

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"github.com/cdckeep/cdckeep/config"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/guard"
	"github.com/cdckeep/cdckeep/internal/keyring"
	"github.com/cdckeep/cdckeep/internal/target"
	"github.com/cdckeep/cdckeep/internal/timeline"
)

// Fleet returns the flows of a config.
func Fleet(c *config.Config) *flow.Fleet {
	local := localFilesOf(c)
	fleet := &flow.Fleet{
		ConfigPath: c.Path, StateDir: local.StateDir, StandardFolder: local.standardFolder, DBA: dba{}, Concurrency: c.Concurrency,
		PruneSchedule: c.PruneSchedule, VerifySchedule: c.VerifySchedule,
		HTTP: flow.HTTP{Listen: c.HTTP.Listen, ProbeListen: c.HTTP.ProbeListen, TLSCert: c.HTTP.TLSCert, TLSKey: c.HTTP.TLSKey, AllowedHosts: c.HTTP.AllowedHosts},
	}
	// The daemon loads no config with a missing secret. A command does without that URL.
	for _, webhook := range c.Webhooks {
		if url, err := webhook.Reveal(); err == nil {
			fleet.Webhooks = append(fleet.Webhooks, url)
		}
	}
	fleet.Heartbeat, _ = c.Heartbeat.Reveal()
	retired := sync.OnceValue(func() []string { return target.RetiredNames(fleet.StateDir, fleet.Flows) })
	keys := Keys(c)
	for _, settings := range c.Flows {
		f := buildFlow(settings, local)
		f.Retired, f.Keys = retired, keys
		fleet.Flows = append(fleet.Flows, f)
	}
	addSiblings(fleet)
	fleet.Resolver = buildExplorer(c, fleet, local, keys)
	return fleet
}

func buildExplorer(c *config.Config, fleet *flow.Fleet, local localFiles, keys []*keyring.Source) *target.Resolver {
	e := &target.Resolver{Flows: fleet.Flows, StateDir: fleet.StateDir, Host: hostName(), File: local.file, Sidecars: local.sidecars, CheckMount: local.Check}
	users := map[string][]*flow.Flow{}
	for i, f := range c.Flows {
		users[f.Connection] = append(users[f.Connection], fleet.Flows[i])
	}
	for _, settings := range c.Connections {
		connection := target.Connection{Name: settings.Name, Root: settings.Root, Users: users[settings.Name], Err: settings.Err}
		if settings.Err != nil { // its guard still covers the files that it does name
			settings.History = slices.DeleteFunc(slices.Clone(settings.History), func(path string) bool { return !filepath.IsAbs(path) })
		}
		if settings.Err == nil || filepath.IsAbs(settings.Offset) {
			connection.Flow = buildFlow(settings.Flow, local)
			connection.Flow.Keys = keys
		}
		e.Connections = append(e.Connections, connection)
	}
	for _, d := range c.DataDirs {
		e.Folders = append(e.Folders, target.Folder{AppData: d.AppData, Path: d.Path, Default: d.Default, Standard: local.standardFolder(d.StandardDir), Names: d.Names, KeepStandard: d.KeepStandard})
	}
	return e
}

func buildFlow(c config.Flow, local localFiles) *flow.Flow {
	f := &flow.Flow{
		Name:         c.Name,
		SnapshotMode: c.SnapshotMode,
		Standard:     local.standardFolder(c.StandardDir),
		Names:        c.Names,
		Retention: flow.Retention{
			Last: c.Retention.KeepLast, Hourly: c.Retention.KeepHourly, Daily: c.Retention.KeepDaily,
			Weekly: c.Retention.KeepWeekly, Monthly: c.Retention.KeepMonthly, Within: c.Retention.KeepWithin,
		},
		KeepStandard:  c.Retention.KeepStandard,
		Schedule:      c.Schedule,
		Zone:          c.Timezone,
		Timeout:       c.Timeout,
		SourceEntry:   c.Source.Entry,
		SourceSlot:    c.Source.Slot,
		MaxLag:        flow.Lag(c.MaxLag),
		CheckSchedule: c.Source.Schedule,
		Watch:         c.Watch,
		TimelineKeep:  c.TimelineKeep,
		StallAfter:    c.StallAfter,
		ExpectRunning: c.ExpectRunning,
		ObserveResume: c.Control.Observe,
		Host:          hostName(),
		Home:          local.StateDir.Flow(c.Name),
	}
	guards := buildGuards(c.Guard)
	if len(guards) > 0 {
		f.GuardID = fmt.Sprintf("%q", c.Guard)
	}
	for i, location := range append([]string{c.Offset}, c.History...) {
		opened := openStore(c, location, local)
		if i == 0 {
			f.Offset, f.Controller, f.Source = opened.Store, opened.Controller, opened.Source
		} else {
			f.Histories = append(f.Histories, opened.Store)
		}
		if opened.Guard != nil && !slices.Contains(guards, opened.Guard) {
			guards, f.GuardID = append(guards, opened.Guard), f.GuardID+location
		}
	}
	if c.Source.URL.IsSet() {
		f.Source = source{c.Source}
	}
	f.Sidecars = local.sidecars(c.Sidecars, append([]string{c.Offset, c.Guard.PIDFile}, c.History...))
	f.Guard = timeline.CheckedGuard(guards, f.Home)
	if f.Controller == nil {
		f.Controller = buildControl(c, f)
	}
	for _, d := range c.Destinations {
		f.Destinations = append(f.Destinations, buildDestination(d, c.Name, local))
	}
	return f
}

var hostName = sync.OnceValue(func() string {
	name, _ := os.Hostname() // the installation's id tells writers apart without it
	return name
})

func buildGuards(c config.Guard) (guards flow.Guards) {
	if c.Systemd != "" {
		guards = append(guards, guard.Systemd(c.Systemd))
	}
	if c.PIDFile != "" {
		guards = append(guards, guard.PIDFile(c.PIDFile))
	}
	if c.Process != "" {
		guards = append(guards, guard.Process(regexp.MustCompile(c.Process))) // config has compiled it once
	}
	if c.HTTP != "" {
		guards = append(guards, guard.HTTP(c.HTTP))
	}
	if len(c.Command) > 0 {
		guards = append(guards, guard.Command(c.Command))
	}
	return guards
}
