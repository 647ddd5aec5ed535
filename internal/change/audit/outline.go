package audit

import (
	"slices"
	"strings"
	"time"

	"github.com/cdckeep/cdckeep/internal/disk"
	"github.com/cdckeep/cdckeep/internal/statedir"
)

// cacheFormat goes up when what is cached of a log, or a rule behind it, changes.
const cacheFormat = "2 "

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
	return derived(home, "outline", func() (Outline, error) {
		x, err := readIndex(home)
		return Outline{len(x.Briefs), x.Sum.String(), undone(x.Briefs), x.Undoable, x.Compactions}, err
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
		briefs, err := ReadBriefs(home)
		for _, c := range briefs {
			if c.Made {
				times = append(times, finish{c.ID, c.Finished})
			}
		}
		return times, err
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
	return disk.Derived(home.Dir.Cache(Path(home)+" "+name), cacheFormat+version, build)
}
