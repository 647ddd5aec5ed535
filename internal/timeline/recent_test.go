package timeline_test

import (
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/flow/flowtest"
	"github.com/cdckeep/cdckeep/internal/timeline"
)

func TestSummariesBackwardAreTheSameAndReadOneSegmentAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := flowtest.New(t)
		start, history := time.Now(), flowtest.Record(4, "CREATE TABLE orders (id INT)")
		for pos := 101; pos <= 112; pos++ {
			if pos%2 == 0 {
				history = append(history, flowtest.Record(pos, "CREATE TABLE more (id INT)")...)
				flowtest.Write(t, f.Histories[0], history)
			}
			moveTo(t, f, pos)
			time.Sleep(20 * time.Minute)
		}
		require.Len(t, segments(t, f), 4)
		for _, from := range []time.Time{{}, start.Add(time.Hour), start.Add(90 * time.Minute)} {
			var forward, backward []timeline.Summary
			for point, err := range timeline.Summaries(f, from) {
				require.NoError(t, err)
				forward = append(forward, point)
			}
			for point, err := range timeline.SummariesBackward(f, from) {
				require.NoError(t, err)
				backward = slices.Insert(backward, 0, point)
			}
			assert.True(t, slices.ContainsFunc(forward, func(s timeline.Summary) bool { return s.DDL }))
			assert.Equal(t, forward, backward)
		}

		require.NoError(t, os.WriteFile(segments(t, f)[0], []byte(`{"format":99}`+"\n"), 0o600))
		var listed int
		var failure error
		for _, failure = range timeline.SummariesBackward(f, time.Time{}) {
			listed++
		}
		assert.ErrorContains(t, failure, "format 99")
		assert.Equal(t, 9, listed, "the later segments are listed before the first is opened")
	})
}

func TestThePastOfAnObservationLeavesOutWhatCameAfterIt(t *testing.T) {
	f := flowtest.New(t)
	log := func(id string) {
		require.NoError(t, audit.Begin(f.Home, audit.Intent{ID: id}))
		require.NoError(t, audit.End(f.Home, id, audit.Done, ""))
	}
	log("a")
	log("b")
	observe(t, f)
	seen := moveTo(t, f, 50).Past
	_, err := timeline.Ack(t.Context(), f, "tester", "", time.Time{})
	require.NoError(t, err)
	require.NotEmpty(t, moveTo(t, f, 20).Raised)
	log("c")

	log("d")
	for range 2 { // the second meets a cache that has gone past it
		var earlier strings.Builder
		require.NoError(t, seen.WriteEarlier(&earlier, f))
		assert.Regexp(t, `^\{"id":"a",.*\},$`, earlier.String())
		assert.Equal(t, 1, strings.Count(earlier.String(), `"id"`))
	}
	require.Len(t, seen.Changes, 1)
	assert.Equal(t, "b", seen.Changes[0].ID)
	breaks, err := seen.AllBreaks(f)
	require.NoError(t, err)
	require.Len(t, breaks, 1)
	assert.Nil(t, breaks[0].Ack)
	assert.Equal(t, 2, breaks[0].Changes)
}

func TestTheSumOfABreakStaysAsItIsCached(t *testing.T) {
	assert.Equal(t, "8398a368f553a03c8eddb321e09b38e3", timeline.Breaks{{Code: "went-backward"}}.Sum(), "raise derivedFormat, or each backup sends its record again")
}
