package service

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/cdckeep/cdckeep/internal/backup"
	"github.com/cdckeep/cdckeep/internal/change"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/status"
	"github.com/cdckeep/cdckeep/internal/timeline"
	"github.com/cdckeep/cdckeep/internal/work"
	"github.com/cdckeep/cdckeep/validate"
)

var lastGood = ChangeRequest{Action: change.ActionRestore, LastGood: true, avoidLaterDDL: true}

// restore brings back the last good state in place of one that is lost, damaged or behind, if it may and if that is safe.
func (g *gateRun) restore(ctx context.Context, found *problem.Error) error {
	f := g.flow
	blocked := problem.Refuse(found.Code, "%s", found.Message)
	if obstacle := g.obstacle(); obstacle != nil { // what has not been read may be a later rewind or reset
		return because(blocked, obstacle)
	}
	if !g.request.Restore && !g.request.TrustSlot {
		plan, err := g.planBriefly(ctx)
		if err != nil {
			return g.cannotRestore(blocked, err)
		}
		blocked = blocked.With("last good state: %s", describeTarget(plan))
		if err := g.checkRestore(plan); err != nil {
			return because(blocked, err)
		}
		return blocked.Then("run: %s", f.Step("gate", "restore"))
	}

	restored, err := g.apply(ctx, lastGood, found.Message, g.checkRestore)
	if restored.Plan == nil && err != nil {
		return g.cannotRestore(blocked, err)
	}
	if !restored.Applied {
		blocked = blocked.With("last good state: %s", describeTarget(restored.Plan))
	}
	if err != nil {
		return because(blocked, err)
	}
	return g.admit(ctx, status.Restored, found.Message+"; restored "+strings.TrimPrefix(restored.Plan.Summary, "restore "))
}

func (g *gateRun) cannotRestore(found *problem.Error, obstacle error) error {
	return because(found, obstacle).With("if there is nothing to restore, let the connector begin from nothing with: %s; or, if it has no files left: %s", g.flow.Step("reset"), g.flow.Step("ack"))
}

// because adds to what was found why it cannot be repaired, and that problem's next step.
func because(found *problem.Error, obstacle error) *problem.Error {
	cause := *problem.From(obstacle)
	cause.Message, cause.Evidence = found.Message, slices.Concat(found.Evidence, []string{"it cannot be restored: " + cause.Message}, cause.Evidence)
	return &cause
}

// planBriefly plans a restore only to tell of it.
func (g *gateRun) planBriefly(ctx context.Context) (*Plan, error) {
	ctx, cancel := work.WhileProgressing(ctx, 3*backup.BriefWait)
	defer cancel()
	plan, err := g.service.Plan(ctx, g.flow, lastGood)
	if err != nil {
		return nil, err
	}
	return plan, plan.Close()
}

func (g *gateRun) withLastGood(ctx context.Context, found *problem.Error) error {
	if plan, err := g.planBriefly(ctx); err == nil {
		return found.With("last good state: %s", describeTarget(plan))
	}
	return found
}

func describeTarget(plan *Plan) string {
	var positions []string
	for _, entry := range plan.Entries {
		if entry.After != nil && entry.After.Value != nil {
			positions = append(positions, entry.After.Position().Summary())
		}
	}
	return strings.Join(positions, ", ") + ", from " + strings.TrimPrefix(plan.Summary, "restore ")
}

// checkRestore refuses what a person might agree to, but a gate must not do unasked.
func (g *gateRun) checkRestore(plan *Plan) error {
	switch source := cmp.Or(plan.Availability, new(flow.Assessment)); {
	case g.fault != nil && len(g.seen.Breaks.Open()) == 0 && plan.AltersNothing():
		stays := *g.fault
		stays.Kind, stays.Message = problem.Refused, "no better state is known"
		return &stays
	case plan.Unreachable() != nil: // no later gate would restore the rest
		return plan.Unreachable()
	case plan.PassesOver != "":
		return problem.Refuse("change-passed-over", "that would take back the %s, which came after it", plan.PassesOver).
			With("if the present state is the right one, run: %s", g.flow.Step("ack")).
			Then("see the plan, and decide, with: %s", g.flow.Step("restore", "last_good"))
	case source.FailsToStart && !g.request.TrustSlot:
		return errSlotAhead(g.flow, "it", *source)
	}
	return plan.Servable(false)
}

func errSlotAhead(f *flow.Flow, subject string, source flow.Assessment) *problem.Error {
	return problem.Refuse("slot-ahead", "the replication slot has passed %s so far that the connector would fail to start", subject).
		With("%s", source.Reason).
		With("that is usual after a kill; but a slot that was made anew looks the same, and then changes are lost").
		Then("if only this connector moves the slot, run: %s", f.Step("gate", "trust_slot"))
}

func (g *gateRun) moveUpToSlot(ctx context.Context) error {
	i := slices.IndexFunc(g.seen.Point.Entries, func(e validate.Entry) bool { return string(e.Key) == g.source.Key })
	_, err := g.apply(ctx, ChangeRequest{Action: change.ActionEdit, To: string(flow.Earliest), Entry: new(strconv.Itoa(i + 1))}, "the slot is trusted", nil)
	return err
}

// apply makes an ordinary change, and then looks at its result as at any other state.
func (g *gateRun) apply(ctx context.Context, request ChangeRequest, why string, confirm func(*Plan) error) (ChangeResult, error) {
	result, err := g.service.Apply(ctx, g.flow, request, Approval{AssumeStopped: true, Reason: "gate: " + why}, Actor{Name: g.actor.Name, Confirm: confirm})
	if !result.Applied {
		return result, err
	}
	g.result.Changes, g.source = append(g.result.Changes, result), *cmp.Or(result.Plan.Availability, new(flow.Assessment))
	for _, remark := range slices.Concat(result.Plan.SkippedSidecars(), result.Warnings) {
		g.warn(remark.Message)
	}
	if err == nil {
		g.seen, err = timeline.ObserveStopped(ctx, g.flow)
	}
	if err == nil {
		err = g.judge(ctx)
	}
	if fault := cmp.Or(g.fault, g.seen.Breaks.Problem(g.flow)); err == nil && fault != nil {
		return result, fault
	}
	return result, err
}
