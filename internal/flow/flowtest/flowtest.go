// Package flowtest builds flows on real files in a temporary folder, for tests.
package flowtest

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/internal/destination/dir"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/statedir"
	"github.com/cdckeep/cdckeep/internal/store/file"
	"github.com/cdckeep/cdckeep/layout"
	"github.com/cdckeep/cdckeep/validate"
)

// Key is the key of the entry that Offset holds.
const Key = `["shop",{"server":"shop"}]`

// New returns a stopped MySQL flow named "orders", at position 100, with a
// history of one record and sidecars that match *.snapshot. It has no schedule.
func New(t testing.TB) *flow.Flow {
	t.Helper()
	f := At(t, t.TempDir(), "orders")
	Write(t, f.Offset, Offset(100))
	Write(t, f.Histories[0], Record(4, "CREATE TABLE orders (id INT)"))
	return f
}

// At returns a flow with no state yet. Flows at one root share a state_dir and a standard backup folder.
func At(t testing.TB, root, name string) *flow.Flow {
	t.Helper()
	data := filepath.Join(root, "data of "+name)
	offset, history := filepath.Join(data, "offset.dat"), filepath.Join(data, "history.dat")
	format, err := layout.ParseTimestampFormat("%Y%m%dT%H%M%SZ")
	require.NoError(t, err)
	host, err := os.Hostname()
	require.NoError(t, err)
	return &flow.Flow{
		Host:         host,
		Name:         name,
		Offset:       file.Store(offset),
		Histories:    []flow.Store{file.Store(history)},
		Sidecars:     file.Sidecars{Patterns: []string{filepath.Join(data, "*.snapshot")}, Except: []string{offset, history}},
		Guard:        Guard(flow.Stopped),
		Destinations: []flow.NamedDestination{Folder("local", filepath.Join(root, "automatic", name))},
		Standard:     Folder("standard", filepath.Join(root, "standard")),
		Names:        layout.NewNames(name, offset, format, time.UTC),
		Retention:    flow.Retention{Last: 2},
		KeepStandard: 50,
		Schedule:     Every(0),
		Zone:         time.UTC,
		Timeout:      time.Minute,
		TimelineKeep: 7 * 24 * time.Hour,
		Home:         statedir.Dir(filepath.Join(root, "state")).Flow(name),
	}
}

// Folder returns a directory destination.
func Folder(name, path string) flow.NamedDestination {
	ofFlow := func(flowName string) flow.Destination {
		return dir.Destination(filepath.Join(filepath.Dir(path), flowName))
	}
	return flow.NamedDestination{Name: name, Destination: dir.Destination(path), OfFlow: ofFlow}
}

// Guard is a guard that always gives one answer.
type Guard flow.Activity

// Status implements flow.Guard.
func (g Guard) Status(context.Context) flow.GuardStatus {
	return flow.GuardStatus{State: flow.Activity(g), Evidence: "the test says so"}
}

// Every is a schedule that counts from its last run. Zero is never due.
type Every time.Duration

// Next implements flow.Schedule.
func (e Every) Next(after time.Time) time.Time {
	if e == 0 {
		return time.Time{}
	}
	return after.Add(time.Duration(e))
}

func (e Every) String() string { return time.Duration(e).String() }

// Offset returns an offset file with one MySQL position.
func Offset(pos int) []byte {
	return Entries(Key, fmt.Sprintf(`{"file":"bin.000001","pos":%d}`, pos))
}

// Entries returns an offset file of alternating keys and values.
func Entries(pairs ...string) []byte {
	var entries []validate.Entry
	for i := 0; i < len(pairs); i += 2 {
		entries = append(entries, validate.Entry{Key: []byte(pairs[i]), Value: []byte(pairs[i+1])})
	}
	return validate.EncodeOffset(entries)
}

// Record returns one line of the history that goes with Offset.
func Record(pos int, ddl string) []byte {
	return fmt.Appendf(nil, `{"source":{"server":"shop"},"position":{"file":"bin.000001","pos":%d},"databaseName":"shop","ddl":%q}`+"\n", pos, ddl)
}

// Sidecar returns the store of a file beside the flow's offset.
func Sidecar(f *flow.Flow, name string) flow.Store {
	return file.Store(filepath.Join(filepath.Dir(f.Offset.Location()), name))
}

// Write rewrites a part in place, as a connector does, and dates it an hour back.
func Write(t testing.TB, store flow.Store, content []byte) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(store.Location()), 0o750))
	require.NoError(t, os.WriteFile(store.Location(), content, 0o600))
	require.NoError(t, os.Chtimes(store.Location(), time.Time{}, time.Now().Add(-time.Hour)))
}

// Files returns the content of every file in the folder of the flow's offset, by name.
func Files(t testing.TB, f *flow.Flow) map[string]string {
	t.Helper()
	folder := os.DirFS(filepath.Dir(f.Offset.Location()))
	names, err := fs.Glob(folder, "*")
	require.NoError(t, err)
	files := map[string]string{}
	for _, name := range names {
		content, err := fs.ReadFile(folder, name)
		require.NoError(t, err)
		files[name] = string(content)
	}
	return files
}
