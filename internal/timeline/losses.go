package timeline

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/validate"
)

// A loss is one way in which a state is worse than the one before it.
type loss struct {
	code, message string
	subject       string // the key or the history; empty for the whole offset
	newKey        string // for key-changed
}

// A comparison finds the losses between two observations at a flow.
type comparison struct {
	flow     *flow.Flow
	was, now map[string]validate.Entry
	live     []validate.Entry // those of was that were in use
	states   map[string]keyState
	rebuilt  []validate.Entry // where the last change has left connectors with no history
	losses   []loss
}

func (c *comparison) lose(code, subject, format string, args ...any) {
	c.losses = append(c.losses, loss{code: code, message: fmt.Sprintf(format, args...), subject: subject})
}

// moved reports whether a connector has written the key since the observation before.
func (c *comparison) moved(key string) bool {
	return len(c.was) > 0 && c.now[key].Value != nil && !sameEntry(c.was[key], c.now[key])
}

func (c *comparison) compareOffset(before []validate.Entry, now state.Offset) {
	if !state.HoldsPosition(before) {
		return
	}
	// An offset that is back as it was has lost nothing, but one that was written anew began from nothing.
	if now.Earlier != nil && !SameEntries(before, now.Report.Entries) {
		c.loseOffset(*now.Earlier)
	}
	if !now.Report.Valid {
		c.loseOffset(now)
		return
	}
	for _, was := range before {
		c.compareEntry(was, c.now[string(was.Key)])
	}
}

func (c *comparison) loseOffset(offset state.Offset) {
	if offset.Found {
		c.lose("offset-damaged", "", "%v", offset.Report.Findings.Err())
	} else {
		c.lose("offset-vanished", "", "the offset vanished")
	}
}

func (c *comparison) compareEntry(was, is validate.Entry) {
	if was.Value == nil || sameEntry(was, is) {
		return
	}
	key, to := string(was.Key), is.Position()
	switch streamed := c.lastStreamed(was).Position(); {
	case is.Value == nil:
		c.lose("entry-lost", key, "the offset lost its entry %s, which was at %s", key, was.Position().Summary())
	case c.rebuildsAt(was, to):
	case was.Position().BeganSnapshot(to):
		c.loseToSnapshot(was, "")
	case streamed.FellBack(to):
		// The summaries need not show the fields that fell.
		c.lose("went-backward", key, "%s went backward, from %s to %s%s", key, streamed.Summary(), to.Summary(), strings.TrimSuffix("; "+streamed.MoveTo(to).Distance, "; "))
	}
}

// rebuildsAt reports whether a position is that of an entry's connector as it rebuilds its history, which it marks like a snapshot's.
func (c *comparison) rebuildsAt(was validate.Entry, to validate.Position) bool {
	left, _ := byKey(c.rebuilt)[string(was.Key)].Position().Coordinate()
	at, placed := to.Coordinate()
	return len(c.rebuilt) > 0 && placed && at == left && was.Position().BeganSnapshot(to)
}

func (c *comparison) lastStreamed(entry validate.Entry) validate.Entry {
	if value := c.states[string(entry.Key)].Streamed; value != nil {
		entry.Value = value
	}
	return entry
}

func (c *comparison) loseToSnapshot(was validate.Entry, evidence string) {
	if c.flow.SnapshotMode != "always" {
		c.lose("new-snapshot", string(was.Key), "%s began a new initial snapshot%s; it had reached %s", was.Key, evidence, was.Position().Summary())
	}
}

// readAppended looks for the records of a new snapshot. One that copies no rows, or ends between two observations, shows nowhere else.
func (c *comparison) readAppended(records io.Reader) error {
	streaming := map[string]validate.Entry{}
	for _, entry := range c.live {
		reported := slices.ContainsFunc(c.losses, func(l loss) bool { return l.subject == string(entry.Key) })
		if !reported && entry.Position().NeedsHistory() {
			streaming[entry.Partition()] = entry
		}
	}
	if len(streaming) == 0 {
		return nil
	}
	for record := range validate.Records(records) { // a bad line is for a backup to report
		if was, ok := streaming[record.Source]; ok && was.Position().BeganSnapshot(record.Position) &&
			!was.Position().RepeatsSnapshotPosition(record.Position) && !c.rebuildsAt(was, record.Position) {
			c.loseToSnapshot(was, ", as its history shows")
			delete(streaming, record.Source)
		}
	}
	return nil
}

func (c *comparison) compareHistory(before audit.File, now measurement) {
	switch {
	case before.Role != validate.RoleHistory || before.Size == 0:
	case now.Size < before.Size && now.Stored < before.Size:
		c.lose("history-shrank", before.Path, "history %s shrank from %d to %d bytes", before.Path, before.Size, now.Size)
	case now.rewritten:
		c.lose("history-rewritten", before.Path, "history %s was rewritten, not added to", before.Path)
	}
}

// nextStates returns the state of each key after this observation.
func (c *comparison) nextStates(at time.Time) map[string]keyState {
	var next map[string]keyState
	for key, is := range c.now {
		known := c.states[key]
		if c.moved(key) {
			was := c.was[key]
			known.Moved, known.Streamed = at, nil
			if to := is.Position(); to.PausedStream() && !was.Position().BeganSnapshot(to) {
				known.Streamed = c.lastStreamed(was).Value
			}
		}
		if !known.Moved.IsZero() || known.Replaces != nil {
			if next == nil {
				next = map[string]keyState{}
			}
			next[key] = known
		}
	}
	return next
}
