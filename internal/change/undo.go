package change

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/cdckeep/cdckeep/internal/archive"
	"github.com/cdckeep/cdckeep/internal/backup"
	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/disk"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/validate"
)

// Undo plans to take back the last change, or the interrupted ones. It touches only the files and entries that they did.
// If id is not empty, it takes back that change or nothing.
func Undo(ctx context.Context, f *flow.Flow, id string) (*Plan, error) {
	return plan(ctx, f, ActionUndo, func(p *Plan) error {
		log, err := audit.ReadForUndo(f)
		if err != nil {
			return err
		}
		changes, kind := log.Open(), "interrupted "
		if last, found := log.Undoable(); found && len(changes) == 0 {
			changes, kind = []audit.Change{last}, ""
		}
		if len(changes) == 0 {
			return problem.Fail("nothing-to-undo", "no change to this flow is on record").
				Then("to go back to a backup, see: %s", f.Step("list"))
		}
		undone := changes[0]
		if err := checkNamed(f, log, undone, id); err != nil {
			return err
		}
		if undone.Writer != "" && backup.List(ctx, f, backup.Manifests).Chain.Disowns(undone.Writer) {
			return problem.Refuse("change-foreign", "the last change on record, the %s of %s, was made to another host's pipeline", undone.Action, undone.Time.Format(time.RFC3339)).
				Then("to go back to a backup, see: %s", f.Step("list"))
		}
		if inOtherStore(f, undone) {
			return problem.Refuse("config-changed", "the last change on record, the %s of %s, was made to %s, which the flow no longer names", undone.Action, undone.Time.Format(time.RFC3339), undone.MadeTo).
				Then("to undo it there, put that offset back in the config; to go back to a backup here, see: %s", f.Step("list"))
		}
		p.Source, p.entries, p.rewritesTopics = undone.ID, undone.Before.Entries, slices.ContainsFunc(changes, replacedHistory)
		p.Summary = fmt.Sprintf("undo the %s of %s by %s", kind+undone.Action, undone.Time.Format(time.RFC3339), undone.Who)
		p.Consequence = "What that " + undone.Action + " changed will be exactly as it was before."
		if original, reversed := log.Original(undone); reversed && undone.Made() {
			p.Redo, p.Summary = true, fmt.Sprintf("redo the %s of %s by %s", original.Action, original.Time.Format(time.RFC3339), original.Who)
			p.Consequence = "The state will again be as that " + original.Action + " left it."
		}

		for i, change := range changes {
			from, err := p.openStandard(change.Standard)
			// An interrupted change has kept the files that it replaced, so it may do without.
			if err != nil && change.Outcome != audit.Interrupted {
				return err
			}
			if p.target, err = p.target.withFormer(p.flow, change.Intent, from); err != nil {
				return err
			}
			if i == 0 && from.manifest.Damaged {
				p.warn("target-damaged", "the state was damaged before that %s, and will be again: the connector will fail, or make a first start", undone.Action)
			}
		}
		moved, err := p.keepAppended(ctx, log, undone, p.unexplained(changes))
		if err != nil {
			return err
		}
		return p.keepOthersProgress(ctx, changes, moved)
	})
}

// checkNamed refuses to undo one change in the place of another. A change that only repeated it stands for it.
func checkNamed(f *flow.Flow, log audit.Log, undone audit.Change, id string) error {
	if last, _ := log.Last(); id == "" || id == undone.ID || id == last.ID && undone.Made() {
		return nil
	}
	outline, _ := audit.ReadOutline(f.Home) // the log has just been read
	for named := range audit.BackwardAll(f) {
		switch {
		case named.ID != id:
		case outline.Undone[id] || log.Undone()[id]: // the second for that of a former home
			return problem.Refuse("already-made", "%s has been undone already", describeChange(named)).Then("see by whom with: %s", f.Step("log"))
		default:
			return problem.Refuse("not-last-change", "%s is no longer the last change, so nothing was undone", describeChange(named)).
				With("the last is %s", describeChange(undone)).Then("see what has happened with: %s", f.Step("log"))
		}
	}
	return problem.Misuse("change-not-found", "the log has no change %q", id).Then("see the ids with: %s", f.Step("log"))
}

// replacedHistory reports whether a change put one history in the place of another.
func replacedHistory(change audit.Change) bool {
	return slices.ContainsFunc(change.Touched(), func(f audit.File) bool {
		return f.Role == validate.RoleHistory && f.SHA256 != "" && change.After.Checksum(f.Path) != ""
	})
}

// inOtherStore reports whether a change may not have touched the present state. Only a file can have been moved as it was,
// and a change that filled an empty place was the move itself.
func inOtherStore(f *flow.Flow, change audit.Change) bool {
	return change.MadeTo != "" && change.MadeTo != f.Offset.Location() &&
		(!filepath.IsAbs(change.MadeTo) || f.Offset.Properties().File == nil || !state.HoldsPosition(change.Before.Entries))
}

