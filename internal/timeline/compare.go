package timeline

import (
	"context"
	"slices"
	"time"

	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/validate"
)

// A reading is an observation that has yet to be recorded.
type reading struct {
	Observation
	before         Point // the baseline
	beforeRecorded bool
	comparison
	stale       []string              // the keys of the baseline that no connector used
	checkpoints map[string]checkpoint // if positioned
	keys        map[string]keyState   // if positioned
}

func (r *reading) hasPosition() bool {
	return r.Offset.Report.Valid && state.HoldsPosition(r.Point.Entries)
}

// read compares the live state with its baseline. It alters neither the observer nor the timeline.
func (o *observer) read(ctx context.Context, depth readDepth) (r reading, err error) {
	if depth == full {
		if err := state.CheckSize(ctx, o.flow); err != nil {
			return r, err
		}
	}
	r.before, r.beforeRecorded = o.baseline()
	if r.Offset, err = o.readOffset(ctx, r.before.Entries, depth); err != nil {
		return r, err
	}
	o.compareOffset(&r)
	r.Point = Point{Time: time.Now().UTC(), Snapshot: audit.Snapshot{Entries: r.Offset.Report.Entries, Files: []audit.File{}}, Change: r.before.Change}
	if !r.hasPosition() {
		return r, nil
	}
	if err := o.readOtherParts(ctx, &r, depth); err != nil {
		return r, err
	}
	r.keys = r.nextStates(r.Point.Time)
	r.Live, r.Stale = splitLive(o.flow, r.keys, r.Point.Entries)
	r.Moved = !SameEntries(r.before.Entries, r.Point.Entries)
	r.FilesMoved = !slices.Equal(r.before.Files, r.Point.Files) || r.before.SidecarsLeftOut != r.Point.SidecarsLeftOut
	return r, nil
}

// echoWindow is how long a position that only echoes the initial snapshot is given to pass.
const echoWindow = 2 * time.Second

func (o *observer) readOffset(ctx context.Context, before []validate.Entry, depth readDepth) (offset state.Offset, err error) {
	was := byKey(before)
	echoes := func(e validate.Entry) bool {
		old := was[string(e.Key)]
		return !sameEntry(old, e) && old.Position().RepeatsSnapshotPosition(e.Position())
	}
	// Waiting again for an offset that is known to be lost would keep its restore from the lock.
	lost := slices.ContainsFunc(o.breaks.Open(), func(b Break) bool { return b.Code == "offset-vanished" || b.Code == "offset-damaged" })
	for started := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		if depth == quickNoWait || lost {
			offset, err = state.PeekOffset(ctx, o.flow.Offset)
		} else {
			offset, err = state.AwaitOffset(ctx, o.flow.Offset, state.HoldsPosition(before))
		}
		if err != nil || time.Since(started) > echoWindow || !slices.ContainsFunc(offset.Report.Entries, echoes) {
			return offset, err
		}
	}
}

func (o *observer) compareOffset(r *reading) {
	live, stale := splitLive(o.flow, o.cursor.Keys, r.before.Entries)
	r.stale = Keys(stale)
	r.comparison = comparison{flow: o.flow, was: byKey(r.before.Entries), now: byKey(r.Offset.Report.Entries), live: live, states: map[string]keyState{}}
	if change, _ := o.log.Last(); slices.ContainsFunc(o.flow.Histories, func(s flow.Store) bool { return change.After.Checksum(s.Location()) == "" }) {
		r.rebuilt = change.After.Entries
	}
	for key, known := range o.cursor.Keys {
		if !r.beforeRecorded { // a change has replaced what the rest was about
			known = keyState{Moved: known.Moved}
		}
		r.states[key] = known
	}
	if !r.beforeRecorded {
		r.enliven(o.log)
	}
	r.compareOffset(r.before.Entries, r.Offset)
	if r.Offset.Report.Valid {
		r.compareKeys(r.Offset.Report.Entries, o.expects)
	}
}

func (o *observer) readOtherParts(ctx context.Context, r *reading, depth readDepth) error {
	parts, omissions := state.ListParts(ctx, o.flow)
	measure := measurePart
	if depth == full {
		measure = measureAll
	}
	r.checkpoints, r.Fingerprints = map[string]checkpoint{}, map[string]state.Fingerprint{r.Offset.Location(): r.Offset.Fingerprint()}
	known := make(map[string]audit.File, len(r.before.Files))
	for _, file := range r.before.Files {
		known[file.Path] = file
	}
	for _, part := range parts {
		path := part.Location()
		before := known[path]
		now, err := measure(ctx, part, o.cursor.Checkpoints[path], before, r.readAppended)
		if err != nil && omissions.Unreadable(ctx, part, err) {
			continue
		} else if err != nil {
			return err
		}
		r.compareHistory(before, now)
		r.Fingerprints[path] = state.Absent
		if now.found {
			r.checkpoints[path], r.Fingerprints[path] = now.checkpoint, now.Fingerprint
			r.Warnings = append(r.Warnings, now.warnings...)
			r.Point.Files = append(r.Point.Files, audit.File{Role: part.Role, Path: path, Size: now.Size, SHA256: now.SHA256})
		}
	}
	r.Omissions, r.Point.SidecarsLeftOut, r.Warnings = &omissions, omissions.Problem != nil, append(r.Warnings, omissions.Warnings()...)
	return nil
}

// baseline returns the state that the present one should have grown from, and whether the log ends with it.
func (o *observer) baseline() (before Point, recorded bool) {
	if given := o.given.Last; !given.Time.IsZero() {
		return given, o.cursor.Last.Time.Equal(given.Time)
	}
	before = o.cursor.Last
	change, _ := o.log.Last()
	if change.IsOf(o.flow.Offset.Location()) && change.ID != before.Change {
		before = ResultOf(change)
		before.Suspect = len(o.breaks.Open()) > 0
		return before, false
	}
	return before, !before.Time.IsZero()
}
