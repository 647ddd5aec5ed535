// Package backup takes, lists, pins and prunes backups. To follow one, read take.go,
// capture.go and store.go; then list.go and catalog.go, pin.go, and prune.go.
// compare.go finds a flow's earlier backups on a host that does not know them.
package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cdckeep/cdckeep/internal/backup/chain"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/internal/timeline"
	"github.com/cdckeep/cdckeep/internal/work"
)

// Options are the choices for one automatic backup.
type Options struct {
	Reason string
	Pin    string // if set, the backup is pinned with this label
	// Down are destinations not to wait for, with how each last failed. If all are down, all are tried.
	Down map[string]error
	// Brief gives up on a lock or a destination that has not answered within BriefWait.
	Brief bool
}

// A Result says what protects the flow now. It can come with an error: when
// one destination of several failed, or when only the offset could be stored.
type Result struct {
	Name        string         `json:"name,omitempty"`
	Locations   []string       `json:"locations"`
	Size        int64          `json:"size"`
	Unchanged   bool           `json:"unchanged"` // an earlier backup holds this state already
	OffsetsOnly bool           `json:"offsets_only"`
	Suspect     bool           `json:"suspect"`
	Break       *problem.Error `json:"break,omitempty"` // explains the breaks that are open
	Pinned      bool           `json:"pinned"`
	TakenFrom   string         `json:"taken_from,omitempty"` // the host whose chain of backups this run has taken over
	Position    string         `json:"position,omitempty"`
	Warnings    []string       `json:"warnings"`

	Written    []string         `json:"-"` // the Locations that this run has stored
	Deliveries map[string]error `json:"-"` // how it went with each destination that was tried
}

func newResult(warnings ...string) Result {
	return Result{Locations: []string{}, Warnings: append([]string{}, warnings...), Deliveries: map[string]error{}}
}

// A run is one call of Take.
type run struct {
	flow    *flow.Flow
	options Options
	record  LastRun
	result  Result

	stateDiffers bool // from the one that the last run saw, as far as is known yet

	chain    chain.Chain
	past     timeline.Recent   // as of the capture
	catalogs []func() *Catalog // one for each destination; a call waits until it has been read
	answered catalogs          // those that were read in time to be consulted
	awaitAll bool              // a slow destination has answered since the first try, and the flow has yet to be compared with it
	retry    []string          // if not nil, a second try may succeed, and should have these warnings
}

// Take makes sure that every destination has a checked backup of the flow's
// present state, and records how that went. It never prunes.
func Take(ctx context.Context, f *flow.Flow, options Options) (Result, error) {
	r := run{flow: f, options: options, result: newResult()}
	waiting, stopWaiting := r.wait(ctx)
	defer stopWaiting()
	unlock, err := f.Home.LockBackups(waiting)
	if err != nil {
		return r.result, err
	}
	defer unlock()
	if options.Brief { // an observer that hangs must not keep a change waiting
		unlockTimeline, err := f.Home.LockTimeline(waiting)
		if err != nil {
			return r.result, err
		}
		unlockTimeline()
	}

	started := time.Now().UTC()
	r.record = ReadLastRun(f)
	var captureErr, deliveryErr error
	if !r.repeatLastResult(ctx) {
		captureErr, deliveryErr = r.backUp(ctx)
	}
	if r.retry != nil || r.awaitAll {
		r.result = newResult(r.retry...)
		captureErr, deliveryErr = r.backUp(ctx)
	}
	if err = cmp.Or(captureErr, deliveryErr); r.chain.Obstacle != nil {
		err = problem.Join(err, r.chain.Obstacle)
	}
	if err != nil && errors.Is(context.Cause(ctx), context.Canceled) {
		return r.result, context.Canceled // being told to stop says nothing about the flow
	}

	r.record.setOutcome(started, problem.From(captureErr), problem.From(deliveryErr), r.result.Warnings)
	for _, warning := range r.chain.Warnings(f) { // status finds these itself, and the concerns too
		r.warn(warning.Message)
	}
	if captureErr == nil {
		concerns, _ := state.Concerns(ctx, f.Stores()) // the backup stands without them
		for _, concern := range concerns {
			r.warn(concern.String())
		}
	}
	if err := r.record.Save(f); err != nil {
		r.warn(fmt.Sprintf("status will not show this run: %v", err))
	}
	return r.result, err
}

