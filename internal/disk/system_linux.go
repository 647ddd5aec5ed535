package disk

import (
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

func changeTime(stat *syscall.Stat_t) int64 { return stat.Ctim.Nano() }

// Reserve asks for room for a file to grow to size, so that appends outlast a
// full disk. Not every file system can give it.
func Reserve(file *os.File, size int64) {
	_ = unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_KEEP_SIZE, 0, size)
}

// IsImmutable reports whether not even root may replace a file, or a file in a folder.
func IsImmutable(path string) bool {
	var stat unix.Statx_t
	return unix.Statx(unix.AT_FDCWD, path, 0, 0, &stat) == nil && stat.Attributes&(unix.STATX_ATTR_IMMUTABLE|unix.STATX_ATTR_APPEND) != 0
}

// actAs makes what do creates belong to the account, where root may assume one. Root keeps its rights meanwhile.
func actAs(account Account, do func()) {
	runtime.LockOSThread() // the file-system identity is per thread
	defer runtime.UnlockOSThread()
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var rights [2]unix.CapUserData
	if unix.Capget(&header, &rights[0]) == nil {
		assume := func(uid, gid int) {
			_ = unix.Setfsgid(gid)
			_ = unix.Setfsuid(uid)
			_ = unix.Capset(&header, &rights[0])
		}
		defer assume(os.Geteuid(), os.Getegid())
		assume(account.UID, account.GID)
	}
	do()
}
