package timeline_test

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/flow/flowtest"
	"github.com/cdckeep/cdckeep/internal/timeline"
	"github.com/cdckeep/cdckeep/internal/work"
)

func observe(t *testing.T, f *flow.Flow) timeline.Observation {
	t.Helper()
	time.Sleep(time.Millisecond)
	seen, err := timeline.Observe(t.Context(), f)
	require.NoError(t, err)
	return seen
}

func moveTo(t *testing.T, f *flow.Flow, pos int) timeline.Observation {
	t.Helper()
	flowtest.Write(t, f.Offset, flowtest.Offset(pos))
	return observe(t, f)
}

func positions(t *testing.T, f *flow.Flow) (all []string) {
	t.Helper()
	for point, err := range timeline.Summaries(f, time.Time{}) {
		require.NoError(t, err)
		all = append(all, strings.TrimPrefix(point.Position, "bin.000001:"))
	}
	return all
}

func segments(t *testing.T, f *flow.Flow) []string {
	t.Helper()
	paths, err := filepath.Glob(f.Home.Path("timeline/*"))
	require.NoError(t, err)
	return paths
}

func TestWhatIsABreak(t *testing.T) {
	const mysql = `{"file":"bin.000001","pos":500,"event":6,"row":3}`
	pg := func(lsn, commit, at int) string {
		return fmt.Sprintf(`{"lsn":%[1]d,"lsn_proc":%[1]d,"lsn_commit":%d,"txId":7,"ts_usec":%d}`, lsn, commit, at)
	}
	for name, tc := range map[string]struct{ before, after, want string }{
		"progress":                        {mysql, `{"file":"bin.000001","pos":600}`, ""},
		"a binlog rollover":               {mysql, `{"file":"bin.000002","pos":4}`, ""},
		"a restart within a transaction":  {mysql, `{"file":"bin.000001","pos":500,"event":2}`, ""},
		"an incremental snapshot":         {mysql, `{"file":"bin.000001","pos":600,"snapshot":"INCREMENTAL"}`, ""},
		"the end of a blocking snapshot":  {`{"file":"bin.000001","pos":900,"snapshot":"BLOCKING"}`, mysql, ""},
		"a snapshot that starts over":     {`{"file":"bin.000001","pos":4,"snapshot":true}`, `{"file":"bin.000001","pos":9,"snapshot":true}`, ""},
		"interleaved transactions":        {pg(900, 500, 1), pg(700, 950, 2), ""},
		"a dip before the first commit":   {`{"lsn":900,"txId":1,"ts_usec":1}`, `{"lsn":700,"txId":2,"ts_usec":2}`, ""},
		"a connector that we do not know": {`{"position":9}`, `{"position":1}`, ""},
		"going backward":                  {mysql, `{"file":"bin.000001","pos":400}`, "went-backward"},
		"an earlier binlog":               {`{"file":"bin.000002","pos":4}`, mysql, "went-backward"},
		"fewer GTIDs":                     {`{"file":"b.1","gtids":"0-7-9"}`, `{"file":"b.1","gtids":"0-7-5"}`, "went-backward"},
		"an earlier commit":               {pg(900, 800, 2), pg(700, 600, 1), "went-backward"},
		"an earlier commit, above a dip":  {pg(700, 950, 2), pg(900, 500, 1), "went-backward"},
		"a new snapshot":                  {mysql, `{"file":"bin.000001","pos":900,"snapshot":"INITIAL"}`, "new-snapshot"},
		"a new snapshot, already over":    {pg(900, 800, 1), `{"lsn":990,"txId":9,"ts_usec":3,"snapshot":true,"last_snapshot_record":true}`, "new-snapshot"},
	} {
		t.Run(name, func(t *testing.T) {
			f := flowtest.New(t)
			flowtest.Write(t, f.Offset, flowtest.Entries(flowtest.Key, tc.before))
			require.True(t, observe(t, f).Offset.Report.Valid)
			flowtest.Write(t, f.Offset, flowtest.Entries(flowtest.Key, tc.after))
			assert.Equal(t, tc.want, raised(observe(t, f)))
		})
	}
}

func raised(seen timeline.Observation) (codes string) {
	for _, b := range seen.Raised {
		codes += b.Code
	}
	return codes
}

func TestWhatHappensToFilesIsABreakOnceOnly(t *testing.T) {
	first := flowtest.Record(4, "CREATE TABLE orders (id INT)")
	offset := func(content []byte) func(*testing.T, *flow.Flow) {
		return func(t *testing.T, f *flow.Flow) { flowtest.Write(t, f.Offset, content) }
	}
	history := func(content ...[]byte) func(*testing.T, *flow.Flow) {
		return func(t *testing.T, f *flow.Flow) { flowtest.Write(t, f.Histories[0], slices.Concat(content...)) }
	}
	for name, tc := range map[string]struct {
		damage func(*testing.T, *flow.Flow)
		want   string
	}{
		"vanished":     {func(t *testing.T, f *flow.Flow) { require.NoError(t, os.Remove(f.Offset.Location())) }, "offset-vanished"},
		"emptied":      {offset(nil), "offset-damaged"},
		"an empty map": {offset(flowtest.Entries()), "entry-lost"},
		"put back within two seconds": {func(t *testing.T, f *flow.Flow) {
			require.NoError(t, os.Remove(f.Offset.Location()))
			time.AfterFunc(time.Second, func() { flowtest.Write(t, f.Offset, flowtest.Offset(100)) })
		}, ""},
		"history added to":             {history(first, first), ""},
		"history with a line begun":    {history(first, []byte(`{"sour`)), ""},
		"history emptied":              {history(), "history-shrank"},
		"history altered":              {history(flowtest.Record(5, "CREATE TABLE orders (id INT)")), "history-rewritten"},
		"history replaced by a longer": {history(flowtest.Record(5, "CREATE TABLE orders (id INT)"), first), "history-rewritten"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := flowtest.New(t)
				observe(t, f)
				tc.damage(t, f)
				assert.Equal(t, tc.want, raised(observe(t, f)))
				assert.Empty(t, raised(observe(t, f)))

				_, err := timeline.Ack(t.Context(), f, "tester", "", time.Time{})
				require.NoError(t, err)
				assert.Empty(t, observe(t, f).Breaks.Open(), "an ack lasts")
			})
		})
	}
}

