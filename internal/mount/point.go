// Package mount tells a file that is out of reach, because its file system is not mounted, from one that is lost.
package mount

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/cdckeep/cdckeep/internal/disk"
)

// An identity says which file a path reaches, and through which mount.
type identity struct {
	device, inode uint64
	mount         uint64 // zero where the system does not say
	isFolder      bool
	isLink        bool
}

// isPoint reports whether something is mounted at path, or at the place to which its links lead.
func isPoint(path string) (bool, error) {
	own, err := identify(path)
	if isAbsent(err) {
		return false, nil
	}
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil || path == "/" {
		return err == nil, err
	}
	above, err := identify(filepath.Dir(path))
	switch {
	case err != nil:
		return false, err
	case own.mount == 0:
		return own.device != above.device, nil
	}
	return own.mount != above.mount && !isPlaceholder(path, own, above), nil
}

// isAbsent includes the answer of an automounter that could not mount.
func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ENODEV)
}

// leavesFileSystem is isPoint that also takes in a link to any folder of another file system, even to a deleted one.
func leavesFileSystem(path string) (bool, error) {
	if mounted, err := isPoint(path); mounted || err != nil {
		return mounted, err
	}
	above, err := identify(filepath.Dir(path))
	if err != nil {
		return false, nil //nolint:nilerr // path itself has answered, so it is absent too
	}
	target, err := disk.Resolve(path)
	if err != nil {
		return false, nil //nolint:nilerr // the same
	}
	for _, folder := range slices.Backward(ancestors(target)) {
		if own, err := identify(folder); err == nil {
			return own.device != above.device && !isPlaceholder(folder, own, above), nil
		}
	}
	return false, nil
}

// ancestors returns the folders on the way from the root to path, then path itself. It leaves out the root.
func ancestors(path string) (all []string) {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		all = append(all, path)
	}
	slices.Reverse(all)
	return all
}

// routes returns the path as it is written and, if that differs, with its links followed.
func routes(path string) []string {
	if isDirect(path) {
		return []string{path}
	}
	if resolved, err := disk.Resolve(path); err == nil && resolved != path {
		return []string{resolved, path}
	}
	return []string{path}
}

// Of returns the innermost mount point at or above a folder, or "" if it is on the root file system.
// The path must have no links in it.
func Of(path string) string {
	for _, folder := range slices.Backward(ancestors(path)) {
		if mounted, _ := isPoint(folder); mounted { // a folder that fails cannot be named with confidence
			return folder
		}
	}
	return ""
}
