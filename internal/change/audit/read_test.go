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
	"github.com/cdckeep/cdckeep/internal/statedir"
	"github.com/cdckeep/cdckeep/validate"
)

func TestEveryReadingOfALogAgreesWithWhatWasWritten(t *testing.T) {
	home := statedir.Dir(t.TempDir()).Flow("orders")
	require.NoError(t, os.MkdirAll(home.Path(""), 0o700))
	finished := time.Unix(1_800_000_000, 0).UTC()
	rapid.Check(t, func(t *rapid.T) {
		state := func(label string) audit.Snapshot {
			return audit.Snapshot{Files: []audit.File{{Path: "offset", SHA256: rapid.SampledFrom([]string{"a", "b"}).Draw(t, label)}}}
		}
		want, text := audit.Log{}, ""
		for i := range rapid.IntRange(0, 12).Draw(t, "changes") {
			c := audit.Change{Outcome: audit.Interrupted, Intent: audit.Intent{
				ID: fmt.Sprint(i), Action: rapid.SampledFrom([]string{"edit", "undo"}).Draw(t, "action"), Source: fmt.Sprint(rapid.IntRange(0, i).Draw(t, "source")),
				Reason: strings.Repeat("x", rapid.SampledFrom([]int{0, 3900, 20_000}).Draw(t, "length")), Before: state("before"), After: state("after"),
			}}
			text += `{"format":1,"intent":` + marshal(t, c.Intent) + "}\n"
			for _, outcome := range rapid.SliceOfN(rapid.SampledFrom([]audit.Outcome{audit.Done, audit.RolledBack, audit.Interrupted}), 0, 2).Draw(t, "outcomes") {
				c.Outcome, c.Finished = outcome, finished
				text += fmt.Sprintf(`{"format":1,"outcome":{"id":%q,"time":%s,"result":%q}}`+"\n", c.ID, marshal(t, finished), outcome)
			}
			want, text = append(want, c), text+rapid.SampledFrom([]string{"", `{"format":1,"int` + "\n"}).Draw(t, "torn")
		}
		require.NoError(t, os.WriteFile(audit.Path(home), []byte(strings.TrimSuffix(text, rapid.SampledFrom([]string{"", "\n"}).Draw(t, "end"))), 0o600))
		require.NoError(t, os.RemoveAll(home.Dir.Cache(audit.Path(home)+" outline"))) // two draws can have one size, within one tick

		forward, err := audit.Read(home)
		require.NoError(t, err)
		require.Equal(t, want, forward)
		backward := audit.Log{}
		for c, err := range audit.Backward(home) {
			require.NoError(t, err)
			backward = slices.Insert(backward, 0, c)
		}
		require.Equal(t, want, backward)
		for c := range audit.Locate(home) {
			again, err := audit.ReadAt(home, c.At)
			require.NoError(t, err)
			require.Equal(t, c.Intent, again)
		}

		recent, err := audit.ReadRecent(home)
		require.NoError(t, err)
		last, _ := want.Last()
		recentLast, _ := recent.Last()
		require.Equal(t, last, recentLast)
		require.ElementsMatch(t, want.Open(), recent.Open())
		undoable, _ := want.Undoable()
		for range 2 { // the second is from the cache
			outline, err := audit.ReadOutline(home)
			require.NoError(t, err)
			require.Equal(t, []any{len(want), want.Undone(), undoable}, []any{outline.Count, outline.Undone, outline.Undoable})
		}
	})
}

func marshal(t require.TestingT, value any) string {
	text, err := json.Marshal(value)
	require.NoError(t, err)
	return string(text)
}

func TestTheSumOfAChangeStaysAsItIsCached(t *testing.T) {
	var sum audit.Sum
	sum.AddChange(audit.Change{Intent: audit.Intent{ID: "a", After: audit.Snapshot{Entries: []validate.Entry{{Key: []byte("k"), Value: []byte("{}")}}}}})
	assert.Equal(t, "0333f902f23c39df4b67d73f4baa1d71", sum.String(), "raise outlineFormat and timeline's derivedFormat, or each backup sends its record again")
}
