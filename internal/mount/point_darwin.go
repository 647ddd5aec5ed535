package mount

import (
	"errors"
	"io/fs"
	"syscall"
)

// identify follows links. There are no bind mounts here, so the device tells mounts apart.
func identify(path string) (identity, error) {
	var stat syscall.Stat_t
	if err := syscall.Stat(path, &stat); err != nil {
		return identity{}, &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	return identity{device: uint64(stat.Dev), inode: stat.Ino, isFolder: stat.Mode&syscall.S_IFMT == syscall.S_IFDIR}, nil
}

// identifyUnlinked needs a call that only Linux has.
func identifyUnlinked(string) (identity, error) { return identity{}, errors.ErrUnsupported }

// isDirect needs a call that only Linux has.
func isDirect(string) bool { return false }
