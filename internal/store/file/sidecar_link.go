package file

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/cdckeep/cdckeep/internal/disk"
	"github.com/cdckeep/cdckeep/internal/flow"
)

// linkText refuses any but an inner link, by which a backup could steer a later write out of the sidecars' folders.
func (s sidecar) linkText(content flow.Content) (string, error) {
	r, err := content.Open()
	if err != nil {
		return "", err
	}
	defer r.Close()
	data, err := io.ReadAll(io.LimitReader(r, unix.PathMax-1))
	text := string(data)
	if err == nil && (checksum(text) != content.SHA256 || strings.Contains(text, "\x00") || !s.leadsInside(text)) {
		err = fmt.Errorf("it would be a link to %q, which is not one of the flow's sidecars", text)
	}
	return text, err
}

// stageLink gives the link its name last, so that one with the right text has the right owner.
func (s sidecar) stageLink(staged string, content flow.Content) error {
	text, err := s.linkText(content)
	if err != nil {
		return err
	}
	dir, draft := filepath.Dir(staged), staged+draftMark
	if err := makeFolder(dir, content.Owner); err != nil {
		return err
	}
	if err := disk.Remove(draft); err != nil {
		return err
	}
	if err := os.Symlink(text, draft); err != nil {
		return err
	}
	owner := content.Owner
	if folder, err := os.Stat(dir); owner == nil && err == nil {
		owner = infoOf(folder).Owner
	}
	// A connector can follow a link whoever owns it.
	if owner != nil {
		if err := os.Lchown(draft, owner.UID, owner.GID); err != nil && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	if err := disk.Sync(dir); err != nil { // a link cannot be synced by itself
		return err
	}
	return os.Rename(draft, staged)
}

func checksum(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}
