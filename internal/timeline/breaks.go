package timeline

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/disk"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/validate"
)

// KeyChanged is the code of a break in which a connector took up a new key, and so began from nothing.
const KeyChanged = "key-changed"

// A Break is one loss that no change of ours explains.
type Break struct {
	Time    time.Time `json:"time"` // when it was noticed
	Code    string    `json:"code"`
	Message string    `json:"message"`
	Offset  string    `json:"offset"`
	// Subjects are the keys or histories that were affected. There are none when it was the whole offset.
	Subjects []string `json:"subjects,omitempty"`
	// NewKey is, for KeyChanged, the key that took the place of the subjects.
	NewKey string `json:"new_key,omitempty"`
	// Stale are the keys of Before that no connector used.
	Stale []string `json:"stale,omitempty"`
	// Before is the last state seen ahead of it, as of Since.
	Before audit.Snapshot `json:"before"`
	Since  time.Time      `json:"since"`
	// Changes is how many the audit log held, which orders the two without trusting a clock.
	Changes int    `json:"changes"`
	Pinned  string `json:"pinned,omitempty"` // the last good backup before it
	// PinDue means that some destination has yet to pin that backup.
	PinDue bool             `json:"pin_due,omitempty"`
	Ack    *Acknowledgement `json:"ack,omitempty"`
	// Host and Writer are set if Before is a state that another host has seen.
	Host   string `json:"host,omitempty"`
	Writer string `json:"writer,omitempty"`
	// Successor is the writer that was behind that state as it took over. Its backups until then are suspect too.
	Successor string `json:"successor,omitempty"`
	// RecordLost means that the other host's record was damaged. That may have held a reset or an ack, so only a person may restore.
	RecordLost bool `json:"record_lost,omitempty"`

	// Closed is when an ack or a change ended it. It is worked out from the log, not stored.
	Closed time.Time `json:"closed,omitzero"`
	// ClosedBy is "ack", or one of repairActions.
	ClosedBy string `json:"closed_by,omitempty"`
	// Unrepaired are the keys or histories that are still to be repaired.
	Unrepaired []string `json:"-"`

	closedBy int // the index in the audit log of the change that closed it
}

// An Acknowledgement is an operator's statement that the state after a break is the right one.
type Acknowledgement struct {
	Time   time.Time `json:"time"`
	Who    string    `json:"who"`
	Reason string    `json:"reason,omitempty"`
}

// A Breaks is a flow's breaks, oldest first.
type Breaks []Break

// Covers reports whether an open break still records a loss of the subject. An empty one is the whole offset.
func (b Break) Covers(subject string) bool {
	return slices.Contains(b.Unrepaired, subject) || subject == "" && len(b.Unrepaired) == len(b.affected())
}

// LeftIntact reports whether the break affected only other keys than this one.
func (b Break) LeftIntact(key string) bool {
	return !slices.ContainsFunc(b.affected(), func(subject string) bool { return subject == key || b.Before.Checksum(subject) != "" })
}

// LostState reports whether the state was lost, damaged or set back, as opposed to a connector beginning anew.
func (b Break) LostState() bool { return b.Code != KeyChanged && b.Code != "new-snapshot" }

// StillBehind reports whether a state has yet to get back to where it was before one of these breaks.
func (l Breaks) StillBehind(f *flow.Flow, now Point) bool {
	return slices.ContainsFunc(l, func(b Break) bool {
		return strings.HasPrefix(b.Code, "history-") || Behind(f, now.Entries, validate.WithoutStale(b.Before.Entries, b.Stale))
	})
}

// NeedsPin reports whether the last good backup before the break has yet to be pinned.
func (b Break) NeedsPin() bool { return b.PinDue || b.Pinned == "" && b.Closed.IsZero() }

// acknowledge closes the open breaks, and returns them.
func (l Breaks) acknowledge(ack Acknowledgement) (closed Breaks) {
	for i := range l {
		if l[i].Closed.IsZero() {
			l[i].Ack = &ack
			l[i].applyAck()
			closed = append(closed, l[i])
		}
	}
	return closed
}

// withdraw closes each KeyChanged break whose old key has moved on, and reports whether there was one.
func (l Breaks) withdraw(moved func(key string) bool, now time.Time) (withdrawn bool) {
	for i, b := range l {
		if b.withdrawnBy(moved) {
			l[i : i+1].acknowledge(Acknowledgement{Time: now, Who: "cdckeep", Reason: "the old key has moved on, so its connector has lost nothing"})
			withdrawn = true
		}
	}
	return withdrawn
}

func (b Break) withdrawnBy(moved func(key string) bool) bool {
	return b.Code == KeyChanged && slices.ContainsFunc(b.Unrepaired, moved)
}

// Open returns those that nothing has closed.
func (l Breaks) Open() Breaks {
	return slices.DeleteFunc(slices.Clone(l), func(b Break) bool { return !b.Closed.IsZero() })
}

