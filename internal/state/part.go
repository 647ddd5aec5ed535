package state

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/work"
	"github.com/cdckeep/cdckeep/validate"
)

// A Part is one file of a state, and what was in it when it was last read.
type Part struct {
	Role  validate.Role
	Store flow.Store
	Found bool
	flow.Info
	SHA256 string // empty when absent

	marks []mark
}

// Location is the part's path or URL.
func (p Part) Location() string { return p.Store.Location() }

// OtherParts returns the flow's histories and present sidecars, in the order of capture and as yet unread.
func OtherParts(ctx context.Context, f *flow.Flow) []Part {
	parts, _ := ListParts(ctx, f)
	return parts
}

// ListParts is OtherParts with the sidecars that it leaves out.
func ListParts(ctx context.Context, f *flow.Flow) ([]Part, Omissions) {
	var parts []Part
	for _, store := range f.Histories {
		parts = append(parts, Part{Role: validate.RoleHistory, Store: store})
	}
	if f.Sidecars == nil {
		return parts, Omissions{}
	}
	sidecars, omissions := listSidecars(ctx, f)
	return append(parts, sidecars...), omissions
}

// Stat returns the part as it is now, without reading it.
func (p Part) Stat(ctx context.Context) (Part, error) {
	return p.Open(ctx, func(Part, io.Reader) error { return nil })
}

// Open calls use with the part as it is now and its bytes, unless it is absent.
func (p Part) Open(ctx context.Context, use func(Part, io.Reader) error) (Part, error) {
	now := Part{Role: p.Role, Store: p.Store}
	r, info, err := p.OpenRaw(ctx)
	if r == nil {
		return now, err
	}
	defer r.Close()
	now.Found, now.Info = true, info
	return now, use(now, work.Reader(ctx, r))
}

// OpenRaw returns the store's own reader, which is nil if the part is absent.
func (p Part) OpenRaw(ctx context.Context) (io.ReadCloser, flow.Info, error) {
	r, info, err := p.Store.Open(ctx)
	work.Progress(ctx, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, info, nil
	}
	if err != nil {
		return nil, info, unreadable(p.Role, err)
	}
	return r, info, nil
}

// Read measures the part to its end. If inspect is not nil, it sees the same bytes on their way.
func (p Part) Read(ctx context.Context, inspect func(io.Reader) error) (Part, error) {
	hasher := NewHasher()
	now, err := p.Open(ctx, func(_ Part, r io.Reader) error { return Stream(hasher, r, inspect) })
	if now.Found {
		now.Size, now.SHA256, now.marks = hasher.Size, hasher.Sum(), hasher.marks
	}
	return now, err
}

// BeginsWith reports whether the first size bytes of a part that has been read have this checksum.
// Of a file, it reads again only the last few MiB of those.
func (p Part) BeginsWith(ctx context.Context, size int64, sha256 string) (bool, error) {
	if !p.Found || p.Size <= size {
		return p.Found && p.SHA256 == sha256, nil
	}
	r, _, err := p.OpenRaw(ctx)
	if r == nil {
		return false, err
	}
	defer r.Close()
	hasher := NewHasher()
	if file, ok := r.(io.Seeker); ok {
		for _, m := range slices.Backward(p.marks) {
			if m.size <= size && hasher.Resume(m.size, m.state) {
				break
			}
		}
		_, err = file.Seek(hasher.Size, io.SeekStart)
	}
	if err == nil {
		err = Stream(hasher, io.LimitReader(work.Reader(ctx, r), size-hasher.Size), nil)
	}
	return err == nil && hasher.Sum() == sha256, err
}

func unreadable(role validate.Role, err error) *problem.Error {
	if known, ok := errors.AsType[*problem.Error](err); ok {
		return known
	}
	failure := problem.Fail(string(role)+"-unreadable", "cannot read the %s: %w", role, err)
	if errors.Is(err, fs.ErrPermission) {
		return failure.Then("run cdckeep as root, or as a user who may read the connector's files")
	}
	return failure.Then("check the path in the config, and its mount")
}
