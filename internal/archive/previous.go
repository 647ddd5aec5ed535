package archive

import (
	"archive/zip"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/cdckeep/cdckeep/internal/archive/deflate"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/validate"
)

// ErrNotContinued means that the zip must be written again without a Previous.
var ErrNotContinued = errors.New("the history does not continue the one in the last backup")

// A History is a member that was parsed with no finding.
type History struct {
	Path    string   `json:"path"`
	Member  string   `json:"member"`
	Size    int64    `json:"size"`
	SHA256  string   `json:"sha256"`
	Records int      `json:"records"`
	Sources []string `json:"sources"`
}

// A Previous holds the histories of an earlier zip, by location. A history only
// grows, so a Writer need parse and compress only what follows them.
type Previous map[string]prefix

// A prefix is a history as it was parsed and compressed before, and perhaps the start of the live one.
type prefix struct {
	History
	member    *zip.File
	unchanged bool // the live history is known to be just that
}

// OpenPrevious finds the histories in the zip that they were written to. The caller has checked that
// it is undamaged. checksum returns the SHA-256 that the live history at a location has now.
func OpenPrevious(s *Spool, histories []History, checksum func(location string) string) (Previous, error) {
	r, err := zip.NewReader(s.Content(), s.hasher.Size)
	if err != nil {
		return nil, err
	}
	previous := Previous{}
	for _, h := range histories {
		if i := slices.IndexFunc(r.File, func(f *zip.File) bool { return f.Name == h.Member }); i >= 0 {
			previous[h.Path] = prefix{h, r.File[i], checksum(h.Path) == h.SHA256}
		}
	}
	return previous, nil
}

// canCopy reports whether the member can be copied as it is. From 4 GiB on, its header needs what only writing it adds.
func (p prefix) canCopy() bool { return p.unchanged && p.Size < math.MaxUint32 }

// copyAs adds the member to a zip under a new header, since a restore gives the same bytes another time.
func (p prefix) copyAs(to *zip.Writer, header *zip.FileHeader) error {
	// Only CreateHeader works out the time fields and the flags.
	header.Method = zip.Store
	if _, err := zip.NewWriter(io.Discard).CreateHeader(header); err != nil {
		return err
	}
	member := *p.member
	header.Method, header.CRC32 = member.Method, member.CRC32
	header.CompressedSize64, header.UncompressedSize64 = member.CompressedSize64, member.UncompressedSize64
	member.FileHeader = *header
	return to.Copy(&member)
}

// resume writes the prefix to a new member without compressing it again. The live history must begin with it.
func (p prefix) resume(deflater *deflate.Writer, member io.Writer, hasher *state.Hasher, history io.Reader) error {
	stream, err := p.member.OpenRaw()
	if err != nil {
		return err
	}
	if err := deflater.Resume(stream, int64(p.member.CompressedSize64), p.Size); err != nil {
		return err
	}
	if err := state.Stream(io.MultiWriter(member, hasher), io.LimitReader(history, p.Size), nil); err != nil {
		return err
	}
	if hasher.Sum() != p.SHA256 {
		return ErrNotContinued
	}
	return nil
}

// extend turns the report on what follows the prefix into one on the whole history, of the given size.
func (p prefix) extend(rest validate.Report, size int64) (validate.Report, error) {
	if size > p.Size && len(rest.Findings) > 0 {
		return rest, ErrNotContinued // a finding should give its line in the whole file
	}
	sources := slices.Sorted(slices.Values(slices.Concat(p.Sources, rest.Sources)))
	return validate.Report{Records: p.Records + rest.Records, Sources: slices.Compact(sources)}, nil
}