func (r *run) wait(ctx context.Context) (context.Context, context.CancelFunc) {
	if r.options.Brief {
		return withBriefWait(ctx)
	}
	return context.WithCancel(ctx)
}

// backUp is a full run: it reads the destinations, captures the state, and stores the zip wherever it is missing.
func (r *run) backUp(ctx context.Context) (captureErr, deliveryErr error) {
	if r.options.Brief { // the time that a long log takes after a change must not count against the destinations
		_, _ = timeline.ReadRecent(r.flow)
	}
	reading, stopReading := r.wait(ctx)
	defer stopReading()
	r.record.Fingerprint, r.record.Delivered = nil, nil
	stored := chain.Read(r.flow)
	if err := stored.Begin(r.flow); err != nil {
		return err, nil // a backup with no writer would be of no chain
	}
	r.findChain(ctx, reading, stored)
	defer func() { r.awaitAll = r.answeredLate() }()
	r.result.TakenFrom = r.chain.TakenFrom
	r.record.OtherWriters = otherWriters(r.flow, r.chain, r.answered.writes())
	for _, other := range r.record.OtherWriters {
		r.warn(other.Warning(r.flow).Message)
	}
	for _, catalog := range r.answered {
		if err := catalog.KeyProblem(); err != nil {
			r.warn(err.Error() + "; " + problem.From(err).Next)
		}
	}
	latest := r.latest()
	newKeys := latest.Name == r.record.Backup && r.record.hasNewKeys(r.flow)
	r.record.setBackup(r.flow, latest)

	seen, captured, err := r.captureIfChanged(ctx, latest, newKeys)
	if err != nil {
		_, deliveryErr = r.deliver(ctx, seen, upload{}, latest)
		r.setDelivered(seen, nil, deliveryErr)
		return err, deliveryErr
	}
	if seen.WriteErr == nil {
		r.record.Timeline = seen.Version
	}
	r.result.Position = state.Preview(seen.Live)
	r.warn(state.Warnings(seen.Offset.Report.Findings)...)
	r.warn(seen.Warnings...)

	u := upload{Copy: latest}
	if r.result.Unchanged = captured == nil; captured != nil {
		defer captured.zip.Discard()
		u = captured.upload(seen.Point.Entries, r.record.Capture)
		r.record.CaptureWarnings, r.record.Capture = captured.warnings, lastZip{u.Name, u.zip.SHA256(), captured.Histories}
		defer r.measureSurplus(ctx, captured.Manifest, seen.Point.Entries, r.record.Change) // once the backup is safe
	}
	r.result.OffsetsOnly = u.OffsetsOnly
	copies, deliveryErr := r.deliver(ctx, seen, u, latest)
	r.warn(r.record.CaptureWarnings...)
	for _, b := range copies {
		r.result.Name, r.result.Size, r.result.Pinned, r.result.Suspect = b.Name, b.Size, b.Pinned, b.Suspect
		r.result.Locations = append(r.result.Locations, b.Location)
		r.record.setBackup(r.flow, b)
	}
	if len(copies) > 0 {
		r.record.noteKeys(r.flow)
	}
	if r.options.Pin != "" && deliveryErr != nil && len(copies) > 0 {
		r.result.Pinned, deliveryErr = false, retryPinLater(r.flow, u.Name, r.options.Pin, deliveryErr)
	}
	if captureErr = r.reportMissingHistory(); seen.Omissions.Problem != nil {
		captureErr = problem.Join(captureErr, seen.Omissions.Problem)
	}
	r.setFingerprint(seen, copies)
	r.setDelivered(seen, copies, deliveryErr)
	return captureErr, deliveryErr
}

