// Package formats_test opens what each released version of the stored formats wrote.
// A folder in testdata is a state_dir, and is never edited: a new format adds one.
package formats_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/internal/backup"
	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/flow/flowtest"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/internal/store/file"
	"github.com/cdckeep/cdckeep/internal/timeline"
)

// The flow was backed up and pinned, edited, backed up, emptied, and restored.
func TestFormat1(t *testing.T) {
	const first, edited = "binlog.000001:3186", "binlog.000001:9007199254740993"
	f := flowtest.At(t, t.TempDir(), "orders")
	stateDir := string(f.Home.Dir)
	require.NoError(t, os.CopyFS(stateDir, os.DirFS("testdata/format-1")))
	f.Offset = file.Store("/srv/cdc/data/offset.dat") // only its name is used
	f.Destinations[0] = flowtest.Folder("local", filepath.Join(stateDir, "automatic", "orders"))
	f.Standard = flowtest.Folder("standard", filepath.Join(stateDir, "standard"))
	installation, err := f.Home.Dir.Installation()
	require.NoError(t, err)

	var backups [][]any
	for _, b := range backup.List(t.Context(), f, backup.AllUncached).Backups {
		backups = append(backups, []any{b.Kind, b.Good, b.Position, b.Pin})
		assert.False(t, b.Corrupt(), b.Name)
		assert.Equal(t, installation, b.Installation)
		assert.Equal(t, b.Name, b.GivenName)
	}
	assert.Equal(t, [][]any{
		{"standard", false, "", ""},
		{"automatic", true, edited, "before a break: offset-damaged"},
		{"standard", true, first, ""},
		{"automatic", true, first, "before-upgrade"},
	}, backups)

	log, err := audit.Read(f.Home)
	require.NoError(t, err)
	var changes [][]any
	for _, c := range log {
		changes = append(changes, []any{c.Action, c.Outcome, c.Reason, state.Preview(c.After.Entries)})
	}
	assert.Equal(t, [][]any{{"edit", audit.Done, "skip a poison event", edited}, {"restore", audit.Done, "", edited}}, changes)

	var positions []string
	for point, err := range timeline.Summaries(f, time.Time{}) {
		require.NoError(t, err)
		assert.Positive(t, point.HistorySize)
		positions = append(positions, point.Position)
	}
	assert.Equal(t, []string{first, edited, edited}, positions)

	known, err := timeline.ReadBreaks(f)
	require.NoError(t, err)
	require.Len(t, known, 1)
	assert.Equal(t, []string{"offset-damaged", "restore", edited}, []string{known[0].Code, known[0].ClosedBy, state.Preview(known[0].Before.Entries)})
}
