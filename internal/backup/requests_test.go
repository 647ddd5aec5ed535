package backup_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/internal/backup"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/flow/flowtest"
)

// countedRemote is a folder that passes for a server, and counts the lists, reads and writes.
type countedRemote struct {
	flow.Destination
	requests *atomic.Int64
}

func (c countedRemote) Properties() flow.DestinationProperties {
	return flow.DestinationProperties{Remote: true, Siblings: c.Destination.Properties().Siblings}
}

func (c countedRemote) List(ctx context.Context) ([]flow.Object, error) {
	c.requests.Add(1)
	return c.Destination.List(ctx)
}

func (c countedRemote) Open(ctx context.Context, name string) (flow.Blob, error) {
	c.requests.Add(1)
	return c.Destination.Open(ctx, name)
}

func (c countedRemote) Put(ctx context.Context, name string, content io.Reader) error {
	c.requests.Add(1)
	return c.Destination.Put(ctx, name, content)
}

func TestAnIdleFlowOnlyListsItsDestinationHoweverManyPinsItHas(t *testing.T) {
	f := flowtest.New(t)
	var requests atomic.Int64
	f.Destinations[0].Destination = countedRemote{f.Destinations[0].Destination, &requests}
	var last backup.Result
	for i := range 12 {
		last = takeAt(t, f, 200+i)
		_, err := backup.Pin(t.Context(), f, last.Name, fmt.Sprint("label ", i))
		require.NoError(t, err)
	}
	takeAt(t, f, 50) // with a break open, no run is a mere repeat of the last, and there is a record
	idle := func() {
		assert.True(t, take(t, f).Unchanged)
		_, err := backup.Prune(t.Context(), f, backup.PruneOptions{})
		require.NoError(t, err)
	}
	idle()
	requests.Store(0)
	idle()
	assert.EqualValues(t, 2, requests.Load())

	records := filepath.Join(f.Destinations[0].Location(""), "*.record.json")
	sent, _ := filepath.Glob(records)
	require.Len(t, sent, 1)
	require.NoError(t, os.RemoveAll(filepath.Dir(f.Home.Dir.Cache(""))))
	idle()
	assert.FileExists(t, sent[0], "a record that is read again says the same, so none replaces it")

	_, err := backup.Unpin(t.Context(), f, last.Name)
	require.NoError(t, err)
	_, err = backup.Pin(t.Context(), f, last.Name, "another label")
	require.NoError(t, err)
	copies, err := backup.List(t.Context(), f, backup.All).Find(last.Name)
	require.NoError(t, err)
	assert.Equal(t, "another label", copies[0].Pin)
}
