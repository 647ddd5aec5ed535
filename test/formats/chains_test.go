package formats_test

import (
	"archive/zip"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/internal/backup"
	"github.com/cdckeep/cdckeep/internal/change"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/flow/flowtest"
	"github.com/cdckeep/cdckeep/internal/service"
	"github.com/cdckeep/cdckeep/internal/timeline"
	"github.com/cdckeep/cdckeep/validate"
)

// A relocated store is a temporary file under the path that a fixture names.
type relocated struct {
	flow.Store
	location string
}

func (r relocated) Location() string { return r.location }

// openFixture returns a flow on a copy of a fixture, whose offset holds a position. Its state_dir may be lost.
func openFixture(t *testing.T, name, position string, lost bool) *flow.Flow {
	f := flowtest.At(t, t.TempDir(), "orders")
	root := string(f.Home.Dir)
	if lost {
		root = t.TempDir()
	}
	require.NoError(t, os.CopyFS(root, os.DirFS(filepath.Join("testdata", name))))
	f.Host, f.Retention = "cdc-2", flow.Retention{Last: 1}
	f.Destinations[0] = flowtest.Folder("local", filepath.Join(root, "automatic", "orders"))
	f.Standard = flowtest.Folder("standard", filepath.Join(root, "standard"))

	zips, err := filepath.Glob(f.Destinations[0].Location("*.zip"))
	require.NoError(t, err)
	newest, err := zip.OpenReader(zips[len(zips)-1])
	require.NoError(t, err)
	defer newest.Close()
	history, err := fs.ReadFile(newest, "history.dat")
	require.NoError(t, err)
	offset, err := fs.ReadFile(newest, "offset.dat")
	require.NoError(t, err)
	key := validate.Offset(offset).Entries[0].Key
	flowtest.Write(t, f.Histories[0], history)
	flowtest.Write(t, f.Offset, flowtest.Entries(string(key), position))
	f.Offset, f.Histories[0] = relocated{f.Offset, "/srv/cdc/data/offset.dat"}, relocated{f.Histories[0], "/srv/cdc/data/history.dat"}
	return f
}

func TestBackupsOfFormat1BecomeTheStartOfAChain(t *testing.T) {
	for _, lost := range []bool{false, true} {
		f := openFixture(t, "format-1", `{"file":"binlog.000002","pos":4}`, lost)
		result, err := backup.Take(t.Context(), f, backup.Options{})
		require.NoError(t, err)
		assert.Nil(t, result.Break)

		automatic := slices.DeleteFunc(backup.List(t.Context(), f, backup.All).Backups, func(b backup.Copy) bool { return b.Kind != backup.KindAutomatic })
		require.Len(t, automatic, 3)
		assert.Equal(t, automatic[1].Name, automatic[0].Lineage.Follows)
		for _, b := range automatic[1:] {
			assert.True(t, b.Good, b.Name)
			_, err := backup.Unpin(t.Context(), f, b.Name)
			require.NoError(t, err)
		}
		pruned, err := backup.Prune(t.Context(), f, backup.PruneOptions{})
		require.NoError(t, err)
		assert.Equal(t, 2, pruned.Deleted())
	}
}

func TestAStateBehindTheBackupsOfFormat1IsABreak(t *testing.T) {
	result, err := backup.Take(t.Context(), openFixture(t, "format-1", `{"file":"binlog.000001","pos":4000}`, true), backup.Options{})
	require.NoError(t, err)
	assert.Contains(t, result.Break.Message, "went backward, from binlog.000001:9007199254740993")
}

// Flow shop was backed up and edited on one host, and taken over by another. There it was renamed and went backward, and a pin failed.
func TestFormat1Chains(t *testing.T) {
	for _, lost := range []bool{false, true} {
		f := openFixture(t, "format-1-chains", `{"file":"binlog.000001","pos":50}`, lost)
		_, err := backup.Take(t.Context(), f, backup.Options{})
		require.NoError(t, err)

		var backups [][]any
		for _, b := range backup.List(t.Context(), f, backup.AllUncached).Backups {
			backups = append(backups, []any{b.Host, b.Sequence, b.Good, b.Position, b.Pin})
		}
		assert.Equal(t, [][]any{
			{"cdc-2", int64(7), false, "binlog.000001:50", map[bool]string{false: "evidence"}[lost]},
			{"cdc-2", int64(5), true, "binlog.000001:8000", "before a break: went-backward"},
			{"cdc-1", int64(3), true, "binlog.000001:7000", ""},
			{"cdc-1", int64(1), true, "binlog.000001:9000", ""},
		}, backups)

		var reasons []string
		for record, err := range change.Log(f) {
			require.NoError(t, err)
			reasons = append(reasons, record.Reason)
		}
		assert.Equal(t, []string{"replay the morning"}, reasons)
		known, err := timeline.ReadBreaks(f)
		require.NoError(t, err)
		assert.Len(t, known.Open(), 1)

		plan, err := new(service.Service).Plan(t.Context(), f, service.ChangeRequest{Action: change.ActionRestore, LastGood: true})
		require.NoError(t, err)
		assert.Equal(t, "binlog.000001:8000", plan.Entries[0].After.Position().Summary())
		require.NoError(t, plan.Close())
	}
}
