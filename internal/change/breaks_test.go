package change_test

import (
	"os"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/internal/backup"
	"github.com/cdckeep/cdckeep/internal/change"
	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/flow/flowtest"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/timeline"
)

func TestAPlanFindsTheBreakThatNobodyWasThereToSee(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := flowtest.New(t)
		backUp(t, f)
		_, before := advance(t, f, 5000)
		flowtest.Write(t, f.Offset, nil)
		apply(t, lastGood(t, f))
		assert.Equal(t, before, flowtest.Files(t, f))

		backUp(t, f)
		assert.True(t, slices.ContainsFunc(backup.List(t.Context(), f, backup.All).Backups, func(b backup.Copy) bool { return b.Pinned }))
	})
}

func TestAnEditHidesNoLossAndIsItselfAPoint(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := flowtest.New(t)
		advance(t, f, 200, "ALTER TABLE orders ADD a INT")
		flowtest.Write(t, f.Histories[0], flowtest.Record(4, "CREATE TABLE orders (id INT)"))
		for _, pos := range []string{"pos=4000", "pos=5000"} {
			// A fresh offset is watched for a moment, so the change ends after its standard backup.
			require.NoError(t, os.Chtimes(f.Offset.Location(), time.Now(), time.Now()))
			apply(t, planned(t)(change.Edit(t.Context(), f, change.EditRequest{Set: []string{pos}})))
			time.Sleep(time.Minute)
		}
		assert.Len(t, openBreaks(t, f), 1)
		plan := planned(t)(change.Restore(t.Context(), f, change.RestoreRequest{At: "90s ago"}))
		assert.Equal(t, "bin.000001:4000", plan.Entries[0].After.Position().Summary())
	})
}

func TestARestoreClosesOnlyTheBreakThatItMends(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const a, b, position = `["a",{"file":"a"}]`, `["b",{"file":"b"}]`, `{"position":1}`
		f := flowtest.New(t)
		flowtest.Write(t, f.Offset, flowtest.Entries(a, position, b, position))
		backUp(t, f)
		time.Sleep(time.Second)
		flowtest.Write(t, f.Offset, flowtest.Entries(b, position))

		apply(t, planned(t)(change.Restore(t.Context(), f, change.RestoreRequest{LastGood: true, Entry: "b"})))
		assert.Len(t, openBreaks(t, f), 1)
		apply(t, planned(t)(change.Restore(t.Context(), f, change.RestoreRequest{LastGood: true, Entry: "a"})))
		assert.Empty(t, openBreaks(t, f))
	})
}

func TestLastGoodPassesOverAPointWhoseHistoryWasInvalid(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := flowtest.New(t)
		backUp(t, f)
		good := flowtest.Files(t, f)
		flowtest.Write(t, f.Histories[0], []byte(good["history.dat"]+"{\"source\":{\"ser\n"))
		advance(t, f, 200)
		flowtest.Write(t, f.Offset, nil)
		apply(t, lastGood(t, f))
		assert.Equal(t, good, flowtest.Files(t, f))
	})
}

func TestWhatDoesNotExcuseAStepBackward(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := flowtest.New(t)
		backUp(t, f)
		time.Sleep(time.Second)
		require.NoError(t, audit.Begin(f.Home, audit.Intent{ID: "crashed", Action: "edit"}))
		flowtest.Write(t, f.Offset, flowtest.Offset(50))
		assert.True(t, backUp(t, f).Suspect, "an interrupted change that did not write it")

		time.Sleep(time.Second)
		require.NoError(t, os.RemoveAll(string(f.Home.Dir)))
		assert.True(t, backUp(t, f).Suspect, "a lost state_dir")
	})
}

func TestAnAckRefusesABreakThatNobodyHasSeen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := flowtest.New(t)
		backUp(t, f)
		flowtest.Write(t, f.Offset, flowtest.Offset(50))
		_, err := timeline.Ack(t.Context(), f, "tester", "", time.Time{})
		assert.Equal(t, problem.Refused, problem.From(err).Kind)
		assert.True(t, backUp(t, f).Suspect)
	})
}
