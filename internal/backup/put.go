package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/cdckeep/cdckeep/internal/archive"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/keyring"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/internal/work"
)

// remoteReadBack is how much of a new object's end is fetched from another host, to see that it has arrived.
const remoteReadBack = 64 << 10

// An alike is a stored object with whose first bytes, so many, a new one should begin.
type alike struct {
	name string
	size int64
}

// put stores a zip or a record, and reads it back.
func (c *Catalog) put(ctx context.Context, name string, spool *archive.Spool, before alike) (_ flow.Object, err error) {
	properties, content := c.Properties(), spool.Content()
	if properties.PutAlike != nil && slices.Contains(c.taken, before.name) {
		err = properties.PutAlike(ctx, name, content, before.name, before.size)
	} else {
		err = c.Put(ctx, name, content)
	}
	if err != nil {
		return flow.Object{}, err
	}
	// S3 and SSH check what they carry, so there its size and its end are enough. Verify reads the rest.
	from, sum := int64(0), spool.SHA256()
	if properties.Remote && content.Size() > remoteReadBack {
		from = content.Size() - remoteReadBack
		if _, sum, err = state.Digest(io.NewSectionReader(content, from, remoteReadBack), nil); err != nil {
			return flow.Object{}, err
		}
	}
	return readBack(ctx, c, name, from, sum)
}

// readBack makes sure that an object has this SHA-256 from an offset to its end, and deletes one that has not.
func readBack(ctx context.Context, destination flow.Destination, name string, from int64, sha256 string) (flow.Object, error) {
	stored, err := destination.Open(ctx, name)
	if err != nil {
		return flow.Object{}, fmt.Errorf("%s cannot be read back: %w", name, err)
	}
	defer stored.Close()
	_, sum, err := state.Digest(work.Reader(ctx, io.NewSectionReader(stored, from, max(0, stored.Stat().Size-from))), nil)
	if err == nil && sum != sha256 || errors.Is(err, keyring.ErrDamaged) {
		err = errors.Join(fmt.Errorf("%s reads back differently from how it was written", name), destination.Delete(ctx, name))
	}
	return stored.Stat(), err
}