func TestAPointIsSmallAndReadsOnlyWhatIsNew(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := flowtest.New(t)
		history := []byte(strings.Repeat(string(flowtest.Record(4, strings.Repeat("x", 4000))), 500))
		flowtest.Write(t, f.Histories[0], history)
		shared := func(pos int) []byte {
			pairs := []string{flowtest.Key, fmt.Sprintf(`{"file":"bin.000001","pos":%d}`, pos)}
			for i := range 50 {
				pairs = append(pairs, fmt.Sprintf(`["z%d",{"server":"z"}]`, i), `{"position":1}`)
			}
			return flowtest.Entries(pairs...)
		}
		flowtest.Write(t, f.Offset, shared(1))
		observe(t, f)
		before, err := os.Stat(segments(t, f)[0])
		require.NoError(t, err)

		out, err := os.OpenFile(f.Histories[0].Location(), os.O_WRONLY|os.O_APPEND, 0)
		require.NoError(t, err)
		defer out.Close()
		added := flowtest.Record(9, "DROP TABLE orders")
		_, err = out.Write(added)
		require.NoError(t, err)
		flowtest.Write(t, f.Offset, shared(2))
		var read int64
		seen, err := timeline.Observe(work.OnProgress(t.Context(), func(n int64) { read += n }), f)
		require.NoError(t, err)

		assert.Less(t, read, int64(20_000))
		sum := sha256.Sum256(append(history, added...))
		assert.Equal(t, hex.EncodeToString(sum[:]), seen.Point.Files[0].SHA256)
		after, err := os.Stat(segments(t, f)[0])
		require.NoError(t, err)
		assert.Less(t, after.Size()-before.Size(), int64(600))
		last, _, err := timeline.Latest(f, time.Now(), func(timeline.Point) bool { return true })
		require.NoError(t, err)
		assert.Equal(t, seen.Point.Snapshot, last.Snapshot)
	})
}

func TestTheLogSurvivesATornLineAndALostCursor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := flowtest.New(t)
		moveTo(t, f, 1)
		moveTo(t, f, 2)
		moveTo(t, f, 2)
		moveTo(t, f, 3)
		info, err := os.Stat(segments(t, f)[0])
		require.NoError(t, err)
		require.NoError(t, os.Truncate(segments(t, f)[0], info.Size()-20))
		assert.Equal(t, []string{"1", "2"}, positions(t, f))

		moveTo(t, f, 4)
		require.NoError(t, os.Remove(f.Home.Path("cursor.json")))
		assert.Equal(t, "went-backward", raised(moveTo(t, f, 3)))
		assert.Equal(t, []string{"1", "2", "4", "3"}, positions(t, f))
	})
}

func TestTheLogIsBoundedExceptAroundAnOpenBreak(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := flowtest.New(t)
		f.TimelineKeep = 24 * time.Hour
		for _, pos := range []int{10, 20, 30, 25, 40, 50, 60, 70, 80, 90} {
			moveTo(t, f, pos)
			time.Sleep(15 * time.Hour)
		}
		assert.Equal(t, []string{"20", "30", "25", "60", "70", "80", "90"}, positions(t, f))
	})
}

func TestPointsStayInOrderWhenTimelineKeepIsRaised(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := flowtest.New(t)
		f.TimelineKeep = time.Hour
		time.Sleep(50 * time.Minute)
		moveTo(t, f, 1)
		f.TimelineKeep = 7 * 24 * time.Hour
		moveTo(t, f, 2)
		require.NoError(t, os.Remove(f.Home.Path("cursor.json")))
		moveTo(t, f, 3)
		assert.Equal(t, []string{"1", "2", "3"}, positions(t, f))
	})
}

func TestAGuardThatWasWrongIsNotClearedByItsDoubt(t *testing.T) {
	f := flowtest.New(t)
	var check timeline.GuardCheck
	for _, says := range []flow.Activity{flow.Stopped, flow.Stopped, flow.Stopped, flow.Unknown} {
		f.Guard = timeline.CheckedGuard(flowtest.Guard(says), f.Home)
		_, err := check.OffsetMoved(t.Context(), f)
		require.NoError(t, err)
	}
	assert.Equal(t, flow.Running, f.Guard.Status(t.Context()).State)
}

func TestAGuardThatIsWrongIsOverruledUntilTheOffsetIsStill(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := flowtest.New(t)
		f.Guard = timeline.CheckedGuard(f.Guard, f.Home)
		var check timeline.GuardCheck
		for _, want := range []flow.Activity{flow.Stopped, flow.Stopped, flow.Running, flow.Running} {
			time.Sleep(time.Minute)
			_, err := check.OffsetMoved(context.Background(), f)
			require.NoError(t, err)
			assert.Equal(t, want, f.Guard.Status(t.Context()).State)
		}
		time.Sleep(119 * time.Second)
		assert.Equal(t, "guard-wrong", timeline.GuardProblem(f).Code)
		time.Sleep(2 * time.Second)
		assert.Equal(t, flow.Stopped, f.Guard.Status(t.Context()).State)
		assert.Nil(t, timeline.GuardProblem(f))
	})
}
