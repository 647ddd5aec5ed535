package change

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/cdckeep/cdckeep/internal/backup"
	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/disk"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/internal/statedir"
)

// Options are what the person who agreed to a plan adds to it.
type Options struct {
	Who              string
	Reason           string
	PlanID           string           // as the request gave it, so that a repeat can be recognised
	AssumeStopped    bool             // go on if the guard cannot tell; never if it says running
	AllowUnavailable bool             // go on even if the source cannot serve the target
	Standard         flow.Destination // if set, takes the standard backup in place of the usual folder
}

// A Result is the record of a change that was made.
type Result struct {
	ID       string   `json:"id"`
	Standard string   `json:"standard_backup"` // empty only when a full disk left no room for one
	Warnings []Remark `json:"warnings"`
}

// Apply makes the planned change, provided that the state is still the one
// that the plan was made for. On an error the state is as it was, unless the
// error says otherwise.
func (p *Plan) Apply(ctx context.Context, options Options) (Result, error) {
	p.flow.Home.Dir.MakeRoom() // what the plan made may be gone again
	var unlock func()
	err := p.flow.Home.Dir.WithReserve(func() (err error) {
		unlock, err = p.flow.Home.LockToChange(ctx)
		return err
	})
	if err != nil {
		return Result{}, err
	}
	defer unlock()
	guard := p.flow.Guard.Status(ctx)
	if err := cmp.Or(Permitted(p.flow, guard, options.AssumeStopped), p.Servable(options.AllowUnavailable)); err != nil {
		return Result{}, err
	}
	if err := p.stillCurrent(ctx); err != nil {
		return Result{}, err
	}

	intent, err := p.begin(ctx, guard, options)
	if disk.IsFull(err) && p.onlyClearsInterrupted() {
		return p.finishRollback(ctx, options)
	}
	if err != nil {
		return Result{}, err
	}
	// From here on a crash leaves an open intent, which undo clears.
	steps, err := p.ready(ctx, options)
	// Once a file is replaced, stopping half-way is worse than either end.
	ctx = context.WithoutCancel(ctx)
	if err != nil {
		return Result{}, p.abandon(ctx, intent, err)
	}
	if begun, err := steps.commit(ctx, p.target); err != nil && !begun {
		return Result{}, p.abandon(ctx, intent, err)
	} else if err != nil {
		return Result{}, p.rollBack(ctx, intent, err)
	}
	return p.finish(ctx, intent)
}

// begin makes the way back durable: the standard backup, then the intent that names it.
func (p *Plan) begin(ctx context.Context, guard flow.GuardStatus, options Options) (audit.Intent, error) {
	// The standard folder may lie in a lost one, and would bring that back for the wrong owner.
	stateDir := p.flow.Home.Dir
	if err := stateDir.WithReserve(p.target.makePlaces); err != nil {
		return audit.Intent{}, p.untouched(err)
	}
	var folder flow.Destination = p.flow.Standard
	if options.Standard != nil {
		folder = options.Standard
		defer p.flow.Home.TrackDir(folder.Location(""))()
	}
	reason := strings.TrimSuffix(fmt.Sprintf("before %s: %s", p.Action, options.Reason), ": ")
	var name string
	err := stateDir.WithReserve(func() (err error) {
		name, err = backup.TakeStandard(ctx, p.flow, folder, p.present, reason)
		return err
	})
	if errors.Is(err, backup.ErrStateChanged) {
		return audit.Intent{}, errBeingWritten()
	}
	if err != nil {
		return audit.Intent{}, errNoStandard(folder, err)
	}

	intent := audit.Intent{
		ID: strings.ToLower(rand.Text()[:10]), Time: time.Now().UTC(), Action: string(p.Action), Source: p.Source, Scope: p.scope,
		Summary: p.Summary, Who: options.Who, Reason: options.Reason, Guard: guard, PlanID: options.PlanID,
		Standard: folder.Location(name), Before: snapshot(p.present), After: p.outcome(), SuspectAt: p.suspectAt, Notes: p.recorded,
	}
	if p.Availability != nil {
		intent.Verdict = &audit.Verdict{Source: p.flow.Source.Location(), Assessment: *p.Availability}
	}
	if err := stateDir.WithReserve(func() error { return audit.Begin(p.flow.Home, intent) }); err != nil {
		failure := problem.Fail("audit-failed", "nothing was changed, because the audit log cannot be written: %w", err).
			Then("make room or give access in %s", p.flow.Home.Path(""))
		if disk.IsFull(err) {
			failure = stateDir.AdviseOnFull(failure)
		}
		// A line that could not be taken back must not look like a crash.
		if changes, _, _ := readLog(p.flow); changes > p.changes {
			return intent, p.abandon(ctx, intent, failure)
		}
		return intent, failure
	}
	return intent, nil
}

func errNoStandard(folder flow.Destination, cause error) error {
	failure := problem.Fail("standard-failed", "nothing was changed, because the standard backup failed: %w", cause)
	if known := problem.From(cause); known.Code == statedir.CodeUnusable { // another folder would not help
		failure.Evidence, failure.Next = known.Evidence, known.Next
		return failure
	}
	if disk.IsFull(cause) {
		return failure.With("%s has no room for it", folder.Location("")).Then("try again with %s and a folder on another disk", problem.Option("standard_dir"))
	}
	return failure.Then("make room or give access in %s, or put it elsewhere with %s", folder.Location(""), problem.Option("standard_dir"))
}

// ready stages the target, and then makes sure once more that the connector is idle.
func (p *Plan) ready(ctx context.Context, options Options) (swap, error) {
	var steps swap
	err := p.flow.Home.Dir.WithReserve(func() (err error) {
		steps, err = prepare(ctx, p.flow, p.present, p.target)
		return err
	})
	if err != nil {
		return nil, err
	}
	return steps, p.stillIdle(ctx, options.AssumeStopped)
}

func (p *Plan) finish(ctx context.Context, intent audit.Intent) (Result, error) {
	result := Result{ID: intent.ID, Standard: intent.Standard, Warnings: []Remark{}}
	guard := p.flow.Guard.Status(ctx)
	outcome, detail := audit.Done, ""
	if guard.State == flow.Running {
		outcome, detail = audit.Raced, guard.Evidence
	}
	if err := audit.End(p.flow.Home, intent.ID, outcome, detail); err != nil {
		return Result{}, p.rollBack(ctx, intent, err)
	}
	if err := state.RemoveTempFiles(ctx, p.flow); err != nil {
		result.Warnings = append(result.Warnings, Remark{Code: "untidy", Message: fmt.Sprintf("working files are left for the next prune to remove: %v", err)})
	}
	if outcome == audit.Raced {
		return result, problem.Fail("raced", "the %s was written, but the connector started meanwhile and may have read the former state", p.Action).
			With("%s", guard.Evidence).With("standard backup: %s", intent.Standard).
			Then("stop it, and see where it stands with: %s", p.flow.Step("show"))
	}
	return result, nil
}
