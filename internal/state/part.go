package state

import (
	"context"
	"errors"
	"io"
	"io/fs"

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
}

// Location is the part's path or URL.
func (p Part) Location() string { return p.Store.Location() }

// OtherParts returns the flow's histories and present sidecars, in the order of capture and as yet unread.
func OtherParts(ctx context.Context, f *flow.Flow) ([]Part, error) {
	parts, _, err := ListParts(ctx, f)
	return parts, err
}

// ListParts is OtherParts with the sidecars that it leaves out.
func ListParts(ctx context.Context, f *flow.Flow) ([]Part, Omissions, error) {
	var parts []Part
	for _, store := range f.Histories {
		parts = append(parts, Part{Role: validate.RoleHistory, Store: store})
	}
	if f.Sidecars == nil {
		return parts, Omissions{}, nil
	}
	sidecars, omissions, err := listSidecars(ctx, f)
	if err != nil {
		return nil, omissions, err
	}
	return append(parts, sidecars...), omissions, nil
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
	var size int64
	var sum string
	now, err := p.Open(ctx, func(_ Part, r io.Reader) (err error) {
		size, sum, err = Digest(r, inspect)
		return err
	})
	now.Size, now.SHA256 = size, sum
	return now, err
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
