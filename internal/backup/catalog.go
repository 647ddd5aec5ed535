package backup

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cdckeep/cdckeep/internal/backup/chain"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/work"
	"github.com/cdckeep/cdckeep/validate"
)

// readTimeout is how long a destination may make no progress while it is read.
const readTimeout = 30 * time.Second

// A Depth says which backups are read in full, beyond their manifests.
type Depth int

// UntilLatest and All trust an earlier reading of an object that has not been written to since.
const (
	Manifests   Depth = iota // none, and list none
	UntilLatest              // as far as the newest valid one, and list no older one
	All
	AllUncached
)

// A Catalog is what one destination holds for one flow.
type Catalog struct {
	flow.NamedDestination
	Err     error  // why it could not be read
	Backups []Copy // of the flow's chain, newest first

	others  []Copy // of the flow's offset, but of another chain
	writes  chain.Writes
	writers map[string]bool // of all the backups and records
	unread  *problem.Error  // why there may be more writes
	damaged []damagedRecord
	taken   []string          // every name in use, whoever's
	foreign map[string]string // the offset that each other flow's backup is of, by name

	flow    *flow.Flow
	chain   chain.Chain
	objects []flow.Object
	cache   *cache
	past    flowPast
}

// readEach reads the destinations in parallel, so that a dead one delays no other.
func readEach(ctx context.Context, f *flow.Flow, own chain.Chain, destinations []flow.NamedDestination, depth Depth) catalogs {
	all := make(catalogs, len(destinations))
	var group sync.WaitGroup
	for i, destination := range destinations {
		group.Go(func() { all[i] = readCatalog(ctx, f, own, destination, depth) })
	}
	group.Wait()
	return all
}

// readCatalogs is readEach for the flow's chain, without any part that has proved to be a live host's.
func readCatalogs(ctx context.Context, f *flow.Flow, destinations []flow.NamedDestination, depth Depth) (chain.Chain, catalogs) {
	stored := chain.Read(f)
	all := readEach(ctx, f, stored, destinations, depth)
	if own := stored.WithoutLive(all.writes()); stored.Searched && !sameBackups(own, stored) {
		return own, readEach(ctx, f, own, destinations, min(depth, All))
	}
	return stored, all
}

// ReadLocalCatalogs reads, until their latest backups, the destinations that are quick to ask.
func ReadLocalCatalogs(ctx context.Context, f *flow.Flow) []*Catalog {
	local := slices.DeleteFunc(slices.Clone(f.Destinations), func(d flow.NamedDestination) bool { return d.Properties().Remote })
	_, all := readCatalogs(ctx, f, local, UntilLatest)
	return all
}

// readCatalog reads one destination, and gives up if it stops answering.
func readCatalog(ctx context.Context, f *flow.Flow, own chain.Chain, destination flow.NamedDestination, depth Depth) *Catalog {
	catalog, err := work.Call(ctx, destination.Location(""), readTimeout, func(ctx context.Context) (*Catalog, error) {
		catalog := &Catalog{NamedDestination: withFormerFolders(destination, own.FormerFlows), foreign: map[string]string{}, writers: map[string]bool{}, flow: f, chain: own}
		return catalog, catalog.read(ctx, depth)
	})
	if err != nil {
		return &Catalog{NamedDestination: destination, Err: destinationUnreadable(destination, err), flow: f}
	}
	return catalog
}

func (c *Catalog) read(ctx context.Context, depth Depth) error {
	objects, err := c.List(ctx)
	if err != nil {
		return err
	}
	c.objects = objects
	c.load()
	defer c.cache.save()
	versions := make(map[string]string, len(objects))
	for _, object := range objects {
		versions[object.Name] = object.Version
		c.taken = append(c.taken, strings.TrimSuffix(object.Name, pinSuffix))
	}
	c.cache.keepOnly(versions)
	if depth == AllUncached {
		c.cache.markUnchecked()
	}

	ours, err := c.identifyAll(ctx, depth)
	if err != nil || depth == Manifests {
		return err
	}
	if depth != UntilLatest {
		c.prefetch(ctx, namesOf(ours, func(b Copy) string { return b.Name }), true)
	}
	for _, backup := range ours {
		if backup.OtherChain && depth == UntilLatest {
			continue
		}
		backup, err := c.check(ctx, backup)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return err
		}
		if version, pinned := versions[backup.Name+pinSuffix]; pinned {
			backup.Pinned = true
			backup.Pin, err = c.pinLabel(ctx, backup.Name, version)
			backup.pinUnread = err != nil
		}
		if backup.OtherChain {
			c.others = append(c.others, backup)
			continue
		}
		c.Backups = append(c.Backups, backup)
		if depth == UntilLatest && backup.current() {
			break
		}
	}
	return nil
}

// load reads what the state_dir knows of the catalog's backups.
func (c *Catalog) load() {
	c.cache = loadCache(c.flow.Home.Dir, c.Location(""))
	c.past = newFlowPast(c.flow)
}

