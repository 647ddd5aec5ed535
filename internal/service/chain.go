package service

import (
	"cmp"
	"context"
	"time"

	"github.com/cdckeep/cdckeep/internal/backup"
	"github.com/cdckeep/cdckeep/internal/backup/chain"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/timeline"
)

// Adopt has a flow take over a chain of backups, or what it had under a former name or path.
func (s *Service) Adopt(ctx context.Context, f *flow.Flow, request backup.AdoptRequest, actor Actor) (backup.Adopted, error) {
	if len(f.Destinations) == 0 {
		return backup.Adopted{}, errStandardOnly()
	}
	adopted, err := backup.Adopt(ctx, f, request)
	if err == nil {
		actor.tell(sendOutcome(ctx, f, "adopt").Message)
	}
	return adopted, err
}

// An AckRequest accepts a flow's present state.
type AckRequest struct {
	Reason string `json:"reason"`
	// LastBreak, if set, is the time of the last open break that was shown. A later one is not accepted unseen.
	LastBreak time.Time `json:"last_break"`
}

// Ack accepts the present state, and returns the breaks that this closes.
func (s *Service) Ack(ctx context.Context, f *flow.Flow, request AckRequest, actor Actor) (timeline.Breaks, error) {
	known, _ := timeline.ReadBreaks(f) // the ack reports a damaged record
	backup.Compare(ctx, f, backup.CompareOptions{Brief: true})
	if now, _ := timeline.ReadBreaks(f); len(known.Open()) == 0 && len(now.Open()) > 0 {
		return nil, timeline.ErrUnseen(f, now.Open()[0])
	}
	closed, err := timeline.Ack(ctx, f, actor.Name, request.Reason, request.LastBreak)
	if len(closed) > 0 {
		actor.tell(sendOutcome(ctx, f, "ack").Message)
	}
	return closed, err
}

// recoverPast gives a flow that this state_dir does not know what its destinations or its former name hold of it.
func recoverPast(ctx context.Context, f *flow.Flow) chain.Chain {
	return backup.Compare(ctx, f, backup.CompareOptions{IfFound: true})
}

// sendOutcome gives the destinations the record of what was just done, and a backup of its result. It returns a warning,
// if any. It takes no place in the pool: a stopped connector may be waiting.
func sendOutcome(ctx context.Context, f *flow.Flow, action string) (warning problem.Text) {
	if f = cmp.Or(f.Whole, f); len(f.Destinations) == 0 {
		return warning
	}
	ctx, cancel := context.WithTimeout(ctx, f.Timeout)
	defer cancel()
	result, err := backup.Take(ctx, f, backup.Options{Reason: "after " + action, Brief: true})
	var failures []error
	for _, destination := range f.Destinations {
		failure, tried := result.Deliveries[destination.Name]
		if !tried {
			failure = err // else that is about the state, which may be meant to be empty
		}
		failures = append(failures, failure)
	}
	if err := problem.Join(failures...); err != nil {
		return problem.Textf("the %s is not yet recorded in every destination: %v; the daemon sends it when it can, and so does: %s", action, err, f.Step("backup"))
	}
	return warning
}

func errStandardOnly() error {
	return problem.Misuse("standard-only", "only a flow has automatic backups").Then("name the flow, or add one to the config")
}
