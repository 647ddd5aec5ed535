package backup

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"time"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/work"
)

const (
	pinSuffix  = ".pin"
	pinFormat  = 1
	maxPinSize = 64 << 10

	alreadyPinned = "already-pinned"
)

// A pin is a marker beside its backup. Its presence protects the backup, even if it cannot be read.
type pin struct {
	Format  int       `json:"format"`
	Label   string    `json:"label"`
	Created time.Time `json:"created"`
}

// Pin protects every copy of a backup from retention. It returns the copies that it has pinned, even with an error.
func Pin(ctx context.Context, f *flow.Flow, name, label string) ([]Copy, error) {
	finish := func(b Copy, err error) error {
		if err == nil || problem.From(err).Code == alreadyPinned {
			return err
		}
		return retryPinLater(f, b.Name, label, err)
	}
	return eachCopy(ctx, f, name, finish, func(ctx context.Context, b Copy) (Copy, error) {
		if b.Pinned && !b.pinUnread && label != "" && label != b.Pin {
			return b, problem.Fail(alreadyPinned, "%s is already pinned as %q", b.Name, b.Pin).
				Then("to change the label, first run: %s", problem.Step{Action: "unpin", Target: append(f.Args(), b.Name)})
		}
		return b.withPin(ctx, label)
	})
}

// Unpin hands every copy of a backup back to retention, and returns the copies.
func Unpin(ctx context.Context, f *flow.Flow, name string) ([]Copy, error) {
	finish := func(b Copy, err error) error {
		return cmp.Or(err, updateFailedPins(f, func(labels map[string]string) { delete(labels, b.Name) }))
	}
	return eachCopy(ctx, f, name, finish, func(ctx context.Context, b Copy) (Copy, error) {
		b.Pinned, b.Pin = false, ""
		return b, b.destination.Delete(ctx, b.Name+pinSuffix)
	})
}

// eachCopy updates the copies of a backup, then has finish see how that went, all under the lock.
func eachCopy(ctx context.Context, f *flow.Flow, name string, finish func(Copy, error) error, update func(context.Context, Copy) (Copy, error)) ([]Copy, error) {
	unlock, err := f.Home.LockBackups(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	listing := List(ctx, f, All)
	copies, err := listing.Find(name)
	if err != nil {
		return nil, err
	}
	if refusal := listing.CheckOwn(copies[0]); refusal != nil {
		return nil, refusal
	}
	var done []Copy
	for _, backup := range copies {
		updated, failure := work.Call(ctx, backup.destination.Location(""), readTimeout, func(ctx context.Context) (Copy, error) {
			return update(ctx, backup)
		})
		if failure == nil {
			done = append(done, updated)
			continue
		}
		if problem.From(failure).Code != alreadyPinned {
			failure = destinationFailed(backup.destination, failure)
		}
		err = problem.Join(err, failure)
	}
	for _, unreached := range listing.Problems {
		err = problem.Join(err, unreached)
	}
	return done, finish(copies[0], partlyDone(err, "it is done", done))
}

// withPin pins this copy, unless it is pinned already. The caller holds the backups lock.
func (b Copy) withPin(ctx context.Context, label string) (Copy, error) {
	if b.Pinned {
		return b, nil
	}
	marker, err := json.Marshal(pin{Format: pinFormat, Label: label, Created: time.Now().UTC()})
	if err == nil {
		err = b.destination.Put(ctx, b.Name+pinSuffix, bytes.NewReader(append(marker, '\n')))
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return b, err
	}
	b.Pinned, b.Pin = true, label
	return b, nil
}

// pinLabel returns the label of a backup's pin, which is listed with this version. It fetches each version once.
func (c *Catalog) pinLabel(ctx context.Context, backup, version string) (string, error) {
	name := backup + pinSuffix
	if known, ok := c.cache.Objects[name]; ok {
		return known.Label, nil
	}
	blob, err := c.Open(ctx, name)
	if err != nil {
		return "", err
	}
	defer blob.Close()
	var marker pin
	if err = json.NewDecoder(io.NewSectionReader(blob, 0, maxPinSize)).Decode(&marker); err == nil {
		c.cache.put(name, objectInfo{Version: version, Label: marker.Label})
	}
	return marker.Label, err
}
