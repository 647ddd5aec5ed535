package api

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/flow/flowtest"
)

type heldDestination struct {
	flow.Destination
	reached, release chan struct{}
}

func (d heldDestination) Put(ctx context.Context, name string, content io.Reader) error {
	close(d.reached)
	<-d.release
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return d.Destination.Put(ctx, name, content)
}

func TestWorkShowsItsProgressAndOutlivesItsClient(t *testing.T) {
	f := flowtest.New(t)
	held := heldDestination{f.Destinations[0].Destination, make(chan struct{}), make(chan struct{})}
	f.Destinations[0].Destination = held
	c := newClient(t, f)
	ctx, goAway := context.WithCancel(t.Context())
	request := httptest.NewRequestWithContext(ctx, http.MethodPost, "http://127.0.0.1"+Prefix+"/flows/orders/backups", nil)
	request.Header.Set("Authorization", "Bearer "+c.token)
	go c.handler.ServeHTTP(httptest.NewRecorder(), request)

	<-held.reached
	goAway()
	var listed []job
	c.decode(&listed, "GET /jobs", "")
	require.Len(t, listed, 1)
	assert.Equal(t, "backup", listed[0].Action)
	assert.Positive(t, listed[0].Bytes)
	assert.Zero(t, listed[0].Finished)

	close(held.release)
	var ended job
	require.Eventually(t, func() bool {
		c.decode(&ended, "GET /jobs/"+listed[0].ID, "")
		return !ended.Finished.IsZero()
	}, 10*time.Second, 10*time.Millisecond)
	assert.Nil(t, ended.Error)
	assert.Contains(t, c.call("GET /flows/orders/backups", "").Body.String(), `"good":true`)
}

func TestOnlySoManyEndedJobsAreKept(t *testing.T) {
	c := newClient(t, flowtest.New(t))
	for range keptJobs + 5 {
		c.call("POST /flows/orders/check", "")
	}
	var listed []job
	c.decode(&listed, "GET /jobs", "")
	require.Len(t, listed, keptJobs)
	assert.Equal(t, "no-source", listed[0].Error.Code)
}
