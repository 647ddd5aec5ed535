package file

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/cdckeep/cdckeep/internal/disk"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
)

const (
	defaultMode fs.FileMode = 0o640
	folderMode  fs.FileMode = 0o755
)

// copyAccess makes file as usable to the connector as target is. If there is
// no target, it goes by what the backup recorded, and then by the folder.
func copyAccess(file *os.File, target string, recorded flow.Info) error {
	present, err := os.Lstat(target)
	if errors.Is(err, fs.ErrNotExist) || err == nil && present.Mode().Type() == fs.ModeSymlink {
		return applyRecordedAccess(file, recorded)
	}
	if err != nil {
		return err
	}
	// While the file is still ours, these need no privilege.
	copyExtendedAttributes(file, target)
	if err := file.Chmod(present.Mode().Perm()); err != nil {
		return err
	}
	return chown(file, target, *infoOf(present).Owner)
}

func applyRecordedAccess(file *os.File, recorded flow.Info) error {
	if err := file.Chmod(cmp.Or(recorded.Mode.Perm(), defaultMode)); err != nil {
		return err
	}
	if recorded.Owner == nil {
		return disk.ChownToDirOwner(file)
	}
	return chown(file, filepath.Dir(file.Name()), *recorded.Owner)
}

func chown(file *os.File, about string, owner flow.Owner) error {
	info, err := file.Stat()
	if err != nil || *infoOf(info).Owner == owner {
		return err
	}
	err = file.Chown(owner.UID, owner.GID)
	if !errors.Is(err, fs.ErrPermission) {
		return err
	}
	// A group with the same rights as everyone else means nothing to the connector.
	if mode := info.Mode(); infoOf(info).Owner.UID == owner.UID && mode>>3&0o7 == mode&0o7 {
		return nil
	}
	return errCannotKeep(about, owner, errors.Unwrap(err))
}

func errCannotKeep(about string, owner flow.Owner, cause error) error {
	return problem.Fail("cannot-keep-owner", "%s: cannot give the new file to user %d and group %d, so the connector might be unable to write it: %w",
		about, owner.UID, owner.GID, cause).
		Then("run this as root, or as that user with that group")
}

// copyExtendedAttributes carries over access lists and security labels, where the system allows.
func copyExtendedAttributes(file *os.File, from string) {
	buffer := make([]byte, 64<<10)
	size, err := unix.Listxattr(from, buffer)
	if err != nil || size == 0 {
		return
	}
	for name := range strings.SplitSeq(string(buffer[:size-1]), "\x00") {
		if size, err := unix.Getxattr(from, name, buffer); err == nil {
			_ = unix.Fsetxattr(int(file.Fd()), name, buffer[:size], 0)
		}
	}
}

// makeFolder recreates a lost folder for the owner of its files, who must be able to add more.
func makeFolder(dir string, owner *flow.Owner) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if user := os.Geteuid(); owner != nil && user != 0 && user != owner.UID {
		return errCannotKeep(dir, *owner, fs.ErrPermission)
	}
	return disk.MkdirAll(dir, folderMode, (*disk.Account)(owner))
}

// MakeFolder implements flow.LocalFile.
func (s Store) MakeFolder(like flow.Info) error {
	target, err := s.resolve()
	if err != nil {
		return err
	}
	return makeFolder(filepath.Dir(target), like.Owner)
}
