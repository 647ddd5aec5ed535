package backup

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cdckeep/cdckeep/internal/archive"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/keyring"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/work"
)

// maxReaders leaves the cores of a large host to its connectors.
const maxReaders = 4

// identify learns whose an object is, from the cache or from its manifest.
// One that has only been seen archived is tried again, except by the frequent readings to the depth UntilLatest.
func (c *Catalog) identify(ctx context.Context, object flow.Object, depth Depth) (objectInfo, error) {
	again := depth == AllUncached && c.isLastRecord(object.Name) // no check follows for a record
	if known, ok := c.cache.Objects[object.Name]; ok && !again && (!known.neverRead() || depth <= UntilLatest) {
		return known, nil
	}
	return c.inspect(ctx, object, false)
}

// check completes what is known of a backup by reading all of it.
func (c *Catalog) check(ctx context.Context, backup Copy) (Copy, error) {
	if backup.Unread != nil {
		return backup, nil
	}
	if known := c.cache.Objects[backup.Name]; known.Checked && (!backup.archivable || c.opens(ctx, backup.Name)) {
		return c.describe(backup, known), nil
	}
	return c.checkUncached(ctx, backup)
}

func (c *Catalog) opens(ctx context.Context, name string) bool {
	blob, err := c.Open(ctx, name)
	return err == nil && blob.Close() == nil
}

func (c *Catalog) checkUncached(ctx context.Context, backup Copy) (Copy, error) {
	known, err := c.inspect(ctx, flow.Object{Name: backup.Name, Modified: backup.Created, Version: backup.Version}, true)
	return c.describe(backup, known), err
}

// inspect reports a local file whose disk fails as invalid, but does not remember
// it so. Over a network, such a failure says nothing of the backup, and is an error.
func (c *Catalog) inspect(ctx context.Context, object flow.Object, inFull bool) (objectInfo, error) {
	known, err := c.fetchInfo(ctx, object.Name, inFull)
	if err == nil {
		c.cache.put(object.Name, known)
		return known, nil
	}
	if unread := unreadProblem(err); unread != nil {
		return c.noteUnread(object, unread), nil
	}
	c.cache.drop(object.Name)
	if errors.Is(err, fs.ErrNotExist) || c.Properties().Remote {
		return objectInfo{}, err
	}
	return infoFromListing(object).withVerdict(nil, err), context.Cause(ctx)
}

// noteUnread keeps what was known of an object, but has it checked again once it can be read.
// The cache gains an entry only for an archived one: another user may be allowed to read what we are not.
func (c *Catalog) noteUnread(object flow.Object, unread *problem.Error) objectInfo {
	known, cached := c.cache.Objects[object.Name]
	if !cached {
		known = infoFromListing(object)
	}
	if known.Checked || !cached && errors.Is(unread, flow.ErrArchived) {
		known.Checked = false
		c.cache.put(object.Name, known)
	}
	known.unread = unread
	return known
}

// prefetch fills the cache on several cores with what identify or check would
// fetch one by one. It leaves to them whatever fails.
func (c *Catalog) prefetch(ctx context.Context, names []string, inFull bool) {
	names = slices.DeleteFunc(names, func(name string) bool {
		known, ok := c.cache.Objects[name]
		return ok && (known.Checked || !inFull)
	})
	if c.Properties().Remote || len(names) < 2 {
		return
	}
	var next atomic.Int64
	var putting sync.Mutex
	work.Parallel(make([]struct{}, min(runtime.GOMAXPROCS(0), maxReaders)), func(int, struct{}) error {
		for n := next.Add(1); int(n) <= len(names) && ctx.Err() == nil; n = next.Add(1) {
			if known, err := c.fetchInfo(ctx, names[n-1], inFull); err == nil {
				putting.Lock()
				c.cache.put(names[n-1], known)
				putting.Unlock()
			}
		}
		return nil
	})
}

// fetchInfo fails only if the object cannot be read. What is wrong with its bytes is in the objectInfo.
func (c *Catalog) fetchInfo(ctx context.Context, name string, inFull bool) (objectInfo, error) {
	blob, err := c.Open(ctx, name)
	if err != nil {
		return objectInfo{}, err
	}
	defer blob.Close()
	source := &errorRecorder{ReaderAt: blob}
	known := readInfo(ctx, source, blob.Stat(), inFull)
	if errors.Is(source.err, keyring.ErrDamaged) {
		return known.withVerdict(nil, source.err), context.Cause(ctx)
	}
	return known, cmp.Or(source.err, context.Cause(ctx))
}

func readInfo(ctx context.Context, source io.ReaderAt, object flow.Object, inFull bool) objectInfo {
	if isRecord(object.Name) {
		return recordInfo(work.ReaderAt(ctx, source), object)
	}
	zip, err := archive.NewReader(ctx, source, object.Size)
	if err != nil {
		return infoFromListing(object).withVerdict(nil, err)
	}
	known := infoFromManifest(object, zip.Manifest)
	if !inFull {
		return known
	}
	report := zip.Check()
	known = known.withVerdict(report.Entries, report.Findings.Err())
	known.Summary.AsFound = zip.Manifest.Damaged && !report.Valid && zip.Verify() == nil
	return known
}

// An errorRecorder tells a failed read from bad bytes, which validate reports alike.
type errorRecorder struct {
	io.ReaderAt
	err error
}

func (r *errorRecorder) ReadAt(p []byte, offset int64) (int, error) {
	n, err := r.ReaderAt.ReadAt(p, offset)
	if err != nil && !errors.Is(err, io.EOF) && offset >= 0 {
		r.err = err
	}
	return n, err
}

// unreadProblem explains a failure to read that concerns one object and says nothing of its bytes. It is nil for any other.
func unreadProblem(err error) *problem.Error {
	switch {
	case errors.Is(err, flow.ErrArchived), keyring.IsKeyProblem(problem.From(err)):
		return problem.From(err)
	case errors.Is(err, fs.ErrPermission):
		return problem.Fail("backup-unreadable", "cannot %w", err).Then("let this user or login read it")
	}
	return nil
}
