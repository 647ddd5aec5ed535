package backup

import (
	"context"

	"github.com/cdckeep/cdckeep/internal/backup/chain"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/timeline"
)

// catchUpWith is for a state_dir that has gone back in time together with the state, as when a disk is put back from
// a snapshot. The timeline shows no loss then, but the destinations hold writes of ours that we do not know.
func catchUpWith(ctx context.Context, f *flow.Flow, own chain.Chain, last *LastRun, all catalogs) error {
	if last == nil {
		last = new(ReadLastRun(f))
	}
	writes := all.writes().Where(func(w chain.Write) bool { return w.Writer == own.Writer && !w.Uncompared })
	if len(writes) == 0 || writes[0].Sequence <= last.Sequence {
		return nil
	}
	c, err := all.candidate(ctx, writes[0], own.WithoutLive(all.writes()))
	if err != nil {
		return err
	}
	local, err := timeline.Export(f)
	if err != nil || !c.Past.IsLaterThan(f, local) {
		return err
	}
	return timeline.Import(ctx, f, c.Past, nil)
}
