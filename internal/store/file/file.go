// Package file keeps parts of a flow's state in local files.
package file

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/cdckeep/cdckeep/config"
	"github.com/cdckeep/cdckeep/internal/disk"
	"github.com/cdckeep/cdckeep/internal/driver"
	"github.com/cdckeep/cdckeep/internal/driver/scheme"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
)

// Driver opens the locations that have no scheme.
var Driver = driver.Store{
	Scheme: scheme.Scheme{Names: []string{""}},
	Open:   func(_ config.Flow, path string) driver.OpenStore { return driver.OpenStore{Store: Store(path)} },
	Files:  func(_ config.Flow, path string) driver.Files { return driver.Files{Replaces: []string{path}} },
}

// A Store is the file at one absolute path. Symlinks are followed and never replaced.
type Store string

// New returns the Store at path.
func New(path string) flow.Store { return Store(path) }

// Location implements flow.Store.
func (s Store) Location() string { return string(s) }

// Properties implements flow.Store.
func (s Store) Properties() flow.StoreProperties {
	return flow.StoreProperties{Fenceable: true, File: s}
}

// Open implements flow.Store.
func (s Store) Open(context.Context) (io.ReadCloser, flow.Info, error) {
	file, info, err := disk.OpenRegular(string(s), syscall.O_NOFOLLOW)
	if errors.Is(err, syscall.ELOOP) {
		var target string
		if target, err = s.resolve(); err == nil {
			file, info, err = disk.OpenRegular(target, syscall.O_NOFOLLOW)
		}
	}
	if err != nil {
		return nil, flow.Info{}, err
	}
	return file, infoOf(info), nil
}

// Paths implements flow.LocalFile.
func (s Store) Paths() []string {
	if target, err := s.resolve(); err == nil && target != string(s) {
		return []string{string(s), target}
	}
	return []string{string(s)}
}

// Remove implements flow.Store.
func (s Store) Remove(context.Context) error {
	target, err := s.resolve()
	if err != nil {
		return err
	}
	return disk.Remove(target)
}

// resolve refuses a link by which one account would have us, with our greater
// rights, read or replace the file of another.
func (s Store) resolve() (string, error) {
	var links []string
	target, err := disk.FollowLinks(string(s), func(link string) { links = append(links, link) })
	for _, link := range links {
		if linkOwner := ownerOf(link); err == nil && linkOwner != 0 && linkOwner != os.Geteuid() && linkOwner != ownerOf(target) {
			err = problem.Fail("link-untrusted", "%s is user %d's link to %s, which is not that user's", link, linkOwner, target).
				Then("if it is meant, name the real path in the config, or give the link to root with chown -h")
		}
	}
	return target, err
}

// ownerOf goes by the nearest folder for a path that is not there.
func ownerOf(path string) int {
	info, err := os.Lstat(path)
	for err != nil && path != filepath.Dir(path) {
		path = filepath.Dir(path)
		info, err = os.Lstat(path)
	}
	if err != nil {
		return -1
	}
	uid, _ := disk.Owner(info)
	return uid
}

// IsAt implements flow.LocalFile.
func (s Store) IsAt(location string) bool {
	return disk.Identify(string(s)).Place() == disk.Identify(location).Place()
}

// HardLinked implements flow.LocalFile.
func (s Store) HardLinked() bool {
	info, err := os.Stat(string(s))
	return err == nil && info.Sys().(*syscall.Stat_t).Nlink > 1
}

// LeadsTo implements flow.LocalFile. The config itself names any file that is no sidecar.
func (Store) LeadsTo() string { return "" }

func infoOf(info fs.FileInfo) flow.Info {
	uid, gid := disk.Owner(info)
	return flow.Info{
		Size:     info.Size(),
		Mode:     info.Mode().Perm(),
		Modified: info.ModTime().UTC(),
		Version:  disk.Version(info),
		Owner:    &flow.Owner{UID: uid, GID: gid},
	}
}
