package backup

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/cdckeep/cdckeep/internal/backup/chain"
	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/internal/work"
	"github.com/cdckeep/cdckeep/validate"
)

// PruneOptions are the choices for one run of retention.
type PruneOptions struct {
	DryRun bool
	Adopt  bool      // also prune the flow's backups that another installation wrote
	Run    *PruneRun // nil for a flow that is pruned by itself
}

// Pruned is what retention decided for one flow.
type Pruned struct {
	Skipped   string          `json:"skipped,omitempty"` // why nothing was considered
	Decisions []PruneDecision `json:"backups"`
	// Unread counts the standard backups that have no Decision, because there are too few for any to go.
	Unread int `json:"unread,omitempty"`
}

// A PruneDecision is the Decision on one copy of a backup.
type PruneDecision struct {
	Copy
	Decision
	Deleted bool `json:"deleted"`
}

// Deleted counts the copies that were removed.
func (p Pruned) Deleted() int {
	return len(slices.DeleteFunc(slices.Clone(p.Decisions), func(d PruneDecision) bool { return !d.Deleted }))
}

// Kept counts the copies that are left.
func (p Pruned) Kept() int { return len(p.Decisions) - p.Deleted() + p.Unread }

// Prune applies retention to each destination on its own, and to the flow's standard backups.
func Prune(ctx context.Context, f *flow.Flow, options PruneOptions) (Pruned, error) {
	pruned := Pruned{Decisions: []PruneDecision{}}
	unlock, err := f.Home.LockBackups(ctx)
	if err != nil {
		return pruned, err
	}
	defer unlock()
	var cleanErr error
	standard := new(standardCounts) // a dry run lists every standard backup
	if !options.DryRun {
		standard, cleanErr = cmp.Or(options.Run, new(PruneRun)).standardFolder(ctx, f)
		cleanErr = errors.Join(removeTempFiles(ctx, f), cleanErr)
	}
	found := Compare(ctx, f, CompareOptions{})
	if found.Obstacle != nil {
		pruned.Skipped = "every backup is kept: " + found.Obstacle.Message
		return pruned, cleanErr
	}
	if failure := captureFailure(ctx, f, found); failure != nil {
		pruned.Skipped = "its captures fail, so every backup is kept: " + failure.Message
		return pruned, cleanErr
	}

	places := slices.Clone(f.Destinations)
	if count, few := standard.withinLimit(f, found); few {
		pruned.Unread = count
	} else {
		places = append(places, f.Standard)
	}
	own, catalogs := readCatalogs(ctx, f, places, All)
	p := pruner{flow: f, adopt: options.Adopt, failedPins: readFailedPins(f), shared: catalogs.writes().Shared(own)}
	// The log is read after the catalogs, so that it knows of every standard backup on them that is in use.
	if err := p.readLog(ctx); err != nil {
		return pruned, err
	}

	decisions := make([][]PruneDecision, len(catalogs))
	failures := work.Parallel(catalogs, func(i int, catalog *Catalog) (err error) {
		kind := KindAutomatic
		if i == len(f.Destinations) {
			kind = KindStandard
		}
		decisions[i], err = pruneCatalog(ctx, catalog, kind, p, options.DryRun)
		return err
	})
	pruned.Decisions = append(pruned.Decisions, slices.Concat(decisions...)...)
	return pruned, problem.Join(append(failures, cleanErr)...)
}

// captureFailure looks at the offset too, which may have gone bad since the last run.
func captureFailure(ctx context.Context, f *flow.Flow, own chain.Chain) *problem.Error {
	record := ReadLastRun(f)
	if record.CaptureProblem != nil {
		return record.CaptureProblem
	}
	offset, err := state.CurrentOffset(ctx, f)
	if err != nil {
		return problem.From(err)
	}
	return offset.Problem(f, record.LastGood(own))
}

func pruneCatalog(ctx context.Context, catalog *Catalog, kind string, p pruner, dryRun bool) ([]PruneDecision, error) {
	if err := cmp.Or(catalog.Err, catalog.checkNewestDecrypts()); err != nil {
		return nil, err
	}
	decisions, err := decideVerified(ctx, catalog, kind, p)
	if err == nil && !dryRun {
		err = cmp.Or(deleteUnkept(ctx, catalog, decisions), catalog.deleteOldRecords(ctx, p.shared))
	}
	return decisions, destinationFailed(catalog.NamedDestination, err)
}

// decideVerified rereads the newest good backup before any other is given up
// for it. A cached verdict cannot know of damage on the disk.
func decideVerified(ctx context.Context, catalog *Catalog, kind string, p pruner) ([]PruneDecision, error) {
	backups := slices.DeleteFunc(slices.Concat(catalog.Backups, catalog.others), func(b Copy) bool { return b.Kind != kind })
	sortCopies(backups)
	for {
		decisions := p.decide(backups, kind, catalog.duePins(p.failedPins))
		newest := p.newestRestorable(backups)
		if newest < 0 || !slices.ContainsFunc(decisions, func(d PruneDecision) bool { return !d.Keep }) {
			return decisions, nil
		}
		checked, err := backups[newest].recheck(ctx, p.flow)
		if err != nil {
			return nil, err
		}
		if checked.Restorable(p.flow) {
			return decisions, nil
		}
		backups[newest] = checked
	}
}

// deleteUnkept goes oldest first, so that a crash leaves what a gentler policy would have.
func deleteUnkept(ctx context.Context, catalog *Catalog, decisions []PruneDecision) error {
	for i, decision := range slices.Backward(decisions) {
		if decision.Keep {
			continue
		}
		if err := catalog.delete(ctx, decision.Name); err != nil {
			return err
		}
		decisions[i].Deleted = true
	}
	return nil
}

func (c *Catalog) delete(ctx context.Context, name string) error {
	return work.Do(ctx, c.Location(""), writeTimeout, func(ctx context.Context) error {
		defer work.Progress(ctx, 0)
		return c.Delete(ctx, name)
	})
}

// UnnamedTargets returns the offset files that no flow names, but that were changed
// by --connection or --file and so have standard backups. It leaves out those that
// the config no longer reaches, since nothing says how many of theirs to keep.
func UnnamedTargets(ctx context.Context, fleet *flow.Fleet) (targets []*flow.Flow, err error) {
	homes, err := fleet.StateDir.Files()
	for _, home := range homes {
		log, _ := audit.ReadRecent(home) // without its log, nothing of a target may be pruned
		for _, address := range addressesOf(fleet.Resolver, changedOffset(log)) {
			if f, err := fleet.Resolve(ctx, address); err == nil && f.Home == home {
				targets = append(targets, f)
				break
			}
		}
	}
	return targets, err
}

func changedOffset(log audit.Log) string {
	for _, change := range slices.Backward(log) {
		for _, file := range change.Before.Files {
			if file.Role == validate.RoleOffset {
				return file.Path
			}
		}
	}
	return ""
}

// addressesOf puts connections first, because they have a retention of their own.
func addressesOf(resolver flow.Resolver, offset string) (addresses []flow.Address) {
	for _, connection := range resolver.ListConnections() {
		if connection.Offset == offset {
			addresses = append(addresses, flow.Address{Connection: connection.Name})
		}
	}
	for _, folder := range resolver.ListFolders() {
		if dir, err := filepath.Rel(folder.Path, filepath.Dir(offset)); err == nil && filepath.IsLocal(dir) {
			if dir == "." {
				dir = ""
			}
			addresses = append(addresses, flow.Address{File: filepath.Base(offset), Dir: dir, AppData: folder.AppData})
		}
	}
	return addresses
}
