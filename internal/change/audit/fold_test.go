package audit_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/statedir"
)

func longLog(t *testing.T, changes int) statedir.Home {
	home, log := statedir.Dir(t.TempDir()).Flow("orders"), make(audit.Log, changes)
	for i := range log {
		log[i] = audit.Change{Intent: audit.Intent{ID: fmt.Sprint("id", i), Action: "edit", After: audit.Snapshot{Files: []audit.File{{Path: "offset", SHA256: "a"}}}}, Outcome: audit.Done, Finished: time.Now()}
	}
	require.NoError(t, audit.Replace(home, log))
	return home
}

func earlier(t *testing.T, home statedir.Home, place int) string {
	var text strings.Builder
	require.NoError(t, audit.WriteBefore(&text, home, fmt.Sprint("id", place), place))
	return text.String()
}

func TestOnlyWhatALogHasGainedIsParsed(t *testing.T) {
	const length = 1000
	home := longLog(t, length)
	whole := testing.AllocsPerRun(1, func() { _, _ = audit.Read(home) })
	place := length
	// Its first run fills the caches, and is not counted.
	added := testing.AllocsPerRun(1, func() {
		id := fmt.Sprint("id", place)
		require.NoError(t, audit.Begin(home, audit.Intent{ID: id, Action: "undo", Source: fmt.Sprint("id", place-1)}))
		require.NoError(t, audit.End(home, id, audit.Done, ""))
		outline, err := audit.ReadOutline(home)
		require.NoError(t, err)
		assert.Equal(t, place+1, outline.Count)
		assert.Equal(t, place, strings.Count(earlier(t, home, place), `"id":`))
		end, err := audit.ReadForUndo(&flow.Flow{Home: home})
		require.NoError(t, err)
		assert.Len(t, end, place-length+2)
		place++
	})
	assert.Less(t, added, whole/2)
}

func TestNoDamageToACacheOfTheLogIsHandedOn(t *testing.T) {
	home := longLog(t, 20)
	read := func() []any {
		briefs, err := audit.ReadBriefs(home)
		require.NoError(t, err)
		return []any{marshal(t, briefs), earlier(t, home, 19)}
	}
	want := read()
	caches, err := filepath.Glob(filepath.Join(string(home.Dir), "cache", "*"))
	require.NoError(t, err)
	require.Len(t, caches, 3)
	for _, cache := range caches {
		content, err := os.ReadFile(cache)
		require.NoError(t, err)
		flipped := slices.Clone(content)
		flipped[len(flipped)/2] ^= 1
		for _, damaged := range [][]byte{flipped, content[:len(content)/2], nil} {
			require.NoError(t, os.WriteFile(cache, damaged, 0o600))
			assert.Equal(t, want, read())
			assert.Equal(t, want, read(), "from what that reading has left")
		}
		require.NoError(t, errors.Join(os.Remove(cache), os.Mkdir(cache, 0o700)))
		assert.Equal(t, want, read(), "with a cache that cannot be written")
		require.NoError(t, errors.Join(os.Remove(cache), os.WriteFile(cache, content, 0o600)))
	}
}
