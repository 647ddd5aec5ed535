package file_test

import (
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/internal/disk"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/store/file"
	"github.com/cdckeep/cdckeep/internal/store/storetest"
)

func TestConformance(t *testing.T) {
	storetest.Run(t, storetest.Subject{
		New:   func(t *testing.T) flow.Store { return file.Store(filepath.Join(t.TempDir(), "lost folder", "é.dat")) },
		First: []byte("first"), Second: []byte("second"),
	})
}

func TestEmptyDiffersFromAbsent(t *testing.T) {
	store := file.Store(filepath.Join(t.TempDir(), "history.dat"))
	storetest.Put(t, store, nil)
	assert.Empty(t, storetest.Get(t, store))
}

func TestReplacingKeepsTheMode(t *testing.T) {
	path := filepath.Join(t.TempDir(), "offset.dat")
	require.NoError(t, os.WriteFile(path, []byte("old"), 0o600))
	require.NoError(t, os.Chmod(path, 0o664))
	storetest.Put(t, file.Store(path), []byte("new"))
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o664), info.Mode())
}

func TestSymlinksSurvive(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "volume"), 0o750))
	link, target := filepath.Join(dir, "offset.dat"), filepath.Join(dir, "volume", "real.dat")
	require.NoError(t, os.Symlink("volume/real.dat", link))
	store := file.Store(link)

	storetest.Put(t, store, []byte("through a dangling link"))
	assert.Equal(t, "through a dangling link", string(storetest.Get(t, file.Store(target))))
	require.NoError(t, store.Remove(t.Context()))
	assert.NoFileExists(t, target)
	_, err := os.Readlink(link)
	assert.NoError(t, err)
}

func TestANamedPipeIsRefusedNotAwaited(t *testing.T) {
	path := filepath.Join(t.TempDir(), "offset.dat")
	require.NoError(t, syscall.Mkfifo(path, 0o600))
	_, _, err := file.Store(path).Open(t.Context())
	assert.ErrorContains(t, err, "not a regular file")
}

func TestKeptBytesComeBackWithoutTheirSource(t *testing.T) {
	dir := t.TempDir()
	store := file.Store(filepath.Join(dir, "offset.dat"))
	former := storetest.Content([]byte("former"))
	storetest.Put(t, store, []byte("former"))
	require.NoError(t, store.Keep(t.Context(), former.SHA256))
	storetest.Put(t, store, []byte("next"))

	former.Open = func() (io.ReadCloser, error) { return nil, syscall.ENOSPC }
	commit, err := store.Stage(t.Context(), former)
	require.NoError(t, err)
	require.NoError(t, commit(t.Context()))
	assert.Equal(t, "former", string(storetest.Get(t, store)))
}

func TestKeptBytesThatWereRewrittenInPlaceAreNotTrusted(t *testing.T) {
	store := file.Store(filepath.Join(t.TempDir(), "offset.dat"))
	storetest.Put(t, store, []byte("former"))
	require.NoError(t, store.Keep(t.Context(), storetest.Content([]byte("former")).SHA256))
	require.NoError(t, os.WriteFile(store.Location(), []byte("the connector went on"), 0o600))

	storetest.Put(t, store, []byte("former"))
	assert.Equal(t, "former", string(storetest.Get(t, store)))
}

func TestSidecars(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a [literal] folder")
	require.NoError(t, os.MkdirAll(filepath.Join(dir, "backup"), 0o750))
	at := func(name string) file.Store { return file.Store(filepath.Join(dir, name)) }
	for _, name := range []string{"offset.dat", "b.snapshot", "a.snapshot", "gone.snapshot"} {
		storetest.Put(t, at(name), []byte(name))
		require.NoError(t, at(name).Keep(t.Context(), storetest.Content([]byte(name)).SHA256))
	}
	require.NoError(t, at("gone.snapshot").Remove(t.Context()))
	sidecars := file.Sidecars{Patterns: []string{filepath.Join(dir, "*")}, Except: []string{at("offset.dat").Location()}}

	listed, err := sidecars.List(t.Context())
	require.NoError(t, err)
	skipped := map[string]bool{}
	for _, sidecar := range listed {
		skipped[filepath.Base(sidecar.Location())] = sidecar.Skipped
	}
	assert.Equal(t, map[string]bool{"a.snapshot": false, "b.snapshot": false, "backup": true}, skipped, "no offset or working file")

	place, ok := sidecars.Place("/etc/../elsewhere/passwd")
	assert.True(t, ok)
	assert.Equal(t, at("passwd").Location(), place.Location(), "a backup cannot choose the folder")
	for _, path := range []string{"/x/offset.dat", "..", "/", "", "/x//%FF%00"} {
		_, ok := sidecars.Place(path)
		assert.False(t, ok, path)
	}

	require.NoError(t, sidecars.RemoveTempFiles(t.Context()))
	require.NoError(t, at("offset.dat").RemoveTempFiles(t.Context()))
	names, err := disk.Names(dir)
	require.NoError(t, err)
	assert.ElementsMatch(t, []string{"a.snapshot", "b.snapshot", "backup", "offset.dat"}, names)
}
