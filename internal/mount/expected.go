package mount

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/cdckeep/cdckeep/internal/disk"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/statedir"
)

// NotMounted is the code of the problem that a path is out of reach.
const NotMounted = "not-mounted"

// Expected is the mounts that must be there: those that the config names, and those that have been seen in use.
// Each covers every path beneath it, by whichever flow, destination or link that is reached.
//
// The files themselves cannot tell. A missing folder is also what first use or a loss
// looks like, and the disk beneath a mount point may hold old copies.
type Expected struct {
	Named    []string
	StateDir statedir.Dir // holds a note for each one that has been seen
}

// A note says that a mount has been seen.
type note struct {
	Point string `json:"mount"`
	// The folder that was there. A container's volume is a plain folder to the host, which may share the state_dir.
	Device uint64 `json:"device"`
	Inode  uint64 `json:"inode"`
}

// Check fails if a path lies beneath an expected mount that is absent. Its error is never fs.ErrNotExist.
func (e Expected) Check(path string) error {
	notes, _ := disk.Names(e.StateDir.Mounts()) // a user who may not read them goes by the config alone
	if len(notes)+len(e.Named) == 0 {
		return nil
	}
	for _, route := range routes(path) {
		for _, point := range ancestors(route) {
			if !slices.Contains(e.Named, point) && !slices.Contains(notes, filepath.Base(e.StateDir.Mount(point))) {
				continue
			}
			if err := e.checkPoint(point, path); err != nil {
				return err
			}
		}
	}
	return nil
}

// CheckNamed is Check for the mounts that the config names. It does no I/O for a path that is not written as under one.
func (e Expected) CheckNamed(path string) error {
	if !slices.ContainsFunc(e.Named, func(point string) bool { return within(path, point) }) {
		return nil
	}
	return e.Check(path)
}

func (e Expected) checkPoint(point, path string) error {
	if slices.Contains(e.Named, point) {
		mounted, err := isPoint(point)
		if mounted || err != nil {
			return errUnknown(point, path, err)
		}
		return problem.Refuse(NotMounted, "%s is not mounted, so %s is unreachable", point, path).
			Then("mount it; or, if the files are meant to be on this disk, remove its mount key (or variable) from the config, and any file %s", e.StateDir.Mount(point))
	}
	file := e.StateDir.Mount(point)
	seen, noted := readNote(file)
	if !noted {
		return nil
	}
	if own, err := identify(point); err == nil && seen == (note{point, own.device, own.inode}) {
		return nil
	}
	return checkNoted(point, path, file)
}

func checkNoted(point, path, noteFile string) error {
	mounted, err := leavesFileSystem(point)
	if mounted || err != nil {
		return errUnknown(point, path, err)
	}
	return problem.Refuse(NotMounted, "%s is no longer mounted, so %s is unreachable", point, path).
		Then("mount it; or, if the files are meant to be on this disk now, remove %s", noteFile)
}

// errUnknown is nil for no cause, and for a lack of permission, which the caller will meet and explain itself.
func errUnknown(point, path string, cause error) error {
	if cause == nil || errors.Is(cause, fs.ErrPermission) {
		return nil
	}
	return problem.Refuse(NotMounted, "the mount %s fails, so %s is unreachable: %v", point, path, cause).Then("check its disk or server, and mount it again")
}

// readNote counts a damaged note too, since its name says which mount it is about.
func readNote(file string) (seen note, noted bool) {
	text, err := disk.ReadFile(file)
	_ = json.Unmarshal(text, &seen)
	return seen, err == nil
}

// CheckCached is Check for the mount that release 1 noted in the cache, for a destination's folder.
// Once that mount is there, a note of today's kind takes the place of the old one.
func (e Expected) CheckCached(folder string) error {
	file := e.StateDir.Cache("mount point of " + folder)
	var point string
	if text, err := disk.ReadFile(file); err != nil || json.Unmarshal(text, &point) != nil || point == "" {
		return nil //nolint:nilerr // there is no usable note
	}
	if err := checkNoted(point, folder, file); err != nil {
		return err
	}
	if own, err := identify(point); err == nil && e.note(point, own) == nil {
		_ = os.Remove(file) // else the next call does
	}
	return nil
}
