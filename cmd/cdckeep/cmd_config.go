package main

import (
	"cmp"
	"time"

	"github.com/spf13/cobra"

	"github.com/cdckeep/cdckeep/config"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/wire"
	"github.com/cdckeep/cdckeep/internal/words"
)

const runsShown = 3

type configReport struct {
	Path     string       `json:"path"`
	StateDir string       `json:"state_dir"`
	Flows    []flowReport `json:"flows"`
	Warnings []string     `json:"warnings"`
}

type flowReport struct {
	Flow         string      `json:"flow"`
	Offset       string      `json:"offset"`
	Histories    []string    `json:"histories"`
	Sidecars     []string    `json:"sidecars"`
	Mount        string      `json:"mount,omitempty"`
	Destinations []string    `json:"destinations"`
	BackupMounts []string    `json:"destination_mounts,omitempty"`
	Encrypted    []string    `json:"encrypted_destinations,omitempty"`
	StandardDir  string      `json:"standard_dir"`
	Schedule     string      `json:"schedule"`
	Timezone     string      `json:"timezone"`
	NextRuns     []time.Time `json:"next_runs"`
	SampleName   string      `json:"sample_name"`
}

func (a *app) configCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "config",
		Short: "Check the config",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(&cobra.Command{
		Use:   "check",
		Short: "Check the config, and show each flow's paths, next runs and a sample backup name",
		Long:  "Check the config file, or the CDCKEEP_* variables that stand for one, and show what it comes to. It reads no state. Exits 2 on an error.",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			loaded, err := wire.LoadComplete(a.configPath)
			if err != nil {
				return err
			}
			report := configReport{loaded.Path, loaded.StateDir, []flowReport{}, append([]string{}, loaded.Warnings...)}
			fleet := wire.Fleet(loaded)
			if err := fleet.Resolver.CheckAliases(command.Context()); err != nil {
				return err
			}
			for i, f := range fleet.Flows {
				report.Flows = append(report.Flows, reportFlow(loaded.Flows[i], f, time.Now()))
			}
			for _, source := range wire.Keys(loaded) { // only a warning, since the service may have a key that this user lacks
				if failure := problem.From(source.Load().Err()); failure != nil {
					report.Warnings = append(report.Warnings, failure.Message+"; "+failure.Next)
				}
			}
			if !a.json {
				a.printConfig(report)
			}
			a.warn("cdckeep", report.Warnings...)
			return a.finish(report, false)
		},
	})
	return command
}

func reportFlow(c config.Flow, f *flow.Flow, now time.Time) flowReport {
	report := flowReport{
		Flow: c.Name, Offset: f.Offset.Location(), Histories: []string{}, Sidecars: append([]string{}, c.Sidecars...),
		Mount: c.Mount, StandardDir: c.StandardDir, Schedule: c.Schedule.String(), Timezone: c.Timezone.String(),
		NextRuns: []time.Time{}, SampleName: c.Names.Automatic(now, nil),
	}
	for _, history := range f.Histories {
		report.Histories = append(report.Histories, history.Location())
	}
	for _, destination := range f.Destinations {
		report.Destinations = append(report.Destinations, destination.Location(""))
	}
	for i, destination := range c.Destinations {
		if destination.Encrypt != nil {
			report.Encrypted = append(report.Encrypted, report.Destinations[i])
		}
		if destination.Mount != "" {
			report.BackupMounts = append(report.BackupMounts, destination.Mount)
		}
	}
	for next := c.Schedule.Next(now); !next.IsZero() && len(report.NextRuns) < runsShown; next = c.Schedule.Next(next) {
		report.NextRuns = append(report.NextRuns, next)
	}
	return report
}

func (a *app) printConfig(report configReport) {
	for _, f := range report.Flows {
		a.printf("%s\n", f.Flow)
		t := table{out: a.stdout, indent: "  "}
		t.facts("offset", f.Offset)
		t.facts("history", f.Histories...)
		t.facts("sidecars", f.Sidecars...)
		if f.Mount != "" {
			t.facts("mount", f.Mount)
		}
		t.facts("automatic backups", f.Destinations...)
		t.facts("encrypted", f.Encrypted...)
		t.facts("backup mounts", f.BackupMounts...)
		t.facts("standard backups", f.StandardDir)
		t.facts("sample name", f.SampleName)
		t.facts("schedule", f.Schedule+" ("+f.Timezone+")")
		for _, next := range f.NextRuns {
			t.facts("next run", next.Format(time.RFC3339))
		}
		t.print()
		a.printf("\n")
	}
	a.printf("%s is valid: %s, state_dir %s\n", cmp.Or(report.Path, "the environment"), words.Count(len(report.Flows), "flow"), report.StateDir)
}
