// Package daemon protects a fleet of flows on their schedules, and serves the page, the API and metrics.
package daemon

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/service"
	"github.com/cdckeep/cdckeep/internal/status"
	"github.com/cdckeep/cdckeep/internal/timeline"
	"github.com/cdckeep/cdckeep/systemd"
)

// statusEvery is how often systemd's status line is brought up to date.
const statusEvery = 5 * time.Second

// Options is what a daemon needs from its caller. The zero value is that of "cdckeep daemon".
type Options struct {
	// ConfigPath names the config file. If it is empty, the config is looked for as by [config.FindAndLoad].
	ConfigPath string
	// Load, if not nil, takes the place of reading ConfigPath, at the start and at each reload.
	// Its result is an internal type, so it serves only this module's tests.
	Load func() (*flow.Fleet, error)
	// Reload, if not nil, asks for a reload. A change to the config file does so too.
	Reload <-chan os.Signal
	// SkipLastBackups is for flows that are thrown away after the stop.
	SkipLastBackups bool
	// Abort, if not nil, is closed to give up the last backups, and any other work that a stop waits for.
	Abort <-chan struct{}
	// Logger is slog.Default if nil.
	Logger *slog.Logger
	// Listening, if not nil, is told the URL of the page once it is served.
	Listening func(url string)
}

// Run protects the fleet until ctx ends. It then takes a last backup of each flow that has moved, and returns nil
// within 25 seconds, whatever hangs. It fails only if it cannot start: a flow's trouble is logged.
func Run(ctx context.Context, options Options) error {
	log := cmp.Or(options.Logger, slog.Default())
	if options.Load == nil {
		options.Load = func() (*flow.Fleet, error) { return load(options.ConfigPath, log) }
	}
	fleet, err := options.Load()
	if err != nil {
		return err
	}
	lock, err := status.LockDaemon(fleet.StateDir)
	if err != nil {
		return err
	}
	defer lock.Close()
	started := false
	defer func() {
		if started {
			log.Info("daemon stopped")
		}
	}()

	var current atomic.Pointer[flow.Fleet]
	current.Store(fleet)
	monitor := status.NewMonitor(current.Load, log)
	operations := service.New(fleet.Concurrency)
	var scheduling atomic.Bool
	health := probes{live: monitor.Healthy, ready: func() bool { return scheduling.Load() && ctx.Err() == nil }}
	if fleet.HTTP.ProbeListen != "" {
		server, err := health.serve(ctx, fleet.HTTP.ProbeListen, log)
		if err != nil {
			return err
		}
		defer server.Close() // only after the last backups, which a failed probe could cut short
	}
	if fleet.HTTP.Listen != "" {
		server, err := serveHTTP(ctx, options.Abort, operations, current.Load, monitor, health, log)
		if err != nil {
			return err
		}
		defer server.wait()
		if options.Listening != nil {
			options.Listening(server.url)
		}
	}

	fleets := make(chan *flow.Fleet)
	reloads := reloader{load: options.Load, current: &current, fleets: fleets, log: log, report: func(err error) {
		lock.Report(err)
		monitor.Reloaded(err)
		systemd.Ready(monitor.Summary())
	}}
	// Not awaited: reading the config may hang, and changes nothing.
	go reloads.serve(ctx, options.Reload, watchConfig(ctx, fleet.ConfigPath, fleet.ConfigVersion))
	var background sync.WaitGroup
	defer background.Wait()
	background.Go(func() { monitor.Run(ctx) })
	background.Go(func() { tellSystemd(ctx, monitor) })

	started = true
	log.Info("daemon started", "flows", len(fleet.Flows), "state_dir", string(fleet.StateDir), "concurrency", fleet.Concurrency)
	loop{
		service: operations, jobs: realJobs(), watch: timeline.StartWatcher(ctx, log).Set, clock: time.Now, ran: monitor.RecordRun, refresh: monitor.Refresh,
		abort: options.Abort, skipLastBackups: options.SkipLastBackups, log: log,
		tick: func() {
			monitor.Tick()
			scheduling.Store(true)
			systemd.Watchdog()
		},
	}.run(ctx, fleet, fleets)

	return nil
}

func tellSystemd(ctx context.Context, monitor *status.Monitor) {
	systemd.Ready(monitor.Summary())
	defer systemd.Stopping()
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(statusEvery):
			systemd.Status(monitor.Summary())
		}
	}
}
