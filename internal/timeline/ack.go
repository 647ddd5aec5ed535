package timeline

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
)

// Ack closes the flow's open breaks, and accepts its present state and the backups taken meanwhile.
// Unless lastSeen is zero, it refuses if a later break is open.
func Ack(ctx context.Context, f *flow.Flow, who, reason string, lastSeen time.Time) (Breaks, error) {
	unlock, err := f.Home.LockToRead(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	o, unlockTimeline, err := newObserver(ctx, f)
	if err != nil {
		return nil, err
	}
	defer unlockTimeline()
	seen, err := o.observe(ctx, quick)
	if err != nil {
		return nil, err
	}
	ack := Acknowledgement{Time: time.Now().UTC(), Who: who, Reason: reason}
	if len(o.breaks.Open()) == 0 {
		return ackFormer(f, ack)
	}
	if len(seen.Raised) == len(o.breaks.Open()) {
		return nil, ErrUnseen(f, seen.Raised[0])
	}
	if open := o.breaks.Open(); !lastSeen.IsZero() && !open[len(open)-1].Time.Equal(lastSeen) {
		return nil, ErrUnseen(f, open[len(open)-1])
	}
	// Whatever is there now, nothing included, is what the next observation is compared with.
	seen.Point.Suspect = false
	if !seen.Offset.Report.Valid {
		seen.Point.Entries = nil
	}
	for _, b := range o.breaks.Open() {
		if b.Code == KeyChanged { // the old keys are stale from now on
			maps.DeleteFunc(o.cursor.Keys, func(key string, _ keyState) bool { return b.Covers(key) })
		}
	}
	if err := errors.Join(o.cursor.append(f, seen.Point), o.cursor.save(f)); err != nil {
		return nil, err
	}
	closed := o.breaks.acknowledge(ack)
	if err := o.breaks.Save(f); err != nil {
		return nil, err
	}
	former, err := ackFormer(f, ack)
	return append(former, closed...), err
}

// ErrUnseen is the refusal to ack a break that the operator cannot have known of.
func ErrUnseen(f *flow.Flow, b Break) error {
	return problem.Refuse("changed-meanwhile", "there is a break that has only now been found: %s", b.Message).
		Then("if that too is as it should be, run again: %s", f.Step("ack"))
}

// NotePinned records that every destination has pinned what it can for these breaks.
func NotePinned(ctx context.Context, f *flow.Flow, pinned Breaks) error {
	o, unlock, err := newObserver(ctx, f)
	if err != nil {
		return err
	}
	defer unlock()
	o.breaks.copyPins(pinned)
	return o.breaks.Save(f)
}

func (l Breaks) copyPins(from Breaks) {
	for i, b := range l {
		if j := slices.IndexFunc(from, b.same); j >= 0 {
			l[i].Pinned, l[i].PinDue = from[j].Pinned, from[j].PinDue
		}
	}
}

// ackFormer closes the open breaks of offsets that the flow no longer names, and returns them. The caller holds the timeline lock.
func ackFormer(f *flow.Flow, ack Acknowledgement) (Breaks, error) {
	present, former, err := ReadAllBreaks(f)
	closed := former.acknowledge(ack)
	if err != nil || len(closed) == 0 {
		return Breaks{}, err
	}
	return closed, writeBreaks(f, slices.Concat(former, present))
}
