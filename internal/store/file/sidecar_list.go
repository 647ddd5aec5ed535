package file

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/cdckeep/cdckeep/internal/disk"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/work"
)

// List implements flow.Sidecars. No two parts of a state may lead to one file, or a change would write it twice.
func (s Sidecars) List(ctx context.Context) ([]flow.Sidecar, error) {
	paths, err := s.matches()
	if err != nil || len(paths) == 0 {
		return nil, err
	}
	l := lister{set: s, folders: map[string]string{}, taken: map[string]string{}}
	for _, folder := range s.Folders() {
		l.folders[folder] = disk.Identify(folder).Path
	}
	for _, path := range s.Except {
		l.taken[disk.Identify(path).Path] = path
	}
	var sidecars []flow.Sidecar
	for _, path := range paths {
		if found := l.examine(ctx, path); !errors.Is(found.Unreadable, fs.ErrNotExist) { // else it has just gone
			sidecars = append(sidecars, found)
		}
		work.Progress(ctx, 0)
	}
	return sidecars, nil
}

// A lister is one call of List.
type lister struct {
	set     Sidecars
	folders map[string]string // the real path of each
	taken   map[string]string // by real path, the part that leads there
}

func (l lister) examine(ctx context.Context, path string) flow.Sidecar {
	store := sidecar{Store(path), l.set}
	skip := func(oddity string) flow.Sidecar { return flow.Sidecar{Store: store, Oddity: oddity, Skipped: true} }
	found, place := flow.Sidecar{Store: store}, filepath.Join(l.folders[filepath.Dir(path)], filepath.Base(path))
	info, err := os.Lstat(path)
	_, inner := store.innerLink(path)
	if err == nil && info.Mode().Type() == fs.ModeSymlink {
		info, err = os.Stat(path)
		if found.Oddity = brokenLink(err); !inner {
			if found.Oddity != "" && !errors.Is(err, fs.ErrNotExist) {
				return skip(found.Oddity)
			}
			if place = disk.Identify(path).Path; l.set.hasPlace(place) {
				return skip("another name for " + locationOf(place))
			}
		}
	}
	if owner, taken := l.taken[place]; taken {
		return skip("another name for " + owner)
	}
	l.taken[place] = store.Location()
	switch {
	case inner:
	case found.Oddity != "":
		found.Skipped, found.Vacant = true, true
		return found
	case err == nil && !info.Mode().IsRegular(): // not opened, which would wake the writer of a pipe
		return skip(describeType(info.Mode()))
	}
	found.Size, found.Unreadable = probe(ctx, store)
	return found
}

// brokenLink says what kind of link could not be followed. It is empty for any other error.
func brokenLink(err error) string {
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR), errors.Is(err, syscall.ENAMETOOLONG):
		return "a link to nothing"
	case errors.Is(err, syscall.ELOOP):
		return "a loop of links"
	}
	return ""
}

func describeType(mode fs.FileMode) string {
	switch mode.Type() {
	case fs.ModeDir:
		return "a folder"
	case fs.ModeNamedPipe:
		return "a named pipe"
	case fs.ModeSocket:
		return "a socket"
	default:
		return "a device"
	}
}

// probe returns the size of a part that can be read.
func probe(ctx context.Context, store flow.Store) (int64, error) {
	r, info, err := store.Open(ctx)
	if err != nil {
		return 0, err
	}
	defer r.Close()
	if _, err := r.Read(make([]byte, 1)); err != nil && !errors.Is(err, io.EOF) {
		return 0, err
	}
	return info.Size, nil
}
