package state

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding"
	"encoding/hex"
	"hash"
	"hash/crc32"
	"io"
	"math"
	"slices"
	"sync"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/work"
	"github.com/cdckeep/cdckeep/validate"
)

// A Hasher is the size and SHA-256 of what has been written to it.
type Hasher struct {
	Size int64
	hash hash.Hash
	// marks let the SHA-256 of any start of the same bytes be found by reading little of them.
	marks []mark
}

// A mark is a Hasher's State after size bytes.
type mark struct {
	size  int64
	state []byte
}

const markEvery = 4 << 20

// NewHasher returns an empty Hasher.
func NewHasher() *Hasher { return &Hasher{hash: sha256.New()} }

func (t *Hasher) Write(p []byte) (int, error) {
	if t.Size/markEvery < (t.Size+int64(len(p)))/markEvery {
		t.marks = append(t.marks, mark{t.Size, t.State()})
	}
	t.Size += int64(len(p))
	return t.hash.Write(p)
}

// Sum is in hexadecimal.
func (t *Hasher) Sum() string { return hex.EncodeToString(t.hash.Sum(nil)) }

// State returns what Resume needs.
func (t *Hasher) State() []byte {
	state, _ := t.hash.(encoding.BinaryMarshaler).MarshalBinary() // SHA-256 always can
	return state
}

// Resume carries on from where another Hasher was after size bytes, and reports whether it could.
func (t *Hasher) Resume(size int64, state []byte) bool {
	if t.hash.(encoding.BinaryUnmarshaler).UnmarshalBinary(state) != nil {
		return false
	}
	t.Size = size
	return true
}

// Digest returns the size and SHA-256 of all that r holds, however much of it inspect reads.
func Digest(r io.Reader, inspect func(io.Reader) error) (size int64, sum string, err error) {
	hasher := NewHasher()
	err = Stream(hasher, r, inspect)
	return hasher.Size, hasher.Sum(), err
}

// A thousand flows would keep the collector busy with buffers of their own.
var buffers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 64<<10) }}

// Stream copies all of r to w. If inspect is not nil, it sees the same bytes on their way.
func Stream(w io.Writer, r io.Reader, inspect func(io.Reader) error) error {
	buffer := buffers.Get().(*bufio.Reader)
	buffer.Reset(&tee{from: r, to: w})
	if inspect != nil {
		if err := inspect(buffer); err != nil {
			return err // and the buffer stays out of the pool: whatever failed may still be reading
		}
	}
	_, err := buffer.Discard(math.MaxInt)
	buffer.Reset(nil)
	buffers.Put(buffer)
	if err == io.EOF { // an error that wraps io.EOF is a failed read
		return nil
	}
	return err
}

// A tee is io.TeeReader with an error that lasts, so that no reader can overlook it.
type tee struct {
	from io.Reader
	to   io.Writer
	err  error
}

func (t *tee) Read(p []byte) (n int, _ error) {
	if t.err != nil {
		return 0, t.err
	}
	n, t.err = t.from.Read(p)
	if n > 0 {
		if _, err := t.to.Write(p[:n]); err != nil {
			t.err = err
		}
	}
	return n, t.err
}

// A Fingerprint tells that a part is unchanged, at a fraction of the cost of SHA-256. The version shows any
// write that the file system knows of; the checksum, of every byte, shows those that it does not.
type Fingerprint struct {
	Version string `json:"version"`
	CRC     uint32 `json:"crc,omitempty"`
}

// castagnoli is the CRC that processors compute fastest.
var castagnoli = sync.OnceValue(func() *crc32.Table { return crc32.MakeTable(crc32.Castagnoli) })

// Absent is the fingerprint of a part that is not there.
var Absent = Fingerprint{Version: "absent"}

func (s *Fingerprint) Write(p []byte) (int, error) {
	s.CRC = crc32.Update(s.CRC, castagnoli(), p)
	return len(p), nil
}

// Fingerprint is that of the offset as it was read.
func (o Offset) Fingerprint() Fingerprint {
	return Fingerprint{o.Version, crc32.Checksum(o.Raw, castagnoli())}
}

// Matches reports whether the part is still as it was when the fingerprint was taken.
// Only a file is read for that, since nothing changes a remote part without changing its version.
func (p Part) Matches(ctx context.Context, fingerprint Fingerprint) bool {
	if fingerprint.Version == "" {
		return false
	}
	now := Absent
	_, err := p.Open(ctx, func(p Part, r io.Reader) error {
		now.Version = p.Version
		if now.Version != fingerprint.Version || p.Store.Properties().File == nil {
			now.CRC = fingerprint.CRC
			return nil
		}
		return Stream(&now, r, nil)
	})
	return err == nil && now == fingerprint
}

// Unchanged reports whether the flow has just the parts that the fingerprints name by location, each matching its own.
func Unchanged(ctx context.Context, f *flow.Flow, fingerprints map[string]Fingerprint) bool {
	same, err := work.Call(ctx, f.Offset.Location(), Timeout, func(ctx context.Context) (bool, error) {
		differs := func(p Part) bool { return !p.Matches(ctx, fingerprints[p.Location()]) }
		if differs(Part{Role: validate.RoleOffset, Store: f.Offset}) {
			return false, nil
		}
		parts, left := ListParts(ctx, f)
		return left.Problem == nil && len(left.warnings) == 0 && 1+len(parts) == len(fingerprints) && !slices.ContainsFunc(parts, differs), nil
	})
	return same && err == nil
}
