package backup

import (
	"context"
	"errors"
	"sync"

	"github.com/cdckeep/cdckeep/internal/backup/chain"
	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/internal/timeline"
	"github.com/cdckeep/cdckeep/internal/work"
)

// removeTempFiles clears the working files that a crash has left. A PruneRun sees to the shared folders.
func removeTempFiles(ctx context.Context, f *flow.Flow) error {
	err := errors.Join(f.Home.RemoveTempFiles(), timeline.RemoveTempFiles(f), removeStateTempFiles(ctx, f))
	for _, destination := range f.Destinations {
		err = errors.Join(err, removeUploads(ctx, destination.Destination))
	}
	return err
}

func removeUploads(ctx context.Context, destination flow.Destination) error {
	return work.Do(ctx, destination.Location(""), state.Timeout, destination.RemoveTempFiles)
}

func removeStateTempFiles(ctx context.Context, f *flow.Flow) error {
	unlock, err := f.Home.LockToRead(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	tracked := work.Do(ctx, "a folder given as --standard-dir", state.Timeout, func(context.Context) error { return f.Home.CleanTrackedDirs() })
	log, err := audit.ReadRecent(f.Home)
	if err == nil && len(log.Open()) == 0 { // else undo needs the kept files
		err = work.Do(ctx, f.Offset.Location(), state.Timeout, func(ctx context.Context) error { return state.RemoveTempFiles(ctx, f) })
	}
	return errors.Join(tracked, err)
}

// A PruneRun is one pass of retention over many flows. They share standard backup
// folders, which it cleans and reads once for them all. The zero PruneRun is ready for use.
type PruneRun struct{ folders sync.Map }

// standardCounts counts a standard folder's backups by where they come from. It only
// spares work: nothing is deleted because of it, so an old one can at most put a prune off.
type standardCounts struct {
	once   sync.Once
	counts map[origin]int // nil if the folder could not be read
}

type origin struct{ offset, writer string }

// standardFolder returns the counts of the flow's standard folder. Only the first caller learns of a failure to clean it.
func (r *PruneRun) standardFolder(ctx context.Context, f *flow.Flow) (c *standardCounts, cleanErr error) {
	entry, _ := r.folders.LoadOrStore(f.Standard.Location(""), new(standardCounts))
	c = entry.(*standardCounts)
	c.once.Do(func() {
		cleanErr = errors.Join(removeUploads(ctx, f.Standard.Destination), f.Home.Dir.RemoveTempFiles())
		if catalog := readCatalog(ctx, f, chain.Chain{}, f.Standard, Manifests); catalog.Err == nil {
			c.counts = map[origin]int{}
			for _, known := range catalog.cache.Objects {
				c.counts[origin{known.Identity.Offset, known.Summary.Writer}]++
			}
		}
	})
	return c, cleanErr
}

// withinLimit reports whether the flow has no standard backup to give up, and how many it has.
func (c *standardCounts) withinLimit(f *flow.Flow, own chain.Chain) (count int, spared bool) {
	for from, n := range c.counts {
		if from.offset == f.Offset.Location() || own.Has(from.writer) {
			count += n
		}
	}
	return count, c.counts != nil && (f.KeepStandard < 0 || count <= f.KeepStandard)
}
