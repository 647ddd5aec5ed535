// Package encrypted stores the objects of any destination as age files.
//
// Callers know an object by its plain name, such as NAME.zip. It is stored under that name, or
// encrypted as NAME.zip.age, and a folder may hold both kinds. Only Location shows which.
package encrypted

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/keyring"
	"github.com/cdckeep/cdckeep/internal/work"
)

// New returns a destination that encrypts all that it puts in folder. With nil keys it encrypts
// nothing, but still shows the encrypted objects, so that they are never taken for absent.
func New(folder flow.Destination, keys *keyring.Source) flow.Destination {
	return &destination{folder: folder, keys: keys, otherForm: map[string]bool{}}
}

type destination struct {
	folder flow.Destination
	keys   *keyring.Source

	mu        sync.Mutex
	otherForm map[string]bool // the names that were last seen stored otherwise than Put would
}

func (d *destination) encrypts() bool { return d.keys != nil }

// isEncrypted says how an object was last seen, or else how it would be stored.
func (d *destination) isEncrypted(name string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.encrypts() != d.otherForm[name]
}

func (d *destination) remember(name string, encrypted bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if delete(d.otherForm, name); encrypted != d.encrypts() {
		d.otherForm[name] = true
	}
}

func storedName(name string, encrypted bool) string {
	if encrypted && name != "" {
		return name + keyring.Suffix
	}
	return name
}

func (d *destination) Location(name string) string {
	return d.folder.Location(storedName(name, d.isEncrypted(name)))
}

// Properties passes on nothing that could store bytes without encrypting them.
func (d *destination) Properties() flow.DestinationProperties {
	all := d.folder.Properties()
	if !d.encrypts() {
		return all
	}
	return flow.DestinationProperties{Remote: all.Remote, Sync: all.Sync, Siblings: all.Siblings, Keys: d.keysInUse}
}

func (d *destination) keysInUse() string {
	if keys := d.keys.Load(); keys.Err() == nil {
		return keys.Fingerprint
	}
	return ""
}

func (d *destination) Put(ctx context.Context, name string, content io.Reader) error {
	switch {
	case d.isEncrypted(name) != d.encrypts():
		return &fs.PathError{Op: "write", Path: d.Location(name), Err: fs.ErrExist}
	case !d.encrypts():
		return d.folder.Put(ctx, name, content)
	}
	sealed, err := d.keys.Load().Encrypt(work.Reader(ctx, content))
	if err != nil {
		return err
	}
	return d.folder.Put(work.WithoutBytes(ctx), storedName(name, true), sealed)
}

func (d *destination) Open(ctx context.Context, name string) (flow.Blob, error) {
	encrypted := d.isEncrypted(name)
	blob, err := d.folder.Open(ctx, storedName(name, encrypted))
	if errors.Is(err, fs.ErrNotExist) {
		other, otherErr := d.folder.Open(ctx, storedName(name, !encrypted))
		if errors.Is(otherErr, fs.ErrNotExist) {
			return nil, err
		}
		if blob, err, encrypted = other, otherErr, !encrypted; err == nil {
			d.remember(name, encrypted)
		}
	}
	if err != nil || !encrypted {
		return blob, err
	}
	keys := d.keys.Load()
	object := plainObject(blob.Stat(), keys)
	plain, err := keys.Decrypt(d.Location(name), blob, blob.Stat().Size)
	switch {
	case errors.Is(err, keyring.ErrDamaged): // as any damaged object, it opens, and has a version
		object.Size = max(1, blob.Stat().Size)
		return flow.NewBlob(failingReader{err}, object, blob.Close), nil
	case err != nil:
		_ = blob.Close() // it was only read
		return nil, err
	}
	object.Size = plain.Size()
	return flow.NewBlob(plain, object, blob.Close), nil
}

type failingReader struct{ err error }

func (r failingReader) ReadAt([]byte, int64) (int, error) { return 0, r.err }

// plainObject makes the keys part of the version, so that no cached verdict outlives the key that it was reached with.
func plainObject(stored flow.Object, keys keyring.Keys) flow.Object {
	stored.Name = strings.TrimSuffix(stored.Name, keyring.Suffix)
	stored.Size, stored.Version = keys.PlainSize(stored.Size), stored.Version+" age:"+keys.Fingerprint
	return stored
}

// List shows a name that is there in both forms, as after age -d in that folder, in the form that Put writes.
func (d *destination) List(ctx context.Context) ([]flow.Object, error) {
	stored, err := d.folder.List(ctx)
	if err != nil {
		return nil, err
	}
	has := func(name string) bool {
		_, found := slices.BinarySearchFunc(stored, name, func(o flow.Object, name string) int { return strings.Compare(o.Name, name) })
		return found
	}
	keys := sync.OnceValue(d.keys.Load)
	objects, otherForm := make([]flow.Object, 0, len(stored)), map[string]bool{}
	for _, object := range stored {
		encrypted := strings.HasSuffix(object.Name, keyring.Suffix) && object.Name != keyring.Suffix
		if encrypted {
			object = plainObject(object, keys())
		}
		if encrypted != d.encrypts() {
			if has(storedName(object.Name, d.encrypts())) {
				continue
			}
			otherForm[object.Name] = true
		}
		objects = append(objects, object)
	}
	slices.SortFunc(objects, func(a, b flow.Object) int { return strings.Compare(a.Name, b.Name) })
	d.mu.Lock()
	defer d.mu.Unlock()
	d.otherForm = otherForm
	return objects, nil
}

// Delete removes only the form that List has shown. Somebody else has made any other.
func (d *destination) Delete(ctx context.Context, name string) error {
	err := d.folder.Delete(ctx, storedName(name, d.isEncrypted(name)))
	if err == nil {
		d.remember(name, d.encrypts())
	}
	return err
}

func (d *destination) RemoveTempFiles(ctx context.Context) error {
	return d.folder.RemoveTempFiles(ctx)
}
