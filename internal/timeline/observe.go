package timeline

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/internal/work"
	"github.com/cdckeep/cdckeep/validate"
)

// A readDepth says how much of the histories and sidecars an observation reads.
type readDepth int

// A quick one trusts a file that has not been written to, and reads only what was appended to a history.
const (
	quick readDepth = iota
	full
	quickNoWait // a quick one that does not wait on a file which nobody is writing
)

// beforeChangeTimeout outlasts another observer's wait on a damaged offset.
const beforeChangeTimeout = 5 * time.Second

// An Observation is one reading of a flow.
type Observation struct {
	Offset       state.Offset
	Point        Point                        // has no files unless the offset is valid
	Fingerprints map[string]state.Fingerprint // of every part, by location, if the offset is valid
	Omissions    *state.Omissions             // the sidecars that Point lacks, if the offset holds a position

	Live, Stale []validate.Entry // the entries of Point, as SplitLive sorts them

	Moved      bool   // the connector has written a new position
	FilesMoved bool   // or a history or sidecar has changed
	Raised     Breaks // by this observation
	Breaks     Breaks // as in Recent
	Past       Recent // as it left it
	Warnings   []string
	WriteErr   error  // why it could not be recorded
	Version    string // of the timeline as it left it
}

// An observer holds one flow's timeline, locked.
type observer struct {
	flow   *flow.Flow
	log    audit.Log // only its end
	totals Totals
	cursor cursor
	breaks Breaks // as in Recent, until loadBreaks has run
	former Breaks // of the offsets that the flow named before

	given Past // of another host or name; if it has a last point, that is the baseline
	later int  // how many of the breaks came after that, and so neither cover nor precede one that it gives rise to
}

// observeLocked reads the flow's state, records it if it is new, and raises a break
// if it is worse. The caller holds the lock to read. A failure to record is
// only a warning: it must not cost the backup that may follow.
func observeLocked(ctx context.Context, f *flow.Flow, depth readDepth) (Observation, error) {
	o, unlock, err := lockObserver(ctx, f, (*observer).load)
	if err != nil {
		return Observation{}, err
	}
	defer unlock()
	return o.observe(ctx, depth)
}

// newObserver returns one that has all the breaks, and so may save them.
func newObserver(ctx context.Context, f *flow.Flow) (o *observer, unlock func(), err error) {
	return lockObserver(ctx, f, (*observer).loadAll)
}

func lockObserver(ctx context.Context, f *flow.Flow, load func(*observer) error) (o *observer, unlock func(), err error) {
	if unlock, err = f.Home.LockTimeline(ctx); err != nil {
		return nil, nil, err
	}
	o = &observer{flow: f}
	if err := load(o); err != nil {
		unlock()
		return nil, nil, err
	}
	return o, unlock, nil
}

func (o *observer) load() error {
	recent, err := ReadRecent(o.flow)
	o.log, o.totals, o.breaks, o.former = recent.Changes, recent.Totals, recent.Breaks, recent.Former
	if err == nil {
		o.cursor, err = loadCursor(o.flow)
	}
	return err
}

func (o *observer) loadAll() error {
	if err := o.load(); err != nil {
		return err
	}
	return o.loadBreaks()
}

func (o *observer) loadBreaks() error {
	present, former, err := ReadAllBreaks(o.flow)
	if err == nil {
		o.breaks, o.former = present, former
	}
	return err
}

func (o *observer) past() Recent {
	last, _ := o.baseline()
	return Recent{Offset: o.flow.Offset.Location(), Changes: o.log, Breaks: o.breaks.current(), Former: o.former.current(), Last: last, Totals: o.totals}
}

// observe may leave a read behind, but never a write, which would go on without our lock or end half-way with the process.
func (o *observer) observe(ctx context.Context, depth readDepth) (Observation, error) {
	r, err := work.Call(ctx, o.flow.Offset.Location(), state.Timeout, func(ctx context.Context) (reading, error) { return o.read(ctx, depth) })
	if err == nil {
		err = context.Cause(ctx) // a reading that was cut short may lack its baseline
	}
	if err != nil {
		return r.Observation, err
	}
	r.WriteErr = o.record(&r)
	r.Moved = r.Moved && state.HoldsPosition(r.before.Entries) // the first observation is no move
	r.Version, r.Past = Version(o.flow), o.past()
	if r.WriteErr != nil {
		r.Warnings = append(r.Warnings, fmt.Sprintf("the timeline cannot be written: %v", r.WriteErr))
	}
	return r.Observation, nil
}

