package service

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cdckeep/cdckeep/internal/backup"
	"github.com/cdckeep/cdckeep/internal/backup/chain"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/internal/status"
	"github.com/cdckeep/cdckeep/internal/timeline"
)

// sourceWait is how long a source may hold up a start.
const sourceWait = 3 * time.Second

// A GateRequest says what the gate may do.
type GateRequest struct {
	Restore    bool // a state that is lost, damaged or behind
	FirstStart bool // if the destinations hold nothing of the flow
	TrustSlot  bool // only this connector moves its slot, so the position may be moved up to it; implies Restore
	Webhooks   []string
}

// A GateResult is the gate's decision, and what it went by.
type GateResult struct {
	Flow     string          `json:"flow"`
	Decision status.Decision `json:"decision"`
	Reason   string          `json:"reason"`
	Position string          `json:"position,omitempty"` // that the connector would start from
	Changes  []ChangeResult  `json:"changes,omitempty"`
	Warnings []string        `json:"warnings"`
}

// Gate decides whether a connector may start. Its caller vouches that the connector is not running.
// The error is a refusal, and is nil unless the decision is to block.
func (s *Service) Gate(ctx context.Context, f *flow.Flow, request GateRequest, actor Actor) (GateResult, error) {
	starting := *f
	starting.Guard = flow.BeforeStart(f.Guard)
	g := gateRun{service: s, flow: &starting, request: request, actor: actor, result: GateResult{Flow: f.Name, Warnings: []string{}}}
	unlock, err := f.Home.LockGate(ctx)
	if err == nil {
		defer unlock()
		err = g.decide(ctx)
	}
	if errors.Is(context.Cause(ctx), context.Canceled) {
		return GateResult{}, cmp.Or(err, context.Canceled) // being told to stop is no decision
	}

	decided := status.Gate{Decision: g.result.Decision, Reason: g.result.Reason}
	if len(g.result.Changes) > 0 {
		decided.Change = g.result.Changes[0].ID
	}
	if err != nil {
		refusal := *problem.From(err)
		refusal.Kind, err = problem.Refused, &refusal
		decided.Decision, decided.Reason, decided.Problem = status.Blocked, refusal.Message, &refusal
		g.result.Decision, g.result.Reason = status.Blocked, refusal.Message
	}
	isNew := !decided.Repeats(f)
	if failure := decided.Announce(ctx, f, request.Webhooks); failure != nil {
		g.warn(failure.Error())
	}
	if err != nil && isNew && len(g.seen.Breaks.Open()) > 0 { // there may be no daemon to pin the last good backup
		g.warn(sendOutcome(ctx, f, "break").Message)
	}
	return g.result, err
}

// A gateRun is one call of Gate.
type gateRun struct {
	service *Service
	flow    *flow.Flow
	request GateRequest
	actor   Actor
	result  GateResult

	chain  chain.Chain
	seen   timeline.Observation
	fault  *problem.Error // why the connector would not resume from the state
	source flow.Assessment
	// recovers means that its history is missing on purpose.
	recovers bool
}

func (g *gateRun) decide(ctx context.Context) error {
	f := g.flow
	guard := make(chan flow.GuardStatus, 1)
	go func() { guard <- f.Guard.Status(ctx) }()
	err := g.look(ctx)
	if answer := <-guard; answer.State == flow.Running {
		return problem.Refuse("running", "the connector is running already: %s", answer.Evidence).
			Then("stop it; if it is this very start that the guard sees, give the gate's flow another guard, or none")
	}
	if err != nil {
		return err
	}

	open, interrupted := g.seen.Breaks.Open(), status.Interrupted(f, g.seen.Past.Changes)
	needsPerson := slices.ContainsFunc(open, func(b timeline.Break) bool { return !b.LostState() || b.RecordLost })
	switch {
	case g.seen.Offset.Fenced():
		return cmp.Or(interrupted, g.fault)
	case len(open) > 0 && (needsPerson || g.fault == nil && !open.StillBehind(f, g.seen.Point)):
		return g.withLastGood(ctx, g.chain.BreakProblem(f, open))
	case len(open) > 0:
		return g.restore(ctx, problem.Fail("break", "%s (%s)", open[0].Message, open[0].Code))
	case interrupted != nil:
		return interrupted
	case g.hasNoState():
		return g.firstStart(ctx)
	case g.fault != nil:
		return g.restore(ctx, g.fault)
	}
	return g.admit(ctx, status.Start, "the connector would resume from this state")
}

