package audit

import (
	"iter"
	"math"
	"slices"

	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/statedir"
)

// Read returns a flow's whole log. It parses every line, so it is only for work that moves the log elsewhere.
func Read(home statedir.Home) (Log, error) {
	log := Log{}
	for change, err := range locate(home, onward(0, math.MaxInt64)) {
		if err != nil {
			return nil, err
		}
		log = append(log, change.Change)
	}
	return log, nil
}

// ReadRecent returns the end of a flow's log, from the last change that was made. That is enough for Last and Open.
func ReadRecent(home statedir.Home) (Log, error) { return ReadLast(home, 1) }

// ReadLast returns the end of a flow's log that holds so many changes that were made.
func ReadLast(home statedir.Home, made int) (Log, error) {
	log := Log{}
	for change, err := range Backward(home) {
		if err != nil {
			return nil, err
		}
		if log = append(log, change); change.Made() {
			if made--; made == 0 {
				break
			}
		}
	}
	slices.Reverse(log)
	return log, nil
}

// A located is a change with its place in the file, by which ReadAt finds it again.
type located struct {
	Change
	at      int64
	settled bool // a later change has been made, so it gets no other outcome
}

// locate returns the changes that a reading of the file meets, oldest first. It holds each back until it is settled, or the file ends.
func locate(home statedir.Home, read reading) iter.Seq2[located, error] {
	return func(yield func(located, error) bool) {
		var held []located
		release := func(n int, settled bool) bool {
			stopped := slices.ContainsFunc(held[:n], func(c located) bool { c.settled = settled; return !yield(c, nil) })
			held = slices.Delete(held, 0, n)
			return !stopped
		}
		for l, err := range lines(Path(home), read) {
			switch {
			case err != nil:
				yield(located{}, err)
				return
			case l.Intent != nil:
				held = append(held, located{Change: Change{Intent: *l.Intent, Outcome: Interrupted}, at: l.at})
			case l.Outcome != nil:
				i := len(held) - 1
				for i >= 0 && held[i].ID != l.Outcome.ID {
					i--
				}
				if i < 0 {
					continue
				}
				if held[i].end(l.Outcome); held[i].Made() && !release(i, true) {
					return
				}
			}
		}
		release(len(held), false)
	}
}

// ReadAt returns the intent of a Brief.
func ReadAt(home statedir.Home, at int64) (Intent, error) {
	for l, err := range lines(Path(home), onward(at, math.MaxInt64)) {
		if err != nil {
			return Intent{}, err
		}
		if l.at == at && l.Intent != nil {
			return *l.Intent, nil
		}
		break
	}
	return Intent{}, problem.Fail("audit-unreadable", "the audit log was replaced while it was being read").Then("try again")
}

// Backward returns a flow's changes, newest first. It reads no more of the file than its caller takes.
func Backward(home statedir.Home) iter.Seq2[Change, error] {
	return func(yield func(Change, error) bool) {
		endings := map[string]*ending{}
		for l, err := range lines(Path(home), lastToFirst) {
			switch {
			case err != nil:
				yield(Change{}, err)
				return
			case l.Intent != nil:
				change := Change{Intent: *l.Intent, Outcome: Interrupted}
				if e := endings[change.ID]; e != nil {
					change.end(e)
					delete(endings, change.ID)
				}
				if !yield(change, nil) {
					return
				}
			case l.Outcome != nil && endings[l.Outcome.ID] == nil:
				endings[l.Outcome.ID] = l.Outcome
			}
		}
	}
}

// Standing returns, newest first, the changes that were made and that no undo has taken back, but no undo itself.
// With each comes how many later ones the log has. It ends where the log cannot be read.
func Standing(home statedir.Home) iter.Seq2[int, Change] {
	return func(yield func(int, Change) bool) {
		later, undoneFrom := 0, ""
		for change := range Backward(home) {
			switch {
			case undoneFrom != "" && change.ID == undoneFrom:
				undoneFrom = ""
			case undoneFrom != "" || !change.Made():
			case change.Action == "undo":
				undoneFrom = change.Source
			case !yield(later, change):
				return
			}
			later++
		}
	}
}

func (c *Change) end(e *ending) { c.Outcome, c.Finished, c.Detail = e.Result, e.Time, e.Detail }
