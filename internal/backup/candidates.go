package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/cdckeep/cdckeep/internal/backup/chain"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/internal/timeline"
	"github.com/cdckeep/cdckeep/internal/work"
)

// catalogs are readings of a flow's destinations.
type catalogs []*Catalog

func (all catalogs) writes() chain.Writes {
	if len(all) == 1 {
		return all[0].writes
	}
	var each []chain.Writes
	for _, c := range all {
		each = append(each, c.writes)
	}
	return chain.Sorted(each...)
}

// obstacles says why the destinations may hold more than was read.
func (all catalogs) obstacles() (obstacles []*problem.Error) {
	for _, c := range all {
		if failure := cmp.Or(problem.From(c.Err), c.unread); failure != nil {
			obstacles = append(obstacles, failure)
		}
	}
	return obstacles
}

// candidate reads how a chain stands: its record, and the state that it ends with.
func (all catalogs) candidate(ctx context.Context, head chain.Write, of chain.Chain) (c chain.Candidate, err error) {
	c = chain.Candidate{Head: head, Chain: of, Past: timeline.Past{Offset: head.Offset}}
	writes := all.writes().Where(func(w chain.Write) bool { return of.Has(w.Writer) && (head.Uncompared || !w.Uncompared) })
	var recorded chain.Write
	if recorded, c.Past, err = all.newestRecord(ctx, writes); err != nil {
		return c, err
	}
	c.Past.Offset, c.Past.Writer, c.Past.Host = cmp.Or(c.Past.Offset, head.Offset), head.Writer, head.Host
	c.Past.RecordLost = len(all.damagedRecords()) > 0
	c.Past.Attribute(func(writer string) bool { return of.Has(writer) || of.Disowns(writer) })

	var last timeline.Point // of the newest backup that needs no break to be found again
	for _, w := range writes.Where(func(w chain.Write) bool { return !isRecord(w.Name) }) {
		b, point, err := all.readPoint(ctx, w)
		if err != nil {
			return c, err
		}
		if !b.Valid || !b.HasPosition {
			continue
		}
		unexplained := b.Suspect && !c.Past.Breaks.Explains(w.Lineage, w.Created)
		if last.Time.IsZero() && (!unexplained || w.Uncompared) {
			if last = point; c.Past.Last.Time.IsZero() || chain.Compare(w.Link(), recorded.Link()) > 0 {
				c.Past.Last = point
			}
		}
		if !b.Suspect {
			c.LastGood = w.Name
			break
		}
	}
	return c, nil
}

func (all catalogs) newestRecord(ctx context.Context, writes chain.Writes) (chain.Write, timeline.Past, error) {
	for _, w := range writes {
		for _, c := range all {
			if isRecord(w.Name) && c.holds(w) {
				r, err := c.readRecord(ctx, w.Name)
				if err != nil {
					return w, r.Past, destinationUnreadable(c.NamedDestination, err)
				}
				return w, r.Past, nil
			}
		}
	}
	return chain.Write{}, timeline.Past{}, nil
}

func (c *Catalog) holds(w chain.Write) bool {
	return slices.ContainsFunc(c.writes, func(own chain.Write) bool { return own.Name == w.Name && own.Writer == w.Writer })
}

// readPoint returns what a backup holds, as its manifest has it. The result is not valid if no copy is.
func (all catalogs) readPoint(ctx context.Context, w chain.Write) (b Copy, point timeline.Point, err error) {
	for _, c := range all {
		if !c.holds(w) {
			continue
		}
		type reading struct {
			Copy
			point timeline.Point
		}
		r, err := work.Call(ctx, c.Location(""), readTimeout, func(ctx context.Context) (r reading, err error) {
			defer c.cache.save()
			if r.Copy, err = c.check(ctx, c.newCopy(flow.Object{Name: w.Name}, c.cache.Objects[w.Name])); err == nil && r.Valid {
				r.Suspect, r.point.Time = c.cache.Objects[w.Name].Summary.Suspect, w.Created
				_, r.point.Snapshot, err = r.readSnapshot(ctx)
			}
			return r, err
		})
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return b, point, destinationUnreadable(c.NamedDestination, err)
		case r.Valid:
			return r.Copy, r.point, nil
		}
	}
	return b, point, nil
}

// candidates reads each of the chains that end with the given writes.
func (all catalogs) candidates(ctx context.Context, heads chain.Writes) (found []chain.Candidate, err error) {
	writes := all.writes()
	for _, head := range heads {
		c, err := all.candidate(ctx, head, writes.ChainOf(head))
		if err != nil {
			return nil, err
		}
		backups := writes.Where(func(w chain.Write) bool { return !isRecord(w.Name) && c.Chain.Has(w.Writer) })
		if len(heads) > 1 && len(backups) > 0 {
			_, oldest, err := all.readPoint(ctx, backups[len(backups)-1])
			if c.Oldest = oldest.Entries; err != nil {
				return nil, err
			}
		}
		found = append(found, c)
	}
	return found, nil
}

// withChains adds to a problem each chain, and the command that picks it.
func withChains(failure *problem.Error, f *flow.Flow, candidates []chain.Candidate) *problem.Error {
	for _, c := range candidates {
		about := fmt.Sprintf("chain %s: host %s, at %s, as of %s", c.Head.Writer, c.Head.Host,
			cmp.Or(state.Preview(c.Past.Last.Entries), "no position"), c.Head.Created.Format(time.RFC3339))
		if c.Head.Offset != f.Offset.Location() {
			about += ", of " + c.Head.Offset
		}
		failure = failure.With("%s; to take it over: %s", about, f.Step("adopt", "chain="+c.Head.Writer))
	}
	return failure
}
