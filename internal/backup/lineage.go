package backup

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/cdckeep/cdckeep/internal/backup/chain"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/timeline"
	"github.com/cdckeep/cdckeep/validate"
)

// silentFor is how long after its last write another chain is still warned of.
const silentFor = 7 * day

var errSlow = problem.Fail("not-answering", "a destination has not answered yet").Then("check its mount or server")

// findChain reads the catalogs as the flow's chain sees them, having first found that chain if need be.
func (r *run) findChain(ctx, reading context.Context, stored chain.Chain) {
	f := r.flow
	r.catalogs = nil
	found := compare(ctx, f, stored, CompareOptions{Again: true, last: &r.record}, func(c chain.Chain) catalogs {
		r.readCatalogs(reading, c)
		if len(r.answered) < len(r.catalogs) {
			return append(slices.Clone(r.answered), &Catalog{Err: errSlow})
		}
		return r.answered
	})
	if r.catalogs == nil || !sameBackups(found, r.chain) {
		r.readCatalogs(reading, found)
	}
	if r.chain = found; !found.Searched {
		return
	}
	if own := found.WithoutLive(r.answered.writes()); !sameBackups(own, found) {
		r.readCatalogs(reading, own)
		if err := chain.Update(ctx, f, func(chain.Chain) chain.Chain { return own }); err != nil {
			r.warn(fmt.Sprintf("the chain cannot be saved: %v", err))
		}
	}
}

// answeredLate reports whether the search for the chain has failed only because it did not wait for a slow destination.
func (r *run) answeredLate() bool {
	if r.chain.Searched || len(r.answered) == len(r.catalogs) {
		return false
	}
	var all catalogs
	for _, read := range r.catalogs {
		all = append(all, read())
	}
	return len(all.obstacles()) == 0
}

func sameBackups(a, b chain.Chain) bool {
	return reflect.DeepEqual(a.EarlierWriters, b.EarlierWriters) && len(a.FormerFlows) == len(b.FormerFlows) && a.Writer == b.Writer
}

// nextLineage returns the lineage of the run's next write, which comes after all that is known of any chain.
func (r *run) nextLineage(past timeline.Recent) validate.Lineage {
	for _, w := range r.answered.writes() {
		r.record.Sequence = max(r.record.Sequence, w.Sequence)
	}
	for _, d := range r.answered.damagedRecords() {
		r.record.Sequence = max(r.record.Sequence, d.Sequence)
	}
	l := lineageOf(r.chain, r.record, past)
	l.Sequence, l.Follows = l.Sequence+1, r.latest().Name
	r.record.Sequence = l.Sequence
	return l
}

// lineageOf returns the place of the flow's last write, with the changes and breaks since.
func lineageOf(c chain.Chain, last LastRun, past timeline.Recent) validate.Lineage {
	l := past.Lineage(c.Lineage)
	l.Sequence, l.Follows = last.Sequence, last.Backup
	for _, link := range c.EarlierWriters {
		l.Sequence = max(l.Sequence, link.Sequence)
	}
	return l
}

// An OtherWriter has a chain of its own in the flow's folder, and may still be writing to it.
type OtherWriter struct {
	Chain string    `json:"chain"`
	Host  string    `json:"host"`
	Last  time.Time `json:"last"`
}

// Warning tells of the writer.
func (w OtherWriter) Warning(f *flow.Flow) problem.Text {
	return problem.Textf("another writer, on host %s, has backups in this flow's folder, the last of %s; "+
		"each keeps to its own chain, but give each its own flow name or destination; if that host is gone and this one replaces it, run: %s",
		w.Host, w.Last.Format(time.RFC3339), f.Step("adopt", "chain="+w.Chain))
}

func otherWriters(f *flow.Flow, own chain.Chain, writes chain.Writes) (others []OtherWriter) {
	for _, w := range writes.Others(own) {
		formerOffset := w.Writer == chain.WriterID(f.Home.Dir.ExistingInstallation(), f.Host, w.Offset)
		if own.Uncompared || w.Flow != f.Name || formerOffset || time.Since(w.Created) > silentFor {
			continue
		}
		others = append(others, OtherWriter{w.Writer, w.Host, w.Created})
	}
	return others
}
