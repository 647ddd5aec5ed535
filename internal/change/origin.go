package change

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/cdckeep/cdckeep/internal/archive"

	"github.com/cdckeep/cdckeep/internal/backup"
	"github.com/cdckeep/cdckeep/internal/disk"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/keyring"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/timeline"
	"github.com/cdckeep/cdckeep/internal/work"
	"github.com/cdckeep/cdckeep/validate"
)

// liveHistoryFrom is the size from which a history is taken from the live file. A smaller backup is checked in full.
const liveHistoryFrom = 1 << 20

// An origin is a stored state that a change reads from.
type origin struct {
	name     string
	manifest validate.Manifest
	entries  []validate.Entry
	open     func(member string) (io.ReadCloser, error)
	// A dump has only the entries that were chosen from it: those of a whole connector, or one.
	dump, wholeConnector bool
}

// suspectAt is the origin's time, but never before the breaks that it is known to follow.
func (o origin) suspectAt() time.Time {
	times := []time.Time{o.manifest.Created}
	if o.manifest.Lineage != nil {
		times = append(times, o.manifest.Lineage.OpenBreaks...)
	}
	return slices.MaxFunc(times, time.Time.Compare)
}

func (p *Plan) openOrigin(ctx context.Context, request RestoreRequest) (origin, error) {
	if request.File != "" {
		return p.openFile(ctx, request)
	}
	listing := backup.List(ctx, p.flow, backup.All)
	obstacle := p.chain.Obstacle
	p.chain = listing.Chain // which may have learnt of a live host
	if request.Backup != "" {
		copies, err := listing.Find(request.Backup)
		if err != nil {
			return origin{}, err
		}
		if refusal := listing.CheckOwn(copies[0]); refusal != nil && !request.Foreign {
			return origin{}, refusal.With("to restore it all the same, add %s", problem.Option("foreign"))
		}
		if b := copies[0]; b.OtherChain {
			p.warn("other-chain", "this backup is from host %s, and is not known to be of this pipeline", b.Host)
		}
		return p.openCopies(ctx, listing, copies)
	}
	if obstacle != nil && obstacle.Code != backup.NotCompared {
		return origin{}, obstacle
	}
	if request.LastGood {
		from, err := p.openLastGood(ctx, listing, request.Entry)
		if _, notListed := listing.Find(from.name); err == nil && (notListed == nil || obstacle != nil) { // else the timeline knows it for the last
			err = p.checkNoLaterNeedsKey(listing, from)
		}
		p.warnOfUnsearched(listing, from.manifest.Created, time.Time{})
		return from, err
	}
	at, err := timeline.ParseTime(request.At, time.Now())
	if err != nil {
		return origin{}, err
	}
	from, err := p.openAt(ctx, listing, at)
	p.warnOfUnsearched(listing, from.manifest.Created, at)
	return from, err
}

// checkNoLaterNeedsKey keeps a forgotten key from sending a connector back to the last backup before encryption.
func (p *Plan) checkNoLaterNeedsKey(listing backup.Listing, chosen origin) error {
	for _, obstacle := range listing.ReadErrors(chosen.manifest.Created, time.Time{}) {
		if keyring.IsKeyProblem(obstacle) {
			return problem.From(problem.Join(obstacle)).
				With("it is newer than all that can be read; to do without it, restore a backup by its name from: %s", p.flow.Step("list"))
		}
	}
	return nil
}

func (p *Plan) warnOfUnsearched(listing backup.Listing, chosen, until time.Time) {
	for _, obstacle := range listing.ReadErrors(chosen, until) {
		p.warn(obstacle.Code, "there may be a closer backup where we could not look: %s", obstacle.Message)
	}
}

// restorable returns the valid backups that hold a position, newest first.
func restorable(listing backup.Listing) []backup.Copy {
	return slices.DeleteFunc(slices.Clone(listing.Backups), func(b backup.Copy) bool { return !b.Valid || !b.HasPosition })
}

// openCopies returns the first copy of a backup that proves valid when read in full.
func (p *Plan) openCopies(ctx context.Context, listing backup.Listing, copies []backup.Copy) (origin, error) {
	failure := problem.Fail("backup-invalid", "%s is invalid and cannot be restored", copies[0].Name)
	for _, backup := range copies {
		zip, err := backup.Open(ctx)
		if err == nil {
			p.closers = append(p.closers, zip)
			var from origin
			if from, err = p.checkedCopy(ctx, backup, zip.Reader); err == nil {
				from.manifest.Suspect = backup.Suspect // an ack may have cleared it
				return from, nil
			}
		}
		failure = failure.With("%s: %v", backup.Location, err)
	}
	if err := listing.CheckReachable(ctx, copies); err != nil {
		return origin{}, err
	}
	return origin{}, failure.Then("choose another from: %s", p.flow.Step("list"))
}

