package backup

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/cdckeep/cdckeep/internal/backup/chain"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/keyring"
	"github.com/cdckeep/cdckeep/internal/problem"
)

// A Listing is every copy of a flow's backups that could be reached.
type Listing struct {
	Backups      []Copy // of the flow's chain, newest first; copies of one backup in the order of the config
	Others       []Copy // likewise, of other chains at the same offset
	Chain        chain.Chain
	OtherWriters []OtherWriter
	Problems     []*problem.Error // one for each destination that could not be read
	// OtherOffsets are the offsets, other than the flow's, of which its own folders
	// hold backups. There are some after the flow's offset has been moved.
	OtherOffsets []string

	flow    *flow.Flow
	failed  []flow.NamedDestination // the destination of each of Problems
	foreign map[string]string
	// keyProblems say why objects cannot be decrypted. A record among them may hide whose the backups are.
	keyProblems    []*problem.Error
	damagedRecords []damagedRecord // that no other in the same destination replaces
}

// List reads the flow's destinations and the standard backup folder.
func List(ctx context.Context, f *flow.Flow, depth Depth) Listing {
	listing := Listing{Backups: []Copy{}, flow: f, foreign: map[string]string{}}
	own, all := readCatalogs(ctx, f, append(slices.Clone(f.Destinations), f.Standard), depth)
	listing.Chain, listing.OtherWriters = own, otherWriters(f, own, all.writes())
	for i, catalog := range all {
		if catalog.Err != nil {
			listing.Problems = append(listing.Problems, problem.From(catalog.Err))
			listing.failed = append(listing.failed, catalog.NamedDestination)
		}
		listing.Backups, listing.Others = append(listing.Backups, catalog.Backups...), append(listing.Others, catalog.others...)
		if err := catalog.KeyProblem(); err != nil {
			listing.keyProblems = append(listing.keyProblems, problem.From(err))
		}
		listing.damagedRecords = append(listing.damagedRecords, catalogs{catalog}.damagedRecords()...)
		maps.Copy(listing.foreign, catalog.foreign)
		if i < len(f.Destinations) {
			listing.OtherOffsets = slices.AppendSeq(listing.OtherOffsets, maps.Values(catalog.foreign))
		}
	}
	dateUnread(listing.Backups)
	sortCopies(listing.Backups)
	sortCopies(listing.Others)
	for i, b := range listing.Others {
		listing.Others[i].Foreign = listing.CheckOwn(b) != nil
	}
	slices.Sort(listing.OtherOffsets)
	listing.OtherOffsets = slices.Compact(listing.OtherOffsets)
	return listing
}

// Find returns the copies of the backup with the given name or location, which may be of another chain.
func (l Listing) Find(name string) ([]Copy, error) {
	name = plainName(name)
	for _, backups := range [][]Copy{l.Backups, l.Others} {
		if copies := slices.DeleteFunc(slices.Clone(backups), func(b Copy) bool { return b.Name != name && plainName(b.Location) != name }); len(copies) > 0 {
			return copies, nil
		}
	}
	if owner, ok := l.foreign[name]; ok {
		return nil, l.explain(problem.Fail("backup-foreign", "%s is a backup of another offset", name).
			With("it is of %s; this flow's offset is %s", owner, l.flow.Offset.Location()).
			With("to move that state here, run: %s", l.flow.Step("restore", "from=PATH")))
	}
	return nil, cmp.Or(cannotTell(name, l.Problems), l.explain(problem.Fail("backup-not-found", "%s is not among this flow's backups", name)))
}

// plainName is the same for a name or location whether or not that copy is encrypted.
func plainName(name string) string { return strings.TrimSuffix(name, keyring.Suffix) }

// CheckOwn refuses an automatic backup that another live host may have written, once the flow knows its own chain.
func (l Listing) CheckOwn(b Copy) *problem.Error {
	if !b.OtherChain || b.Kind != KindAutomatic || b.Sequence == 0 || l.Chain.Uncompared {
		return nil
	}
	return problem.Refuse("backup-foreign", "%s is of another chain of backups, which host %s writes", b.Name, b.Host).
		Then("choose one of this flow's own; or, if that host is gone and this one replaces it, first run: %s", l.flow.Step("adopt"))
}

