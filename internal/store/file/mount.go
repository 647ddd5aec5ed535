package file

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/mount"
)

// OnMounts returns a store in a local file as one that fails while its file system is not mounted.
// So it is never taken for absent, and nothing is read or written beneath the mount point.
func OnMounts(store flow.Store, mounts mount.Expected) flow.Store {
	if file := store.Properties().File; file != nil {
		return storeOnMounts{store, file, mounts}
	}
	return store
}

type storeOnMounts struct {
	flow.Store
	flow.LocalFile
	mounts mount.Expected
}

func (s storeOnMounts) Properties() flow.StoreProperties {
	properties := s.Store.Properties()
	properties.File = s
	return properties
}

// Open checks afterwards, since the mount may go at any moment. It looks twice
// for an absent file, since the mount may also have come back in between.
func (s storeOnMounts) Open(ctx context.Context) (io.ReadCloser, flow.Info, error) {
	r, info, err := s.open(ctx)
	if errors.Is(err, fs.ErrNotExist) {
		return s.open(ctx)
	}
	return r, info, err
}

func (s storeOnMounts) open(ctx context.Context) (io.ReadCloser, flow.Info, error) {
	r, info, err := s.Store.Open(ctx)
	if absent := s.mounts.Check(s.Location()); absent != nil {
		if err == nil {
			_ = r.Close() // it is the file beneath
		}
		return nil, flow.Info{}, absent
	}
	if err == nil {
		s.mounts.Remember(s.Location())
	}
	return r, info, err
}

func (s storeOnMounts) Stage(ctx context.Context, content flow.Content) (flow.Commit, error) {
	source := content.Open
	content.Open = func() (io.ReadCloser, error) { // it can be slow, and the folder is made next
		r, err := source()
		if err != nil {
			return nil, err
		}
		if err := s.mounts.Check(s.Location()); err != nil {
			_ = r.Close() // it was only read
			return nil, err
		}
		return r, nil
	}
	if err := s.mounts.Check(s.Location()); err != nil {
		return nil, err
	}
	commit, err := s.Store.Stage(ctx, content)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) error { return s.do(func() error { return commit(ctx) }) }, nil
}

func (s storeOnMounts) Remove(ctx context.Context) error {
	return s.do(func() error { return s.Store.Remove(ctx) })
}

func (s storeOnMounts) MakeFolder(like flow.Info) error {
	return s.do(func() error { return s.LocalFile.MakeFolder(like) })
}

func (s storeOnMounts) Keep(ctx context.Context, sha256 string) error {
	return s.do(func() error { return s.LocalFile.Keep(ctx, sha256) })
}

func (s storeOnMounts) RemoveTempFiles(ctx context.Context) error {
	return s.do(func() error { return s.LocalFile.RemoveTempFiles(ctx) })
}

func (s storeOnMounts) do(write func() error) error {
	if err := s.mounts.Check(s.Location()); err != nil {
		return err
	}
	return write()
}

// SidecarsOnMounts is OnMounts for sidecars. It is nil for nil.
func SidecarsOnMounts(sidecars flow.Sidecars, mounts mount.Expected) flow.Sidecars {
	if sidecars == nil {
		return nil
	}
	return sidecarsOnMounts{sidecars, mounts}
}

type sidecarsOnMounts struct {
	flow.Sidecars
	mounts mount.Expected
}

func (s sidecarsOnMounts) List(ctx context.Context) ([]flow.Sidecar, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	sidecars, err := s.Sidecars.List(ctx)
	if err := cmp.Or(s.check(), err); err != nil {
		return nil, err
	}
	for i, found := range sidecars {
		if found.Vacant { // a link to nothing, unless that is only out of reach
			sidecars[i].Unreadable = s.mounts.Check(found.Location())
		}
		sidecars[i].Store = OnMounts(sidecars[i].Store, s.mounts)
	}
	return sidecars, nil
}

func (s sidecarsOnMounts) Place(path string) (flow.Store, bool) {
	store, taken := s.Sidecars.Place(path)
	if !taken {
		return nil, false
	}
	return OnMounts(store, s.mounts), true
}

// CheckReplace checks too where a link leads, which may be another mount than the patterns'.
func (s sidecarsOnMounts) CheckReplace(location string, content flow.Content) error {
	if err := s.mounts.Check(location); err != nil {
		return err
	}
	return s.Sidecars.CheckReplace(location, content)
}

func (s sidecarsOnMounts) RemoveTempFiles(ctx context.Context) error {
	if reachable := s.check() == nil; !reachable { // List reports that
		return nil
	}
	return s.Sidecars.RemoveTempFiles(ctx)
}

func (s sidecarsOnMounts) check() error {
	for _, folder := range s.Folders() {
		if err := s.mounts.Check(folder); err != nil {
			return err
		}
	}
	return nil
}
