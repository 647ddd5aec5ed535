package target

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/disk"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/internal/statedir"
	"github.com/cdckeep/cdckeep/internal/work"
	"github.com/cdckeep/cdckeep/validate"
)

// flowTarget returns a flow with every guard that covers any of its files.
func (e *Resolver) flowTarget(ctx context.Context, all fileSets, f *flow.Flow) (*flow.Flow, error) {
	own := fileSetOf(f, disk.Unresolved)
	if i := slices.IndexFunc(all, func(c fileSet) bool { return c.Flow == f }); i >= 0 {
		own = all[i]
	}
	offset := own.files[0]
	if others := all.ofOffset(offset).where(func(c fileSet) bool { return !c.connection && c.Flow != f }); len(others) > 0 {
		return nil, errAlias(own, others[0])
	}
	// If they cannot be listed, no change can be planned either.
	limited, cancel := context.WithTimeout(ctx, resolveTimeout)
	defer cancel()
	files, err := work.Call(limited, f.Offset.Location(), state.Timeout, func(ctx context.Context) ([]disk.Identity, error) { return filesOf(ctx, f), nil })
	if err != nil {
		files = own.files
	}

	target := *f
	target.FormerHomes = append(e.formerHomes(), e.StateDir.File(offset.Path))
	if others := all.guards(files, f.GuardID); len(others) > 0 {
		target.Guard = append(flow.Guards{f.Guard}, others...)
	}
	return &target, nil
}

// unconfiguredTarget completes the target for an offset that no flow names. It is the same by every connection and file name.
func (e *Resolver) unconfiguredTarget(ctx context.Context, all fileSets, target flow.Flow, root string) (*flow.Flow, error) {
	given := target.Offset.Location()
	offset := disk.Identify(given)
	connections := all.ofOffset(offset)
	switch {
	case len(connections) > 0:
		first := connections[0]
		target.Offset, target.Standard, target.KeepStandard = first.Offset, first.Standard, first.KeepStandard
		target.SnapshotMode = cmp.Or(target.SnapshotMode, first.SnapshotMode)
	case checkName(filepath.Base(offset.Path)) == nil:
		target.Offset = e.File(under(root, given))
	}
	target.Home, target.FormerHomes = e.StateDir.File(offset.Path), e.formerHomes()

	// A backup belongs to its offset's path as written, so the path of earlier changes stays.
	last, entries := lastChange(&target)
	if i := slices.IndexFunc(last, func(f audit.File) bool { return f.Role == validate.RoleOffset }); i >= 0 {
		target.Offset = e.File(last[i].Path)
	}
	histories := connections.histories()
	for _, f := range last {
		if f.Role == validate.RoleHistory && confine(f.Path, root) == nil {
			histories = append(histories, f.Path)
		}
	}
	if len(connections) == 0 {
		if err := confine(historyName(given), root); err != nil {
			return nil, err
		}
		search := historySearch{root: root, given: given, configured: all.configured(), logged: entries}
		histories = append(histories, search.find(ctx, histories)...)
	}
	target.Histories = nil
	for _, path := range histories {
		if all.flowWith(disk.Identify(path)) == nil && !slices.ContainsFunc(target.Histories, func(s flow.Store) bool { return flow.IsAt(s, path) }) {
			target.Histories = append(target.Histories, e.File(path))
		}
	}
	target.Sidecars = e.joinSidecars(connections, &target)

	files := filesOf(ctx, &target)
	for _, id := range files {
		if err := confine(id.Path, root); err != nil {
			return nil, err
		}
		if owner := all.flowWith(id); owner != nil {
			return nil, problem.Misuse("flow-owned", "%s is part of the state of flow %s", id.Path, owner.Name).Then("name that flow instead")
		}
	}
	target.Guard = neverStopped(all.guards(files, ""))
	return &target, nil
}

func filesOf(ctx context.Context, f *flow.Flow) []disk.Identity {
	files := []disk.Identity{disk.Identify(f.Offset.Location())}
	for _, part := range state.OtherParts(ctx, f) {
		files = append(files, disk.Identify(part.Location()))
	}
	return files
}

// lastChange returns the offset, the existing files and the entries of the target's last changes.
// What a reset removed cannot be found by content.
func lastChange(target *flow.Flow) (files []audit.File, entries []validate.Entry) {
	log, _ := audit.ReadForUndo(target) // a change reports an unreadable log
	changes := log.Open()
	if last, found := log.Undoable(); found {
		changes = append(changes, last)
	}
	for _, change := range changes {
		entries = slices.Concat(entries, change.Before.Entries, change.After.Entries)
		for _, f := range slices.Concat(change.Before.Files, change.After.Files) {
			if f.Role == validate.RoleOffset && flow.IsAt(target.Offset, f.Path) || f.Role != validate.RoleOffset && f.SHA256 != "" {
				files = append(files, f)
			}
		}
	}
	return files, entries
}

// formerHomes returns the homes of flows that have been renamed, or taken out of the config.
func (e *Resolver) formerHomes() (homes []statedir.Home) {
	for _, name := range RetiredNames(e.StateDir, e.Flows) {
		homes = append(homes, e.StateDir.Flow(name))
	}
	return homes
}

// RetiredNames returns the names that have a home, but no flow.
func RetiredNames(dir statedir.Dir, flows []*flow.Flow) []string {
	configured := make(map[string]bool, len(flows))
	for _, f := range flows {
		configured[f.Name] = true
	}
	return slices.DeleteFunc(dir.FlowNames(), func(name string) bool { return configured[name] })
}

func (all fileSets) histories() (paths []string) {
	for _, c := range all {
		for _, history := range c.Histories {
			paths = append(paths, history.Location())
		}
	}
	return paths
}

// joinSidecars returns those of all the sets together, or nil.
func (e *Resolver) joinSidecars(all fileSets, target *flow.Flow) flow.Sidecars {
	var patterns, except []string
	for _, store := range target.Stores() {
		except = append(except, store.Location())
	}
	for _, c := range all {
		if c.Sidecars != nil {
			ownPatterns, ownExcept := c.Sidecars.Globs()
			patterns, except = append(patterns, ownPatterns...), append(except, ownExcept...)
		}
	}
	return e.Sidecars(patterns, except)
}

// neverStopped passes on a guard's answer that the connector runs, but not that it is stopped.
func neverStopped(guard flow.Guard) flow.GuardFunc {
	return func(ctx context.Context) flow.GuardStatus {
		if status := guard.Status(ctx); status.State == flow.Running {
			return status
		}
		return flow.Unknown.Because("no flow names this file, so nothing can show that its connector is stopped")
	}
}
