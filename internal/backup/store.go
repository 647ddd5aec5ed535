package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/cdckeep/cdckeep/internal/archive"
	"github.com/cdckeep/cdckeep/internal/backup/chain"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/work"
	"github.com/cdckeep/cdckeep/validate"
)

const (
	// slowDestinationWait is how long a capture waits for other destinations once one has answered.
	slowDestinationWait = 2 * time.Second
	// writeTimeout is long because syncing a large file reports no progress.
	writeTimeout = 2 * time.Minute
)

// readCatalogs starts to read every destination that is not down, and waits for those that answer in good time.
func (r *run) readCatalogs(ctx context.Context, own chain.Chain) {
	f := r.flow
	if !slices.ContainsFunc(f.Destinations, func(d flow.NamedDestination) bool { return r.options.Down[d.Name] == nil }) {
		r.options.Down = nil
	}
	r.chain, r.catalogs, r.answered = own, nil, nil
	answers := make(chan *Catalog, len(f.Destinations))
	for _, destination := range f.Destinations {
		down, synced := r.options.Down[destination.Name], r.record.Copies[destination.Name]
		catalog, ready := &Catalog{NamedDestination: destination, Err: down}, make(chan struct{})
		r.catalogs = append(r.catalogs, func() *Catalog { <-ready; return catalog })
		go func() {
			if down == nil {
				catalog = readDurable(ctx, f, own, destination, synced)
			}
			close(ready)
			answers <- catalog
		}()
	}

	var deadline <-chan time.Time
	for range r.catalogs {
		select {
		case catalog := <-answers:
			if r.answered = append(r.answered, catalog); catalog.Err == nil && deadline == nil && !r.awaitAll {
				deadline = time.After(slowDestinationWait)
			}
		case <-deadline:
			return
		}
	}
}

// readDurable reads a catalog, and syncs it unless its latest backup has the version that the last run knew to be synced.
// A run that was killed, or whose sync failed, may have left a backup or a folder that only seems safe.
func readDurable(ctx context.Context, f *flow.Flow, own chain.Chain, destination flow.NamedDestination, synced string) *Catalog {
	catalog := readCatalog(ctx, f, own, destination, UntilLatest)
	syncFolder := destination.Properties().Sync
	if latest, found := catalog.Latest(); syncFolder == nil || catalog.Err != nil || found && latest.Version == synced {
		return catalog
	}
	if err := work.Do(ctx, destination.Location(""), writeTimeout, syncFolder); err != nil {
		return &Catalog{NamedDestination: destination, Err: destinationFailed(destination, err)}
	}
	return catalog
}

// An upload is a backup on its way to the destinations.
type upload struct {
	Copy
	zip      *archive.Spool    // of a new backup; nil to read it from where Copy lies
	manifest validate.Manifest // of zip
	alike    alike
}

// storeEverywhere gives the record and any backup to each destination that lacks them, each at its own pace, and
// returns the backup's copies. One that lacks the previous backup too first gets what it missed.
func (r *run) storeEverywhere(ctx context.Context, past record, u upload, previous Copy) ([]Copy, error) {
	copies := make([]Copy, len(r.catalogs))
	warnings := make([][]string, len(r.catalogs))
	failures := work.Parallel(r.catalogs, func(i int, read func() *Catalog) (err error) {
		catalog := read()
		if catalog.Err != nil {
			return catalog.Err
		}
		// The record goes first, so that no suspect backup is ever there without its break.
		if err := catalog.send(ctx, past); err != nil || u.Name == "" {
			return destinationFailed(catalog.NamedDestination, err)
		}
		if own, _ := catalog.Latest(); newestFirst(previous, own) < 0 {
			warnings[i], err = catalog.copyMissed(ctx, func(b Copy) bool { return newestFirst(u.Copy, b) < 0 })
		}
		if err == nil {
			copies[i], err = catalog.store(ctx, u, r.options.Pin != "", r.options.Pin)
		}
		return destinationFailed(catalog.NamedDestination, err)
	})
	for i, read := range r.catalogs {
		catalog := read()
		r.warn(warnings[i]...)
		if damage, ok := errors.AsType[damageError](failures[i]); ok {
			r.retry = []string{damage.Error()} // it is listed as invalid now, so a new one is taken
		} else if errors.Is(failures[i], fs.ErrExist) && r.retry == nil {
			r.retry = []string{} // another writer was quicker to take the name
		}
		if failures[i] == nil && u.Name != "" && !catalog.latestIs(u.Copy) {
			r.result.Written = append(r.result.Written, copies[i].Location)
		}
		if r.options.Down[catalog.Name] == nil {
			r.result.Deliveries[catalog.Name] = failures[i]
		}
	}
	copies = slices.DeleteFunc(copies, func(b Copy) bool { return b.Name == "" })
	return copies, partlyDone(problem.Join(failures...), "the backup is stored", copies)
}