func (o *observer) record(r *reading) (err error) {
	saved := o.cursor
	if !o.interruptedAt(r.Offset) {
		r.Raised, err = o.updateBreaks(r)
	}
	r.Breaks, r.Point.Suspect = o.breaks, len(o.breaks.Open()) > 0
	// A break that could not be saved must be found again, so the timeline waits for it.
	switch {
	case err != nil || r.beforeRecorded || r.before.Time.IsZero():
	case o.given.Writer != "": // it stays out of the log, since it may prove to be another pipeline's
		o.cursor.Last, o.cursor.Segment = r.before, time.Time{}
	default:
		err = o.cursor.append(o.flow, r.before)
	}
	if r.hasPosition() {
		if last := o.cursor.Last; err == nil && (r.Moved || r.FilesMoved || last.Time.IsZero() || o.given.Writer != "" || last.Suspect != r.Point.Suspect) {
			err = o.cursor.append(o.flow, r.Point)
		}
		o.cursor.Keys = r.keys
		if o.cursor.Checkpoints = r.checkpoints; r.Moved || o.cursor.Moved.IsZero() {
			o.cursor.Moved = r.Point.Time
		}
	}
	if err == nil && !reflect.DeepEqual(saved, o.cursor) {
		err = o.cursor.save(o.flow)
	}
	return err
}

// interruptedAt reports whether the offset is as an interrupted change left it, which status reports.
func (o *observer) interruptedAt(offset state.Offset) bool {
	return slices.ContainsFunc(o.log.Open(), func(c audit.Change) bool {
		return offset.Fenced() || c.After.Checksum(offset.Location()) == offset.SHA256
	})
}

// ObserveBeforeChange brings the timeline up to date ahead of a change, which would otherwise
// pass for the cause of a break that nobody has seen yet. A repair must not depend on it, so it may fail.
func ObserveBeforeChange(ctx context.Context, f *flow.Flow) {
	ctx, cancel := context.WithTimeout(ctx, beforeChangeTimeout)
	defer cancel()
	if unlock, err := f.Home.LockToRead(ctx); err == nil {
		defer unlock()
		defer context.AfterFunc(ctx, unlock)() // a slow write is awaited, but must not hold up another's repair
		_, _ = observeLocked(ctx, f, quickNoWait)
	}
}

// Observe records the state if it is new, and raises a break if it is worse. It trusts files that have not been written to.
func Observe(ctx context.Context, f *flow.Flow) (Observation, error) { return observe(ctx, f, quick) }

// ObserveStopped is Observe for a connector that is not running, so that no offset is waited for.
func ObserveStopped(ctx context.Context, f *flow.Flow) (Observation, error) {
	return observe(ctx, f, quickNoWait)
}

func observe(ctx context.Context, f *flow.Flow, depth readDepth) (Observation, error) {
	unlock, err := f.Home.LockToRead(ctx)
	if err != nil {
		return Observation{}, err
	}
	defer unlock()
	return observeLocked(ctx, f, depth)
}

// updateBreaks records the losses that no open break covers, as one break for each kind, and returns those breaks.
func (o *observer) updateBreaks(r *reading) (raised Breaks, err error) {
	if len(r.losses) == 0 && !slices.ContainsFunc(o.breaks, func(b Break) bool { return b.withdrawnBy(r.moved) }) {
		return nil, nil
	}
	if err := o.loadBreaks(); err != nil {
		return nil, err
	}
	withdrawn := o.breaks.withdraw(r.moved, r.Point.Time)
	earlier := len(o.breaks) - o.later
	open := o.breaks[:earlier].Open()
	for _, l := range r.losses {
		sameKind := func(b Break) bool { return b.Code == l.code && b.NewKey == l.newKey }
		if slices.ContainsFunc(open, func(b Break) bool { return sameKind(b) && b.Covers(l.subject) }) {
			continue
		}
		i := slices.IndexFunc(raised, sameKind)
		if i < 0 {
			i, raised = len(raised), append(raised, o.newBreak(l, r))
		}
		if l.subject != "" {
			raised[i].Subjects = append(raised[i].Subjects, l.subject)
		}
	}
	for i := range raised {
		raised[i].applyAck()
	}
	if o.breaks = slices.Insert(o.breaks, earlier, raised...); len(raised) > 0 || withdrawn {
		o.totals.BreaksSum, err = "", o.breaks.Save(o.flow)
	}
	return raised, err
}

func (o *observer) newBreak(l loss, r *reading) Break {
	before := r.before.Snapshot
	if l.newKey != "" { // it may have appeared one observation earlier
		before.Entries = slices.DeleteFunc(slices.Clone(before.Entries), func(e validate.Entry) bool { return string(e.Key) == l.newKey })
	}
	// Every new pod on an empty volume begins so. If it is restored before any backup runs, a pin would only pile up.
	newHost := o.given.Successor != "" && !r.Offset.Found
	return Break{
		Host: o.given.Host, RecordLost: o.given.RecordLost,
		Time: r.Point.Time, Code: l.code, Message: l.message, NewKey: l.newKey, Offset: o.flow.Offset.Location(),
		Before: before, Since: r.before.Time, Changes: o.totals.ChangeCount, Stale: r.stale, PinDue: !newHost, Writer: o.given.Writer, Successor: o.given.Successor,
	}
}

// ObserveFully is Observe that reads every byte, unless no backup could hold them. The caller holds the lock to read.
func ObserveFully(ctx context.Context, f *flow.Flow) (Observation, error) {
	return observeLocked(ctx, f, full)
}
