package disk

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func changeTime(stat *syscall.Stat_t) int64 { return stat.Ctimespec.Nano() }

// Reserve does nothing here: a copy-on-write file system cannot promise room.
func Reserve(*os.File, int64) {}

// IsImmutable reports whether not even root may replace a file, or a file in a folder.
func IsImmutable(path string) bool {
	var stat unix.Stat_t
	return unix.Stat(path, &stat) == nil && stat.Flags&(unix.UF_IMMUTABLE|unix.SF_IMMUTABLE|unix.UF_APPEND|unix.SF_APPEND) != 0
}

// actAs cannot assume an account here, so what do creates is given away afterwards.
func actAs(_ Account, do func()) { do() }
