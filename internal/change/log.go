package change

import (
	"fmt"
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

// Log returns what has been done to a flow's state by any route, newest first.
func Log(f *flow.Flow) ([]Record, error) {
	log, err := audit.ReadAll(f)
	if err != nil {
		return nil, err
	}
	own := chain.Read(f)
	log = slices.DeleteFunc(log, func(c audit.Change) bool { return own.Disowns(c.Writer) })
	records, others := []Record{}, slices.Concat(acksOf(f), pinsOf(f))
	slices.SortStableFunc(others, func(a, b Record) int { return a.Time.Compare(b.Time) })
	undoable, _ := log.Undoable()
	if open := log.Open(); len(open) > 0 {
		undoable = open[0]
	}
	byID := make(map[string]Record, len(log))
	for _, change := range log {
		for len(others) > 0 && others[0].Time.Before(change.Time) {
			records, others = append(records, others[0]), others[1:]
		}
		record := Record{Change: change, Entries: withRenames(Action(change.Action), alteredEntries(change.Intent)), Files: alteredFiles(change.Intent)}
		if undone, found := byID[change.Source]; found && change.Action == string(ActionUndo) {
			record.TakesBack, record.Redo = describeChange(undone.Change), undone.Action == string(ActionUndo) && !undone.Redo
			if undone.Reason != "" {
				record.TakesBack += ", whose reason was: " + undone.Reason
			}
		}
		record.Undoable = change.ID == undoable.ID
		records, byID[change.ID] = append(records, record), record
	}
	records = append(records, others...)
	slices.Reverse(records)
	return records, nil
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
