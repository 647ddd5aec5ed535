package mount

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/internal/disk"
	"github.com/cdckeep/cdckeep/internal/statedir"
)

// share returns a folder of another file system, to which a link can stand for a mount without root.
func share(t *testing.T) string {
	t.Helper()
	folder, err := os.MkdirTemp("/dev/shm", "cdckeep-test-") //nolint:usetesting // it must be on another device
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	return folder
}

func TestOnlyAMountPointMeetsAMountKey(t *testing.T) {
	dir := t.TempDir()
	at := func(name string) string { return filepath.Join(dir, name) }
	require.NoError(t, os.WriteFile(at("file"), nil, 0o600))
	for name, target := range map[string]string{"to a mount": "/dev/shm", "into a mount": share(t), "dangling": at("gone"), "loop": at("loop")} {
		require.NoError(t, os.Symlink(target, at(name)))
	}
	for point, mounted := range map[string]bool{
		"/": true, "/proc": true, at("to a mount"): true,
		dir: false, at("gone"): false, at("file/below"): false, at("into a mount"): false, at("dangling"): false, at("loop"): false,
	} {
		err := Expected{Named: []string{point}, StateDir: statedir.Dir(at("state"))}.Check(filepath.Join(point, "offset.dat"))
		if mounted {
			assert.NoError(t, err, point)
		} else if assert.ErrorContains(t, err, point) {
			assert.NotErrorIs(t, err, fs.ErrNotExist)
		}
	}
}

func TestOldKernelsGiveTheSameIdentity(t *testing.T) {
	for _, path := range []string{"/", "/dev/shm", "/dev/null", t.TempDir()} {
		want, err := identify(path)
		require.NoError(t, err)
		got, err := identifyByOpening(path)
		require.NoError(t, err)
		assert.Equal(t, want, got, path)
		assert.NotZero(t, got.mount)
	}
}

func TestAFolderDeletedFromAShareIsLostNotUnmounted(t *testing.T) {
	e, link, target := Expected{StateDir: statedir.Dir(t.TempDir())}, filepath.Join(t.TempDir(), "data"), share(t)
	require.NoError(t, os.Symlink(target, link))
	e.Remember(link + "/offset.dat")
	require.NoError(t, os.Remove(target))
	assert.NoError(t, e.Check(link+"/offset.dat"))
	require.NoError(t, os.Remove(link))
	assert.ErrorContains(t, e.Check(link+"/offset.dat"), link+" is no longer mounted")
}

func TestAMountIsRememberedBesideAFolderThatJustWas(t *testing.T) {
	e, dir := Expected{StateDir: statedir.Dir(t.TempDir())}, t.TempDir()
	at := func(name string) string { return filepath.Join(dir, name) }
	require.NoError(t, os.Mkdir(at("plain"), 0o700))
	for _, name := range []string{"written", "unwritten"} {
		require.NoError(t, os.Symlink(share(t), at(name)))
	}
	require.NoError(t, os.WriteFile(at("written/offset.dat"), nil, 0o600))
	for _, name := range []string{"plain", "written", "unwritten"} {
		e.Remember(at(name + "/offset.dat"))
	}
	for _, name := range []string{"written", "unwritten"} {
		require.NoError(t, os.Remove(at(name)))
		assert.ErrorContains(t, e.Check(at(name+"/offset.dat")), at(name)+" is no longer mounted")
	}
	assert.NoError(t, e.Check(at("plain/offset.dat")))
}

func TestRememberingMakesNoStateDir(t *testing.T) {
	e := Expected{StateDir: statedir.Dir(filepath.Join(t.TempDir(), "state"))}
	e.Remember(share(t))
	assert.NoDirExists(t, string(e.StateDir))
}

func TestANoteInTheCacheStillCounts(t *testing.T) {
	e, nas := Expected{StateDir: statedir.Dir(t.TempDir())}, filepath.Join(t.TempDir(), "nas")
	folder := filepath.Join(nas, "cdc")
	text, err := json.Marshal(nas)
	require.NoError(t, err)
	cached := e.StateDir.Cache("mount point of " + folder)
	require.NoError(t, disk.Replace(cached, text))
	assert.ErrorContains(t, e.CheckCached(folder), nas+" is no longer mounted")

	require.NoError(t, os.Symlink(share(t), nas))
	require.NoError(t, e.CheckCached(folder))
	assert.NoFileExists(t, cached)
	require.NoError(t, os.Remove(nas))
	assert.ErrorContains(t, e.Check(folder), nas+" is no longer mounted")
}

func TestPlaceholders(t *testing.T) {
	table := ParseTable(`1 0 8:1 /@ / ro - btrfs /dev/sda1 rw
2 1 8:1 /@/srv/a\040b /srv/a\040b rw master:1 - btrfs /dev/sda1 rw
3 1 8:1 /@/volumes/cdc /srv/cdc rw - btrfs /dev/sda1 rw
4 1 0:40 / /srv/auto rw - autofs systemd-1 rw,fd=51,direct
5 4 0:41 / /srv/auto rw - nfs4 server:/cdc rw
6 1 8:1 /@/tmp/systemd-private-1-cdckeep.service-x/tmp /tmp rw - btrfs /dev/sda1 rw
7 1 8:2 /@/srv/other /srv/other rw - btrfs /dev/sda2 rw
`)
	for id, want := range map[uint64]bool{2: true, 3: false, 4: true, 5: false, 6: true, 7: false, 8: false} {
		assert.Equal(t, want, table.withID(id).isPlaceholder(table.withID(1)), id)
	}
}
