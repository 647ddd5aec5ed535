// Package timeline records every position that a flow is seen at, and notices
// when its state gets worse by itself.
package timeline

import (
	"bytes"
	"maps"
	"slices"
	"time"

	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/validate"
)

// A Point is a flow's state at one time: its entries, and the size and checksum
// of each history and sidecar that belonged with them.
type Point struct {
	Time time.Time `json:"time"`
	audit.Snapshot
	Suspect bool   `json:"suspect,omitempty"` // seen during an open break
	Change  string `json:"change,omitempty"`  // the last change made before it
}

// ResultOf returns the state that a change has left.
func ResultOf(change audit.Change) Point {
	return Point{Time: change.Finished, Snapshot: audit.Snapshot{Entries: change.After.Entries, Files: otherFiles(change.After), SidecarsLeftOut: change.After.SidecarsLeftOut}, Change: change.ID}
}

// SameEntries reports whether two sorted lists hold the same keys and values.
func SameEntries(a, b []validate.Entry) bool { return slices.EqualFunc(a, b, sameEntry) }

func sameEntry(a, b validate.Entry) bool {
	return bytes.Equal(a.Key, b.Key) && bytes.Equal(a.Value, b.Value) && (a.Value == nil) == (b.Value == nil)
}

// byKey indexes entries, of which a shared offset can have thousands.
func byKey(entries []validate.Entry) map[string]validate.Entry {
	index := make(map[string]validate.Entry, len(entries))
	for _, entry := range entries {
		index[string(entry.Key)] = entry
	}
	return index
}

// otherFiles returns a snapshot's histories and sidecars that were there.
func otherFiles(s audit.Snapshot) []audit.File {
	return slices.DeleteFunc(append([]audit.File{}, s.Files...), func(f audit.File) bool { return f.Role == validate.RoleOffset || f.SHA256 == "" })
}

const logFormat = 1

// A line is a Point as stored. One that names the offset is whole; any other
// holds only what differs from the line before, so a point stays small however
// many connectors share the file.
type line struct {
	Format  int              `json:"format"`
	Time    time.Time        `json:"time"`
	Offset  string           `json:"offset,omitempty"`
	Entries []validate.Entry `json:"entries,omitempty"`
	Files   *[]audit.File    `json:"files,omitempty"`
	Suspect bool             `json:"suspect,omitempty"`
	Change  string           `json:"change,omitempty"`
	LeftOut bool             `json:"sidecars_left_out,omitempty"`
}

// lineOf encodes p. after is the point of the line before, if that can be relied on.
func lineOf(p Point, offset string, after *Point) line {
	l := line{Format: logFormat, Time: p.Time, Offset: offset, Entries: p.Entries, Files: new(append([]audit.File{}, p.Files...)), Suspect: p.Suspect, Change: p.Change, LeftOut: p.SidecarsLeftOut}
	sameKey := func(a, b validate.Entry) bool { return bytes.Equal(a.Key, b.Key) }
	if after == nil || !slices.EqualFunc(after.Entries, p.Entries, sameKey) {
		return l
	}
	l.Offset, l.Entries = "", nil
	for i, entry := range p.Entries {
		if !sameEntry(entry, after.Entries[i]) {
			l.Entries = append(l.Entries, entry)
		}
	}
	if slices.Equal(after.Files, p.Files) {
		l.Files = nil
	}
	return l
}

// point decodes l, given the point of the line before.
func (l line) point(after Point) Point {
	p := Point{Time: l.Time, Snapshot: audit.Snapshot{Entries: append([]validate.Entry{}, l.Entries...), Files: after.Files, SidecarsLeftOut: l.LeftOut}, Suspect: l.Suspect, Change: l.Change}
	if l.Files != nil {
		p.Files = *l.Files
	}
	if l.Offset == "" {
		merged := byKey(after.Entries)
		maps.Copy(merged, byKey(l.Entries))
		p.Entries = slices.SortedFunc(maps.Values(merged), func(a, b validate.Entry) int { return bytes.Compare(a.Key, b.Key) })
	}
	return p
}