// look reads the state, the destinations and the source. Neither of the last two can hold up a state that has a position for long.
func (g *gateRun) look(ctx context.Context) error {
	f := g.flow
	offset, err := state.CurrentOffset(ctx, f)
	if err != nil {
		return err
	}
	asked := make(chan flow.Assessment, 1)
	go func() { asked <- g.askSource(ctx, offset) }()
	g.chain = backup.Compare(ctx, f, backup.CompareOptions{Again: true, Brief: state.HoldsPosition(offset.Report.Entries)})
	if g.seen, err = timeline.ObserveStopped(ctx, f); err != nil {
		return err
	}
	g.source = <-asked
	return g.judge(ctx)
}

func (g *gateRun) judge(ctx context.Context) (err error) {
	var warnings []string
	g.fault, warnings, err = status.JudgeStopped(ctx, g.flow, g.seen)
	g.warn(warnings...)
	if g.recovers = g.fault != nil && g.fault.Code == state.AwaitingRecovery; g.recovers {
		g.fault = nil
	}
	return err
}

func (g *gateRun) askSource(ctx context.Context, offset state.Offset) flow.Assessment {
	if g.flow.Source == nil || !state.HoldsPosition(offset.Report.Entries) {
		return flow.Assessment{}
	}
	return status.AskSourceWithin(ctx, g.flow, offset.Report.Entries, sourceWait)
}

// obstacle says why the flow's chain is unknown, or is nil. The way on from an outage is never to give up that chain.
func (g *gateRun) obstacle() *problem.Error {
	obstacle := g.chain.Obstacle
	if obstacle == nil || obstacle.Code != backup.NotCompared {
		return obstacle
	}
	return problem.Refuse(obstacle.Code, "%s", obstacle.Message).Then("make that destination readable, or correct it in the config; then run the gate again")
}

// admit lets a state that would resume through, unless its source rules that out.
func (g *gateRun) admit(ctx context.Context, decision status.Decision, reason string) error {
	f := g.flow
	if obstacle := g.chain.Obstacle; obstacle != nil && obstacle.Code == backup.ChainUnclear {
		return obstacle
	} else if obstacle != nil {
		g.warn(obstacle.Message)
	}
	switch {
	case g.source.Verdict == flow.Gone, g.source.Verdict == flow.Ahead:
		return status.SourceReport{Assessment: g.source}.Problem(f)
	case g.source.Verdict == flow.NoReplay && g.request.TrustSlot && (g.source.FailsToStart || decision == status.Restored):
		if err := g.moveUpToSlot(ctx); err != nil {
			return err
		}
		if decision == status.Start {
			reason = "the state was behind its slot"
		}
		decision, reason = status.Restored, reason+"; moved up to the slot's confirmed position"
	case g.source.FailsToStart:
		return errSlotAhead(f, "the position", g.source)
	case g.source.Verdict != "" && g.source.Verdict != flow.Available:
		g.warn("the source says " + string(g.source.Verdict) + ": " + g.source.Reason)
	}
	if g.recovers {
		reason += ", once it has rebuilt its history: that needs snapshot.mode=recovery"
	}
	g.result.Decision, g.result.Reason, g.result.Position = decision, reason, state.Preview(g.seen.Live)
	return nil
}

func (g *gateRun) warn(warnings ...string) {
	for _, warning := range warnings {
		if warning != "" && !slices.Contains(g.result.Warnings, warning) {
			g.result.Warnings = append(g.result.Warnings, warning)
		}
	}
}
