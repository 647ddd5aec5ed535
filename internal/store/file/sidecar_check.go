package file

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/cdckeep/cdckeep/internal/disk"
	"github.com/cdckeep/cdckeep/internal/flow"
)

// CheckReplace implements flow.Sidecars.
func (s Sidecars) CheckReplace(location string, content flow.Content) error {
	store := sidecar{Store(pathOf(location)), s}
	target, err := store.target()
	if err != nil {
		return err
	}
	_, inner := store.innerLink(store.path())
	_, notLink := os.Readlink(store.path())
	outer := notLink == nil && !inner
	// A lost folder is made again, unless only a link names it.
	if err := mayWrite(filepath.Dir(target)); err != nil && (outer || !errors.Is(err, fs.ErrNotExist)) {
		return fmt.Errorf("cannot write in %s: %w", filepath.Dir(target), err)
	}
	if !inner && disk.IsImmutable(target) {
		return errors.New("it is immutable")
	}
	if content.Mode.Type() == fs.ModeSymlink {
		if outer {
			return errors.New("it is now a link to a file elsewhere")
		}
		_, err := store.linkText(content)
		return err
	}
	owner := content.Owner
	if present, err := os.Lstat(target); err == nil && !inner {
		owner = infoOf(present).Owner
	}
	// A removal counts too: it could not be rolled back.
	if user := os.Geteuid(); owner != nil && user != 0 && user != owner.UID {
		return fmt.Errorf("it is user %d's; to change it, run this as root or as that user", owner.UID)
	}
	return nil
}

func mayWrite(path string) error {
	if disk.IsImmutable(path) { // Faccessat hides that from root
		return unix.EPERM
	}
	return unix.Faccessat(unix.AT_FDCWD, path, unix.W_OK, unix.AT_EACCESS)
}
