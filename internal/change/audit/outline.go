package audit

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash"
	"slices"
	"strings"
	"time"

	"github.com/cdckeep/cdckeep/internal/disk"
	"github.com/cdckeep/cdckeep/internal/statedir"
)

// outlineFormat goes up when what is cached of a log, or a rule behind it, changes.
const outlineFormat = "1 "

// An Outline is what listing and pruning need to know of a whole log.
type Outline struct {
	Count       int             `json:"count"`
	Sum         string          `json:"sum"`
	Undone      map[string]bool `json:"undone"`   // as Log.Undone
	Undoable    Change          `json:"undoable"` // as Log.Undoable
	Compactions []Compaction    `json:"compactions"`
}

// A Compaction is a change that has dropped history records, which its standard backup still has.
type Compaction struct {
	Time     time.Time `json:"time"`
	Standard string    `json:"standard_backup"`
}

// ReadOutline reads the log only if it has been written to since the last call.
func ReadOutline(home statedir.Home) (Outline, error) {
	return derived(home, "outline", func() (o Outline, _ error) {
		var steps []step
		var sum Sum
		for c, err := range Forward(home) {
			if err != nil {
				return Outline{}, err
			}
			sum.AddChange(c)
			if steps = append(steps, c.step()); !c.Made() {
				continue
			}
			if !c.repeats(o.Undoable) {
				o.Undoable = c
			}
			if c.Action == "compact" {
				o.Compactions = append(o.Compactions, Compaction{c.Time, c.Standard})
			}
		}
		o.Count, o.Sum, o.Undone = len(steps), sum.String(), undone(steps)
		return o, nil
	})
}

// Times say when each change was made. They place the backups that have no lineage.
type Times []finish

type finish struct {
	ID   string    `json:"id"`
	Time time.Time `json:"time"`
}

// ReadTimes reads the log only if it has been written to since the last call.
func ReadTimes(home statedir.Home) (Times, error) {
	return derived(home, "times", func() (times Times, _ error) {
		for c, err := range Forward(home) {
			if err != nil {
				return nil, err
			}
			if c.Made() {
				times = append(times, finish{c.ID, c.Finished})
			}
		}
		return times, nil
	})
}

// LastBefore returns the id of the last change that was made before a time.
func (l Times) LastBefore(t time.Time) string {
	for _, made := range slices.Backward(l) {
		if made.Time.Before(t) {
			return made.ID
		}
	}
	return ""
}

func derived[T any](home statedir.Home, name string, build func() (T, error)) (T, error) {
	version := disk.Versions(Path(home))
	if strings.TrimSpace(version) == "" { // most flows have no log, and so need no cache
		return build()
	}
	return disk.Derived(home.Dir.Cache(Path(home)+" "+name), outlineFormat+version, build)
}

// A Sum identifies a list of changes or breaks. That of none is empty.
type Sum struct{ hash hash.Hash }

// AddChange takes the next change.
func (s *Sum) AddChange(c Change) { s.Add(&c, &c.Before, &c.After) }

// Add takes the next value, and empties the entries of the snapshots in it. Those count by their bytes:
// their JSON describes them too, which a later version may do differently from the one that has cached the Sum.
func (s *Sum) Add(value any, snapshots ...*Snapshot) {
	if s.hash == nil {
		s.hash = sha256.New()
	}
	for _, snapshot := range snapshots {
		for _, e := range snapshot.Entries {
			fmt.Fprintf(s.hash, "%d %d %s%s", len(e.Key), len(e.Value), e.Key, e.Value)
		}
		snapshot.Entries = nil
	}
	_ = json.NewEncoder(s.hash).Encode(value) // a hash takes all
}

func (s *Sum) String() string {
	if s.hash == nil {
		return ""
	}
	return hex.EncodeToString(s.hash.Sum(nil)[:16])
}
