package audit_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/statedir"
	"github.com/cdckeep/cdckeep/validate"
)

// The caches outlive each log, which is another's beginning or quite unlike it.
func TestEveryReadingOfALogAgreesWithWhatWasWritten(t *testing.T) {
	home := statedir.Dir(t.TempDir()).Flow("orders")
	require.NoError(t, os.MkdirAll(home.Path(""), 0o700))
	finished := time.Unix(1_800_000_000, 0).UTC()
	rapid.Check(t, func(t *rapid.T) {
		state := func(label string) audit.Snapshot {
			return audit.Snapshot{Files: []audit.File{{Path: "offset", SHA256: rapid.SampledFrom([]string{"a", "b"}).Draw(t, label)}}}
		}
		want, text := audit.Log{}, ""
		check := func() {
			require.NoError(t, os.WriteFile(audit.Path(home), []byte(strings.TrimSuffix(text, rapid.SampledFrom([]string{"", "\n"}).Draw(t, "end"))), 0o600))
			require.NoError(t, os.RemoveAll(home.Dir.Cache(audit.Path(home)+" outline"))) // two logs can have one size, within one tick
			checkStreams(t, home, want)
			checkEnds(t, home, want)
			for range 2 { // the second is from the caches
				checkCached(t, home, want)
			}
		}
		add := func(line string) {
			if text += line + "\n"; rapid.IntRange(0, 3).Draw(t, "read now") == 0 {
				check()
			}
		}
		for i := range rapid.IntRange(0, 12).Draw(t, "changes") {
			want = append(want, audit.Change{Outcome: audit.Interrupted, Intent: audit.Intent{
				ID: fmt.Sprint(i), Action: "edit", Reason: strings.Repeat("x", rapid.SampledFrom([]int{0, 3900, 20_000}).Draw(t, "length")), Before: state("before"), After: state("after"),
			}})
			c := &want[i]
			if i > 0 && rapid.Bool().Draw(t, "undo") {
				c.Action, c.Source = "undo", fmt.Sprint(rapid.IntRange(0, i-1).Draw(t, "source"))
			}
			add(`{"format":1,"intent":` + marshal(t, c.Intent) + "}")
			for _, outcome := range rapid.SliceOfN(rapid.SampledFrom([]audit.Outcome{audit.Done, audit.RolledBack, audit.Interrupted}), 0, 2).Draw(t, "outcomes") {
				c.Outcome, c.Finished = outcome, finished
				add(fmt.Sprintf(`{"format":1,"outcome":{"id":%q,"time":%s,"result":%q}}`, c.ID, marshal(t, finished), outcome))
			}
			if rapid.Bool().Draw(t, "torn") {
				add(`{"format":1,"int`)
			}
		}
		check()
	})
}

func checkStreams(t *rapid.T, home statedir.Home, want audit.Log) {
	forward, err := audit.Read(home)
	require.NoError(t, err)
	require.Equal(t, want, forward)
	backward := audit.Log{}
	for c, err := range audit.Backward(home) {
		require.NoError(t, err)
		backward = slices.Insert(backward, 0, c)
	}
	require.Equal(t, want, backward)
	standing, undone := audit.Log{}, want.Undone()
	for later, c := range audit.Standing(home) {
		require.Equal(t, want[len(want)-1-later], c)
		standing = slices.Insert(standing, 0, c)
	}
	require.Equal(t, slices.DeleteFunc(forward, func(c audit.Change) bool { return !c.Made() || c.Action == "undo" || undone[c.ID] }), standing)
}

func checkEnds(t *rapid.T, home statedir.Home, want audit.Log) {
	recent, err := audit.ReadRecent(home)
	require.NoError(t, err)
	last, _ := want.Last()
	recentLast, _ := recent.Last()
	require.Equal(t, last, recentLast)
	require.ElementsMatch(t, want.Open(), recent.Open())

	end, err := audit.ReadForUndo(&flow.Flow{Home: home})
	require.NoError(t, err)
	forUndo := func(log audit.Log) []any {
		undoable, _ := log.Undoable()
		original, reversed := log.Original(undoable)
		return []any{undoable, original, reversed}
	}
	require.Equal(t, forUndo(want), forUndo(end))
	require.ElementsMatch(t, want.Open(), end.Open())
}

func checkCached(t *rapid.T, home statedir.Home, want audit.Log) {
	briefs, err := audit.ReadBriefs(home)
	require.NoError(t, err)
	require.Len(t, briefs, len(want))
	var sum audit.Sum
	for i, c := range want {
		intent, err := audit.ReadAt(home, briefs[i].At)
		require.NoError(t, err)
		require.Equal(t, []any{c.Intent, c.Made(), c.Finished}, []any{intent, briefs[i].Made, briefs[i].Finished})
		sum.AddChange(c)
	}
	outline, err := audit.ReadOutline(home)
	require.NoError(t, err)
	undoable, _ := want.Undoable()
	require.Equal(t, audit.Outline{Count: len(want), Sum: sum.String(), Undone: want.Undone(), Undoable: undoable}, outline)
	if len(want) > 0 {
		var text, wantText strings.Builder
		place := rapid.IntRange(0, len(want)-1).Draw(t, "place")
		for _, c := range want[:place] {
			wantText.WriteString(marshal(t, c) + ",")
		}
		require.NoError(t, audit.WriteBefore(&text, home, want[place].ID, max(0, place-rapid.IntRange(0, 1).Draw(t, "imported"))))
		require.Equal(t, wantText.String(), text.String())
	}
}

func marshal(t require.TestingT, value any) string {
	text, err := json.Marshal(value)
	require.NoError(t, err)
	return string(text)
}

func TestTheSumOfAChangeStaysAsItIsCached(t *testing.T) {
	var sum audit.Sum
	sum.AddChange(audit.Change{Intent: audit.Intent{ID: "a", After: audit.Snapshot{Entries: []validate.Entry{{Key: []byte("k"), Value: []byte("{}")}}}}})
	assert.Equal(t, "355d73b5e3f3246b404076f9d3cdac22", sum.String(), "raise cacheFormat and timeline's derivedFormat, or each backup sends its record again")
}
