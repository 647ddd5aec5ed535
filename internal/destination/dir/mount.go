package dir

import (
	"cmp"
	"context"
	"io"
	"path/filepath"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/mount"
)

// OnMounts returns a flow's folder as one that fails while its file system is not mounted.
// It would otherwise pass for empty, and what is written would fill the disk beneath.
func OnMounts(d flow.Destination, mounts mount.Expected) flow.Destination {
	folder := d.Location("")
	check := func() error { return mounts.Check(folder) }
	return onMounts{d, check, func() error {
		if err := check(); err != nil {
			return err
		}
		mounts.Remember(folder)
		return mounts.CheckCached(filepath.Dir(folder)) // which the flows share
	}}
}

// StandardOnMounts is OnMounts for a folder of standard backups, which may be chosen for one change. So its mount is not remembered.
func StandardOnMounts(d flow.Destination, mounts mount.Expected) flow.Destination {
	check := func() error { return mounts.Check(d.Location("")) }
	return onMounts{d, check, check}
}

// onMounts checks before it writes, and after it has found nothing.
type onMounts struct {
	flow.Destination
	recheck func() error // is enough once check has passed
	check   func() error
}

func (d onMounts) Put(ctx context.Context, name string, content io.Reader) error {
	return d.do(func() error { return d.Destination.Put(ctx, name, content) })
}

func (d onMounts) Open(ctx context.Context, name string) (flow.Blob, error) {
	blob, err := d.Destination.Open(ctx, name)
	if err != nil {
		err = cmp.Or(d.check(), err)
	}
	return blob, err
}

func (d onMounts) List(ctx context.Context) ([]flow.Object, error) {
	if err := d.check(); err != nil {
		return nil, err
	}
	objects, err := d.Destination.List(ctx)
	if err := cmp.Or(d.recheck(), err); err != nil {
		return nil, err
	}
	return objects, nil
}

func (d onMounts) Delete(ctx context.Context, name string) error {
	return d.do(func() error { return d.Destination.Delete(ctx, name) })
}

func (d onMounts) RemoveTempFiles(ctx context.Context) error {
	return d.do(func() error { return d.Destination.RemoveTempFiles(ctx) })
}

func (d onMounts) do(write func() error) error {
	if err := d.check(); err != nil {
		return err
	}
	return write()
}
