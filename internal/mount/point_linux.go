package mount

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// identify follows links. Unlike stat, it makes an automounter mount the path.
func identify(path string) (identity, error) {
	id, err := statx(path, 0)
	switch {
	case isAbsent(err):
		return identity{}, &fs.PathError{Op: "stat", Path: path, Err: err}
	case err != nil:
		return identifyByOpening(path)
	}
	return id, nil
}

// identifyUnlinked is identify that fails for a link, and where the system does not tell the mount.
func identifyUnlinked(path string) (identity, error) {
	id, err := statx(path, unix.AT_SYMLINK_NOFOLLOW)
	if err == nil && id.isLink {
		err = unix.ELOOP
	}
	return id, err
}

// isDirect reports whether a path is there and has no link in it. It takes three calls, however long the path.
// It does without openat2, which the service's sandbox forbids.
func isDirect(path string) bool {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	resolved, _ := os.Readlink("/proc/self/fd/" + strconv.Itoa(fd))
	return resolved == path
}

func statx(path string, flags int) (identity, error) {
	var stat unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, flags|unix.AT_STATX_DONT_SYNC, unix.STATX_TYPE|unix.STATX_INO|unix.STATX_MNT_ID, &stat)
	if err == nil && stat.Mask&unix.STATX_MNT_ID == 0 {
		err = errors.ErrUnsupported
	}
	return identity{unix.Mkdev(stat.Dev_major, stat.Dev_minor), stat.Ino, stat.Mnt_id, stat.Mode&unix.S_IFMT == unix.S_IFDIR, stat.Mode&unix.S_IFMT == unix.S_IFLNK}, err
}

// identifyByOpening is for Linux before 5.8, and for containers that forbid statx.
func identifyByOpening(path string) (identity, error) {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0) // O_DIRECTORY is what triggers an automounter
	if err == unix.ENOTDIR {
		fd, err = unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	}
	var stat unix.Stat_t
	if err == nil {
		defer unix.Close(fd)
		err = unix.Fstat(fd, &stat)
	}
	if err != nil {
		return identity{}, &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	id := identity{device: stat.Dev, inode: stat.Ino, isFolder: stat.Mode&unix.S_IFMT == unix.S_IFDIR}
	info, _ := os.ReadFile(fmt.Sprint("/proc/self/fdinfo/", fd)) // without /proc, the device has to do
	for line := range strings.Lines(string(info)) {
		if number, found := strings.CutPrefix(line, "mnt_id:"); found {
			id.mount, _ = strconv.ParseUint(strings.TrimSpace(number), 10, 64)
		}
	}
	return id, nil
}
