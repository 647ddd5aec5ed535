package daemon

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/cdckeep/cdckeep/internal/backup"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/service"
	"github.com/cdckeep/cdckeep/internal/status"
	"github.com/cdckeep/cdckeep/internal/timeline"
)

// jobs is the work that the loop decides the time of.
type jobs struct {
	backup         func(context.Context, *service.Service, *flow.Flow, backup.Options, *slog.Logger) (backup.Result, error)
	backlog        func(context.Context, *service.Service, *flow.Flow) (backup.Backlog, error)
	prune          func(context.Context, *flow.Flow, *backup.PruneRun, *slog.Logger) error
	verify, check  job
	unnamedTargets func(context.Context, *flow.Fleet) ([]*flow.Flow, error)
	catchUp        func(context.Context, *flow.Flow, flow.NamedDestination) error
	look           func(context.Context, *flow.Flow) (timeline.Observation, error)
	publish        func(context.Context, *flow.Flow) (changed bool, err error)
}

// direct runs operations at once: a worker has waited for its turn already.
var direct service.Service

func realJobs() jobs {
	return jobs{
		backup: takeBackup, backlog: readBacklog, prune: pruneBackups, verify: verifyBackups, check: checkSource,
		unnamedTargets: direct.UnnamedTargets, catchUp: direct.CatchUp, look: direct.Observe, publish: status.PublishView,
	}
}

func takeBackup(ctx context.Context, s *service.Service, f *flow.Flow, options backup.Options, log *slog.Logger) (backup.Result, error) {
	start, told := time.Now(), backup.ReadLastRun(f).Warnings
	result, err := s.Backup(ctx, f, options, service.Actor{})
	if result.TakenFrom != "" {
		log.Info("took over the backups of another host", "host", result.TakenFrom)
	}
	if result.Break != nil {
		log.Error("a break is open", failureAttrs(result.Break)...)
	}
	if result.Name != "" { // something is stored, even if the run failed
		logBackup(log.With("backup", result.Name), result, start)
	}
	for _, warning := range result.Warnings {
		if result.Name != "" && !result.Unchanged || !slices.Contains(told, warning) {
			log.Warn("backup has a warning", "backup", result.Name, "warning", warning)
		}
	}
	return result, err
}

func readBacklog(ctx context.Context, s *service.Service, f *flow.Flow) (backup.Backlog, error) {
	return s.Backlog(ctx, f)
}

func logBackup(log *slog.Logger, result backup.Result, start time.Time) {
	if result.Unchanged {
		log.Debug("unchanged", "duration", since(start))
		return
	}
	log.Info("backed up", "duration", since(start), "size", result.Size, "position", result.Position)
}

func verifyBackups(ctx context.Context, f *flow.Flow, log *slog.Logger) error {
	start := time.Now()
	backups, err := direct.Verify(ctx, f)
	if err == nil {
		log.Info("verified", "duration", since(start), "backups", len(backups))
	}
	return err
}

func checkSource(ctx context.Context, f *flow.Flow, log *slog.Logger) error {
	if f.Source == nil {
		return nil // a reload has taken it away
	}
	start := time.Now()
	report, err := direct.Check(ctx, f, nil)
	if err != nil {
		return err
	}
	for _, concern := range report.Concerns {
		log.Warn("the source gives concern", "code", concern.Code, "warning", concern.Message)
	}
	log.Debug("checked", "duration", since(start), "verdict", report.Verdict, "lag", report.Lag)
	if report.Problem != nil {
		return problem.Join(report.Problem, report.Unsaved)
	}
	return report.Unsaved
}

func pruneBackups(ctx context.Context, f *flow.Flow, pruneRun *backup.PruneRun, log *slog.Logger) error {
	start := time.Now()
	pruned, err := direct.Prune(ctx, f, backup.PruneOptions{Run: pruneRun})
	switch {
	case pruned.Skipped != "":
		log.Info("not pruned", "reason", pruned.Skipped)
	case pruned.Deleted() > 0:
		log.Info("pruned", "duration", since(start), "deleted", pruned.Deleted())
	case err == nil:
		log.Debug("nothing to prune", "duration", since(start))
	}
	return err
}
