package change

import (
	"context"
	"errors"
	"io"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/internal/work"
	"github.com/cdckeep/cdckeep/validate"
)

// A reader reads one version of a part. It is nil if that version is absent.
type reader func() (io.ReadCloser, error)

func (p *Plan) presentVersion(ctx context.Context, store flow.Store) reader {
	if !p.present.At(store.Location()).Found {
		return nil
	}
	return func() (io.ReadCloser, error) {
		r, _, err := store.Open(ctx)
		return r, err
	}
}

// liveStart returns the first bytes of a present local file, if they have this checksum.
func (p *Plan) liveStart(ctx context.Context, location string, size int64, sha256 string) reader {
	live := p.present.At(location)
	if !live.Found || live.Store.Properties().File == nil {
		return nil
	}
	if begins, _ := live.BeginsWith(ctx, size, sha256); !begins {
		return nil
	}
	return p.presentVersion(context.WithoutCancel(ctx), live.Store).prefix(size)
}

func (p *Plan) futureVersion(ctx context.Context, store flow.Store) reader {
	if g, ok := p.target.find(store.Location()); ok {
		return g.Open
	}
	return p.presentVersion(ctx, store)
}

func (open reader) eachRecord(ctx context.Context, visit func(validate.Record) error) error {
	if open == nil {
		return nil
	}
	r, err := open()
	if err != nil {
		return err
	}
	defer r.Close()
	for record, err := range validate.Records(work.Reader(ctx, r)) {
		if err == nil {
			err = visit(record)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// sources returns the partitions that a history has records of.
func (open reader) sources(ctx context.Context) ([]string, error) {
	if open == nil {
		return nil, nil
	}
	r, err := open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	report, err := validate.History(work.Reader(ctx, r))
	return report.Sources, err
}

func (open reader) beginsWith(ctx context.Context, size int64, sha256 string) (bool, error) {
	if open == nil {
		return false, nil
	}
	r, err := open.prefix(size)()
	if err != nil {
		return false, err
	}
	defer r.Close()
	_, sum, err := state.Digest(work.Reader(ctx, r), nil)
	return err == nil && sum == sha256, err
}

func (open reader) prefix(size int64) reader {
	return func() (io.ReadCloser, error) {
		r, err := open()
		if err != nil {
			return nil, err
		}
		return struct {
			io.Reader
			io.Closer
		}{io.LimitReader(r, size), r}, nil
	}
}

// from leaves out the first bytes.
func (open reader) from(offset int64) reader {
	return func() (io.ReadCloser, error) {
		r, err := open()
		if err != nil {
			return nil, err
		}
		if file, ok := r.(io.Seeker); ok {
			_, err = file.Seek(offset, io.SeekStart)
		} else {
			_, err = io.CopyN(io.Discard, r, offset)
		}
		if err != nil {
			return nil, errors.Join(err, r.Close())
		}
		return r, nil
	}
}
