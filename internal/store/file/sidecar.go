package file

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/cdckeep/cdckeep/internal/disk"
	"github.com/cdckeep/cdckeep/internal/flow"
)

// A sidecar is a Store, except while it is an inner link: one to the place of another sidecar.
// That is read, replaced and removed as a link, so each file is written once and the link goes back to where it led.
type sidecar struct {
	Store
	set Sidecars
}

func (s sidecar) path() string { return string(s.Store) }

func (s sidecar) Location() string { return locationOf(s.path()) }

func (s sidecar) Properties() flow.StoreProperties { return flow.StoreProperties{File: s} }

// innerLink reads the link at path, which is the sidecar's or beside it. It goes by
// the text alone, since during a change the other end comes and goes.
func (s sidecar) innerLink(path string) (text string, inner bool) {
	text, err := os.Readlink(path)
	return text, err == nil && s.leadsInside(text)
}

func (s sidecar) leadsInside(text string) bool {
	if !filepath.IsAbs(text) {
		text = filepath.Join(filepath.Dir(s.path()), text)
	}
	return s.set.hasPlace(text)
}

// target returns the path that a change replaces.
func (s sidecar) target() (string, error) {
	if _, inner := s.innerLink(s.path()); inner {
		return s.path(), nil
	}
	return s.resolve()
}

func (s sidecar) Open(ctx context.Context) (io.ReadCloser, flow.Info, error) {
	text, inner := s.innerLink(s.path())
	if !inner {
		return s.Store.Open(ctx)
	}
	stat, err := os.Lstat(s.path())
	if err != nil {
		return nil, flow.Info{}, err
	}
	info := infoOf(stat)
	info.Mode |= fs.ModeSymlink
	return io.NopCloser(strings.NewReader(text)), info, nil
}

func (s sidecar) Stage(ctx context.Context, content flow.Content) (flow.Commit, error) {
	target, err := s.target()
	if err != nil {
		return nil, err
	}
	staged := stagedPath(target, content.SHA256)
	if text, kept := s.innerLink(staged); kept && checksum(text) == content.SHA256 {
		return renamer(staged, target), nil
	}
	if content.Mode.Type() != fs.ModeSymlink {
		return stageFile(ctx, target, content)
	}
	return renamer(staged, target), s.stageLink(staged, content)
}

func (s sidecar) Remove(context.Context) error {
	target, err := s.target()
	if err != nil {
		return err
	}
	return disk.Remove(target)
}

func (s sidecar) Keep(_ context.Context, sha256 string) error {
	target, err := s.target()
	if err != nil {
		return err
	}
	return keep(target, sha256)
}

func (s sidecar) MakeFolder(like flow.Info) error {
	if _, inner := s.innerLink(s.path()); inner {
		return nil
	}
	return s.Store.MakeFolder(like)
}

func (s sidecar) LeadsTo() string {
	if text, inner := s.innerLink(s.path()); text == "" || inner {
		return ""
	}
	target, _ := s.resolve() // the change itself reports a link that it cannot follow
	return target
}

func (s sidecar) HardLinked() bool {
	_, inner := s.innerLink(s.path())
	return !inner && s.Store.HardLinked()
}
