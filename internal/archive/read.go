// Package archive writes and opens the zip of a backup. The parser itself is in validate, which the web page shares.
package archive

import (
	"context"
	"errors"
	"io"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/internal/work"
	"github.com/cdckeep/cdckeep/validate"
)

// A Reader is an open zip.
type Reader struct{ *validate.Archive }

// NewReader reads a zip's manifest. Reading fails once ctx has ended.
func NewReader(ctx context.Context, r io.ReaderAt, size int64) (Reader, error) {
	parsed, err := validate.OpenArchive(work.ReaderAt(ctx, r), size)
	return Reader{parsed}, err
}

// NewVerifiedReader is NewReader, then Verify.
func NewVerifiedReader(ctx context.Context, r io.ReaderAt, size int64) (Reader, error) {
	opened, err := NewReader(ctx, r, size)
	if err != nil {
		return Reader{}, err
	}
	return opened, opened.Verify()
}

// Verify checks that the zip holds the bytes that its manifest names, whatever they mean.
func (r Reader) Verify() error { return r.VerifyOnly(func(validate.ManifestFile) bool { return true }) }

// VerifyOnly is Verify of some files.
func (r Reader) VerifyOnly(wanted func(validate.ManifestFile) bool) error {
	for _, file := range r.Manifest.Files {
		if !wanted(file) {
			continue
		}
		member, err := r.Open(file.Name)
		if err != nil {
			return err
		}
		_, err = io.Copy(io.Discard, member)
		if err := errors.Join(err, member.Close()); err != nil {
			return err
		}
	}
	return nil
}

// Entries decodes the offset in the member of the given name.
func (r Reader) Entries(name string) ([]validate.Entry, error) {
	member, err := r.Open(name)
	if err != nil {
		return nil, err
	}
	defer member.Close()
	data, err := io.ReadAll(io.LimitReader(member, state.MaxOffsetRead))
	if err != nil {
		return nil, err
	}
	return validate.DecodeOffset(data)
}

// A Stored is an open zip in a destination. It must be closed. Deleting a local one does not disturb its readers.
type Stored struct {
	Reader
	flow.Blob
}

// Open opens the zip of the given name.
func Open(ctx context.Context, destination flow.Destination, name string) (Stored, error) {
	blob, err := destination.Open(ctx, name)
	if err != nil {
		return Stored{}, err
	}
	r, err := NewReader(ctx, blob, blob.Stat().Size)
	if err != nil {
		return Stored{}, errors.Join(err, blob.Close())
	}
	return Stored{r, blob}, nil
}