// identifyAll notes whose each object is, and returns the backups of the flow's chain or offset, newest first.
func (c *Catalog) identifyAll(ctx context.Context, depth Depth) (ours []Copy, err error) {
	zips := slices.DeleteFunc(slices.Clone(c.objects), func(o flow.Object) bool { return !isZip(o.Name) && !isRecord(o.Name) })
	c.prefetch(ctx, namesOf(zips, func(o flow.Object) string { return o.Name }), false)
	for _, object := range zips {
		known, err := c.identify(ctx, object, depth)
		c.noteWrite(object.Name, known)
		switch owner := known.Identity.Offset; {
		case errors.Is(err, fs.ErrNotExist): // pruned meanwhile
		case err != nil:
			return nil, err
		case isRecord(object.Name):
		case known.neverRead() && depth <= UntilLatest: // it cannot be the newest valid one
		case owner == c.flow.Offset.Location(), c.owns(known), owner == "" && c.flow.Names.Matches(object.Name):
			if depth != Manifests {
				ours = append(ours, c.uncheckedCopy(object, known))
			}
		case owner != "":
			c.foreign[object.Name] = owner
		}
	}
	c.writes = chain.Sorted(c.writes)
	sortCopies(ours)
	return ours, nil
}

func (c *Catalog) noteWrite(name string, known objectInfo) {
	id := known.Identity
	if c.writers[id.Lineage.Writer] = true; known.Summary.Kind != KindStandard && id.GivenName == name {
		c.writes = append(c.writes, known.write(name))
	}
	if link, ok := recordLink(name); ok && known.Checked && !known.Summary.Valid {
		c.writers[link.Writer], c.damaged = true, append(c.damaged, damagedRecord{link, c.Location(name), known.Summary.Problem})
	}
	if known.neverRead() && known.unread != nil && !errors.Is(known.unread, flow.ErrArchived) {
		c.unread = known.unread
	}
}

// owns reports whether a backup is of the flow's chain. A standard one also is if this installation took it under any host name.
func (c *Catalog) owns(known objectInfo) bool {
	id := known.Identity
	return c.chain.Has(id.Lineage.Writer) || known.Summary.Kind == KindStandard && c.chain.Has(chain.WriterID(id.Installation, "", id.Offset))
}

func isZip(name string) bool { return strings.EqualFold(path.Ext(name), ".zip") }

func namesOf[T any](items []T, name func(T) string) []string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = name(item)
	}
	return names
}

// Latest returns the newest valid automatic backup.
func (c *Catalog) Latest() (Copy, bool) {
	if i := slices.IndexFunc(c.Backups, Copy.current); i >= 0 {
		return c.Backups[i], true
	}
	return Copy{}, false
}

// latestIs reports whether the catalog's latest backup is a copy of b.
func (c *Catalog) latestIs(b Copy) bool {
	own, _ := c.Latest()
	return own.Name == b.Name && own.Created.Equal(b.Created)
}

func (b Copy) current() bool { return b.Valid && b.Kind == KindAutomatic && !b.misdated() }

// misdated is true of a backup that only its date orders, and whose date is wrong. It would stay the newest permanently.
func (b Copy) misdated() bool { return b.Sequence == 0 && inFuture(b.Created, time.Now()) }

// add notes a backup that was just stored here and read back, and returns it.
func (c *Catalog) add(object flow.Object, manifest validate.Manifest, entries []validate.Entry) Copy {
	known := infoFromManifest(object, manifest).withVerdict(entries, nil)
	c.objects = append(c.objects, object)
	c.writes = chain.Sorted(c.writes, chain.Writes{known.write(object.Name)})
	c.cache.put(object.Name, known)
	c.cache.save()
	return c.newCopy(object, known)
}

func (c *Catalog) newCopy(object flow.Object, known objectInfo) Copy {
	return c.describe(c.uncheckedCopy(object, known), known)
}

// uncheckedCopy says only whose a backup is and where it belongs. Judging it is left to check, since few are looked at.
func (c *Catalog) uncheckedCopy(object flow.Object, known objectInfo) Copy {
	b := Copy{
		Name: object.Name, Location: c.Location(object.Name), Destination: c.Name, Size: object.Size,
		destination: c.NamedDestination, chain: &c.chain, archivable: object.Archivable,
	}
	if known.unread != nil { // it cannot be checked
		return c.describe(b, known)
	}
	return c.place(b, known)
}

func (c *Catalog) place(b Copy, known objectInfo) Copy {
	b.Summary, b.Identity, b.Version = known.Summary, known.Identity, known.Version
	b.OtherChain = known.Identity.Offset != "" && !c.owns(known)
	if known.Identity.Offset == "" { // with no manifest, the file's time may be that of its damage
		b.Created = c.flow.Names.Time(b.Name, b.Created)
	}
	return b
}

func (c *Catalog) describe(b Copy, known objectInfo) Copy {
	b = c.place(b, known)
	if b.Sequence == 0 {
		b.Lineage.Change = c.past.times().LastBefore(b.Created)
	}
	b.Undone = b.Kind == KindAutomatic && !b.OtherChain && c.past.undone(b.Lineage.Change)
	if b.Unread, b.Archived = known.unread, false; b.Unread != nil {
		b.Archived = errors.Is(b.Unread, flow.ErrArchived)
		b.Valid, b.AsFound, b.Problem, b.Identity = false, false, b.Unread.Message, Identity{}
	}
	if !b.OtherChain {
		b.Suspect = c.past.suspect(b.Suspect, b.Lineage, b.Created)
	}
	b.Good = b.Valid && b.HasPosition && !b.OffsetsOnly && !b.Suspect && !b.Undone && !b.OtherChain
	return b
}
