package flow

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"time"

	"github.com/cdckeep/cdckeep/validate"
)

// A Store holds one part of a flow's state. Parts are streams, and absent differs from empty.
type Store interface {
	// Location is the resolved path or URL. It never holds a secret.
	Location() string
	// Properties says what kind of store it is. It does no I/O.
	Properties() StoreProperties
	// Open reads the part. An absent one is fs.ErrNotExist.
	Open(ctx context.Context) (io.ReadCloser, Info, error)
	// Stage does all that can fail in advance, and checks the content against
	// its checksum. The part is untouched until the returned Commit is called.
	Stage(ctx context.Context, content Content) (Commit, error)
	// Remove durably makes the part absent. An absent one is no error.
	Remove(ctx context.Context) error
}

// StoreProperties are all that an operation may know about a kind of store.
// The zero value is a remote store that gives back the bytes it was given and cannot be fenced.
type StoreProperties struct {
	// Fenceable means that it can hold validate.Fence, from which no connector starts.
	Fenceable bool
	// Normalize is nil if the store keeps an offset's bytes. Otherwise it holds entries rather than a file:
	// it reads as an offset file in one canonical form, is absent when it has no entries,
	// and stages only that form, which replaces all that it holds.
	Normalize Normalizer
	// NamesConnector means that the location names one connector, so that Normalize gives each key that name.
	NamesConnector bool
	// Records means that it holds a history's records rather than a file: it reads as compact
	// JSON lines, is absent when it has none, and stages only such lines.
	Records bool
	// Limited means that it may be unable to hold some content. Stage says so, and has no effect, so a plan can ask.
	Limited bool
	// Concerns, if set, returns what threatens the part. One is urgent if the connector
	// would not resume from the store, although the part reads as sound.
	Concerns func(ctx context.Context) ([]Concern, error)
	// File is nil for a remote store.
	File LocalFile
	// Topic is nil for a store that can be rewritten in place.
	Topic Topic
}

// A Normalizer returns entries exactly as a store would give them back: in its form
// of key, and without cleared ones. It fails for any that the store cannot hold.
type Normalizer func(entries []validate.Entry) ([]validate.Entry, error)

// A Commit durably replaces a part in one step.
type Commit func(ctx context.Context) error

// ErrWritten is the error of a Commit that did nothing, because it would have replaced what somebody wrote after Stage.
var ErrWritten = errors.New("written to meanwhile")

// Info is what is known of a part besides its bytes.
type Info struct {
	Size     int64
	Mode     fs.FileMode // zero when unknown; with fs.ModeSymlink, the part is a link, and its bytes say where to
	Modified time.Time
	Owner    *Owner // nil when unknown
	Version  string // differs whenever the part has changed, and for a file whenever it was written to; empty when unknown
}

// An Owner is a numeric user and group of this host.
type Owner struct{ UID, GID int }

// Content is what a part should come to hold. A part that exists keeps its
// own mode and owner; those in Info serve one that does not.
type Content struct {
	Info
	SHA256 string
	// Open is not called if the store still has these bytes from Keep or Stage.
	Open func() (io.ReadCloser, error)
}

// A LocalFile is what only a Store in a file of this host can do.
type LocalFile interface {
	// Paths returns the file's path and, if that is a link, where it leads.
	Paths() []string
	// IsAt reports whether a write to the location would replace the part.
	IsAt(location string) bool
	// HardLinked reports whether it has other names, which a replacement leaves as they are.
	HardLinked() bool
	// LeadsTo returns the file elsewhere that a change alters in place of a linked sidecar, or "".
	LeadsTo() string
	// MakeFolder recreates the file's folder if it is lost, for the owner that like names.
	MakeFolder(like Info) error
	// Keep holds on to the present bytes without using space, so that staging them again works on a full disk.
	Keep(ctx context.Context, sha256 string) error
	// RemoveTempFiles removes the working files that are left over, with all that was kept or staged.
	RemoveTempFiles(ctx context.Context) error
}

// IsAt reports whether a location, however it is written, is that of the store.
func IsAt(store Store, location string) bool {
	file := store.Properties().File
	return store.Location() == location || file != nil && file.IsAt(location)
}

// Sidecars is the varying set of further files that belong to a flow's state.
type Sidecars interface {
	// List returns all that the patterns match, of whatever kind, sorted by path.
	List(ctx context.Context) ([]Sidecar, error)
	// Place returns where a sidecar that was backed up from path belongs now.
	// It reports false if no configured pattern takes that name.
	Place(path string) (Store, bool)
	// CheckReplace says why the sidecar at a location could not be given the content, or be removed if that has no checksum.
	CheckReplace(location string, content Content) error
	// Globs returns their patterns, and the paths that are left out although they match.
	Globs() (patterns, except []string)
	// Folders returns where they lie.
	Folders() []string
	// RemoveTempFiles removes their working files.
	RemoveTempFiles(ctx context.Context) error
}

// A Sidecar is one match of a pattern. With neither Skipped nor Unreadable, it is a part of the state.
type Sidecar struct {
	Store
	Size       int64
	Oddity     string // what it is, such as "a folder", if that deserves a warning
	Skipped    bool   // it holds nothing of its own to back up
	Vacant     bool   // though skipped, it can be written: it is a link to where a file was
	Unreadable error
}

// A Topic is a Store of Records that can be written only while it is absent.
type Topic interface {
	// Unfinished reports whether it holds only the remains of a write, which a new one replaces.
	Unfinished(ctx context.Context) (bool, error)
	// Removal says, for a plan, what Remove does.
	Removal() string
}
