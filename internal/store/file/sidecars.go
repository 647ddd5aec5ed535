package file

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/cdckeep/cdckeep/internal/disk"
	"github.com/cdckeep/cdckeep/internal/flow"
)

// Sidecars is the set of files that match some patterns.
type Sidecars struct {
	Patterns []string // absolute, with wildcards in the last element only
	Except   []string // the flow's offset and histories, which a wide pattern may match too
}

// NewSidecars returns nil for no patterns.
func NewSidecars(patterns, except []string) flow.Sidecars {
	if len(patterns) == 0 {
		return nil
	}
	return Sidecars{patterns, except}
}

// Place implements flow.Sidecars. Only the last element of path can reach the
// result, so a backup cannot steer a write outside the configured folders.
func (s Sidecars) Place(path string) (flow.Store, bool) {
	path = pathOf(path)
	name := filepath.Base(path)
	var place flow.Store
	for _, pattern := range s.Patterns {
		candidate := filepath.Join(filepath.Dir(pattern), name)
		if s.includes(pattern, name) && (place == nil || candidate == path) {
			place = sidecar{Store(candidate), s}
		}
	}
	return place, place != nil
}

// Globs implements flow.Sidecars.
func (s Sidecars) Globs() (patterns, except []string) { return s.Patterns, s.Except }

// Folders implements flow.Sidecars.
func (s Sidecars) Folders() (folders []string) {
	for _, pattern := range s.Patterns {
		folders = append(folders, filepath.Dir(pattern))
	}
	return folders
}

// RemoveTempFiles implements flow.Sidecars, also for sidecars that have been removed.
func (s Sidecars) RemoveTempFiles(context.Context) error {
	paths, err := s.matches()
	linked := map[string]map[string]bool{} // by folder, so that each is read once
	for _, path := range paths {
		if _, notLink := os.Readlink(path); notLink != nil {
			continue
		}
		if target, unresolved := Store(path).resolve(); unresolved == nil {
			dir := filepath.Dir(target)
			if linked[dir] == nil {
				linked[dir] = map[string]bool{}
			}
			linked[dir][shortName(target)] = true
		}
	}
	for dir, names := range linked {
		if unix.Faccessat(unix.AT_FDCWD, dir, unix.R_OK, unix.AT_EACCESS) == nil { // else we have left nothing there
			err = errors.Join(err, removeStaged(dir, func(name string) bool { return names[name] }))
		}
	}
	for _, pattern := range s.Patterns {
		err = errors.Join(err, removeStaged(filepath.Dir(pattern), func(name string) bool { return s.includes(pattern, name) }))
	}
	return err
}

func (s Sidecars) matches() ([]string, error) {
	var paths []string
	for _, pattern := range s.Patterns {
		names, err := disk.Names(filepath.Dir(pattern))
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			if s.includes(pattern, name) {
				paths = append(paths, filepath.Join(filepath.Dir(pattern), name))
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

func (s Sidecars) includes(pattern, name string) bool {
	if matched, _ := filepath.Match(filepath.Base(pattern), name); !matched || !filepath.IsLocal(name) || name == "." || strings.Contains(name, "\x00") {
		return false
	}
	_, working := stagedOwner(name)
	return !working && !disk.IsTemp(name) && !slices.Contains(s.Except, filepath.Join(filepath.Dir(pattern), name))
}

// hasPlace reports whether a file at path, whose folder may be reached by any route, would be one of the set.
func (s Sidecars) hasPlace(path string) bool {
	dir, name := filepath.Dir(path), filepath.Base(path)
	return slices.ContainsFunc(s.Patterns, func(pattern string) bool {
		own := filepath.Dir(pattern)
		return s.includes(pattern, name) && (own == dir || disk.Identify(own).Path == disk.Identify(dir).Path)
	})
}
