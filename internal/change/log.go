package change

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"time"

	"github.com/cdckeep/cdckeep/internal/backup/chain"
	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/timeline"
	"github.com/cdckeep/cdckeep/validate"
)

// A Record is a change with what it altered, or an ack, a pin or an unpin, which alter nothing.
type Record struct {
	audit.Change
	Entries   []EntryChange `json:"entries"`
	Files     []FileChange  `json:"files"`
	TakesBack string        `json:"takes_back,omitempty"` // describes the change that an undo took back
	Closes    []string      `json:"closes,omitempty"`     // describes the breaks that an ack closed
	Redo      bool          `json:"redo,omitempty"`       // an undo that made a change again
	Undoable  bool          `json:"undoable,omitempty"`   // it is the one that an undo would take back now
}

// Log returns what has been done to a flow's state by any route, newest first. It reads little more than its caller takes.
func Log(f *flow.Flow) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		next, stop := iter.Pull2(ownChanges(f))
		defer stop()
		log := logReader{next: next}
		others := slices.Concat(acksOf(f), pinsOf(f))
		slices.SortStableFunc(others, func(a, b Record) int { return a.Time.Compare(b.Time) })
		for undoable := log.undoable(); ; log.ahead = log.ahead[1:] {
			more := log.has(0)
			var record Record
			if more {
				record = log.record()
				record.Undoable = record.ID == undoable
			}
			if log.err != nil {
				yield(Record{}, log.err)
				return
			}
			for n := len(others) - 1; n >= 0 && !others[n].Time.Before(record.Time); n-- {
				if !yield(others[n], nil) {
					return
				}
				others = others[:n]
			}
			if !more || !yield(record, nil) {
				return
			}
		}
	}
}

// ownChanges returns them newest first, without those that have proved to be another pipeline's.
func ownChanges(f *flow.Flow) iter.Seq2[audit.Change, error] {
	own := chain.Read(f)
	return func(yield func(audit.Change, error) bool) {
		for change, err := range audit.BackwardAll(f) {
			if !own.Disowns(change.Writer) && !yield(change, err) {
				return
			}
		}
	}
}

// A logReader reads changes newest first, and looks ahead for the older ones that explain them.
type logReader struct {
	next  func() (audit.Change, error, bool)
	ahead audit.Log
	err   error
}

// has reports whether there is a change i places ahead.
func (r *logReader) has(i int) bool {
	for len(r.ahead) <= i && r.err == nil {
		change, err, ok := r.next()
		if r.err = err; !ok || err != nil {
			break
		}
		r.ahead = append(r.ahead, change)
	}
	return i < len(r.ahead)
}

// undoable returns the id of the change that an undo would take back now.
func (r *logReader) undoable() string {
	n := 0
	for r.has(n) && (!r.ahead[n].Made() || r.ahead[n].MayRepeat()) {
		n++
	}
	end := slices.Clone(r.ahead[:min(n+1, len(r.ahead))])
	slices.Reverse(end)
	if open := end.Open(); len(open) > 0 {
		return open[0].ID
	}
	last, _ := end.Undoable()
	return last.ID
}

// source returns the place of the change that the one at i takes back, or -1.
func (r *logReader) source(i int) int {
	for j := i + 1; r.ahead[i].Action == string(ActionUndo) && r.has(j); j++ {
		if r.ahead[j].ID == r.ahead[i].Source {
			return j
		}
	}
	return -1
}

// record describes the next change.
func (r *logReader) record() Record {
	change := r.ahead[0]
	record := Record{Change: change, Entries: withRenames(Action(change.Action), alteredEntries(change.Intent)), Files: alteredFiles(change.Intent)}
	i := r.source(0)
	if i < 0 {
		return record
	}
	if record.TakesBack = describeChange(r.ahead[i]); r.ahead[i].Reason != "" {
		record.TakesBack += ", whose reason was: " + r.ahead[i].Reason
	}
	for ; i >= 0 && r.ahead[i].Action == string(ActionUndo); i = r.source(i) {
		record.Redo = !record.Redo
	}
	return record
}

func describeChange(c audit.Change) string {
	return fmt.Sprintf("the %s of %s by %s (%s)", c.Action, c.Time.Format(time.RFC3339), c.Who, c.ID)
}

func alteredEntries(change audit.Intent) []EntryChange {
	return slices.DeleteFunc(entryChanges(change.Before.Entries, change.After.Entries), func(e EntryChange) bool { return e.Effect == Keep })
}

func alteredFiles(change audit.Intent) []FileChange {
	after := make(map[string]audit.File, len(change.After.Files))
	for _, file := range change.After.Files {
		after[file.Path] = file
	}
	files := []FileChange{}
	for _, was := range change.Touched() {
		is := after[was.Path]
		files = append(files, FileChange{Role: was.Role, Path: was.Path, Effect: effect(was.SHA256 != "", is.SHA256 != "", false), SizeBefore: was.Size, SizeAfter: is.Size})
	}
	return files
}

// acksOf returns them oldest first. They are stored with the breaks that they closed.
func acksOf(f *flow.Flow) (acks []Record) {
	present, former, _ := timeline.ReadAllBreaks(f) // status reports a damaged record; the changes are still worth showing
	closed := slices.DeleteFunc(slices.Concat(former, present), func(b timeline.Break) bool { return b.Ack == nil })
	slices.SortStableFunc(closed, func(a, b timeline.Break) int { return a.Ack.Time.Compare(b.Ack.Time) })
	for _, b := range closed {
		if len(acks) == 0 || !acks[len(acks)-1].Time.Equal(b.Ack.Time) {
			acks = append(acks, alteringNothing(audit.Intent{Time: b.Ack.Time, Action: "ack", Summary: "accept the present state", Who: b.Ack.Who, Reason: b.Ack.Reason}))
		}
		last := &acks[len(acks)-1]
		last.Closes = append(last.Closes, fmt.Sprintf("the break of %s: %s", b.Time.Format(time.RFC3339), b.Message))
	}
	return acks
}

func pinsOf(f *flow.Flow) (pins []Record) {
	for _, pin := range audit.ReadPins(f.Home) {
		pins = append(pins, alteringNothing(audit.Intent{Time: pin.Time, Action: pin.Action, Summary: pin.Action + " " + pin.Backup, Source: pin.Backup, Who: pin.Who, Reason: pin.Label}))
	}
	return pins
}

func alteringNothing(intent audit.Intent) Record {
	nothing := audit.Snapshot{Entries: []validate.Entry{}, Files: []audit.File{}}
	intent.ID, intent.Before, intent.After = strconv.FormatInt(intent.Time.UnixMicro(), 36), nothing, nothing
	return Record{Change: audit.Change{Intent: intent, Outcome: audit.Done, Finished: intent.Time}, Entries: []EntryChange{}, Files: []FileChange{}}
}
