// Package audit keeps the log of every change to a flow. An intent with no
// outcome is also the journal from which an interrupted change is undone.
package audit

import (
	"slices"
	"time"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/validate"
)

// An Intent is a change, as written down before any file is touched.
type Intent struct {
	ID       string           `json:"id"`
	Time     time.Time        `json:"time"`
	Action   string           `json:"action"`
	Summary  string           `json:"summary,omitempty"`
	Who      string           `json:"who"`
	Reason   string           `json:"reason,omitempty"`
	Source   string           `json:"source,omitempty"` // the backup restored, or the change undone
	Scope    []string         `json:"scope,omitempty"`  // the parts that it sets; in place of a shared offset, the one key
	Guard    flow.GuardStatus `json:"guard"`
	PlanID   string           `json:"plan_id,omitempty"` // that its request named
	Standard string           `json:"standard_backup"`
	Before   Snapshot         `json:"before"`
	After    Snapshot         `json:"after"`
	// Notes say what the snapshots cannot, such as how many records were trimmed.
	Notes []string `json:"notes,omitempty"`
	// Verdict is what the source said of the position that it leaves, if it was asked.
	Verdict *Verdict `json:"verdict,omitempty"`
	// SuspectAt is, for a restore of a state from after a break, the time of that state.
	SuspectAt time.Time `json:"suspect_at,omitzero"`
	// Writer is set if it was made on another host, and came here through a destination.
	Writer string `json:"writer,omitempty"`
	// MadeTo is the offset that it was made to, if the flow has moved since. The snapshots have the present paths.
	MadeTo string `json:"made_to,omitempty"`
}

// IsOf reports whether the change was made to this offset, and not to one that the flow named before.
func (i Intent) IsOf(offset string) bool {
	return slices.ContainsFunc(i.After.Files, func(f File) bool { return f.Path == offset })
}

// A Verdict is an assessment, and the source that gave it.
type Verdict struct {
	Source string `json:"source"`
	flow.Assessment
}

// A Snapshot identifies a state.
type Snapshot struct {
	Entries []validate.Entry `json:"entries"`
	Files   []File           `json:"files"`
	// SidecarsLeftOut is as in validate.Manifest.
	SidecarsLeftOut bool `json:"sidecars_left_out,omitempty"`
}

// A File is one part of a Snapshot. An absent one has no checksum.
type File struct {
	Role   validate.Role `json:"role"`
	Path   string        `json:"path"`
	Size   int64         `json:"size"`
	SHA256 string        `json:"sha256,omitempty"`
}

// Checksum returns the checksum of the file at path, or "" if it is absent.
func (s Snapshot) Checksum(path string) string {
	if i := slices.IndexFunc(s.Files, func(f File) bool { return f.Path == path }); i >= 0 {
		return s.Files[i].SHA256
	}
	return ""
}

// Touched returns, as they were before, the files that the change altered.
func (i Intent) Touched() (files []File) {
	after := make(map[string]string, len(i.After.Files))
	for _, file := range i.After.Files {
		after[file.Path] = file.SHA256
	}
	for _, file := range i.Before.Files {
		if after[file.Path] != file.SHA256 {
			files = append(files, file)
		}
		delete(after, file.Path)
	}
	for _, file := range i.After.Files {
		if after[file.Path] != "" {
			files = append(files, File{Role: file.Role, Path: file.Path})
		}
	}
	return files
}

// An Outcome is how a change ended.
type Outcome string

// Interrupted is also the outcome of a change that logged none.
const (
	Done        Outcome = "done"
	Raced       Outcome = "raced" // made in full, but the connector started meanwhile
	RolledBack  Outcome = "rolled-back"
	Interrupted Outcome = "interrupted"
)

// A Change is an Intent with its outcome.
type Change struct {
	Intent
	Outcome  Outcome   `json:"outcome"`
	Finished time.Time `json:"finished,omitzero"`
	Detail   string    `json:"detail,omitempty"`
}

// Made reports whether the change took effect in full.
func (c Change) Made() bool { return c.Outcome == Done || c.Outcome == Raced }

// A Log is a flow's changes, oldest first.
type Log []Change

// Last returns the newest change that took effect in full.
func (l Log) Last() (Change, bool) {
	if i := l.lastMade(); i >= 0 {
		return l[i], true
	}
	return Change{}, false
}

// Index returns the place of the change with an id, or -1.
func (l Log) Index(id string) int {
	return slices.IndexFunc(l, func(c Change) bool { return c.ID == id })
}

// Undone returns the ids of the changes that an undo has taken back. Undoing that undo makes them again.
func (l Log) Undone() map[string]bool {
	briefs := make([]Brief, len(l))
	for i, c := range l {
		briefs[i] = c.brief(0)
	}
	return undone(briefs)
}

func undone(log []Brief) map[string]bool {
	places := make(map[string]int, len(log))
	for i, c := range slices.Backward(log) {
		places[c.ID] = i
	}
	ids := map[string]bool{}
	for i := len(log) - 1; i >= 0; i-- {
		for first, found := places[log[i].Undoes]; found && i > first; {
			i--
			ids[log[i].ID] = true
		}
	}
	return ids
}

// Original follows an undo back to the change that it concerns, and reports whether it takes that back.
// An undo of an undo makes it again. Any other change is its own original.
func (l Log) Original(c Change) (original Change, reversed bool) {
	for c.Action == "undo" {
		i := l.Index(c.Source)
		if i < 0 {
			break
		}
		l, c, reversed = l[:i], l[i], !reversed
	}
	return c, reversed
}

// Undoable returns the change that an undo takes back: the last, unless that only repeated the one before it.
func (l Log) Undoable() (undoable Change, found bool) {
	for _, c := range l {
		if c.Made() && !c.repeats(undoable) {
			undoable, found = c, true
		}
	}
	return undoable, found
}

// MayRepeat reports whether the change altered nothing, so that an undo may pass over it.
func (c Change) MayRepeat() bool { return c.Action != "undo" && c.Before.same(c.After) }

func (c Change) repeats(earlier Change) bool {
	return earlier.Made() && c.Action == earlier.Action && c.MayRepeat() && c.Before.same(earlier.After)
}

func (s Snapshot) same(other Snapshot) bool {
	return len(Intent{Before: s, After: other}.Touched()) == 0
}

// Open returns the interrupted changes that no later change has cleared. There
// are several when an undo was itself interrupted; the first holds the last whole state.
func (l Log) Open() []Change {
	return slices.DeleteFunc(slices.Clone(l[l.lastMade()+1:]), func(c Change) bool { return c.Outcome != Interrupted })
}

func (l Log) lastMade() int {
	for i, change := range slices.Backward(l) {
		if change.Made() {
			return i
		}
	}
	return -1
}
