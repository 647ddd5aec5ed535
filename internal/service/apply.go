package service

import (
	"cmp"
	"context"
	"strings"

	"github.com/cdckeep/cdckeep/internal/change"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
)

// An Approval is what whoever agrees to a change adds to its request.
type Approval struct {
	// PlanID, if set, names a plan that was seen earlier. The change is refused unless it is still that one
	// or, with Stop, one of the same kind.
	PlanID           string `json:"plan_id"`
	AssumeStopped    bool   `json:"assume_stopped"`    // go on if the guard cannot tell; never if it says running
	AllowUnavailable bool   `json:"allow_unavailable"` // go on even if the source cannot serve the new position
	Stop             bool   `json:"stop"`              // stop the connector first
	Resume           bool   `json:"resume"`            // start it once the change is verified
	Reason           string `json:"reason"`
	// Standard, if set, takes the standard backup in place of the usual folder.
	Standard flow.Destination `json:"-"`
}

// A ChangeResult says how far a change came.
type ChangeResult struct {
	Applied bool  `json:"applied"`
	Plan    *Plan `json:"plan"` // nil if none could be made
	*change.Result
	Resumed *Resumed `json:"resumed,omitempty"` // if the connector was started after it
}

// Refusal says why a plan would not be applied now, or returns nil.
func (a Approval) Refusal(f *flow.Flow, plan *Plan) error {
	return cmp.Or(a.permits(f, func() flow.GuardStatus { return plan.Guard }), plan.Servable(a.AllowUnavailable))
}

// Admit refuses at once a change that has been made, or that the connector rules out, whatever its plan.
func (s *Service) Admit(ctx context.Context, f *flow.Flow, approval Approval) error {
	if err := cmp.Or(approval.Fits(f), change.AlreadyMade(f, approval.PlanID)); err != nil {
		return err
	}
	return approval.permits(f, func() flow.GuardStatus { return f.Guard.Status(ctx) })
}

// permits leaves the guard for later if the connector is to be stopped, unless there is none to agree that it has.
func (a Approval) permits(f *flow.Flow, guard func() flow.GuardStatus) error {
	if !a.Stop {
		return change.Permitted(f, guard(), a.AssumeStopped)
	}
	if f.GuardID == "" && !a.AssumeStopped && guard().State == flow.Unknown {
		return problem.Refuse("unknown", "no guard could tell whether the connector has stopped, so it was not touched").
			Then("give the flow a guard; or, if its stop command waits until the connector has exited, add %s", problem.Option("assume_stopped"))
	}
	return nil
}

// Fits refuses to stop or resume a connector that cannot be controlled from here.
func (a Approval) Fits(f *flow.Flow) error {
	if (a.Stop || a.Resume) && f.Controller == nil {
		return problem.Misuse("usage", "%s and %s need a flow with a control or a systemd guard, or on a Kafka Connect cluster", problem.Option("stop"), problem.Option("resume")).
			Then("stop and start this one yourself")
	}
	return nil
}

// Apply stops the connector if asked, plans the change, has it confirmed, makes it, and resumes the connector if asked.
// A connector is stopped only for a change that has a plan, and is put back if that change is not made.
func (s *Service) Apply(ctx context.Context, f *flow.Flow, request ChangeRequest, approval Approval, actor Actor) (ChangeResult, error) {
	if err := approval.Fits(f); err != nil {
		return ChangeResult{}, err
	}
	if approval.Stop || approval.Resume {
		defer f.Home.Pause(ctx)() // only quiets an alarm; the locks that a gate needs are free once the change returns
	}
	run := changeRun{service: s, flow: f, request: request, approval: approval, actor: actor}
	err := run.change(ctx)
	// With nothing to reset, the state is as was asked for.
	switch failure := problem.From(err); {
	case failure != nil && failure.Code != change.NothingToReset:
		if standing := run.putBack(context.WithoutCancel(ctx)); standing != "" {
			err = failure.With("%s", standing)
		}
	case approval.Resume:
		err = cmp.Or(run.resume(ctx), err)
	case run.found != nil:
		actor.tell("the connector is left stopped")
	}
	return run.result, err
}