// Problem explains the open breaks, or returns nil.
func (l Breaks) Problem(f *flow.Flow) *problem.Error {
	open := l.Open()
	if len(open) == 0 {
		return nil
	}
	failure := problem.Fail("break", "break at %s: %s (%s)", open[0].Time.Format(time.RFC3339), open[0].Message, open[0].Code)
	next, restore := "stop the connector, then run: ", f.Step("restore", "last_good")
	if entry := open[0].OnlyEntry(); entry != "" {
		restore.Options = append(restore.Options, "entry="+entry)
	}
	for i, b := range open {
		if i > 0 {
			failure = failure.With("then at %s: %s (%s)", b.Time.Format(time.RFC3339), b.Message, b.Code)
		}
		if affected := len(b.affected()); len(b.Subjects) > 1 || len(b.Unrepaired) < affected {
			failure = failure.With("still to repair, %d of %d: %s", len(b.Unrepaired), affected, strings.Join(b.Unrepaired[:min(len(b.Unrepaired), 3)], ", "))
		}
		if b.Successor != "" {
			failure = failure.With("the earlier state is that of the backups of host %s, which this one has taken over", b.Host)
		}
		if b.RecordLost {
			failure = failure.With("the earlier host's record of changes is damaged, so it is not known whether this was meant, by a reset or an ack")
		}
		if b.Code == KeyChanged {
			failure = failure.With("if the new key is a second connector's, this closes by itself once the old key moves")
			next = "stop the connector, put its former name and topic.prefix back, then run: "
		}
	}
	if open[0].Pinned != "" {
		failure = failure.With("last good backup, now pinned: %s", open[0].Pinned)
	}
	failure = failure.With("later backups are suspect; if the present state is the right one, run: %s", f.Step("ack"))
	if options := open.renameOptions(); options != nil {
		return failure.With("if the new key is a mistake, %s%s", next, restore).
			Then("to go on under the new key from the last good position, stop the connector, then run: %s", f.Step("rename", options...))
	}
	return failure.Then("%s%s", next, restore)
}

// OnlyEntry narrows a repair to the first entry that is still affected, if others are not: they would go back too.
func (b Break) OnlyEntry() string {
	entries := b.Before.Entries
	i := slices.IndexFunc(entries, func(e validate.Entry) bool { return slices.Contains(b.Unrepaired, string(e.Key)) })
	if i < 0 || b.Code == KeyChanged || len(b.Unrepaired) >= len(entries)-len(b.Stale) {
		return ""
	}
	if name := entries[i].Name(); !slices.ContainsFunc(entries, func(e validate.Entry) bool { return e.Name() == name && !bytes.Equal(e.Key, entries[i].Key) }) {
		return name
	}
	return strconv.Itoa(i + 1)
}

const (
	breaksFile   = "breaks.json"
	breaksFormat = 1
)

type breaksDocument struct {
	Format int    `json:"format"`
	Breaks Breaks `json:"breaks"`
}

// breaksPath returns the file that holds a flow's breaks.
func breaksPath(f *flow.Flow) string { return f.Home.Path(breaksFile) }

// ReadBreaks returns the breaks of the flow's present offset.
func ReadBreaks(f *flow.Flow) (Breaks, error) {
	present, _, err := ReadAllBreaks(f)
	return present, err
}

// ReadAllBreaks also returns those of the offsets that the flow named before.
func ReadAllBreaks(f *flow.Flow) (present, former Breaks, err error) {
	if !hasBreaks(f) {
		return Breaks{}, nil, nil
	}
	all, err := derived(f, "all", func() (judgedBreaks, error) {
		stored, err := readStoredBreaks(f)
		if err == nil {
			err = stored.findRepairs(f)
		}
		return judged(stored), err
	})
	present, former = all.split(f)
	return present, former, err
}

// hasBreaks is true too if it cannot tell.
func hasBreaks(f *flow.Flow) bool {
	_, err := os.Stat(breaksPath(f))
	return !errors.Is(err, fs.ErrNotExist)
}

func readStoredBreaks(f *flow.Flow) (Breaks, error) {
	path := breaksPath(f)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var stored breaksDocument
	if err == nil {
		err = json.Unmarshal(data, &stored)
	}
	if stored.Format > breaksFormat {
		return nil, problem.Fail("breaks-too-new", "%s has format %d; this version reads up to %d", path, stored.Format, breaksFormat).Then("upgrade cdckeep")
	}
	if err != nil {
		return nil, problem.Fail("breaks-unreadable", "cannot read %s: %w", path, err).Then("repair it, or move it aside to forget the flow's breaks")
	}
	return stored.Breaks, nil
}

// Save durably replaces the breaks of the flow's present offset. The caller holds the timeline lock.
func (l Breaks) Save(f *flow.Flow) error {
	_, former, err := ReadAllBreaks(f)
	if err != nil {
		return err
	}
	return writeBreaks(f, slices.Concat(former, l))
}

// stored leaves out what is worked out from the log.
func (l Breaks) stored() Breaks {
	stored := append(Breaks{}, l...)
	for i := range stored {
		stored[i].Closed, stored[i].ClosedBy = time.Time{}, ""
	}
	return stored
}

func writeBreaks(f *flow.Flow, all Breaks) error {
	data, err := json.Marshal(breaksDocument{breaksFormat, all.stored()})
	if err != nil {
		return err
	}
	return disk.Overwrite(breaksPath(f), bytes.NewReader(append(data, '\n')))
}
