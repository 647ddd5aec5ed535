package timeline

import (
	"io"
	"slices"
	"time"

	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/validate"
)

// A Recent is the part of a flow's Past that bears on its present state. Its size does not grow with the flow's age.
type Recent struct {
	Offset  string
	Changes audit.Log // as audit.ReadRecent gives them
	Breaks  Breaks    // of the present offset: those that are open or need a pin, and the last
	Former  Breaks    // the same of the offsets that the flow named before
	Last    Point     // as in Past; only an observation sets it
	Totals
}

// Totals are of a flow's whole past.
type Totals struct {
	ChangeCount int    `json:"changes"`
	BreakCount  int    `json:"breaks"` // of the present offset
	ChangesSum  string `json:"changes_sum"`
	BreaksSum   string `json:"breaks_sum"` // empty if there are none, or they have been altered since
}

// Sum identifies what is stored of the breaks.
func (l Breaks) Sum() string {
	var sum audit.Sum
	for _, b := range l.stored() {
		sum.Add(&b, &b.Before)
	}
	return sum.String()
}

// ReadRecent reads the whole log and all breaks only if either has been written to since the last call.
// With an error, the result still has the changes, if those can be read.
func ReadRecent(f *flow.Flow) (r Recent, err error) {
	r.Offset = f.Offset.Location()
	if r.Changes, err = audit.ReadRecent(f.Home); err != nil {
		return r, err
	}
	if len(r.Changes) == 0 && !hasBreaks(f) { // as most flows
		r.Breaks = Breaks{}
		return r, nil
	}
	type cached struct {
		Breaks judgedBreaks `json:"breaks"`
		Totals Totals       `json:"totals"`
	}
	c, err := derived(f, "recent", func() (cached, error) {
		outline, err := audit.ReadOutline(f.Home)
		if err != nil {
			return cached{}, err
		}
		present, former, err := ReadAllBreaks(f)
		totals := Totals{outline.Count, len(present), outline.Sum, slices.Concat(former, present).Sum()}
		return cached{judged(slices.Concat(former.current(), present.current())), totals}, err
	})
	r.Breaks, r.Former = c.Breaks.split(f)
	r.Totals = c.Totals
	return r, err
}

// current returns the breaks that are open or need a pin, and the last.
func (l Breaks) current() Breaks {
	current := Breaks{}
	for i, b := range l {
		if b.Closed.IsZero() || b.NeedsPin() || i == len(l)-1 {
			current = append(current, b)
		}
	}
	return current
}

// Empty reports whether the flow has never had a change or a break.
func (r Recent) Empty() bool { return len(r.Changes)+len(r.Breaks)+len(r.Former) == 0 }

// WithPins returns the past with what these breaks say of their pins.
func (r Recent) WithPins(known Breaks) Recent {
	r.Breaks, r.BreaksSum = slices.Clone(r.Breaks), ""
	r.Breaks.copyPins(known)
	return r
}

// Lineage adds to a backup's lineage the changes and breaks that come before it.
func (r Recent) Lineage(l validate.Lineage) validate.Lineage {
	last, _ := r.Changes.Last()
	l.Change, l.LastBreak, l.OpenBreaks = last.ID, time.Time{}, nil
	for _, b := range r.Breaks {
		if l.LastBreak = b.Time; b.Closed.IsZero() {
			l.OpenBreaks = append(l.OpenBreaks, b.Time)
		}
	}
	return l
}

// WriteEarlier is audit.WriteBefore for the changes before the recent ones. With those, they are the log as it was when r was read.
func (r Recent) WriteEarlier(to io.Writer, f *flow.Flow) error {
	if len(r.Changes) == 0 {
		return nil
	}
	return audit.WriteBefore(to, f.Home, r.Changes[0].ID, r.ChangeCount-len(r.Changes))
}

// AllBreaks returns the breaks as they were when r was read, in the form of a Past. It includes any that could not be saved.
func (r Recent) AllBreaks(f *flow.Flow) (Breaks, error) {
	present, former, err := ReadAllBreaks(f)
	present = present[:min(r.BreakCount, len(present))]
	for _, b := range r.Breaks {
		if i := slices.IndexFunc(present, b.same); i >= 0 {
			present[i] = b
		} else {
			present = append(present, b)
		}
	}
	return slices.Concat(former, present).stored(), err
}
