package backup_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/internal/backup"
	"github.com/cdckeep/cdckeep/internal/change"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/flow/flowtest"
	"github.com/cdckeep/cdckeep/internal/timeline"
)

const day = 24 * time.Hour

func prune(t *testing.T, f *flow.Flow) backup.Pruned {
	t.Helper()
	pruned, err := backup.Prune(t.Context(), f, backup.PruneOptions{})
	require.NoError(t, err)
	return pruned
}

func TestFailedCapturesDisplaceNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := flowtest.New(t)
		first := takeAt(t, f, 100)
		time.Sleep(time.Second)
		second := takeAt(t, f, 200)
		time.Sleep(time.Second)
		flowtest.Write(t, f.Offset, nil)
		for range 3 {
			assert.Equal(t, "offset-invalid", failToTake(t, f).Code)
			assert.Contains(t, prune(t, f).Skipped, "captures fail")
		}
		assert.ElementsMatch(t, []string{second.Name, first.Name}, listNames(t, f))

		time.Sleep(time.Second)
		third := takeAt(t, f, 300)
		assert.Zero(t, prune(t, f).Deleted(), "one that is suspect displaces no good one")

		_, err := timeline.Ack(t.Context(), f, "tester", "", time.Time{})
		require.NoError(t, err)
		prune(t, f)
		assert.Equal(t, []string{third.Name, second.Name}, listNames(t, f))
	})
}

func TestAStateThatWentBadSinceTheLastRunStopsPruning(t *testing.T) {
	f := flowtest.New(t)
	for pos := range 4 {
		takeAt(t, f, 100+pos)
	}
	flowtest.Write(t, f.Offset, nil)
	assert.NotEmpty(t, prune(t, f).Skipped)
	assert.Len(t, list(t, f), 4)
}

func TestAnOutageOrAClockJumpLosesNoBackup(t *testing.T) {
	for _, gap := range []time.Duration{8 * day, 365 * day} {
		synctest.Test(t, func(t *testing.T) {
			f := flowtest.New(t)
			f.Retention = flow.Retention{Within: 7 * day}
			for pos := range 3 {
				takeAt(t, f, 100+pos)
				time.Sleep(day)
			}
			time.Sleep(gap)
			assert.Zero(t, prune(t, f).Deleted())
			takeAt(t, f, 900)
			assert.Zero(t, prune(t, f).Deleted())
		})
	}
}

func TestWhatRetentionNeverDeletes(t *testing.T) {
	f := flowtest.New(t)
	f.Retention = flow.Retention{Last: 1}
	flowtest.Write(t, f.Offset, flowtest.Entries(`["other",{"server":"shop"}]`, `{"file":"bin.000001","pos":100}`))
	foreign := take(t, f)
	require.NoError(t, os.RemoveAll(string(f.Home.Dir)))
	pinned, damaged, doomed, newest := takeAt(t, f, 200), takeAt(t, f, 300), takeAt(t, f, 400), takeAt(t, f, 500)
	_, err := backup.Pin(t.Context(), f, pinned.Name, "upgrade")
	require.NoError(t, err)
	flipBit(t, damaged.Locations[0])
	strangers := []string{f.Destinations[0].Location("orders_offset_mine.zip"), f.Destinations[0].Location("notes.txt")}
	for _, path := range strangers {
		require.NoError(t, os.WriteFile(path, []byte("not ours"), 0o600))
	}

	planned, err := backup.Prune(t.Context(), f, backup.PruneOptions{DryRun: true})
	require.NoError(t, err)
	for _, decision := range planned.Decisions {
		assert.NotEmpty(t, decision.Reasons, decision.Name)
		assert.Equal(t, decision.Name != doomed.Name, decision.Keep, decision.Name)
	}
	assert.FileExists(t, doomed.Locations[0])

	assert.Equal(t, 1, prune(t, f).Deleted())
	assert.NoFileExists(t, doomed.Locations[0])

	_, err = backup.Prune(t.Context(), f, backup.PruneOptions{Adopt: true})
	require.NoError(t, err)
	assert.NoFileExists(t, foreign.Locations[0])
	for _, path := range append(strangers, pinned.Locations[0], damaged.Locations[0], newest.Locations[0]) {
		assert.FileExists(t, path)
	}
}

