package audit

import (
	"time"

	"github.com/cdckeep/cdckeep/internal/statedir"
)

// A Brief is what a search of the whole log needs to know of a change. ReadAt gives the rest.
type Brief struct {
	_         struct{} `cbor:",toarray"`
	At        int64
	ID        string
	Action    string
	PlanID    string
	Undoes    string // the change that it took back, if it is an undo that was made
	Made      bool
	Finished  time.Time
	SuspectAt time.Time
}

func (c Change) brief(at int64) Brief {
	b := Brief{At: at, ID: c.ID, Action: c.Action, PlanID: c.PlanID, Made: c.Made(), Finished: c.Finished, SuspectAt: c.SuspectAt}
	if c.Action == "undo" && b.Made {
		b.Undoes = c.Source
	}
	return b
}

// An index spares every other reader of a whole log to parse it.
type index struct {
	Briefs      []Brief
	Sum         Sum
	Undoable    Change
	Compactions []Compaction
}

func readIndex(home statedir.Home) (index, error) {
	return fold(home, "index", func(index) bool { return true }, func(x *index, c located) {
		x.Sum.AddChange(c.Change)
		if x.Briefs = append(x.Briefs, c.brief(c.at)); !c.Made() {
			return
		}
		if !c.repeats(x.Undoable) {
			x.Undoable = c.Change
		}
		if c.Action == "compact" {
			x.Compactions = append(x.Compactions, Compaction{c.Time, c.Standard})
		}
	})
}

// ReadBriefs returns a Brief for each change, oldest first.
func ReadBriefs(home statedir.Home) ([]Brief, error) {
	x, err := readIndex(home)
	return x.Briefs, err
}
