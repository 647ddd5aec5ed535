package change

import (
	"context"
	"io"
	"slices"

	"github.com/cdckeep/cdckeep/internal/backup"
	"github.com/cdckeep/cdckeep/internal/backup/chain"
	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/internal/timeline"
	"github.com/cdckeep/cdckeep/validate"
)

// openLastGood returns the last state before the earliest open break, or else the newest good backup, or the result of a later change.
// If an entry is selected, the breaks of other entries do not count.
func (p *Plan) openLastGood(ctx context.Context, listing backup.Listing, entry string) (origin, error) {
	lacksEntry := func(entries []validate.Entry) bool {
		_, err := pickEntry(entries, entry, "")
		return entry != "" && err != nil
	}
	searched := listing
	if with := slices.DeleteFunc(slices.Clone(listing.Backups), func(b backup.Copy) bool { return !b.Restorable(p.flow) || lacksEntry(b.Positions) }); len(with) > 0 {
		searched.Backups = with // the entry may have been reset since
	}
	copies, noBackup := searched.LastGood()
	later, err := p.findLater(copies, entry)
	if err != nil {
		return origin{}, err
	}
	if later.name != "" && !lacksEntry(later.point.Entries) {
		from, missing := p.openLater(ctx, listing, later)
		if missing == nil {
			p.notePassedOver(func(place int, _ audit.Change) bool { return place < later.changes })
			return from, nil
		}
		p.warn("point-unavailable", "%s cannot be used, so this is the backup before it: %v", later.name, missing)
	}
	if noBackup != nil {
		return origin{}, noBackup
	}
	// A log that came from an older record lacks the backup's change, and then only the dates can tell.
	follows := copies[0].Lineage.Change
	logged := follows == "" || p.hasLogged(follows)
	p.notePassedOver(func(_ int, c audit.Change) bool {
		return c.ID == follows || !logged && c.Time.Before(copies[0].Created)
	})
	return p.openCopies(ctx, listing, copies)
}

// changesBackward returns the log's changes with their places, newest first. The plan has reported any error.
func (p *Plan) changesBackward(yield func(int, audit.Change) bool) {
	place := p.changes
	for c, err := range audit.Backward(p.flow.Home) {
		if place--; err != nil || !yield(place, c) {
			return
		}
	}
}

// hasLogged looks at the whole log only if its end lacks the change.
func (p *Plan) hasLogged(id string) bool {
	if p.log.Index(id) >= 0 {
		return true
	}
	briefs, _ := audit.ReadBriefs(p.flow.Home) // the plan has just read the log
	return slices.ContainsFunc(briefs, func(c audit.Brief) bool { return c.ID == id })
}

// notePassedOver is for an earlier state. before tells the last change that came before it.
func (p *Plan) notePassedOver(before func(place int, c audit.Change) bool) {
	outline, _ := audit.ReadOutline(p.flow.Home)
	for place, c := range p.changesBackward {
		if before(place, c) {
			return
		}
		if c.Made() && c.Action != string(ActionUndo) && !outline.Undone[c.ID] && c.IsOf(p.flow.Offset.Location()) && !p.chain.Disowns(c.Writer) {
			p.PassesOver = c.Action
			return
		}
	}
}

// findLater returns the good state, if any, that follows the last good backup. There may be no such backup.
func (p *Plan) findLater(lastGood []backup.Copy, entry string) (laterState, error) {
	all, err := timeline.ReadBreaks(p.flow)
	if err != nil {
		return laterState{}, err
	}
	known := slices.DeleteFunc(slices.Clone(all), func(b timeline.Break) bool {
		i, err := pickEntry(b.Before.Entries, entry, "")
		return entry != "" && (err != nil || b.LeftIntact(string(b.Before.Entries[i].Key)))
	})
	if i := slices.IndexFunc(known, func(b timeline.Break) bool { return b.Closed.IsZero() }); i >= 0 {
		first := known.FirstOverlapping(i)
		if p.chain.Disowns(first.Writer) {
			return laterState{}, chain.ErrOtherHost(p.flow, first)
		}
		// A backup may hold a new key from one look before that was known to be a break.
		if lastGood == nil || first.NewKey != "" || p.liesBefore(lastGood[0], first, all) {
			return laterState{"the last state before the break", timeline.Point{Time: first.Since, Snapshot: first.Before}, first.Stale, first.Changes}, nil
		}
	}
	change, _ := p.log.Last()
	own := change.IsOf(p.flow.Offset.Location()) && !p.chain.Disowns(change.Writer)
	if own && len(all.Open()) == 0 && len(p.flow.Destinations) > 0 && (lastGood == nil || lastGood[0].Lineage.Change != change.ID) {
		return p.resultOf(change), nil
	}
	return laterState{}, nil
}

// liesBefore reports whether a backup is older than the last state that was seen before a break.
func (p *Plan) liesBefore(last backup.Copy, b timeline.Break, known timeline.Breaks) bool {
	var change audit.Change
	for place, c := range p.changesBackward {
		if place < b.Changes && c.Made() {
			change = c
			break
		}
	}
	// Backups go on while the timeline cannot be written. Only a change or another break explains a step back from one.
	next := slices.IndexFunc(known, func(b timeline.Break) bool { return known.Follows(b, last.Lineage, last.Created) })
	unrecorded := last.Lineage.Change == change.ID && next >= 0 && known[next].Time.Equal(b.Time) && timeline.Behind(p.flow, b.Before.Entries, last.Positions)
	return known.Follows(b, last.Lineage, last.Created) && !last.Holds(b.Before) && !unrecorded
}

// A laterState is a good state that no backup holds.
type laterState struct {
	name    string
	point   timeline.Point
	stale   []string
	changes int // how many came before it
}

// resultOf returns the state that a change has left, if it holds a position.
func (p *Plan) resultOf(change audit.Change) laterState {
	if !state.HoldsPosition(change.After.Entries) {
		p.note("before-last-change", "this is from before the %s of %s, which left no position", change.Action, timeline.DescribeTime(change.Finished))
		return laterState{}
	}
	_, stale := timeline.SplitLive(p.flow, change.After.Entries)
	return laterState{"the result of the last " + change.Action, timeline.ResultOf(change), timeline.Keys(stale), p.changes}
}

// openLater puts such a state together, if the connector would resume from it.
func (p *Plan) openLater(ctx context.Context, listing backup.Listing, later laterState) (origin, error) {
	valid := slices.DeleteFunc(slices.Clone(listing.Backups), func(b backup.Copy) bool { return b.Corrupt() })
	from, err := p.searchPoints(valid).assemble(ctx, later.point)
	if err != nil {
		return origin{}, err
	}
	from.name = later.name
	var histories []io.Reader
	for _, file := range from.manifest.Files {
		if file.Role == validate.RoleHistory {
			history, err := from.open(file.Name)
			if err != nil {
				return origin{}, err
			}
			defer history.Close()
			histories = append(histories, history)
		}
	}
	return from, validate.Judge(validate.WithoutStale(from.entries, later.stale), histories...).Findings.Err()
}
