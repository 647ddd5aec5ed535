//go:build e2e && linux

package crash

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/validate"
)

// A kill loses nothing that was written, but a power cut does. Only the order of syncs guards against that.
func TestOrderOfSyncs(t *testing.T) {
	t.Parallel()
	for _, c := range changes {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			r := c.rehearse(newSite(t))
			require.Zero(t, r.clean.code, r.clean)
			steps := r.clean.trace
			check := func(steps trace) error { return cmp.Or(steps.durable(), steps.ordered(r.before)) }
			require.NoError(t, check(steps), steps)

			// The check itself must miss none of the syncs that come before the outcome.
			for _, synced := range steps[:steps.first(0, func(s step) bool { return s.logs("outcome") })] {
				if synced.op == "sync" {
					without := slices.DeleteFunc(slices.Clone(steps), func(s step) bool { return s.op == "sync" && s.path == synced.path })
					require.Error(t, check(without), "without %s", synced)
				}
			}
		})
	}
}

func (s step) logs(member string) bool {
	return s.op == "write" && s.path == auditFile && strings.Contains(s.data, `"`+member+`":{`)
}

func (s step) raisesFence() bool {
	return s.op == "rename" && s.path == offsetFile && s.data == string(validate.Fence("orders"))
}

func (s step) altersState() bool { return isState(s.path) && s.op != "sync" }

// publishes reports whether the step gives a name to something that cannot be rebuilt.
func (s step) publishes() bool {
	name := filepath.Base(s.path)
	return s.from != "" && !strings.HasPrefix(name, ".") && (!slices.Contains([]string{".json", ".cbor"}, filepath.Ext(name)) || name == "breaks.json")
}

func (s step) inTimeline() bool { return filepath.Base(filepath.Dir(s.path)) == "timeline" }

// first returns the index of the first such step from the given one on, or the length of the trace.
func (t trace) first(from int, such func(step) bool) int {
	for from < len(t) && !such(t[from]) {
		from++
	}
	return from
}

func (t trace) syncs(path string) bool {
	return slices.ContainsFunc(t, func(s step) bool { return s.op == "sync" && s.path == path })
}

// durable checks that bytes are synced before they get their name, and that each name,
// removal and line of the log is synced before the next step that relies on it.
func (t trace) durable() error {
	reliesOnThePast := func(s step) bool { return s.altersState() || s.logs("intent") || s.logs("outcome") }
	for i, s := range t {
		next := t.first(i+1, reliesOnThePast)
		if s.publishes() {
			written := i
			for written > 0 && (t[written-1].path != s.from || t[written-1].op == "sync") {
				written--
			}
			if !t[written:i].syncs(s.from) {
				return fmt.Errorf("step %d publishes %s, which is not synced", i, s.from)
			}
		}
		if s.op == "write" && s.path == auditFile {
			// The kept files are the way back until the outcome is safe.
			next = min(next, t.first(i, func(s step) bool { return s.op == "unlink" }))
			if !t[i:next].syncs(auditFile) {
				return fmt.Errorf("the line of step %d is not synced before step %d", i, next)
			}
		}
		if s.op == "write" && s.inTimeline() && !t[i:next].syncs(s.path) {
			return fmt.Errorf("the point of step %d is not synced before step %d", i, next)
		}
		names := s.publishes() || s.op == "create" && s.inTimeline() || s.altersState() || s.op == "mkdir" || s.logs("intent") || s.op == "unlink" && filepath.Ext(strings.TrimSuffix(s.path, ".age")) == ".zip"
		if names && !t[i:next].syncs(filepath.Dir(s.path)) {
			return fmt.Errorf("the folder of step %d is not synced before step %d", i, next)
		}
	}
	return nil
}

// ordered checks the course of a change: standard backup, intent, staging, fence, the rest, offset, outcome.
func (t trace) ordered(before set) error {
	standard := t.first(0, func(s step) bool { return s.publishes() && strings.HasSuffix(s.path, "_standard.zip") })
	intent := t.first(0, func(s step) bool { return s.logs("intent") })
	staging := t.first(0, func(s step) bool { return filepath.Dir(s.path) == dataDir && s.path != standardDir })
	swap := t.first(0, step.altersState)
	outcome := t.first(0, func(s step) bool { return s.logs("outcome") })
	if !slices.IsSorted([]int{standard, intent, staging, swap, outcome, len(t) - 1}) {
		return fmt.Errorf("standard backup %d, intent %d, staging %d, swap %d and outcome %d are out of order", standard, intent, staging, swap, outcome)
	}

	swaps := slices.DeleteFunc(slices.Clone(t), func(s step) bool { return !s.altersState() })
	last := len(swaps) - 1
	switch {
	case slices.ContainsFunc(swaps, func(s step) bool { return s.op != "rename" && s.op != "unlink" }):
		return errors.New("a state file is altered in place")
	case t.first(outcome, step.altersState) < len(t):
		return errors.New("the state is altered after the outcome")
	case t.first(swap, func(s step) bool { return s.op == "create" || s.op == "write" }) < outcome:
		return errors.New("room is needed after the first file is replaced")
	case last > 0 && !before.fenced() && !swaps[0].raisesFence():
		return errors.New("several files change, and the fence does not come first")
	case swaps[last].path != offsetFile || swaps[1:].first(0, func(s step) bool { return s.path == offsetFile }) < last-1:
		return errors.New("the offset does not come last")
	}
	return nil
}