// checkedCopy does not unpack the histories of a valid backup if the live ones begin with the same bytes, as they mostly do.
func (p *Plan) checkedCopy(ctx context.Context, b backup.Copy, zip archive.Reader) (origin, error) {
	sources := map[string]reader{}
	for _, file := range zip.Manifest.Files {
		if file.Role == validate.RoleHistory && b.Valid && file.Size >= liveHistoryFrom {
			if sources[file.Name] = p.liveStart(ctx, file.Path, file.Size, file.SHA256); sources[file.Name] == nil {
				return checked(b.Name, zip.Archive)
			}
		}
	}
	if len(sources) == 0 {
		return checked(b.Name, zip.Archive)
	}
	from := origin{name: b.Name, manifest: zip.Manifest, entries: b.Positions, open: func(member string) (io.ReadCloser, error) {
		if source := sources[member]; source != nil {
			return source()
		}
		return zip.Open(member)
	}}
	return from, zip.VerifyOnly(func(file validate.ManifestFile) bool { return sources[file.Name] == nil })
}

func (p *Plan) openFile(ctx context.Context, request RestoreRequest) (origin, error) {
	path := request.File
	file, info, err := disk.OpenRegular(path, 0)
	if err != nil {
		return origin{}, problem.Fail("backup-not-found", "cannot read what is to be restored: %w", err).
			Then("give the path of a zip, an offset file or a dump of the offsets topic")
	}
	p.closers = append(p.closers, file)
	content := io.NewSectionReader(work.ReaderAt(ctx, file), 0, info.Size())
	if keyring.IsEncrypted(content) {
		keys := request.Keys
		if keys == nil {
			keys = p.flow.Keys
		}
		content, err = keyring.Join(keys...).Decrypt(path, content, content.Size())
		if failure := problem.From(err); keyring.IsKeyProblem(failure) {
			return origin{}, failure.Then("%s", keyring.HintFile)
		} else if err != nil {
			return origin{}, unrestorable(path, err)
		}
	}
	var from origin
	zip, err := validate.OpenForeignArchive(content, content.Size())
	if finding, ok := errors.AsType[validate.Finding](err); ok && finding.Code == "offset-is-dump" {
		return p.fromDump(validate.File(path, content, content.Size()), request.Entry)
	}
	if err == nil {
		from, err = checked(path, zip)
	}
	if err != nil {
		return origin{}, unrestorable(path, err)
	}
	if m := from.manifest; m.Format > 0 && m.Offset != p.flow.Offset.Location() {
		p.note("other-offset", "it is a backup of %s on %s, as flow %s", m.Offset, m.Host, m.Flow)
	}
	return from, nil
}

func unrestorable(path string, err error) error {
	failure := problem.Fail("backup-invalid", "%s cannot be restored: %w", path, err)
	if finding, ok := errors.AsType[validate.Finding](err); ok {
		failure = failure.With("%s", finding.Hint)
	}
	return failure.Then("see what it holds with: %s", problem.Step{Action: "validate", Target: []string{path}})
}

func checked(name string, zip *validate.Archive) (origin, error) {
	report := zip.Check()
	return origin{name: name, manifest: zip.Manifest, entries: report.Entries, open: zip.Open}, report.Findings.Err()
}

func (o origin) content(file validate.ManifestFile) flow.Content {
	content := flow.Content{
		Info:   flow.Info{Size: file.Size},
		SHA256: file.SHA256,
		Open:   func() (io.ReadCloser, error) { return o.open(file.Name) },
	}
	if mode, err := strconv.ParseUint(file.Mode, 8, 32); err == nil {
		content.Mode = fs.FileMode(mode).Perm()
	}
	if file.Link && file.Role == validate.RoleSidecar {
		content.Mode |= fs.ModeSymlink
	}
	// User numbers mean nothing on another host.
	if host, _ := os.Hostname(); host == o.manifest.Host && file.UID != nil && file.GID != nil {
		content.Owner = &flow.Owner{UID: *file.UID, GID: *file.GID}
	}
	return content
}

// offset is for an origin that holds a position.
func (o origin) offset() flow.Content {
	i := slices.IndexFunc(o.manifest.Files, func(f validate.ManifestFile) bool { return f.Role == validate.RoleOffset })
	return o.content(o.manifest.Files[i])
}
