package archive

import (
	"bytes"
	"context"
	"io"
	"os"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/internal/statedir"
	"github.com/cdckeep/cdckeep/internal/work"
)

const spoolMemory = 1 << 20

// A Spool holds a zip while it goes to each destination: in memory if small, else in a nameless file.
type Spool struct {
	home   statedir.Home
	memory []byte
	file   *os.File
	hasher *state.Hasher
}

// NewSpool returns an empty Spool, which must be discarded.
func NewSpool(home statedir.Home) *Spool { return &Spool{home: home, hasher: state.NewHasher()} }

// Download returns a private copy of a stored zip.
func Download(ctx context.Context, home statedir.Home, from flow.Destination, name string) (*Spool, error) {
	blob, err := from.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	defer blob.Close()
	s := NewSpool(home)
	s.memory = make([]byte, 0, min(blob.Stat().Size, spoolMemory))
	if err := state.Stream(s, work.Reader(ctx, io.NewSectionReader(blob, 0, blob.Stat().Size)), nil); err != nil {
		s.Discard()
		return nil, err
	}
	return s, nil
}

func (s *Spool) Write(p []byte) (n int, err error) {
	if s.file == nil && len(s.memory)+len(p) > spoolMemory {
		if s.file, err = s.home.Scratch(); err != nil {
			return 0, err
		}
		if _, err := s.file.Write(s.memory); err != nil {
			return 0, err
		}
		s.memory = nil
	}
	_, _ = s.hasher.Write(p) // it cannot fail
	if s.file != nil {
		return s.file.Write(p)
	}
	s.memory = append(s.memory, p...)
	return len(p), nil
}

// Content returns a new reader of all that has been written.
func (s *Spool) Content() *io.SectionReader {
	if s.file != nil {
		return io.NewSectionReader(s.file, 0, s.hasher.Size)
	}
	return io.NewSectionReader(bytes.NewReader(s.memory), 0, s.hasher.Size)
}

// SHA256 is that of the content.
func (s *Spool) SHA256() string { return s.hasher.Sum() }

// Discard frees the space.
func (s *Spool) Discard() {
	if s.file != nil {
		_ = s.file.Close()
	}
}