// unversioned is a disk on which bytes change with no trace in the metadata.
type unversioned struct{ flow.Destination }

func (d unversioned) List(ctx context.Context) ([]flow.Object, error) {
	objects, err := d.Destination.List(ctx)
	for i := range objects {
		objects[i].Version = ""
	}
	return objects, err
}

func (d unversioned) Open(ctx context.Context, name string) (flow.Blob, error) {
	blob, err := d.Destination.Open(ctx, name)
	return unversionedBlob{blob}, err
}

type unversionedBlob struct{ flow.Blob }

func (b unversionedBlob) Stat() flow.Object {
	object := b.Blob.Stat()
	object.Version = ""
	return object
}

func TestNothingIsDeletedForABackupThatIsDamaged(t *testing.T) {
	f := flowtest.New(t)
	f.Retention = flow.Retention{Last: 1}
	f.Destinations[0].Destination = unversioned{f.Destinations[0].Destination}
	sound, damaged := takeAt(t, f, 100), takeAt(t, f, 200)
	flipBit(t, damaged.Locations[0])
	require.True(t, list(t, f)[0].Valid, "the cache cannot know")

	assert.Zero(t, prune(t, f).Deleted())
	assert.FileExists(t, sound.Locations[0])
	assert.False(t, take(t, f).Unchanged)
}

func TestARecordThatVerifyFindsDamagedIsSentAgain(t *testing.T) {
	f := flowtest.New(t)
	f.Destinations[0].Destination = unversioned{f.Destinations[0].Destination}
	takeAt(t, f, 200)
	takeAt(t, f, 50)
	records := func() []string {
		paths, _ := filepath.Glob(f.Destinations[0].Location("*.record.json"))
		return paths
	}
	verifyAndTake := func() error {
		_, err := backup.Verify(t.Context(), f)
		take(t, f)
		return err
	}
	sent := records()
	require.NoError(t, verifyAndTake())
	require.Equal(t, sent, records())

	for _, path := range sent {
		require.NoError(t, os.WriteFile(path, make([]byte, 100), 0o600))
	}
	take(t, f)
	require.Equal(t, sent, records(), "the cache cannot know")
	require.ErrorContains(t, verifyAndTake(), "record.json is invalid")
	assert.Len(t, records(), len(sent)+1)
	assert.NoError(t, verifyAndTake())
}

func TestAPanicInAPruneIsItsOwnFailure(t *testing.T) {
	f := flowtest.New(t)
	take(t, f)
	f.Zone = nil
	_, err := backup.Prune(t.Context(), f, backup.PruneOptions{})
	assert.ErrorContains(t, err, "internal error")
}

func TestTheNewestBackupWithAHistoryOutlivesOnesWithout(t *testing.T) {
	f := flowtest.New(t)
	f.Retention = flow.Retention{Last: 1}
	complete := takeAt(t, f, 100)
	f.Histories = nil
	takeAt(t, f, 200)
	newest := takeAt(t, f, 300)
	prune(t, f)
	assert.Equal(t, []string{newest.Name, complete.Name}, listNames(t, f))
}

func TestFlowsThatShareAFolderAndAFileNameNeverMix(t *testing.T) {
	root := t.TempDir()
	flows := []*flow.Flow{flowtest.At(t, root, "orders"), flowtest.At(t, root, "orders eu")}
	flows[1].Destinations, flows[1].Names = flows[0].Destinations, flows[0].Names
	for pos := range 4 {
		for _, f := range flows {
			f.KeepStandard = 3
			flowtest.Write(t, f.Histories[0], flowtest.Record(4, f.Name))
			takeAt(t, f, 100+pos)
			plan, err := change.Restore(t.Context(), f, change.RestoreRequest{LastGood: true})
			require.NoError(t, err)
			_, err = plan.Apply(t.Context(), change.Options{})
			require.NoError(t, err)
			require.NoError(t, plan.Close())
		}
	}
	assert.Equal(t, 2+1, prune(t, flows[0]).Deleted())
	assert.Len(t, list(t, flows[0]), 2+3)
	assert.Len(t, list(t, flows[1]), 4+4)

	_, err := change.Restore(t.Context(), flows[0], change.RestoreRequest{Backup: list(t, flows[1])[0].Name})
	assert.ErrorContains(t, err, "another offset")
}
