package backup

import (
	"context"
	"slices"

	"github.com/cdckeep/cdckeep/internal/backup/chain"
	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/internal/timeline"
	"github.com/cdckeep/cdckeep/validate"
)

// manyWriters is when a chain forgets the earlier writers that have nothing left.
const manyWriters = 16

// A search is one attempt to find a flow's chain.
type search struct {
	flow    *flow.Flow
	options CompareOptions
	read    func(chain.Chain) catalogs
	chain   chain.Chain
	begun   bool // the flow has a timeline

	provisional bool // an earlier search took a chain over before every destination had answered
	found       bool // something may be the flow's
	formers     []chain.Former
	live        []validate.Entry
}

func (s *search) run(ctx context.Context) error {
	f := s.flow
	log, _ := audit.ReadRecent(f.Home) // every operation reports an unreadable log
	change, _ := log.Last()
	deliberate := change.Writer == "" && change.IsOf(f.Offset.Location())
	s.chain.Searched, s.chain.Uncompared = false, !deliberate && (s.chain.Uncompared || !s.begun)
	s.provisional = s.chain.Uncompared && s.chain.Obstacle != nil && len(s.chain.EarlierWriters) > 0
	if !s.options.IfFound {
		if err := s.chain.Begin(f); err != nil {
			return err
		}
	}
	if !s.begun || s.chain.Moving || !s.chain.Stored { // the last after an upgrade
		if err := s.takeFormer(ctx, deliberate); err != nil {
			return err
		}
	}

	all := s.read(s.chain)
	if len(all.writes())+len(all.obstacles()) == 0 && s.chain.Uncompared {
		proven, similar, err := s.formerNames(ctx)
		if err != nil {
			return err
		}
		for _, name := range proven {
			s.chain = s.chain.WithFormerFlow(f, name)
		}
		if s.chain.Similar = similar; len(proven) > 0 {
			all = s.read(s.chain)
		}
	}
	incomplete := cannotCompare(f, all.obstacles())
	if incomplete != nil && (!s.options.Partial || !s.chain.Uncompared) {
		return incomplete
	}
	// Beside what needs a key, the plain backups are only the old ones.
	all = slices.DeleteFunc(slices.Clone(all), func(c *Catalog) bool { return c.KeyProblem() != nil })
	if len(all.writes()) > 0 {
		if err := s.takeFrom(ctx, all, change); err != nil {
			return err
		}
	} else if err := s.awaitPosition(nil); err != nil {
		return err
	}
	if incomplete == nil {
		s.chain.Searched, s.chain.Uncompared = true, false
	}
	return incomplete
}

// prepare is for a search that has found something to look at.
func (s *search) prepare(ctx context.Context) error {
	if s.found {
		return nil
	}
	offset, err := state.CurrentOffset(ctx, s.flow)
	if err != nil {
		return err
	}
	s.found, s.live = true, offset.Report.Entries
	return s.chain.Begin(s.flow)
}

// takeFormer moves over what the state_dir holds of the flow under another name or path.
// A deliberate state, such as one restored into a new store, is not compared with that.
func (s *search) takeFormer(ctx context.Context, deliberate bool) (err error) {
	f := s.flow
	if s.formers = chain.Formers(f); len(s.formers) == 0 {
		return nil
	}
	if err := s.prepare(ctx); err != nil {
		return err
	}
	if old, proven := chain.SamePipeline(f, s.formers, s.live); proven && (!s.begun || s.chain.Moving) {
		if s.formers = nil; deliberate {
			old.Past.Last = timeline.Point{}
		}
		s.chain, err = old.MoveTo(ctx, f, s.chain)
		s.chain.Moving = err != nil
		return err
	}
	s.chain.Unclaimed = nil
	for _, old := range s.formers {
		if old.Name != f.Name && len(old.OpenBreaks()) > 0 && (!s.begun || old.Offset.Location() == f.Offset.Location()) {
			s.chain.Unclaimed = append(s.chain.Unclaimed, old.Name)
		}
	}
	return nil
}

