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
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/flow/flowtest"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/timeline"
)

// advance has the connector reach a position a minute later, after any DDL, under the daemon's eye.
func advance(t *testing.T, f *flow.Flow, pos int, ddl ...string) (at string, files map[string]string) {
	t.Helper()
	time.Sleep(time.Minute)
	for _, statement := range ddl {
		flowtest.Write(t, f.Histories[0], slices.Concat([]byte(flowtest.Files(t, f)["history.dat"]), flowtest.Record(pos, statement)))
	}
	flowtest.Write(t, f.Offset, flowtest.Offset(pos))
	_, err := timeline.Observe(t.Context(), f)
	require.NoError(t, err)
	time.Sleep(time.Second)
	return time.Now().Format(time.RFC3339), flowtest.Files(t, f)
}

func openBreaks(t *testing.T, f *flow.Flow) timeline.Breaks {
	t.Helper()
	known, err := timeline.ReadBreaks(f)
	require.NoError(t, err)
	return known.Open()
}

func TestRestoreToAMomentBetweenBackups(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := flowtest.New(t)
		backUp(t, f)
		at, then := advance(t, f, 200, "ALTER TABLE orders ADD a INT")
		advance(t, f, 300, "ALTER TABLE orders ADD b INT")
		restoreAt := func() { apply(t, planned(t)(change.Restore(t.Context(), f, change.RestoreRequest{At: at}))) }

		restoreAt()
		assert.Equal(t, then, flowtest.Files(t, f), "from the start of the live history")
		advance(t, f, 250)
		assert.Empty(t, openBreaks(t, f), "our own change explains the way back")

		require.NoError(t, os.Remove(f.Histories[0].Location()))
		restoreAt()
		assert.Equal(t, then, flowtest.Files(t, f), "from the start of a later backup's")
	})
}

func TestAMomentWhoseBytesAreGoneNamesTheNearest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := flowtest.New(t)
		backUp(t, f)
		_, then := advance(t, f, 200)
		at, _ := advance(t, f, 300, "ALTER TABLE orders ADD a INT")
		time.Sleep(time.Second)
		require.NoError(t, os.Remove(f.Histories[0].Location()))

		_, err := change.Restore(t.Context(), f, change.RestoreRequest{At: at})
		failure := problem.From(err)
		assert.Equal(t, "point-unavailable", failure.Code)
		require.Equal(t, "run: cdckeep restore orders --at 2000-01-01T00:01:00Z", failure.Next)
		apply(t, planned(t)(change.Restore(t.Context(), f, change.RestoreRequest{At: "2000-01-01T00:01:00Z"})))
		assert.Equal(t, then, flowtest.Files(t, f))

		_, err = change.Restore(t.Context(), f, change.RestoreRequest{At: "1d ago"})
		assert.Equal(t, "time-not-found", problem.From(err).Code)
	})
}

// broken returns a flow whose offset was emptied, and whose connector has since started afresh.
func broken(t *testing.T) (f *flow.Flow, before, after map[string]string) {
	t.Helper()
	f = flowtest.New(t)
	good := backUp(t, f)
	_, before = advance(t, f, 200)
	flowtest.Write(t, f.Offset, nil)
	_, err := timeline.Observe(t.Context(), f)
	require.NoError(t, err)
	_, after = advance(t, f, 9000, "CREATE TABLE orders (id INT)")

	result := backUp(t, f)
	assert.True(t, result.Suspect)
	assert.Contains(t, result.Break.Explain(), "now pinned: "+good.Name)
	backups := backup.List(t.Context(), f, backup.All).Backups
	assert.True(t, backups[0].Valid && !backups[0].Good && backups[1].Pinned)
	time.Sleep(time.Second)
	return f, before, after
}

func TestLastGoodIsTheStateBeforeTheBreakHoweverOftenItIsRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, before, _ := broken(t)
		for range 2 {
			apply(t, lastGood(t, f))
			assert.Equal(t, before, flowtest.Files(t, f))
			assert.Empty(t, openBreaks(t, f))
		}
		_, later := advance(t, f, 300)
		assert.False(t, backUp(t, f).Suspect)
		advance(t, f, 400)
		apply(t, lastGood(t, f))
		assert.Equal(t, later, flowtest.Files(t, f))
	})
}

func TestUndoingTheRestoreOpensTheBreakAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, _, _ := broken(t)
		apply(t, lastGood(t, f))
		apply(t, undo(t, f))
		assert.Len(t, openBreaks(t, f), 1)
		apply(t, undo(t, f))
		assert.Empty(t, openBreaks(t, f))
	})
}

func TestAResetClosesTheBreakButVouchesForNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, _, _ := broken(t)
		apply(t, planned(t)(change.Reset(t.Context(), f, "")))
		assert.Empty(t, openBreaks(t, f))
		apply(t, lastGood(t, f))
		assert.Equal(t, string(flowtest.Offset(100)), flowtest.Files(t, f)["offset.dat"])
	})
}

func TestAnAckAcceptsTheBackupsTakenMeanwhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, _, after := broken(t)
		_, err := timeline.Ack(t.Context(), f, "tester", "the new snapshot is fine", time.Time{})
		require.NoError(t, err)
		result := backUp(t, f)
		assert.True(t, result.Unchanged && !result.Suspect)
		apply(t, lastGood(t, f))
		assert.Equal(t, after, flowtest.Files(t, f))
	})
}
