//go:build e2e && linux

package crash

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/validate"
)

// A file is all that must survive of a file, a link or a folder.
type file struct {
	content  string
	mode     fs.FileMode
	uid, gid int
}

// A set is a flow's state, by path. An absent file has no entry.
type set map[string]file

func (s set) fenced() bool { return s[offsetFile].content == string(validate.Fence("orders")) }

func (s set) equal(other set) bool { return maps.Equal(s, other) }

func isState(path string) bool {
	name := filepath.Base(path)
	return filepath.Dir(path) == dataDir && path != standardDir && !strings.HasPrefix(name, ".")
}

func (s *site) state() set {
	state := set{}
	s.walk(dataDir, func(path string, _ *syscall.Stat_t) {
		if isState(path) {
			state[path] = s.read(path)
		}
	})
	return state
}

// put makes the state what a connector would have left.
func (s *site) put(state set) {
	for path := range s.state() {
		require.NoError(s.t, os.Remove(s.path(path)))
	}
	for path, f := range state {
		s.write(path, f)
	}
}

// backdate spares a change its wait on an offset that was just written. It leaves an old one untouched.
func (s *site) backdate() {
	for _, path := range []string{s.path(offsetFile), s.path(movedFile)} {
		if info, err := os.Stat(path); err == nil && time.Since(info.ModTime()) < time.Minute {
			require.NoError(s.t, os.Chtimes(path, time.Time{}, time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)))
		}
	}
}

func (s *site) read(path string) file {
	info, err := os.Lstat(s.path(path))
	require.NoError(s.t, err)
	stat := info.Sys().(*syscall.Stat_t)
	f := file{mode: info.Mode(), uid: int(stat.Uid), gid: int(stat.Gid)}
	if to, err := os.Readlink(s.path(path)); err == nil {
		f.content = to
	} else if info.Mode().IsRegular() {
		content, err := os.ReadFile(s.path(path))
		require.NoError(s.t, err)
		f.content = string(content)
	}
	return f
}

func (s *site) write(path string, f file) {
	path = s.path(path)
	if f.mode.Type() == fs.ModeSymlink {
		require.NoError(s.t, errors.Join(os.Symlink(f.content, path), os.Lchown(path, f.uid, f.gid)))
		return
	}
	var err error
	if f.mode.IsDir() {
		err = os.MkdirAll(path, 0)
	} else {
		err = os.WriteFile(path, []byte(f.content), 0)
	}
	require.NoError(s.t, errors.Join(err, os.Chmod(path, f.mode), os.Chown(path, f.uid, f.gid)))
}

func (s *site) mkdir(path string, user int) { s.write(path, file{"", fs.ModeDir | 0o755, user, user}) }

// walk visits dir, if it is there, and all below it, parents first.
func (s *site) walk(dir string, visit func(path string, stat *syscall.Stat_t)) {
	err := filepath.Walk(s.path(dir), func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			visit(strings.TrimPrefix(path, s.root+"/"), info.Sys().(*syscall.Stat_t))
		}
		return err
	})
	if !errors.Is(err, fs.ErrNotExist) {
		require.NoError(s.t, err)
	}
}

// checkpoint returns a way back to the site as it is now, hard links included.
func (s *site) checkpoint() (rewind func()) {
	var redo []func()
	firstName := map[[2]uint64]string{}
	for _, dir := range []string{diskDir, spareDir} {
		s.walk(dir, func(path string, stat *syscall.Stat_t) {
			f, inode := s.read(path), [2]uint64{stat.Dev, stat.Ino}
			if first, linked := firstName[inode]; linked {
				redo = append(redo, func() { require.NoError(s.t, os.Link(s.path(first), s.path(path))) })
				return
			}
			firstName[inode] = path
			redo = append(redo, func() { s.write(path, f) })
		})
	}
	return func() {
		names, err := filepath.Glob(s.path(diskDir + "/*"))
		require.NoError(s.t, err)
		for _, name := range append(names, s.path(spareDir)) {
			require.NoError(s.t, os.RemoveAll(name))
		}
		for _, do := range redo {
			do()
		}
	}
}

// fill takes all but the given bytes of the disk's room, and the reserve, until free is called.
func (s *site) fill(spare int64) (free func()) {
	require.NoError(s.t, os.RemoveAll(s.path(stateDir+"/reserve")))
	ballast, err := os.Create(s.path(diskDir + "/ballast"))
	require.NoError(s.t, err)
	defer ballast.Close()
	size, err := ballast.Write(make([]byte, 1<<20))
	require.ErrorIs(s.t, err, syscall.ENOSPC)
	require.NoError(s.t, ballast.Truncate(int64(size)-spare))
	return func() { require.NoError(s.t, os.Remove(ballast.Name())) }
}

// lasting are the files that belong on a site at rest.
var lasting = []string{"*.dat", "*.snapshot", "*.zip", "*.zip.pin", "*.zip.age", "*.zip.pin.age", "*.record.json.age", "*.lock", "*.json", "*.cbor", "audit.jsonl", "pinned.jsonl", "*T*Z.jsonl", "installation", "*.reserve"}

// requireAtRest requires that all there is belongs to the owner, and that none of it is temporary.
func (s *site) requireAtRest() {
	s.t.Helper()
	for _, dir := range []string{dataDir, stateDir, nasDir, spareDir} {
		s.walk(dir, func(path string, stat *syscall.Stat_t) {
			name := filepath.Base(path)
			known := stat.Mode&syscall.S_IFMT == syscall.S_IFDIR || slices.ContainsFunc(lasting, func(pattern string) bool {
				matched, _ := filepath.Match(pattern, name)
				return matched
			})
			require.True(s.t, known && !strings.HasPrefix(name, "."), "%s is left over", path)
			require.Equal(s.t, [2]uint32{owner, owner}, [2]uint32{stat.Uid, stat.Gid}, "the user and group of %s", path)
		})
	}
}
