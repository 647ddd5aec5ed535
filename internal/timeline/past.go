package timeline

import (
	"cmp"
	"context"
	"slices"

	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/validate"
)

// A Past is all that explains a flow's backups, in a form that can go to another host, name or path.
type Past struct {
	Offset  string    `json:"offset"`
	Changes audit.Log `json:"changes"`
	Breaks  Breaks    `json:"breaks"`
	// Last is the state that the next one should grow from. Its time is zero if there is none.
	Last Point `json:"last"`
	// Writer and Host are whose it is, and Successor who takes it over, if it comes from a destination.
	Writer, Host, Successor string `json:"-"`
	// RecordLost means that its latest changes and acks may be missing.
	RecordLost bool `json:"-"`
}

// Export returns a flow's whole past.
func Export(f *flow.Flow) (Past, error) {
	o := &observer{flow: f}
	err := o.loadAll()
	last, _ := o.baseline()
	log, logErr := audit.Read(f.Home)
	return Past{Offset: f.Offset.Location(), Changes: log, Breaks: slices.Concat(o.former, o.breaks).stored(), Last: last}, cmp.Or(err, logErr)
}

// IsLaterThan reports whether a past holds all the changes, breaks and acks of another, and more of those or a later position.
func (p Past) IsLaterThan(f *flow.Flow, other Past) bool {
	return p.includes(other) && (!other.includes(p) || Behind(f, other.Last.Entries, p.Last.Entries))
}

func (p Past) includes(other Past) bool {
	places := placesIn(p.Changes)
	return !slices.ContainsFunc(other.Changes, func(c audit.Change) bool { _, found := places[c.ID]; return !found }) &&
		!slices.ContainsFunc(other.Breaks, func(b Break) bool {
			i := slices.IndexFunc(p.Breaks, b.same)
			return i < 0 || b.Ack != nil && p.Breaks[i].Ack == nil
		})
}

// placesIn returns the index of each change, by its id.
func placesIn(log audit.Log) map[string]int {
	places := make(map[string]int, len(log))
	for i := len(log) - 1; i >= 0; i-- {
		places[log[i].ID] = i
	}
	return places
}

// Import puts a past before the flow's own, with the flow's paths, and raises a break if the live state is behind it.
// If from is not nil, its timeline is taken too. A second import adds nothing.
func Import(ctx context.Context, f *flow.Flow, past Past, from *flow.Flow) error {
	unlock, err := f.Home.LockToRead(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	o, unlockTimeline, err := newObserver(ctx, f)
	if err != nil {
		return err
	}
	defer unlockTimeline()

	paths := newPathMap(f, past.Offset)
	past = paths.past(past)
	if err := merge(f, past); err != nil {
		return err
	}
	if from != nil {
		if err := copyLog(from, f, paths); err != nil {
			return err
		}
		if o.cursor.Last.Time.IsZero() {
			moveCursor(from, f, paths)
		}
	}
	if err := o.loadAll(); err != nil || past.Last.Time.IsZero() {
		return err
	}
	return o.compareWith(ctx, past)
}

// Attribute marks each change and break as the Writer's, unless it has come from a writer that is known.
func (p *Past) Attribute(known func(writer string) bool) {
	attribute := func(writer *string) {
		if *writer == "" || !known(*writer) {
			*writer = p.Writer
		}
	}
	for i := range p.Changes {
		attribute(&p.Changes[i].Writer)
	}
	for i := range p.Breaks {
		attribute(&p.Breaks[i].Writer)
	}
}

func (o *observer) compareWith(ctx context.Context, past Past) error {
	last, _ := o.log.Last()
	past.Last.Change, o.given = last.ID, past
	for _, b := range o.breaks {
		if b.Writer == "" && !slices.ContainsFunc(past.Breaks, b.same) {
			o.later++
		} else {
			o.later = 0
		}
	}
	seen, err := o.observe(ctx, quickNoWait)
	if err == nil && len(seen.Raised) > 0 {
		err = seen.WriteErr
	}
	return err
}

// merge writes the breaks first. Beside the shorter log they can only seem open, never repaired.
func merge(f *flow.Flow, past Past) error {
	own, err := Export(f)
	if err != nil || len(past.Changes)+len(past.Breaks) == 0 {
		return err
	}
	log, breaks := slices.Clone(past.Changes), slices.Clone(past.Breaks)
	for i := range breaks {
		breaks[i].RecordLost = breaks[i].RecordLost || past.RecordLost
	}
	places := placesIn(log)
	for _, change := range own.Changes {
		if i, found := places[change.ID]; !found {
			places[change.ID], log = len(log), append(log, change)
		} else if log[i].Writer = change.Writer; change.Outcome != audit.Interrupted {
			log[i].Outcome, log[i].Finished, log[i].Detail = change.Outcome, change.Finished, change.Detail
		}
	}
	for _, b := range own.Breaks {
		if i := slices.IndexFunc(breaks, b.same); i >= 0 {
			breaks[i].Ack, breaks[i].Writer = cmp.Or(b.Ack, breaks[i].Ack), b.Writer
			continue
		}
		if before := own.Changes[:min(b.Changes, len(own.Changes))]; len(before) > 0 {
			b.Changes = places[before[len(before)-1].ID] + 1
		}
		b.Changes = max(b.Changes, len(past.Changes))
		breaks = append(breaks, b)
	}
	if err := writeBreaks(f, breaks); err != nil {
		return err
	}
	return audit.Replace(f.Home, log)
}

func (b Break) same(other Break) bool {
	return b.Time.Equal(other.Time) && b.Code == other.Code && b.NewKey == other.NewKey
}

// Begun reports whether the flow's present offset has a timeline.
func Begun(f *flow.Flow) bool {
	c, err := loadCursor(f)
	return err != nil || !c.Last.Time.IsZero() // an observation reports the error
}

// Behind reports whether a connector that had written before would have lost something to be at now.
func Behind(f *flow.Flow, now, before []validate.Entry) bool {
	c := comparison{flow: f}
	is := byKey(now)
	for _, was := range before {
		c.compareEntry(was, is[string(was.Key)])
	}
	return len(c.losses) > 0
}