// deliver gives the destinations all that they lack: the flow's changes and breaks, any backup, and the pins that are due.
func (r *run) deliver(ctx context.Context, seen timeline.Observation, u upload, latest Copy) (copies []Copy, err error) {
	r.result.Break = r.chain.BreakProblem(r.flow, seen.Breaks)
	if r.past.Offset == "" { // the state could not be read
		return nil, nil
	}
	if u.Name != "" || !r.past.Empty() || r.answered.writes().TakenOver(r.chain) {
		copies, err = r.storeEverywhere(ctx, r.newRecord(r.past), u, latest)
	}
	if !r.makeDuePins(ctx, seen.Breaks) {
		return copies, err
	}
	if known, readErr := timeline.ReadBreaks(r.flow); readErr == nil {
		r.result.Break, r.past = r.chain.BreakProblem(r.flow, known), r.past.WithPins(known)
	}
	if err == nil {
		_, err = r.storeEverywhere(ctx, r.newRecord(r.past), upload{}, latest)
	}
	return copies, err
}

// latest returns the newest valid backup that any destination has.
func (r *run) latest() (latest Copy) {
	for _, catalog := range r.answered {
		if b, ok := catalog.Latest(); ok && newestFirst(b, latest) < 0 {
			latest = b
		}
	}
	return latest
}

// captureIfChanged observes the live state, and captures it unless the latest backup holds it already.
func (r *run) captureIfChanged(ctx context.Context, latest Copy, newKeys bool) (timeline.Observation, *capture, error) {
	f := r.flow
	unlock, err := f.Home.LockToRead(ctx)
	if err != nil {
		return timeline.Observation{}, nil, err
	}
	defer unlock()
	fetchPrevious, discard := r.expectPrevious(ctx)
	defer discard()
	seen, err := timeline.ObserveFully(ctx, f)
	if err != nil {
		return seen, nil, err
	}
	r.past = seen.Past
	if failure := seen.Offset.Problem(f, r.record.LastGood(r.chain)); failure != nil {
		return seen, nil, failure
	}
	nameInUse := func(c *Catalog) bool { return !c.latestIs(latest) && slices.Contains(c.taken, latest.Name) }
	suspect := seen.Point.Suspect || r.chain.Uncompared
	if !newKeys && r.stillDescribes(latest, seen) && (suspect || !latest.Suspect) && !slices.ContainsFunc(r.answered, nameInUse) {
		return seen, nil, nil
	}

	previous, damage := fetchPrevious()
	if damage != nil {
		r.warn(damage.Error())
	}
	manifest := newManifest(f, r.chain, KindAutomatic, r.options.Reason, r.nextLineage(r.past))
	taken := []string{r.record.Backup} // which a destination that is down may hold
	for _, catalog := range r.answered {
		taken = append(taken, catalog.taken...)
	}
	manifest.Created, manifest.Suspect, manifest.Stale = seen.Point.Time, suspect, timeline.Keys(seen.Stale)
	manifest.Name = f.Names.Automatic(manifest.Created, taken)
	captured, err := work.Call(ctx, f.Offset.Location(), state.Timeout, func(ctx context.Context) (*capture, error) {
		return captureState(ctx, f, seen.Offset, manifest, previous.open(seen.Point.Files), seen.Omissions)
	})
	return seen, captured, err
}

// stillDescribes reports whether a backup holds the state, under the flow's present name and path, and follows its last change.
func (r *run) stillDescribes(b Copy, seen timeline.Observation) bool {
	change, _ := seen.Past.Changes.Last()
	return b.Holds(seen.Point.Snapshot) && b.Flow == r.flow.Name && b.Offset == r.flow.Offset.Location() && b.Lineage.Change == change.ID
}

// reportMissingHistory is for a backup that lacks a history which its connector needs.
func (r *run) reportMissingHistory() error {
	switch {
	case !r.result.OffsetsOnly:
	case len(r.flow.Histories) > 0:
		return state.MissingHistory(r.flow, r.record.LastGood(r.chain))
	default:
		r.warn("offsets only: the connector needs a history, but the flow names none")
	}
	return nil
}

func (r *run) warn(warnings ...string) { r.result.Warnings = append(r.result.Warnings, warnings...) }
