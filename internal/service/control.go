package service

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/cdckeep/cdckeep/internal/change"
	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/state"
)

// stopGrace is how long a stop may go on after its caller has given up. A connector can be put back only once it has stopped.
const stopGrace = 15 * time.Second

func (r *changeRun) stop(ctx context.Context, preview *Plan) error {
	if err := r.approval.Refusal(r.flow, preview); err != nil {
		return err
	}
	if err := cmp.Or(ask(r.actor.ConfirmStop, preview), context.Cause(ctx)); err != nil {
		return err
	}
	r.actor.tell("stopping the connector")
	stopping, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(stopGrace, cancel) })()
	err := r.flow.Controller.Stop(stopping)
	if failure := problem.From(err); failure != nil && failure.Code == flow.ControlUnusable {
		return failure.With("nothing was run, so the connector is as it was")
	}
	r.found, r.stopFailed = &preview.Guard, err != nil
	return cmp.Or(context.Cause(ctx), err)
}

// putBack follows a change that has failed. It takes back our stop where that is safe, and says how the connector stands.
func (r *changeRun) putBack(ctx context.Context) (standing string) {
	const leftStopped = "the connector is left stopped"
	if r.found == nil {
		if r.approval.Resume && r.result.Plan != nil && r.flow.Guard.Status(ctx).State == flow.Stopped {
			return leftStopped + ", as it was found"
		}
		return ""
	}
	guard := r.flow.Guard.Status(ctx)
	switch {
	case r.stopFailed && guard.State == flow.Running:
		_ = r.flow.Controller.PutBack(ctx, *r.found) // takes back a request that still stands; what failed the stop may fail this too
		return "the connector is still running; if it stops later, start it yourself"
	case r.stopFailed && guard.State == flow.Unknown: // a start might make a second one
		return "it is unknown whether the connector has stopped, so it was not started: " + guard.Evidence
	}
	switch hazard := r.startHazard(ctx); {
	case hazard == "":
	case guard.State == flow.Running:
		return "the connector is running, though cdckeep did not start it"
	default:
		return leftStopped + ", because " + hazard
	}
	r.actor.tell("putting the connector back")
	if err := r.flow.Controller.PutBack(ctx, *r.found); err != nil {
		return fmt.Sprintf("the connector was stopped, and did not start again, so start it yourself: %v", err)
	}
	switch guard = r.flow.Guard.Status(ctx); {
	case r.found.Paused:
		return "the connector is paused again, as it was found"
	case guard.State == flow.Running && !guard.Down:
		return "the connector is running again, from the state as it was"
	}
	return "the connector was started again, but is not seen at work: " + guard.Evidence
}

// startHazard says why the connector must not start from the state as a failed change has left it, or is empty.
func (r *changeRun) startHazard(ctx context.Context) string {
	if r.result.Applied {
		return "the change was written, and needs a look first"
	}
	offset, unread := state.CurrentOffset(ctx, r.flow)
	log, err := audit.ReadRecent(r.flow.Home)
	switch err = cmp.Or(unread, err); {
	case err != nil:
		return fmt.Sprintf("its state cannot be checked: %v", err)
	case offset.Fenced() || len(log.Open()) > 0:
		return "its state is half-made"
	case r.request.Action != change.ActionReset && !state.HoldsPosition(offset.Report.Entries):
		// While it ran, it had its position in memory. A start would not bring that back.
		return "its offset holds no position, and a start would begin from nothing"
	}
	return ""
}

// resume starts the connector even if the caller has gone, which only cuts short the wait for its position.
func (r *changeRun) resume(ctx context.Context) error {
	// With nothing to reset, no check has ruled out that a start would make a second connector.
	if !r.result.Applied && r.found == nil {
		if guard := r.flow.Guard.Status(ctx); guard.State == flow.Unknown && !r.approval.AssumeStopped {
			return change.Permitted(r.flow, guard, false)
		}
	}
	// Not wrapped: a signal must not hide that the change was made.
	failed := func(why any) *problem.Error {
		return problem.Fail("resume-failed", "the change was made, but the connector did not start again: %v", why).
			Then("see the connector's log; to take the change back, run: %s", r.flow.Step("undo", "stop", "resume"))
	}
	if err := r.flow.Controller.Resume(context.WithoutCancel(ctx)); err != nil {
		if next := problem.From(err).Next; next != "" {
			return failed(err).With("%s", next)
		}
		return failed(err)
	}
	if r.result.Applied {
		r.actor.tell(fmt.Sprintf("started the connector; waiting up to %s for a new position", r.flow.ObserveResume))
		r.result.Resumed = new(observeResume(ctx, r.flow, r.result.Plan))
		if progress := r.result.Resumed; progress.Outcome == FellBack || progress.Outcome == NewSnapshot {
			r.result.Warnings = append(r.result.Warnings, change.Remark{Code: string(progress.Outcome), Message: progress.Message})
		}
	}
	switch guard := r.flow.Guard.Status(context.WithoutCancel(ctx)); {
	case guard.State == flow.Stopped || guard.Down:
		return failed("it was started, but " + guard.Evidence)
	case guard.State == flow.Running:
		r.actor.tell("the connector is running again")
	default:
		r.actor.tell("it is unknown whether the connector is running: " + guard.Evidence)
	}
	return nil
}