// A changeRun is one call of Apply.
type changeRun struct {
	service  *Service
	flow     *flow.Flow
	request  ChangeRequest
	approval Approval
	actor    Actor

	found      *flow.GuardStatus // how the connector stood, if it was asked to stop
	stopFailed bool
	agreed     bool // to a plan of the kind that is applied
	remarks    []change.Remark
	result     ChangeResult
}

func (r *changeRun) change(ctx context.Context) error {
	plan, err := r.plan(ctx)
	if err != nil {
		return err
	}
	defer plan.Close()
	r.result.Plan = plan
	if r.actor.Show != nil {
		r.actor.Show(plan)
	}
	if err := cmp.Or(change.Permitted(r.flow, plan.Guard, r.approval.AssumeStopped), plan.Servable(r.approval.AllowUnavailable)); err != nil {
		return err
	}
	if !r.agreed {
		if err := ask(r.actor.Confirm, plan); err != nil {
			return err
		}
	}
	result, err := plan.Apply(ctx, change.Options{
		Who: r.actor.Name, Reason: r.approval.Reason, Standard: r.approval.Standard, PlanID: r.approval.PlanID,
		AssumeStopped: r.approval.AssumeStopped, AllowUnavailable: r.approval.AllowUnavailable,
	})
	if r.result.Applied = result.ID != ""; r.result.Applied {
		r.result.Result = &result
		result.Warnings = append(result.Warnings, r.remarks...)
		if warning := sendOutcome(ctx, r.flow, string(plan.Action)); warning.Message != "" {
			result.Warnings = append(result.Warnings, change.Remark{Code: "not-sent", Message: warning.Message, Steps: warning.Steps})
		}
	}
	return err
}

// plan returns the plan to apply, which after a stop is a second one: the connector has gone on until then.
func (r *changeRun) plan(ctx context.Context) (*Plan, error) {
	plan, err := r.service.Plan(ctx, r.flow, r.request)
	if err != nil {
		return nil, r.explainUnplanned(ctx, err)
	}
	if r.flow.Controller != nil {
		err = r.flow.Controller.Alterable(ctx)
	}
	switch id := r.approval.PlanID; {
	case err != nil:
	case id != "" && !plan.Continues(id) && (!r.approval.Stop || !plan.SameKind(id)):
		err = r.errOtherPlan()
	case r.approval.Stop && plan.Guard.State != flow.Stopped:
		if err := cmp.Or(r.stop(ctx, plan), plan.Close()); err != nil {
			return nil, err
		}
		return r.planAgain(ctx, plan)
	default:
		return plan, nil
	}
	return nil, cmp.Or(err, plan.Close())
}

// planAgain starts from the position that the connector flushed on its way out. If that plan differs in kind, a person
// is asked again. A caller who named a plan cannot be, and is refused. One who waived all questions is only warned,
// unless another transaction would be skipped: the connector has then got past the one that was meant.
func (r *changeRun) planAgain(ctx context.Context, preview *Plan) (*Plan, error) {
	plan, err := r.service.Plan(ctx, r.flow, r.request)
	if err != nil {
		return nil, err
	}
	differences := plan.Differences(preview)
	message := "now that the connector has stopped, the plan differs in " + strings.Join(differences, " and ")
	switch {
	case len(differences) == 0:
		r.agreed = r.actor.ConfirmStop != nil
	case r.approval.PlanID != "" || plan.SkipsAnother(preview):
		return nil, cmp.Or[error](r.errOtherPlan().With("%s", message), plan.Close())
	case r.actor.Confirm != nil:
		r.actor.tell(message)
	default:
		r.remarks = append(r.remarks, change.Remark{Code: "plan-changed", Message: message})
	}
	return plan, nil
}

func (r *changeRun) errOtherPlan() *problem.Error {
	if r.approval.Stop {
		return change.ErrStale().Then("plan the change again, and read the new plan")
	}
	return change.ErrStale()
}

// explainUnplanned knows that a request can stop making sense, as an edit to where the position has moved since.
func (r *changeRun) explainUnplanned(ctx context.Context, err error) error {
	if id := r.approval.PlanID; id != "" && !r.approval.Stop {
		if stale, surveyErr := change.Stale(ctx, r.flow, id); stale && surveyErr == nil {
			return change.ErrStale()
		}
	}
	return err
}

func ask(confirm func(*Plan) error, plan *Plan) error {
	if confirm == nil {
		return nil
	}
	return confirm(plan)
}