// keepOthersProgress leaves alone the entries that the changes did not touch, and warns of the progress that is lost.
func (p *Plan) keepOthersProgress(ctx context.Context, changes []audit.Change, moved []string) error {
	touched := map[string]bool{}
	for _, change := range changes {
		for _, entry := range alteredEntries(change.Intent) {
			touched[entry.Key] = true
		}
	}
	// A position must go back with its history, or it would be past the DDL that the history loses.
	for _, g := range p.target {
		if g.role == validate.RoleHistory && slices.Contains(moved, g.store.Location()) {
			sources, _ := reader(g.Open).sources(ctx) // the plan warns of a history that cannot be read
			for _, entry := range changes[0].Before.Entries {
				touched[string(entry.Key)] = touched[string(entry.Key)] || state.HistoryOfAny(sources, []validate.Entry{entry})
			}
		}
	}
	isTouched := func(e validate.Entry) bool { return touched[string(e.Key)] }
	undone, offset := changes[0], p.present.Offset
	now, err := validate.DecodeOffset(offset.Raw)
	// An offset that is lost or damaged has nothing to keep, and comes back whole.
	if err == nil && state.HoldsPosition(now) && slices.Contains(moved, offset.Location()) {
		if sameEntries(only(now, isTouched), only(undone.After.Entries, isTouched)) {
			moved = slices.DeleteFunc(moved, func(location string) bool { return location == offset.Location() })
		}
		if merged := append(slices.DeleteFunc(slices.Clone(now), isTouched), only(undone.Before.Entries, isTouched)...); !sameEntries(merged, undone.Before.Entries) {
			p.note("entries-kept", "entries that the %s did not touch have moved since, and stay as they are", undone.Action)
			p.target = slices.DeleteFunc(p.target, func(g partTarget) bool { return g.role == validate.RoleOffset })
			if sameEntries(merged, now) {
				p.entries = now
				p.write(validate.RoleOffset, p.flow.Offset, literal(offset.Raw, offset.Info))
			} else if err := p.writeEntries(merged, flow.Info{}); err != nil {
				return err
			}
		}
	}
	if len(moved) > 0 {
		p.warn("moved-since", "the state has moved since that %s, so the connector has run; the undo discards its progress too", undone.Action)
	}
	return nil
}

func sameEntries(a, b []validate.Entry) bool {
	others := byKey(b)
	return len(a) == len(b) && !slices.ContainsFunc(a, func(e validate.Entry) bool {
		other := others[string(e.Key)]
		return other == nil || !bytes.Equal(e.Value, other.Value)
	})
}

// openStandard returns an origin even with an error: one that fails with that error when it is read.
func (p *Plan) openStandard(path string) (origin, error) {
	zip, err := p.openArchive(path)
	if moved := p.flow.Standard.Location(filepath.Base(path)); errors.Is(err, fs.ErrNotExist) && moved != path {
		if found, failure := p.openArchive(moved); failure == nil {
			zip, err = found, nil
		}
	}
	if err != nil {
		err = problem.Fail("standard-unusable", "the standard backup %s cannot be used: %w", path, err).
			Then("restore another backup instead; see: %s", p.flow.Step("list"))
		return origin{open: func(string) (io.ReadCloser, error) { return nil, err }}, err
	}
	return origin{name: path, manifest: zip.Manifest, open: zip.Open}, nil
}

func (p *Plan) openArchive(path string) (archive.Reader, error) {
	file, info, err := disk.OpenRegular(path, 0)
	if err != nil {
		return archive.Reader{}, err
	}
	p.closers = append(p.closers, file)
	return archive.NewVerifiedReader(context.Background(), file, info.Size()) // a rollback must not be cancelled
}

// withFormer adds, unless they have a part target, the files that a change touched as they were before it. The offset
// is always one, since it may have been fenced. It goes by the log for what was there, and by the standard backup only for the bytes.
func (t target) withFormer(f *flow.Flow, change audit.Intent, from origin) (target, error) {
	offsets := slices.DeleteFunc(slices.Clone(change.Before.Files), func(file audit.File) bool { return file.Role != validate.RoleOffset })
	set, stored := t.byLocation(), indexFiles(from.manifest)
	for _, file := range append(offsets, change.Touched()...) {
		store := storeAt(f, file)
		if store == nil {
			return nil, problem.Fail("config-changed", "that change touched %s, which the flow no longer names", file.Path).
				Then("put the flow's former paths back in the config, or use restore")
		}
		if _, has := set[store.Location()]; has {
			continue
		}
		g := partTarget{role: file.Role, store: store}
		if file.SHA256 != "" {
			member, found := stored.find(file)
			if !found {
				member = validate.ManifestFile{Name: file.Path, Size: file.Size}
			}
			member.SHA256 = file.SHA256
			g.Content = from.content(member)
		}
		t, set[store.Location()] = append(t, g), g
	}
	return t, nil
}

func storeAt(f *flow.Flow, file audit.File) flow.Store {
	stores := append([]flow.Store{f.Offset}, f.Histories...)
	if file.Role == validate.RoleSidecar && f.Sidecars != nil {
		if store, ok := f.Sidecars.Place(file.Path); ok {
			stores = []flow.Store{store}
		}
	}
	if i := slices.IndexFunc(stores, func(s flow.Store) bool { return flow.IsAt(s, file.Path) }); i >= 0 {
		return stores[i]
	}
	return nil
}

// unexplained returns the locations in the target that are not as the changes left them or, if interrupted, may have.
func (p *Plan) unexplained(changes []audit.Change) (locations []string) {
	known := map[[2]string]bool{}
	for _, change := range changes {
		files := change.After.Files
		if change.Outcome == audit.Interrupted {
			files = slices.Concat(files, change.Before.Files, change.Touched())
		}
		for _, file := range files {
			if store := storeAt(p.flow, file); store != nil {
				known[[2]string{store.Location(), file.SHA256}] = true
			}
		}
	}
	interrupted := changes[0].Outcome == audit.Interrupted
	for _, g := range p.target {
		location := g.store.Location()
		sum := p.present.At(location).SHA256
		fenced := g.role == validate.RoleOffset && p.present.Offset.Fenced() || g.role != validate.RoleOffset && (fenceless(p.flow) || g.store.Properties().Topic != nil) && sum == ""
		// Only a change leaves an unfinished topic, and no checksum in the log can account for it.
		if !known[[2]string{location, sum}] && !p.unfinished[location] && (!interrupted || !fenced) {
			locations = append(locations, location)
		}
	}
	return locations
}
