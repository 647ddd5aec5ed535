// Package statedir is the layout of state_dir:
//
//	installation              the id from which this host's writers get theirs
//	token                     the API's shared bearer token
//	tokens/NAME.json          the role and the hash of a named token
//	uploads/ID/               a file that was sent to be restored; may be deleted
//	daemon.lock, daemon.json  held and written by the running daemon
//	webhook-ID.json           what one receiver was last told, here and for each flow; may be deleted
//	cache/                    what is known of stored backups; may be deleted
//	reserve/                  room for a change on a full disk; may be deleted
//	mounts/                   a note for each mount that has held state or backups
//	flows/NAME/audit.jsonl    every change, and the journal of an unfinished one
//	flows/NAME/chain.json     which backups are the flow's own
//	flows/NAME/pinned.jsonl   who has pinned and unpinned what
//	flows/NAME/pins.json      the pins that failed, and are tried again
//	flows/NAME/gate.json      the gate's last decision, of which gate.mark tells the daemon; may be deleted
//	flows/NAME/health.json    how the last backup run went; may be deleted
//	flows/NAME/sight.json     what the daemon can see of its folders; may be deleted
//	flows/NAME/timeline/      every position seen
//	flows/NAME/breaks.json    when the state got worse by itself
//	flows/NAME/*.lock
//	flows/NAME/borrowed-*     a link to a --standard-dir that may hold an unfinished file
//	files/DIGEST/             the same, for an offset file that no flow names
package statedir

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/cdckeep/cdckeep/internal/disk"
	"github.com/cdckeep/cdckeep/internal/problem"
)

const minToken = 16

// CodeUnusable is the code of the problem that [Dir.Unusable] returns.
const CodeUnusable = "state-dir-unusable"

// A Dir is the path of a state_dir. Nothing in it is created until needed.
type Dir string

// Flow returns the home of a configured flow.
func (d Dir) Flow(name string) Home {
	return Home{Dir: d, path: filepath.Join(string(d), "flows", name)}
}

// FlowNames returns the name of each flow that has a home, as far as they can be listed.
func (d Dir) FlowNames() []string {
	names, _ := disk.Names(filepath.Join(string(d), "flows"))
	return names
}

// File returns the home of an offset file that no flow names.
func (d Dir) File(path string) Home {
	return Home{Dir: d, path: filepath.Join(string(d), "files", digest(path))}
}

// Files returns every home that File has been used for.
func (d Dir) Files() (homes []Home, err error) {
	names, err := disk.Names(filepath.Join(string(d), "files"))
	for _, name := range names {
		homes = append(homes, Home{Dir: d, path: filepath.Join(string(d), "files", name)})
	}
	return homes, err
}

// Installation returns the id of this installation, and makes one on first use.
// Host names change; this does not.
func (d Dir) Installation() (string, error) { return d.random("installation") }

// ExistingInstallation is Installation for a caller that must not write. It is empty before first use.
func (d Dir) ExistingInstallation() string {
	id, _ := disk.ReadFile(filepath.Join(string(d), "installation"))
	return strings.TrimSpace(string(id))
}

// Token returns the API's shared bearer token, and makes one on first use.
func (d Dir) Token() (string, error) {
	if _, err := d.random("token"); err != nil {
		return "", err
	}
	return d.ExistingToken()
}

// ExistingToken is Token for a caller that must not make one.
func (d Dir) ExistingToken() (string, error) {
	path := filepath.Join(string(d), "token")
	text, _ := disk.ReadFile(path)
	token := strings.TrimSpace(string(text))
	if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 || len(token) < minToken {
		return "", problem.Fail("token-unsafe", "the API token in %s is shorter than %d characters, or others may read it", path, minToken).
			Then("remove that file; a new token is made at the next start")
	}
	return token, nil
}

// Tokens returns the folder of the named tokens.
func (d Dir) Tokens() string { return filepath.Join(string(d), "tokens") }

// Uploads returns the folder of the files that were sent to be restored.
func (d Dir) Uploads() string { return filepath.Join(string(d), "uploads") }

func (d Dir) random(name string) (string, error) {
	path := filepath.Join(string(d), name)
	id, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = disk.Create(path, strings.NewReader(rand.Text()+"\n"))
		if err == nil || errors.Is(err, fs.ErrExist) {
			id, err = os.ReadFile(path)
		}
	}
	if err != nil {
		return "", d.Unusable(err)
	}
	return strings.TrimSpace(string(id)), nil
}

// Cache returns the path of the cache file about a location.
func (d Dir) Cache(location string) string {
	return filepath.Join(d.cacheDir(), digest(location)+".json")
}

// BinaryCache is Cache for a file that grows, such as that about the objects in a destination's folder.
func (d Dir) BinaryCache(location string) string {
	return filepath.Join(d.cacheDir(), digest(location)+".cbor")
}

// Mount returns the path of the note about a mount point.
func (d Dir) Mount(point string) string { return filepath.Join(d.Mounts(), digest(point)+".json") }

// Mounts returns the folder of those notes.
func (d Dir) Mounts() string { return filepath.Join(string(d), "mounts") }

func digest(location string) string {
	sum := sha256.Sum256([]byte(location))
	return hex.EncodeToString(sum[:12])
}

func (d Dir) cacheDir() string { return filepath.Join(string(d), "cache") }

// RemoveTempFiles removes the temporary files that a crash left in the folders that flows share.
func (d Dir) RemoveTempFiles() error {
	return errors.Join(disk.RemoveTempFiles(string(d)), disk.RemoveTempFiles(d.cacheDir()), disk.RemoveTempFiles(d.Mounts()))
}

// Unusable explains a failure to write in the state_dir.
func (d Dir) Unusable(err error) error {
	failure := problem.Fail(CodeUnusable, "cannot use state_dir %s: %w", string(d), err)
	if disk.IsFull(err) {
		return d.AdviseOnFull(failure)
	}
	return failure.Then("run as root or as the owner of that folder, or set state_dir to one that you can write")
}

// A Home is one flow's folder in a state_dir.
type Home struct {
	Dir  Dir
	path string
}

// Path returns the path of a file in the flow's folder.
func (h Home) Path(name string) string { return filepath.Join(h.path, name) }

// Scratch returns a nameless file for data too large to hold in memory.
func (h Home) Scratch() (*os.File, error) { return disk.Scratch(h.path) }

// RemoveTempFiles removes the temporary files that a crash left in the flow's folder.
func (h Home) RemoveTempFiles() error { return disk.RemoveTempFiles(h.path) }
