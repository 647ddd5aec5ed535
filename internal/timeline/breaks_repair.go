package timeline

import (
	"bytes"
	"cmp"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/validate"
)

var repairActions = []string{"restore", "reset", "rename", "seed"}

// A repair is a change that may repair a break, or an undo that takes one back or makes it again.
type repair struct {
	place    int // in the log
	finished time.Time
	original *original
}

// An original is a change with one of repairActions. Most come after every break is closed, so the rest is read only on demand.
type original struct {
	place     int // in the log
	action    string
	suspectAt time.Time
	read      func() (audit.Intent, error)
}

// findRepairs works out from the flow's log what is left of each break. If that cannot be read, only acks close any.
func (l Breaks) findRepairs(f *flow.Flow) (err error) {
	first := math.MaxInt
	for _, b := range l {
		if b.Ack == nil {
			first = min(first, b.Changes)
		}
	}
	var repairs []repair
	if first < math.MaxInt {
		repairs, err = readRepairs(f, first)
	}
	for i := range l {
		err = cmp.Or(err, l[i].applyRepairs(repairs))
	}
	return err
}

// readRepairs returns those from a place in the log on.
func readRepairs(f *flow.Flow, first int) (repairs []repair, _ error) {
	reverses := map[string]*original{} // for each id, the change that undoing it would take back or make again
	briefs, err := audit.ReadBriefs(f.Home)
	for place, change := range briefs {
		var o *original
		switch {
		case place < first || !change.Made:
		case change.Action == "undo":
			o = reverses[change.Undoes]
		case slices.Contains(repairActions, change.Action):
			at := change.At
			o = &original{place, change.Action, change.SuspectAt, sync.OnceValues(func() (audit.Intent, error) { return audit.ReadAt(f.Home, at) })}
		}
		if o != nil {
			reverses[change.ID], repairs = o, append(repairs, repair{place, change.Finished, o})
		}
	}
	return repairs, err
}

// applyAck works out what is left of a break that no change has repaired.
func (b *Break) applyAck() {
	if b.Unrepaired = b.affected(); b.Ack != nil {
		b.Closed, b.ClosedBy, b.Unrepaired = b.Ack.Time, "ack", nil
	}
}

// applyRepairs works out, from the repairs since the break, what is left of it. It is closed
// once they have set every subject. Undoing one of those opens it again.
func (b *Break) applyRepairs(repairs []repair) error {
	if b.applyAck(); b.Ack != nil {
		return nil
	}
	var inEffect []*original
	left := [][]string{b.Unrepaired} // left[n] is what the first n of inEffect leave
	var firstClosed time.Time
	for _, r := range repairs {
		if r.original.place < b.Changes {
			continue
		}
		i := -1
		if r.place != r.original.place {
			i = slices.Index(inEffect, r.original)
		}
		if i >= 0 {
			inEffect, left = slices.Delete(inEffect, i, i+1), left[:min(i+1, len(left))]
		} else {
			inEffect = append(inEffect, r.original)
		}
		for n := len(left) - 1; n < len(inEffect); n++ {
			after, err := b.leftBy(inEffect[n], left[n], firstClosed)
			if err != nil {
				return err
			}
			left = append(left, after)
		}
		switch b.Unrepaired = left[len(inEffect)]; {
		case len(b.Unrepaired) > 0:
			b.Closed, b.ClosedBy = time.Time{}, ""
		case b.Closed.IsZero():
			b.Closed, b.ClosedBy, b.closedBy = r.finished, r.original.action, r.place
		}
		if firstClosed.IsZero() && len(b.Unrepaired) == 0 {
			firstClosed, left = r.finished, left[:1] // it bears on what each has left
		}
	}
	return nil
}

// leftBy returns the subjects that are unrepaired after a change, given those before it.
func (b *Break) leftBy(o *original, before []string, firstClosed time.Time) ([]string, error) {
	bringsLossBack := !o.suspectAt.Before(b.Time) && o.suspectAt.Before(firstClosed)
	if len(before) == 0 && !bringsLossBack {
		return nil, nil
	}
	change, err := o.read()
	left := slices.Clone(before)
	if bringsLossBack {
		left = slices.DeleteFunc(b.affected(), func(subject string) bool { return !slices.Contains(before, subject) && !b.sets(change, subject) })
	}
	return slices.DeleteFunc(left, b.repairedBy(change)), err
}

// affected returns the subjects or, for the loss of a whole offset, its live keys.
func (b *Break) affected() []string {
	if len(b.Subjects) > 0 {
		return slices.Clone(b.Subjects)
	}
	var keys []string
	for _, entry := range b.Before.Entries {
		if key := string(entry.Key); entry.Value != nil && !slices.Contains(b.Stale, key) {
			keys = append(keys, key)
		}
	}
	return keys
}

// repairedBy returns a test of whether the change took a subject out of the state that the break left it in.
func (b *Break) repairedBy(change audit.Intent) func(subject string) bool {
	good, found, left := values(b.Before.Entries), values(change.Before.Entries), values(change.After.Entries)
	if change.Action == "rename" {
		return func(string) bool { return b.renamed(good, found, left) }
	}
	suspect := !change.SuspectAt.IsZero() && !change.SuspectAt.Before(b.Time)
	return func(subject string) bool {
		if sum := b.Before.Checksum(subject); sum != "" {
			after := change.After.Checksum(subject)
			return slices.Contains(change.Scope, subject) && (after == sum || change.Action == "reset" || change.Action == "seed" || !suspect && after != change.Before.Checksum(subject))
		}
		switch {
		case b.NewKey != "" && change.Action != "seed":
			return left[b.NewKey] == nil || change.Action == "reset" && left[subject] == nil
		case !b.sets(change, subject):
			return false
		}
		return change.Action == "reset" || bytes.Equal(left[subject], good[subject]) || !suspect && !bytes.Equal(left[subject], found[subject])
	}
}

// renamed reports whether a rename has settled which of two keys goes on. It repairs no position that was itself lost.
func (b *Break) renamed(good, found, left map[string][]byte) bool {
	if b.LostState() {
		return false
	}
	moved := slices.ContainsFunc(b.Subjects, func(key string) bool {
		// A new snapshot that shows only in the history is that of another key with the same partition.
		return found[key] != nil && left[key] == nil && (b.NewKey != "" || bytes.Equal(found[key], good[key]))
	})
	gaveWay := b.NewKey != "" && found[b.NewKey] != nil && len(left) < len(found) &&
		!slices.ContainsFunc(slices.Collect(maps.Values(left)), func(value []byte) bool { return bytes.Equal(value, found[b.NewKey]) })
	return moved || gaveWay
}

func (b *Break) sets(change audit.Intent, subject string) bool {
	return slices.Contains(change.Scope, subject) || slices.Contains(change.Scope, b.Offset)
}

func values(entries []validate.Entry) map[string][]byte {
	index := make(map[string][]byte, len(entries))
	for _, entry := range entries {
		index[string(entry.Key)] = entry.Value
	}
	return index
}
