package api

import (
	"encoding/json"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/internal/flow/flowtest"
	"github.com/cdckeep/cdckeep/internal/timeline"
)

func TestThinningKeepsEachPositionThatHeldForLongAndEveryDDLMark(t *testing.T) {
	const logged, pauseEvery = 20_000, 701
	var paused []time.Time
	points, thinned, err := thin(func(yield func(timeline.Summary, error) bool) {
		at := time.Unix(1_800_000_000, 7)
		for n := 1; n <= logged && yield(timeline.Summary{Time: at, DDL: n%pauseEvery == 5}, nil); n++ {
			if n%pauseEvery == 0 || n == logged {
				paused, at = append(paused, at), at.Add(10*time.Minute)
			}
			at = at.Add(time.Second)
		}
	})
	require.NoError(t, err)
	assert.True(t, thinned)
	assert.LessOrEqual(t, len(points), maxPoints)
	assert.Greater(t, len(points), maxPoints/3)
	var kept []time.Time
	var marks int
	for _, point := range points {
		if kept = append(kept, point.Time); point.DDL {
			marks++
		}
	}
	assert.Subset(t, kept, paused)
	assert.Equal(t, logged/pauseEvery+1, marks)
}

func TestARangeBeginsWithThePositionThatStillHeld(t *testing.T) {
	f := flowtest.New(t)
	c := newClient(t, f)
	c.member("name", "POST /flows/orders/backups", "")
	since := time.Now().UTC().Format(time.RFC3339Nano)
	flowtest.Write(t, f.Offset, flowtest.Offset(50))
	c.member("name", "POST /flows/orders/backups", "")

	var reply timelineReply
	require.NoError(t, json.Unmarshal(c.call("GET /flows/orders/timeline?since="+since, "").Body.Bytes(), &reply))
	require.NotNil(t, reply.Earlier)
	require.Len(t, reply.Points, 1)
	assert.Equal(t, "bin.000001:100", reply.Earlier.Position)
	assert.Greater(t, *reply.Earlier.Heights[0], *reply.Points[0].Heights[0])
}

func TestThinningStopsAtAnError(t *testing.T) {
	_, _, err := thin(func(yield func(timeline.Summary, error) bool) { yield(timeline.Summary{}, io.ErrUnexpectedEOF) })
	assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
}
