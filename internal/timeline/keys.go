package timeline

import (
	"fmt"
	"slices"
	"time"

	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/validate"
)

// A keyState is what the last point does not tell of an entry.
type keyState struct {
	Moved time.Time `json:"moved,omitzero"` // when a connector was last seen to write it
	// Streamed is its last value before the blocking snapshot that it is in.
	Streamed []byte `json:"streamed,omitempty"`
	// Replaces are keys of its connector that were written for the last time, so far, as it appeared.
	Replaces []string `json:"replaces,omitempty"`
}

// A keyParts is a key taken apart.
type keyParts struct {
	validate.KeyParts
	// form tells the partitions of one running connector from those of an earlier version or generation.
	form string
}

func partsOf(entry validate.Entry) keyParts {
	return keyParts{entry.KeyParts(), entry.PartitionForm()}
}

// SplitLive sorts a flow's entries into those that a connector uses, and the stale ones that Kafka never removes.
func SplitLive(f *flow.Flow, entries []validate.Entry) (live, stale []validate.Entry) {
	if len(entries) < 2 {
		return entries, nil
	}
	c, _ := readCursor(f)
	return splitLive(f, c.Keys, entries)
}

// splitLive calls the entries of a connector stale if another has moved, and they have not within timeline_keep of that.
func splitLive(f *flow.Flow, states map[string]keyState, entries []validate.Entry) (live, stale []validate.Entry) {
	if len(entries) < 2 {
		return entries, nil
	}
	var newest time.Time
	owners, moved := make([]keyParts, len(entries)), map[keyParts]time.Time{}
	for i, entry := range entries {
		owners[i] = partsOf(entry)
		if at := states[string(entry.Key)].Moved; entry.Value != nil && at.After(moved[owners[i]]) {
			moved[owners[i]], newest = at, latest(newest, at)
		}
	}
	for i, entry := range entries {
		if entry.Value != nil && newest.Sub(moved[owners[i]]) > f.TimelineKeep {
			stale = append(stale, entry)
		} else {
			live = append(live, entry)
		}
	}
	return live, stale
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// Keys returns the keys of some entries, as text.
func Keys(entries []validate.Entry) (keys []string) {
	for _, entry := range entries {
		keys = append(keys, string(entry.Key))
	}
	return keys
}

// enliven keeps the keys that the last change has given a connector from counting as stale before it has run.
func (c *comparison) enliven(log audit.Log) {
	change, _ := log.Last()
	cause := change
	for earlier := range audit.Backward(c.flow.Home) { // its end has just been read
		if cause.Action != "undo" {
			break
		}
		if earlier.ID == cause.Source {
			cause = earlier
		}
	}
	if cause.Action != "rename" && cause.Action != "seed" {
		return
	}
	var newest time.Time
	for _, known := range c.states {
		newest = latest(newest, known.Moved)
	}
	before := byKey(change.Before.Entries)
	for _, entry := range change.After.Entries {
		if !sameEntry(before[string(entry.Key)], entry) {
			c.states[string(entry.Key)] = keyState{Moved: newest}
		}
	}
}

// compareKeys finds the keys that began from nothing while the one that they take the place of stands still.
func (c *comparison) compareKeys(entries []validate.Entry, expected func(key string) bool) {
	for _, entry := range entries {
		key := string(entry.Key)
		known := c.states[key]
		isNew := c.moved(key) && c.was[key].Value == nil && !expected(key)
		if isNew {
			known.Replaces = c.predecessors(entry)
		}
		switch othersMoved := slices.ContainsFunc(known.Replaces, c.moved); {
		case known.Replaces == nil:
			continue
		case othersMoved && isNew: // that may have been its last flush; the next observation will tell
		case othersMoved:
			known.Replaces = nil
		case c.moved(key):
			for _, old := range known.Replaces {
				if was := c.now[old]; was.Value != nil {
					message := fmt.Sprintf("a new key, %s, began from nothing, while %s stands still at %s", key, old, was.Position().Summary())
					c.losses = append(c.losses, loss{code: KeyChanged, message: message, subject: old, newKey: key})
				}
			}
			known.Replaces = nil
		}
		c.states[key] = known
	}
}

// predecessors returns the keys under which the connector of a new entry may have run before.
func (c *comparison) predecessors(entry validate.Entry) (keys []string) {
	is, position := partsOf(entry), entry.Position()
	names := map[string]bool{}
	var unrelated []string
	for _, old := range c.live {
		was, key := partsOf(old), string(old.Key)
		names[was.Name] = true
		switch {
		case old.Value == nil || old.Position().Connector() != position.Connector() || was == is:
			// Another connector, or another database, shard or file of this one.
		case was.KeyParts == is.KeyParts:
			// Some connectors carry a position over to their key's new form.
			if old.Position().BeganSnapshot(position) {
				keys = append(keys, key)
			}
		case was.Name == is.Name, old.Partition() == entry.Partition():
			keys = append(keys, key)
		case is.TopicPrefix != "" && !c.moved(key):
			unrelated = append(unrelated, key)
		}
	}
	// In a file that connectors share already, one more is no surprise.
	if keys == nil && len(names) == 1 {
		return unrelated
	}
	return keys
}

// expects reports whether a key that appears is known to have lost its entry, by a reset or a break.
func (o *observer) expects(key string) bool {
	known, _ := ReadBreaks(o.flow) // the observer has just read them, and the log too
	if slices.ContainsFunc(known, func(b Break) bool { return b.NewKey == key }) {
		return false
	}
	if slices.ContainsFunc(known, func(b Break) bool { return b.Code == "entry-lost" && slices.Contains(b.Subjects, key) }) {
		return true
	}
	briefs, _ := audit.ReadBriefs(o.flow.Home)
	slices.Reverse(briefs) // each reset costs a read, and the one that is sought is seldom old
	return slices.ContainsFunc(briefs, func(c audit.Brief) bool {
		if c.Action != "reset" || !c.Made {
			return false
		}
		reset, _ := audit.ReadAt(o.flow.Home, c.At)
		return slices.Contains(reset.Scope, key)
	})
}
