package service

import (
	"context"
	"slices"
	"time"

	"github.com/cdckeep/cdckeep/internal/backup"
	"github.com/cdckeep/cdckeep/internal/change"
	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/internal/status"
	"github.com/cdckeep/cdckeep/internal/timeline"
	"github.com/cdckeep/cdckeep/validate"
)

// hasNoState reports whether Debezium would make a first start, as it does from an empty file too.
func (g *gateRun) hasNoState() bool {
	offset := g.seen.Offset
	return !offset.Found || offset.Size == 0 || offset.Report.Valid && !state.HoldsPosition(offset.Report.Entries)
}

// firstStart is for a flow with no state and no break.
func (g *gateRun) firstStart(ctx context.Context) error {
	f := g.flow
	if obstacle := g.obstacle(); obstacle != nil {
		return obstacle
	}
	// Kafka makes the file only to save a position, so an empty one has lost that.
	emptied, hasHistory := g.seen.Offset.Found && g.seen.Offset.Size == 0, g.hasHistory(ctx)
	if last, cause := g.seen.Past.Last, g.clearedBy(); cause != "" && !last.Time.IsZero() && !state.HoldsPosition(last.Entries) {
		if emptied && cause == string(change.ActionReset) {
			return g.errNeverSaved()
		}
		g.result.Decision, g.result.Reason = status.FirstStart, "there is no state, because of the "+cause+" of "+last.Time.Format(time.RFC3339)
		return nil
	}

	listing := backup.List(ctx, f, backup.All)
	if err := listing.Incomplete("a backup of this flow", time.Time{}); err != nil {
		return err
	}
	switch {
	case slices.ContainsFunc(listing.Backups, func(b backup.Copy) bool { return b.Kind == backup.KindAutomatic && !b.OtherChain }):
		return g.restore(ctx, g.fault)
	case emptied && hasHistory:
		return g.errNeverSaved()
	case !g.request.FirstStart:
		return problem.Refuse("no-state", "there is no position in %s, and no destination holds a backup of this flow", f.Offset.Location()).
			With("the connector would make a first start; if it has run before, check the flow's offset and destinations").
			Then("if it is new, add this flag to the command that starts it: %s", f.Step("gate", "first_start"))
	case hasHistory:
		g.warn("there is a schema history, so the connector has run before, but it has saved no position")
	}
	g.result.Decision, g.result.Reason = status.FirstStart, "there is no state, and no destination holds a backup of this flow"
	return nil
}

func (g *gateRun) hasHistory(ctx context.Context) bool {
	for _, store := range g.flow.Histories {
		if part, _ := (state.Part{Role: validate.RoleHistory, Store: store}).Stat(ctx); part.Size > 0 {
			return true
		}
	}
	return false
}

// clearedBy names what has accepted that there is no state: an ack, or else the last change. An undo only brings back an earlier answer, or none.
func (g *gateRun) clearedBy() string {
	last, changed := g.seen.Past.Changes.Last()
	standing, upTo := audit.Change{}, 0
	for later, c := range audit.Standing(g.flow.Home) {
		standing, upTo = c, g.seen.Past.ChangeCount-later
		break
	}
	var known timeline.Breaks
	if recent := g.seen.Breaks; len(recent) > 0 && recent[len(recent)-1].Changes >= upTo { // else all came before that change
		known, _ = timeline.ReadBreaks(g.flow) // the observation has reported any error
	}
	switch {
	case !changed, slices.ContainsFunc(known, func(b timeline.Break) bool { return b.Ack != nil && b.Changes >= upTo }):
		return "ack"
	case standing.ID != last.ID && state.HoldsPosition(standing.After.Entries):
		return ""
	}
	return standing.Action
}

func (g *gateRun) errNeverSaved() error {
	return problem.Refuse("offset-invalid", "%s is empty: the connector has run, and has lost a position that no backup holds", g.flow.Offset.Location()).
		Then("to let it begin from nothing, run: %s", g.flow.Step("reset"))
}
