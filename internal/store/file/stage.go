package file

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/cdckeep/cdckeep/internal/disk"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/work"
)

// Staged and kept bytes lie beside their target as .NAME.cdckeep-CHECKSUM.
// Naming them by content makes the two the same thing: to roll back is to
// stage the former bytes, find them there already, and rename.
const stagedMark = disk.StagedMark

// draftMark ends the name of a staged file that would pass for whole before it is.
const draftMark = "-draft"

func stagedPath(target, sha256 string) string {
	return filepath.Join(filepath.Dir(target), "."+shortName(target)+stagedMark+sha256[:16])
}

// shortName leaves room for the mark in a name of 255 bytes. It keeps both ends, by which a pattern knows the name.
func shortName(path string) string {
	const end = 100
	name := filepath.Base(path)
	if len(name) <= 255-len("."+stagedMark+draftMark)-16 {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return strings.ToValidUTF8(name[:end]+hex.EncodeToString(sum[:8])+name[len(name)-end:], "")
}

// stagedOwner returns the name of the file that a working file belongs to.
func stagedOwner(name string) (string, bool) {
	end := strings.LastIndex(name, stagedMark)
	if end < 2 || name[0] != '.' {
		return "", false
	}
	return name[1:end], true
}

// Stage implements flow.Store.
func (s Store) Stage(ctx context.Context, content flow.Content) (flow.Commit, error) {
	target, err := s.resolve()
	if err != nil {
		return nil, err
	}
	return stageFile(ctx, target, content)
}

func stageFile(ctx context.Context, target string, content flow.Content) (flow.Commit, error) {
	staged := stagedPath(target, content.SHA256)
	if verify(ctx, staged, content.SHA256) != nil {
		if err := writeStaged(ctx, staged, target, content); err != nil {
			return nil, err
		}
		if err := verify(ctx, staged, content.SHA256); err != nil {
			return nil, err
		}
	}
	return renamer(staged, target), nil
}

func renamer(staged, target string) flow.Commit {
	return func(context.Context) error {
		if err := os.Rename(staged, target); err != nil {
			return err
		}
		// Without this, a power cut could keep a later rename and lose this one.
		return disk.Sync(filepath.Dir(target))
	}
}

// writeStaged gives an empty file its name last: its checksum is right before its owner is.
func writeStaged(ctx context.Context, staged, target string, content flow.Content) error {
	if content.Size > 0 {
		return write(ctx, staged, target, content)
	}
	temp := staged + draftMark
	if err := write(ctx, temp, target, content); err != nil {
		return err
	}
	return os.Rename(temp, staged)
}

func write(ctx context.Context, staged, target string, content flow.Content) (err error) {
	source, err := content.Open()
	if err != nil {
		return err
	}
	defer source.Close()
	if err := makeFolder(filepath.Dir(target), content.Owner); err != nil {
		return err
	}
	if err := os.Remove(staged); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	file, err := os.OpenFile(staged, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	// Access comes before content, so that a staged file with the right checksum is wholly right.
	if err := copyAccess(file, target, content.Info); err != nil {
		return errors.Join(err, os.Remove(staged))
	}
	_, err = io.Copy(file, work.Reader(ctx, source))
	return err
}

// verify syncs a staged file, reads it back and checks it.
func verify(ctx context.Context, staged, want string) error {
	file, _, err := disk.OpenRegular(staged, syscall.O_NOFOLLOW)
	if err != nil {
		return err
	}
	defer file.Close()
	synced := work.Go(file.Sync) // the disk works while we hash
	sum := sha256.New()
	_, err = io.Copy(sum, work.Reader(ctx, file))
	if err := cmp.Or(<-synced, err); err != nil {
		return err
	}
	if got := hex.EncodeToString(sum.Sum(nil)); got != want {
		return fmt.Errorf("%s reads back with SHA-256 %s, not %s", staged, got, want)
	}
	return nil
}

// Keep implements flow.LocalFile with a hard link. Where there are none it keeps
// nothing, and a rollback reads the standard backup instead.
func (s Store) Keep(_ context.Context, sha256 string) error {
	target, err := s.resolve()
	if err != nil {
		return err
	}
	return keep(target, sha256)
}

func keep(target, sha256 string) error {
	err := os.Link(target, stagedPath(target, sha256))
	if errors.Is(err, fs.ErrExist) || disk.NoHardLinks(err) {
		return nil
	}
	return err
}

// RemoveTempFiles implements flow.LocalFile.
func (s Store) RemoveTempFiles(context.Context) error {
	target, err := s.resolve()
	if err != nil {
		return err
	}
	return removeStaged(filepath.Dir(target), func(name string) bool { return name == shortName(target) })
}

func removeStaged(dir string, ours func(name string) bool) error {
	names, err := disk.Names(dir)
	for _, name := range names {
		if owner, ok := stagedOwner(name); ok && ours(owner) {
			err = errors.Join(err, disk.Remove(filepath.Join(dir, name)))
		}
	}
	return err
}
