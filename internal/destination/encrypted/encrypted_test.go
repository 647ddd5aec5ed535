package encrypted_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"filippo.io/age"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/internal/destination/destinationtest"
	"github.com/cdckeep/cdckeep/internal/destination/dir"
	"github.com/cdckeep/cdckeep/internal/destination/encrypted"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/keyring"
)

func newKeys(t *testing.T) *keyring.Source {
	identity, err := age.GenerateHybridIdentity()
	require.NoError(t, err)
	return &keyring.Source{Current: keyring.Identity{Name: "the key", Text: identity.String()}}
}

func TestConformance(t *testing.T) {
	for name, keys := range map[string]*keyring.Source{"with keys": newKeys(t), "without": nil} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			destinationtest.Run(t, func(t *testing.T) flow.Destination {
				return encrypted.New(dir.Destination(filepath.Join(t.TempDir(), "orders")), keys)
			})
		})
	}
}

func readAll(ctx context.Context, d flow.Destination, name string) ([]byte, error) {
	blob, err := d.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	defer blob.Close()
	return io.ReadAll(io.NewSectionReader(blob, 0, blob.Stat().Size))
}

func TestSizesAroundAChunk(t *testing.T) {
	for _, size := range []int{0, 1, 64<<10 - 1, 64 << 10, 64<<10 + 1, 128 << 10} {
		d, content := encrypted.New(dir.Destination(t.TempDir()), newKeys(t)), make([]byte, size)
		_, _ = rand.Read(content)
		require.NoError(t, d.Put(t.Context(), "a.zip", bytes.NewReader(content)))
		read, err := readAll(t.Context(), d, "a.zip")
		require.NoError(t, err)
		assert.True(t, bytes.Equal(content, read), size)
		objects, err := d.List(t.Context())
		require.NoError(t, err)
		assert.EqualValues(t, size, objects[0].Size)
	}
}

func TestBothFormsInOneFolder(t *testing.T) {
	ctx, folder := t.Context(), dir.Destination(t.TempDir())
	d := encrypted.New(folder, newKeys(t))
	require.NoError(t, d.Put(ctx, "new.zip", strings.NewReader("new")))
	require.NoError(t, folder.Put(ctx, "new.zip", strings.NewReader("decrypted by hand")))
	require.NoError(t, folder.Put(ctx, "old.zip", strings.NewReader("old")))

	old, err := readAll(ctx, d, "old.zip")
	require.NoError(t, err, "it opens with no listing before")
	assert.Equal(t, "old", string(old))
	objects, err := d.List(ctx)
	require.NoError(t, err)
	require.Len(t, objects, 2)
	assert.Equal(t, folder.Location("new.zip.age"), d.Location(objects[0].Name))
	assert.Equal(t, folder.Location("old.zip"), d.Location(objects[1].Name))
	require.ErrorIs(t, d.Put(ctx, "old.zip", strings.NewReader("again")), fs.ErrExist)

	require.NoError(t, errors.Join(d.Delete(ctx, "new.zip"), d.Delete(ctx, "old.zip")))
	left, err := folder.List(ctx)
	require.NoError(t, err)
	require.Len(t, left, 1)
	assert.Equal(t, "new.zip", left[0].Name, "we did not write it")
}

func TestDamageIsNotAWrongKey(t *testing.T) {
	flip := func(at int) func([]byte) []byte {
		return func(b []byte) []byte { b[(at+len(b))%len(b)] ^= 1; return b }
	}
	for name, damage := range map[string]func([]byte) []byte{
		"empty":             func([]byte) []byte { return nil },
		"zeros":             func(b []byte) []byte { return make([]byte, len(b)) },
		"cut in the header": func(b []byte) []byte { return b[:60] },
		"cut after a chunk": func(b []byte) []byte { return b[:len(b)-(64<<10+16)] },
		"one byte short":    func(b []byte) []byte { return b[:len(b)-1] },
		"one byte more":     func(b []byte) []byte { return append(b, 0) },
		"first byte":        flip(0),
		"middle":            flip(100_000),
		"last byte":         flip(-1),
	} {
		d := encrypted.New(dir.Destination(t.TempDir()), newKeys(t))
		require.NoError(t, d.Put(t.Context(), "a.zip", io.LimitReader(rand.Reader, 3*64<<10)))
		stored, err := os.ReadFile(d.Location("a.zip"))
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(d.Location("a.zip"), damage(stored), 0o600))
		_, err = readAll(t.Context(), d, "a.zip")
		assert.ErrorIs(t, err, keyring.ErrDamaged, name)
	}
}

// failingAfter is a folder whose connection breaks once it has served so many bytes of an object.
type failingAfter struct {
	flow.Destination
	io.ReaderAt
	bytes int
}

var errCable = errors.New("cable pulled")

func (f failingAfter) Open(ctx context.Context, name string) (flow.Blob, error) {
	blob, err := f.Destination.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	f.ReaderAt = blob
	return flow.NewBlob(&f, blob.Stat(), blob.Close), nil
}

func (f *failingAfter) ReadAt(p []byte, offset int64) (int, error) {
	if f.bytes -= len(p); f.bytes < 0 {
		return 0, errCable
	}
	return f.ReaderAt.ReadAt(p, offset)
}

func TestAFailedReadIsNotDamage(t *testing.T) {
	folder, keys := dir.Destination(t.TempDir()), newKeys(t)
	require.NoError(t, encrypted.New(folder, keys).Put(t.Context(), "a.zip", io.LimitReader(rand.Reader, 1<<20)))
	for _, bytes := range []int{0, 10 << 10, 500 << 10} {
		_, err := readAll(t.Context(), encrypted.New(failingAfter{Destination: folder, bytes: bytes}, keys), "a.zip")
		require.ErrorIs(t, err, errCable)
		assert.NotErrorIs(t, err, keyring.ErrDamaged)
	}

	blob, err := encrypted.New(failingAfter{Destination: folder, bytes: 80 << 10}, keys).Open(t.Context(), "a.zip")
	require.NoError(t, err, "opening reads only the header and the last chunk")
	assert.NoError(t, blob.Close())
}
