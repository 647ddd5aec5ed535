//go:build e2e && linux

package crash

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// A restore is held at each of its steps while a rival runs from start to end.
func TestTwoChangesAtOnce(t *testing.T) {
	t.Parallel()
	for name, rival := range map[string]struct {
		args []string
		// after is what it leaves if it comes first, and afterRestore if it comes second.
		after, afterRestore set
	}{"reset": {reset, set{}, set{}}, "undo": {undo, earlier, live}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			backedUp(s)
			byName := []string{"restore", "orders", s.backups()[0].Name, "--yes"}
			r := scenario{arrange: undone, args: byName, after: earlier}.rehearse(s)
			wins := map[int]int{}
			runs, sending := 0, r.clean.trace.first(r.clean.trace.sending(), func(s step) bool { return !strings.HasPrefix(s.path, dataDir) })
			const observerCaches = 2 // the log's outline, and the recent past
			for i, held := range r.clean.trace {
				if i >= sending && !held.publishes() {
					continue // at each of these, the rival waits 5 s to send its own outcome
				}
				runs++
				r.rewind()
				var second result
				first := r.perform(func(s step) verdict {
					if s.id == held.id {
						second = r.run(owner, rival.args...)
					}
					return verdict{}
				})
				codes, want := []int{0, 3}, earlier
				switch {
				case i >= sending:
					codes, want = []int{0, 0}, rival.afterRestore
				case strings.Contains(held.path, "/timeline/") || strings.HasSuffix(held.path, "/cursor.json"):
					codes = []int{0, 0} // it has yet to plan, and so follows its rival
				case i < observerCaches:
					codes = []int{0, 0} // so too while it caches what the log and the breaks say
				case second.code == 0:
					want = rival.after
				}
				require.ElementsMatch(t, codes, []int{first.code, second.code}, "held at %s\n%s\n%s", held, first, second)
				require.Equal(t, want, r.state(), "held at %s", held)
				require.False(t, r.interrupted())
				r.requireAtRest()
				wins[first.code]++
			}
			require.Len(t, wins, 2, "each should win at some step")
			t.Logf("%d steps, %d runs", len(r.clean.trace), runs)
		})
	}
}

func TestASlowRecordOfABreakIsNotLeftHalfWritten(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	backedUp(s)
	s.put(live.with(offsetFile, nil))
	var held bool
	refused := s.supervise(undo, func(next step) verdict {
		if !held && strings.Contains(next.path, ".cdckeep-tmp-") {
			held = true
			time.Sleep(6 * time.Second) // longer than a plan waits for the timeline
		}
		return verdict{}
	})
	require.True(t, held, refused)
	s.requireAtRest()
}

func undone(s *site) {
	s.must(restore...)
	s.must(undo...)
}
