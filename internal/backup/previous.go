package backup

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/cdckeep/cdckeep/internal/archive"
	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/keyring"
	"github.com/cdckeep/cdckeep/internal/work"
)

const (
	// previousTimeout is short because all that the previous zip gives can be made anew.
	previousTimeout = 2 * time.Second
	// largeFrom is the size of history from which it pays to spare or overlap a reading of it.
	largeFrom = 1 << 20
)

// A lastZip is the last capture, as it was made. It spares a new zip to parse and compress the same histories again.
type lastZip struct {
	Name      string            `json:"name"`
	SHA256    string            `json:"sha256"`
	Histories []archive.History `json:"histories"`
}

func (z lastZip) historySize() (size int64) {
	for _, h := range z.Histories {
		size += h.Size
	}
	return size
}

// startsOf returns the zip with only the histories that may be the start of one of these files.
func (z lastZip) startsOf(live []audit.File) lastZip {
	z.Histories = slices.DeleteFunc(slices.Clone(z.Histories), func(h archive.History) bool {
		return !slices.ContainsFunc(live, func(f audit.File) bool { return f.Path == h.Path && f.Size >= h.Size })
	})
	return z
}

// A previousZip is a private copy of a lastZip. The zero previousZip holds nothing.
type previousZip struct {
	of  lastZip
	zip *archive.Spool
}

var errAltered = errors.New("it is not as it was written")

// fetch takes only a copy that has the very checksum which the zip had when it was made, so that damage is never copied forward.
func (z lastZip) fetch(ctx context.Context, f *flow.Flow, from flow.Destination) (previousZip, error) {
	zip, err := work.Call(ctx, from.Location(z.Name), previousTimeout, func(ctx context.Context) (*archive.Spool, error) {
		return archive.Download(ctx, f.Home, from, z.Name)
	})
	if err != nil {
		return previousZip{}, err
	}
	if zip.SHA256() != z.SHA256 {
		zip.Discard()
		return previousZip{}, errAltered
	}
	return previousZip{z, zip}, nil
}

// open returns the histories that may be the start of one of these files. One with a file's SHA256 is taken for it, unread.
func (p previousZip) open(live []audit.File) archive.Previous {
	if p.zip == nil {
		return nil
	}
	previous, _ := archive.OpenPrevious(p.zip, p.of.startsOf(live).Histories, audit.Snapshot{Files: live}.Checksum) // else all is compressed anew
	return previous
}

func (p previousZip) discard() {
	if p.zip != nil {
		p.zip.Discard()
	}
}

// expectPrevious returns fetchPrevious for a run that may need it. If that is likely and takes time, it starts now, beside the reading of the state.
func (r *run) expectPrevious(ctx context.Context) (fetch func() (previousZip, error), discard func()) {
	var fetched previousZip
	var early sync.WaitGroup
	fetch = sync.OnceValues(func() (_ previousZip, damage error) {
		fetched, damage = r.fetchPrevious(ctx)
		return fetched, damage
	})
	if r.stateDiffers && r.record.Capture.historySize() >= largeFrom {
		early.Go(func() { _, _ = fetch() })
	}
	return fetch, func() {
		early.Wait()
		fetched.discard()
	}
}

// fetchPrevious takes the last capture from a local destination whose latest backup it is. damage says if that is no longer valid.
func (r *run) fetchPrevious(ctx context.Context) (previous previousZip, damage error) {
	last := r.record.Capture
	for _, catalog := range r.answered {
		b, _ := catalog.Latest()
		if catalog.Properties().Remote || b.Name != last.Name || b.Size >= last.historySize() {
			continue
		}
		previous, err := last.fetch(ctx, r.flow, b.destination)
		if errors.Is(err, errAltered) || errors.Is(err, keyring.ErrDamaged) {
			damage = b.findDamage(ctx, r.flow)
		}
		return previous, damage
	}
	return previousZip{}, nil
}

// previousOfStandard is fetchPrevious for a standard backup, which reads no catalog.
func previousOfStandard(ctx context.Context, f *flow.Flow, last lastZip) (previous previousZip) {
	destinations := cmp.Or(f.Whole, f).Destinations
	i := slices.IndexFunc(destinations, func(d flow.NamedDestination) bool { return !d.Properties().Remote })
	if i >= 0 && last.historySize() >= largeFrom {
		previous, _ = last.fetch(ctx, f, destinations[i]) // else all is compressed anew
	}
	return previous
}
