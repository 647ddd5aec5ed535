package flow

import (
	"context"
	"errors"
	"io"
	"time"
)

// ErrArchived is the failure to open or read an object that its service must first bring back from cold storage.
var ErrArchived = errors.New("archived")

// A Destination is one flat folder of backups and their pins.
//
// A call that reports no progress is taken for hung. So Put reads through work.Reader,
// which also ends when ctx does, and a long List calls work.Progress.
type Destination interface {
	// Location returns the path or URL of an object, or of the folder for "".
	// It never holds a secret.
	Location(name string) string
	// Properties says what kind of destination it is. It does no I/O.
	Properties() DestinationProperties
	// Put stores content durably, whole or not at all. It never overwrites:
	// a taken name is fs.ErrExist.
	Put(ctx context.Context, name string, content io.Reader) error
	// Open reports a missing object as fs.ErrNotExist.
	Open(ctx context.Context, name string) (Blob, error)
	// List returns the finished objects, sorted by name. A folder that was
	// never written to is empty.
	List(ctx context.Context) ([]Object, error)
	// Delete removes an object. One that is already gone is no error.
	Delete(ctx context.Context, name string) error
	// RemoveTempFiles removes what interrupted uploads have left. It spares those in progress.
	RemoveTempFiles(ctx context.Context) error
}

// DestinationProperties are all that an operation may know about a kind of destination.
type DestinationProperties struct {
	// Remote means that it is too slow to ask whenever a status is shown.
	Remote bool
	// Keys is set where objects are encrypted. It identifies the keys in use, and is empty while they are unusable.
	Keys func() string
	// Sync is set where List can show a name that a power cut would still take back. It makes those durable.
	Sync func(context.Context) error
	// Siblings returns the names of this folder and of all that lies beside it.
	Siblings func(context.Context) ([]string, error)
	// PutAlike is set where the service can copy bytes on its side. It is Put of content whose first bytes, so many, should be
	// those of the object alike. Where they are not, or that object is gone, it sends them.
	PutAlike func(ctx context.Context, name string, content *io.SectionReader, alike string, shared int64) error
}

// A NamedDestination is a Destination under the name that the config gives it.
type NamedDestination struct {
	Name string
	Destination
	// OfFlow opens the folder of another flow, as after a rename. It is nil for the standard folder.
	OfFlow func(name string) Destination
	// Siblings, if set, returns what the destination holds of flows that are not in the config.
	Siblings func() []Sibling
}

// A Sibling is what the last backup in another flow's folder is of.
type Sibling struct {
	Flow, Host, Offset string
	Keys               []string
	// Backup is its name. If its encryption key is missing or wrong, only that and Flow are known, and KeyProblem is set.
	Backup     string
	KeyProblem error
}

// An Object is one stored file.
type Object struct {
	Name     string
	Size     int64
	Modified time.Time
	Version  string // differs whenever the object has been written to
	// Archivable means that it is or may become archived, with no change of Version. Only Open can tell.
	Archivable bool
}

// A Blob is an open object.
type Blob interface {
	io.ReaderAt
	io.Closer
	Stat() Object
}

// NewBlob makes a Blob of a reader, and the function that frees it.
func NewBlob(r io.ReaderAt, object Object, free func() error) Blob { return blob{r, object, free} }

type blob struct {
	io.ReaderAt
	object Object
	free   func() error
}

func (b blob) Stat() Object { return b.object }
func (b blob) Close() error { return b.free() }