// store makes sure that the destination has the backup, and pins it if asked.
func (c *Catalog) store(ctx context.Context, u upload, pin bool, label string) (Copy, error) {
	return work.Call(ctx, c.Location(""), writeTimeout, func(ctx context.Context) (b Copy, err error) {
		if b, _ = c.Latest(); !c.latestIs(u.Copy) {
			b, err = c.putBackup(ctx, u)
		}
		if err != nil || !pin {
			return b, err
		}
		return b.withPin(ctx, label)
	})
}

func (c *Catalog) putBackup(ctx context.Context, u upload) (_ Copy, err error) {
	if u.zip == nil {
		if u.zip, u.manifest, err = u.download(ctx, c.flow); err != nil {
			return Copy{}, cmp.Or(u.findDamage(ctx, c.flow), err)
		}
		defer u.zip.Discard()
	}
	object, err := c.put(ctx, u.Name, u.zip, u.alike)
	if err != nil {
		return Copy{}, err
	}
	return c.add(object, u.manifest, u.Positions), nil
}

// download checks the very bytes that will be sent on, since a disk can damage them without a trace in the metadata.
func (b Copy) download(ctx context.Context, f *flow.Flow) (*archive.Spool, validate.Manifest, error) {
	zip, err := archive.Download(ctx, f.Home, b.destination, b.Name)
	if err != nil {
		return nil, validate.Manifest{}, err
	}
	verified, err := archive.NewVerifiedReader(ctx, zip.Content(), zip.Content().Size())
	if err != nil {
		zip.Discard()
		return nil, validate.Manifest{}, fmt.Errorf("%s was read wrongly: %w", b.Location, err)
	}
	return zip, verified.Manifest, nil
}

// CatchUp gives a destination that was down the backups that it missed. It takes
// no lock, so that however long it waits, the flow's next backup does not.
func CatchUp(ctx context.Context, f *flow.Flow, destination flow.NamedDestination) error {
	_, all := readCatalogs(ctx, f, []flow.NamedDestination{destination}, UntilLatest)
	if all[0].Err != nil {
		return all[0].Err
	}
	began := time.Now() // a backup that is being stored now is that run's to deliver
	_, err := all[0].copyMissed(ctx, func(b Copy) bool { return b.Created.Before(began) })
	return destinationFailed(destination, err)
}

// copyMissed copies from the other destinations all that is wanted and newer than the catalog's latest.
// It goes oldest first, so it can be resumed, and skips what is damaged.
func (c *Catalog) copyMissed(ctx context.Context, wanted func(Copy) bool) (warnings []string, err error) {
	own, _ := c.Latest()
	others := slices.DeleteFunc(slices.Clone(c.flow.Destinations), func(d flow.NamedDestination) bool { return d.Name == c.Name })
	var missed []Copy
	for _, other := range readEach(ctx, c.flow, c.chain, others, All) {
		for _, b := range other.Backups {
			known := slices.Contains(c.taken, b.Name) || slices.ContainsFunc(missed, func(m Copy) bool { return m.Name == b.Name })
			if b.Valid && b.Kind == KindAutomatic && b.GivenName == b.Name && !known && !b.misdated() && newestFirst(b, own) < 0 && wanted(b) {
				missed = append(missed, b)
			}
		}
	}
	sortCopies(missed)

	for _, b := range slices.Backward(missed) {
		_, err := c.store(ctx, upload{Copy: b}, b.Pinned, b.Pin)
		switch {
		case errors.As(err, new(damageError)):
			warnings = append(warnings, err.Error())
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrExist): // pruned there, or stored here, meanwhile
		case err != nil:
			return warnings, err
		}
	}
	return warnings, context.Cause(ctx)
}