// takeFrom continues the chain that the flow has written to, or else the one that its state belongs to.
func (s *search) takeFrom(ctx context.Context, all catalogs, change audit.Change) error {
	if err := s.prepare(ctx); err != nil {
		return err
	}
	writes := all.writes()
	compared := writes.Where(func(w chain.Write) bool { return !w.Uncompared })
	// What a restore took from only some destinations may have gone on in the others, under a later host.
	own := compared.Of(s.chain)
	if outdated := s.provisional && compared.TakenOver(s.chain) && own[0].Writer != s.chain.Writer; len(own) > 0 && !outdated {
		if s.chain = s.chain.UpTo(writes); !s.chain.Uncompared {
			return nil
		}
		c, err := all.candidate(ctx, own[0], s.chain)
		if err != nil {
			return err
		}
		return s.take(ctx, all, c)
	}

	// What a host has stored before it could compare proves nothing, so it counts only if there is nothing else.
	heads := compared.Others(s.chain)
	if len(heads) == 0 {
		heads = writes.Others(s.chain)
	}
	candidates, err := all.candidates(ctx, heads)
	if err != nil {
		return err
	}
	ofFlow := slices.DeleteFunc(slices.Clone(candidates), func(c chain.Candidate) bool {
		return c.Head.Flow != s.flow.Name && !slices.Contains(s.chain.FormerFlows, c.Head.Flow)
	})
	fitting := chain.Choose(ctx, s.flow, ofFlow, s.live)
	if i := slices.IndexFunc(writes, func(w chain.Write) bool { return w.Name == change.Source }); i >= 0 && !s.chain.Uncompared {
		fitting = slices.DeleteFunc(candidates, func(c chain.Candidate) bool { return !c.Chain.Has(writes[i].Writer) }) // a restore has chosen
	}
	switch {
	case len(fitting) == 0:
		return s.awaitPosition(candidates)
	case len(fitting) > 1 && s.chain.Uncompared:
		return errUnclear(s.flow, fitting)
	case len(fitting) > 1:
		return nil
	}
	for _, w := range writes.Others(s.chain) {
		if w.Uncompared && len(heads) == 1 && w.Offset == heads[0].Offset { // of a host that was lost before it could compare
			s.chain = s.chain.Continue(writes.ChainOf(w))
		}
	}
	return s.take(ctx, all, fitting[0])
}

func (s *search) take(ctx context.Context, all catalogs, c chain.Candidate) error {
	if !s.chain.Uncompared {
		c.Past.Last = timeline.Point{}
	}
	if c.Head.Writer != s.chain.Writer {
		c.Past.Successor, s.chain.TakenFrom = s.chain.Writer, c.Head.Host
	}
	// A timeline with no chain beside it would pass for that of an upgraded host, which needs no comparing.
	s.chain = saveSearch(ctx, s.flow, s.chain, s.chain)
	if err := timeline.Import(ctx, s.flow, c.Past, nil); err != nil {
		return err
	}
	folders := len(s.chain.FormerFlows)
	if s.chain = s.chain.Continue(c.Chain).WithFormerFlow(s.flow, c.Head.Flow); len(s.chain.FormerFlows) == folders && len(s.chain.EarlierWriters) > manyWriters {
		s.forgetIdleWriters(ctx, all)
	}
	return nil
}

// forgetIdleWriters keeps a chain short, though every new pod is a new writer.
func (s *search) forgetIdleWriters(ctx context.Context, all catalogs) {
	all = append(slices.Clone(all), readCatalog(ctx, s.flow, s.chain, s.flow.Standard, Manifests))
	if len(all.obstacles()) == 0 {
		s.chain.EarlierWriters = slices.DeleteFunc(s.chain.EarlierWriters, func(link validate.Link) bool {
			return !slices.ContainsFunc(all, func(c *Catalog) bool { return c.writers[link.Writer] })
		})
	}
}

// awaitPosition keeps the search open while there is no live state to show whether something of another name or path is the flow's.
func (s *search) awaitPosition(candidates []chain.Candidate) error {
	if state.HoldsPosition(s.live) || !s.chain.Uncompared || len(candidates)+len(s.formers) == 0 {
		return nil
	}
	failure := problem.Fail(chainMoved, "there is no state at %s, but there are backups of another offset or name; the flow may have been renamed or moved", s.flow.Offset.Location()).
		With("to move a backup's state to this place, run: %s", s.flow.Step("restore", "from=PATH"))
	candidates = slices.DeleteFunc(candidates, func(c chain.Candidate) bool {
		return slices.ContainsFunc(s.formers, func(old chain.Former) bool { return chain.Read(old.Flow).Has(c.Head.Writer) })
	})
	return withFormers(withChains(failure, s.flow, candidates), s.flow, s.formers).
		Then("if it was, use a command above; if the path is wrong, correct it; if the flow is new, run: %s", s.flow.Step("adopt", "none"))
}

func errUnclear(f *flow.Flow, fitting []chain.Candidate) error {
	failure := problem.Refuse(ChainUnclear, "the flow's folder holds %d chains of backups, and nothing on this host shows which is its own", len(fitting))
	return withChains(failure, f, fitting).With("if none of them is: %s", f.Step("adopt", "none")).
		Then("take over the right chain with its command above; then, to go back to its last good state, run: %s", f.Step("restore", "last_good"))
}

func cannotCompare(f *flow.Flow, obstacles []*problem.Error) error {
	if len(obstacles) == 0 {
		return nil
	}
	failure := problem.Fail(NotCompared, "the state is not yet compared with its earlier backups, because a destination cannot be read: %w", obstacles[0])
	for _, other := range obstacles[1:] {
		failure = failure.With("also: %s", other.Message)
	}
	return failure.With("until then no backup counts as good; only if the flow never had a backup there, end the wait with: %s", f.Step("adopt", "none")).
		Then("%s, then run: %s", obstacles[0].Advice("fix that"), f.Step("backup"))
}