// FindIn returns the copy of a backup that one destination holds.
func (l Listing) FindIn(destination, name string) (Copy, error) {
	if i := slices.IndexFunc(l.failed, func(d flow.NamedDestination) bool { return d.Name == destination }); i >= 0 {
		return Copy{}, l.Problems[i]
	}
	copies, err := l.Find(name)
	if err != nil {
		return Copy{}, err
	}
	if i := slices.IndexFunc(copies, func(b Copy) bool { return b.Destination == destination }); i >= 0 {
		return copies[i], nil
	}
	return Copy{}, problem.Fail("backup-not-found", "destination %q has no copy of %s", destination, copies[0].Name).Then("leave the destination out")
}

// LastGood returns the copies of the newest automatic backup that can be trusted.
func (l Listing) LastGood() ([]Copy, error) {
	good := slices.DeleteFunc(slices.Clone(l.Backups), func(b Copy) bool { return b.Kind != KindAutomatic || !b.Restorable(l.flow) })
	if len(good) == 0 {
		return nil, cmp.Or(l.Incomplete("the last good backup", time.Time{}), l.explain(problem.Fail("no-good-backup", "this flow has no good automatic backup")))
	}
	// If all are dated in the future, it is our clock that is wrong.
	newest := max(0, slices.IndexFunc(good, func(b Copy) bool { return !b.misdated() }))
	return l.Find(good[newest].Name)
}

func (l Listing) explain(failure *problem.Error) error {
	if len(l.OtherOffsets) > 0 {
		return failure.With("its folder holds backups of %s, which is not its offset", strings.Join(l.OtherOffsets, " and ")).
			Then("if the offset has moved, take them over with: %s", l.flow.Step("adopt"))
	}
	if len(l.Backups) == 0 && len(l.flow.Destinations) > 0 {
		failure = failure.With("if the flow has been renamed, take over its backups with: %s", l.flow.Step("adopt", "former_name=NAME")).
			With("if every backup is lost, write the last position that you know with: %s", l.flow.Step("seed"))
	}
	return failure.Then("see what there is with: %s", l.flow.Step("list"))
}

// Incomplete says why a backup that was not found may exist all the same: a destination cannot be asked, or a backup
// cannot be read. It is nil if all was searched. Unless until is zero, backups made after it do not matter.
func (l Listing) Incomplete(sought string, until time.Time) error {
	return cannotTell(sought, l.ReadErrors(time.Time{}, until))
}

// ReadErrors says what may hide a backup made after since: the newest one of which no copy can be read, and
// each destination that cannot be asked. Unless until is zero, backups made after it do not matter.
func (l Listing) ReadErrors(since, until time.Time) []*problem.Error {
	for _, b := range l.Backups {
		if b.Unread != nil && b.Created.After(since) && (until.IsZero() || !b.Created.After(until)) &&
			!slices.ContainsFunc(l.Backups, func(other Copy) bool { return other.Name == b.Name && other.Valid }) {
			return append([]*problem.Error{b.Unread}, l.Problems...)
		}
	}
	if l.Chain.Uncompared {
		return slices.Concat(l.keyProblems, l.Problems)
	}
	return l.Problems
}

// searched reports whether the listing knows what there is at a location, be it nothing.
func (l Listing) searched(location string) bool {
	plain := plainName(location)
	return !slices.ContainsFunc(l.failed, func(d flow.NamedDestination) bool { return plainName(d.Location(path.Base(plain))) == plain }) &&
		!slices.ContainsFunc(l.Backups, func(b Copy) bool { return b.Location == location && b.Unread != nil })
}

// CheckReachable is for a backup whose copies have all failed to open. It reads them again, and says
// why a valid copy may be stored all the same. It is nil if every copy is known to be invalid.
func (l Listing) CheckReachable(ctx context.Context, copies []Copy) error {
	var obstacles []*problem.Error
	for _, b := range copies {
		switch now, err := b.recheck(ctx, l.flow); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			obstacles = append(obstacles, destinationUnreadable(b.destination, err))
		case now.Unread != nil:
			return now.Unread
		}
	}
	return cannotTell("a valid copy of "+copies[0].Name, append(obstacles, l.Problems...))
}

// dateUnread gives each copy that cannot be read the time of one that can, so that they are listed together.
// Without the cache, it has only the time at which it was stored.
func dateUnread(backups []Copy) {
	read := map[string]Copy{}
	for _, b := range backups {
		if b.Valid {
			read[b.Name] = b
		}
	}
	for i, b := range backups {
		if known, ok := read[b.Name]; ok && b.Unread != nil {
			backups[i].Created, backups[i].Sequence, backups[i].Writer = known.Created, known.Sequence, known.Writer
		}
	}
}
