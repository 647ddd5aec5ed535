package change

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/cdckeep/cdckeep/internal/backup"
	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/internal/timeline"
	"github.com/cdckeep/cdckeep/validate"
)

// A pointSearch finds the bytes of a point, which the timeline knows only by their
// checksums, in the live state and in backups. A history only grows until it is compacted, so the start of a later copy serves.
type pointSearch struct {
	plan     *Plan
	backups  []backup.Copy // newest first
	opened   map[string]*validate.Archive
	standard map[string]origin    // by the path in the audit log
	indexes  map[string]fileIndex // by the name that stored gives an origin
}

func (p *Plan) searchPoints(backups []backup.Copy) *pointSearch {
	return &pointSearch{p, backups, map[string]*validate.Archive{}, map[string]origin{}, map[string]fileIndex{}}
}

func (q *pointSearch) assemble(ctx context.Context, point timeline.Point) (origin, error) {
	f := q.plan.flow
	offset := literal(validate.EncodeOffset(point.Entries), flow.Info{})
	files := []validate.ManifestFile{{Name: f.Offset.Location(), Role: validate.RoleOffset, Path: f.Offset.Location(), Size: offset.Size, SHA256: offset.SHA256}}
	sources := map[string]reader{f.Offset.Location(): offset.Open}
	for _, file := range point.Files {
		var link bool
		if sources[file.Path], link = q.find(ctx, file); sources[file.Path] == nil {
			return origin{}, fmt.Errorf("neither the live state nor a backup has the %d bytes that %s held then", file.Size, file.Path)
		}
		if file.Role == validate.RoleHistory && file.Size > 0 {
			// Unlike a backup, a point was only hashed.
			if err := sources[file.Path].eachRecord(ctx, func(validate.Record) error { return nil }); err != nil {
				return origin{}, fmt.Errorf("%s was invalid then: %w", file.Path, err)
			}
		}
		files = append(files, validate.ManifestFile{Name: file.Path, Role: file.Role, Path: file.Path, Size: file.Size, SHA256: file.SHA256, Link: link})
	}
	manifest := validate.Manifest{Format: validate.ManifestFormat, Created: point.Time, Suspect: point.Suspect, SidecarsLeftOut: point.SidecarsLeftOut, Files: files}
	q.copyAccess(ctx, &manifest)
	open := func(name string) (io.ReadCloser, error) { return sources[name]() }
	return origin{name: "the state in the timeline", manifest: manifest, entries: point.Entries, open: open}, nil
}

// copyAccess takes modes and owners, which a point does not hold, from the newest backup.
func (q *pointSearch) copyAccess(ctx context.Context, manifest *validate.Manifest) {
	i := slices.IndexFunc(q.backups, func(b backup.Copy) bool { return b.HasPosition })
	if i < 0 {
		return
	}
	if archive := q.open(ctx, q.backups[i]); archive != nil {
		manifest.Host = archive.Manifest.Host
		stored := indexFiles(archive.Manifest)
		for i, file := range manifest.Files {
			like, found := stored.byPath[file.Path]
			if !found || like.Link {
				like = archive.Manifest.Files[0]
			}
			manifest.Files[i].Mode, manifest.Files[i].UID, manifest.Files[i].GID = like.Mode, like.UID, like.GID
		}
	}
}

// find also reports whether the bytes are those of a link.
func (q *pointSearch) find(ctx context.Context, want audit.File) (reader, bool) {
	tried := map[string]bool{}
	serves := func(source reader, size int64, sha256 string) reader {
		if sha256 != want.SHA256 && (want.Role != validate.RoleHistory || size < want.Size) || tried[sha256] {
			return nil
		}
		if begins, _ := source.beginsWith(ctx, want.Size, want.SHA256); !begins {
			tried[sha256] = sha256 != want.SHA256 // another copy of the right bytes may be whole
			return nil
		}
		return source.prefix(want.Size)
	}
	if live := q.plan.present.At(want.Path); live.Found {
		if found := serves(q.plan.presentVersion(context.WithoutCancel(ctx), live.Store), live.Size, live.SHA256); found != nil {
			return found, live.Mode.Type() == fs.ModeSymlink
		}
	}
	for stored := range q.stored(ctx) {
		for _, file := range q.candidates(stored, want) {
			if file.Role != want.Role { // its path may have changed since
				continue
			}
			if found := serves(stored.content(file).Open, file.Size, file.SHA256); found != nil {
				return found, file.Link
			}
		}
	}
	return nil, false
}

// candidates returns the files of a backup that may serve. Only the very bytes of a sidecar do.
func (q *pointSearch) candidates(stored origin, want audit.File) []validate.ManifestFile {
	if want.Role != validate.RoleSidecar {
		return stored.manifest.Files
	}
	if _, known := q.indexes[stored.name]; !known {
		q.indexes[stored.name] = indexFiles(stored.manifest)
	}
	if file, found := q.indexes[stored.name].find(want); found {
		return []validate.ManifestFile{file}
	}
	return nil
}

// stored yields the backups that can be opened. The standard backup of a compaction may be in a folder that no listing shows.
func (q *pointSearch) stored(ctx context.Context) iter.Seq[origin] {
	return func(yield func(origin) bool) {
		for _, backup := range q.backups {
			if archive := q.open(ctx, backup); archive != nil && !yield(origin{name: backup.Location, manifest: archive.Manifest, open: archive.Open}) {
				return
			}
		}
		for change := range audit.Backward(q.plan.flow.Home) { // the plan has reported any error
			if change.Action != string(ActionCompact) || q.opened[change.Standard] != nil {
				continue
			}
			if _, tried := q.standard[change.Standard]; !tried {
				q.standard[change.Standard], _ = q.plan.openStandard(change.Standard) // one that fails lists no files
			}
			if !yield(q.standard[change.Standard]) {
				return
			}
		}
	}
}

// open returns nil for a backup that cannot be opened: another may serve.
func (q *pointSearch) open(ctx context.Context, backup backup.Copy) *validate.Archive {
	if archive, ok := q.opened[backup.Location]; ok {
		return archive
	}
	archive, err := backup.Open(ctx)
	if err == nil {
		q.plan.closers = append(q.plan.closers, archive)
	}
	q.opened[backup.Location] = archive.Archive
	return archive.Archive
}

// nearest returns the time closest to at, on either side, that can be restored.
func (q *pointSearch) nearest(ctx context.Context, at time.Time) (nearest time.Time, found bool) {
	distance := func(t time.Time) time.Duration { return t.Sub(at).Abs() }
	for _, backup := range q.backups {
		if !found || distance(backup.Created) < distance(nearest) {
			nearest, found = backup.Created, true
		}
	}
	// Points with the same files stand or fall together.
	closest := map[string]timeline.Point{}
	for point, err := range timeline.Points(q.plan.flow, time.Time{}) {
		files := fmt.Sprint(point.Files)
		if other, ok := closest[files]; err == nil && !point.Suspect && state.HoldsPosition(point.Entries) && (!ok || distance(point.Time) < distance(other.Time)) {
			closest[files] = point
		}
	}
	for _, point := range slices.SortedFunc(maps.Values(closest), func(a, b timeline.Point) int { return cmp.Compare(distance(a.Time), distance(b.Time)) }) {
		if found && distance(point.Time) >= distance(nearest) {
			break
		}
		if _, err := q.assemble(ctx, point); err == nil {
			return point.Time, true
		}
	}
	return nearest, found
}
