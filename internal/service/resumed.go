package service

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/cdckeep/cdckeep/internal/change"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/internal/timeline"
	"github.com/cdckeep/cdckeep/validate"
)

const resumePoll = 250 * time.Millisecond

// An Outcome is what a connector has done with the position that a change left it.
type Outcome string

// The outcomes. Only the last two are bad.
const (
	NotMoved    Outcome = "not-moved" // a quiet database, or no flush yet
	Unreadable  Outcome = "unknown"
	MovedOn     Outcome = "moved-on"
	FellBack    Outcome = "fell-back"
	NewSnapshot Outcome = "new-snapshot" // that the change did not call for
)

// byWeight lets the worst of several entries speak for them all.
var byWeight = []Outcome{NotMoved, MovedOn, FellBack, NewSnapshot}

// Resumed says how a connector went on after a change.
type Resumed struct {
	Outcome  Outcome `json:"outcome"`
	Message  string  `json:"message"`
	Position string  `json:"position,omitempty"` // the last that was seen
}

// observeResume waits until the connector has written a position or has stopped, or the flow's time for that is over.
func observeResume(ctx context.Context, f *flow.Flow, plan *Plan) Resumed {
	began := time.Now()
	for {
		// Only the wait is cut short by a signal, so that there is always an answer.
		seen := lookAtResume(context.WithoutCancel(ctx), f, plan)
		waiting := seen.Outcome == NotMoved || seen.Outcome == Unreadable
		if !waiting || ctx.Err() != nil || time.Since(began) >= f.ObserveResume || f.Guard.Status(ctx).State == flow.Stopped {
			if seen.Outcome == NotMoved {
				seen.Message = fmt.Sprintf("no new position within %s; a connector saves one only now and then, and none on a quiet database", time.Since(began).Round(time.Second))
			}
			return orNewBreak(ctx, f, seen)
		}
		select {
		case <-ctx.Done():
		case <-time.After(resumePoll):
		}
	}
}

func lookAtResume(ctx context.Context, f *flow.Flow, plan *Plan) Resumed {
	offset, err := state.CurrentOffset(ctx, f)
	if err == nil && offset.Found {
		_, err = validate.DecodeOffset(offset.Raw)
	}
	if err != nil {
		return Resumed{Outcome: Unreadable, Message: fmt.Sprintf("it is unknown whether the position has moved on: %v", err)}
	}
	now := map[string]validate.Entry{}
	for _, entry := range offset.Report.Entries {
		now[string(entry.Key)] = entry
	}
	worst := Resumed{Outcome: NotMoved}
	weigh := func(outcome Outcome, message string) {
		if slices.Index(byWeight, outcome) > slices.Index(byWeight, worst.Outcome) {
			worst = Resumed{Outcome: outcome, Message: message}
		}
	}
	// In a shared offset, the progress of the other connectors says nothing about this change.
	altersEntry := slices.ContainsFunc(plan.Entries, func(e change.EntryChange) bool { return e.Effect != change.Keep })
	var written []validate.Entry
	for _, entry := range plan.Entries {
		var after validate.Entry
		if entry.After != nil {
			after, written = *entry.After, append(written, *entry.After)
		}
		if entry.Effect != change.Keep || !altersEntry {
			weigh(compareResumed(after, now[entry.Key]))
		}
		delete(now, entry.Key)
	}
	for _, entry := range offset.Report.Entries {
		if _, isNew := now[string(entry.Key)]; isNew && state.HoldsPosition(written) && entry.Position().SnapshotUnfinished() {
			weigh(NewSnapshot, fmt.Sprintf("the connector began a new snapshot under another key, %s", entry.Key))
		} else if isNew && !state.HoldsPosition(written) {
			weigh(compareResumed(validate.Entry{}, entry))
		}
	}
	worst.Position = state.Preview(offset.Report.Entries)
	return worst
}

func compareResumed(written, now validate.Entry) (Outcome, string) {
	from, to := written.Position(), now.Position()
	switch {
	case written.Value == nil && now.Value == nil:
	case written.Value == nil:
		return MovedOn, "the connector made a first start, and is at " + to.Summary()
	case now.Value == nil:
		return FellBack, "the position that was written, " + from.Summary() + ", is gone"
	case from.BeganSnapshot(to):
		return NewSnapshot, "the connector began a new snapshot, and did not resume from " + from.Summary()
	case from.FellBack(to):
		return FellBack, fmt.Sprintf("the position fell back from %s to %s", from.Summary(), to.Summary())
	case !slices.Equal(written.Value, now.Value) && from.MoveTo(to).Direction != validate.Same:
		return MovedOn, fmt.Sprintf("the position moved on from %s to %s", from.Summary(), to.Summary())
	}
	return NotMoved, ""
}

// orNewBreak asks the timeline too. A snapshot that ends before the first flush shows only in the history.
func orNewBreak(ctx context.Context, f *flow.Flow, seen Resumed) Resumed {
	if f.Address != (flow.Address{}) || seen.Outcome == NewSnapshot {
		return seen
	}
	observed, _ := timeline.ObserveFully(ctx, f) // the next backup reports a failure
	for _, b := range observed.Breaks.Open() {
		if b.Code == string(NewSnapshot) && b.Changes >= observed.Past.ChangeCount {
			seen.Outcome, seen.Message = NewSnapshot, b.Message
		}
	}
	return seen
}
