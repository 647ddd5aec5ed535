package change

import (
	"context"
	"slices"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/keyring"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/internal/timeline"
	"github.com/cdckeep/cdckeep/internal/words"
	"github.com/cdckeep/cdckeep/validate"
)

// A RestoreRequest names what to restore in one of four ways: by Backup, LastGood, At or File.
type RestoreRequest struct {
	Backup        string
	LastGood      bool
	At            string            // as moment.Parse takes it
	File          string            // the path of any zip, offset file or dump of Connect's offsets topic
	ConnectorName string            // the name to put in the keys, where nothing else shows it
	Foreign       bool              // restore File even if its keys are not the flow's
	Keys          []*keyring.Source // if set, these decrypt File, in place of the flow's

	Entry       string // if set, selects the one entry of the backup to restore, or one connector of a dump
	TrimHistory bool
	// AvoidLaterDDL is TrimHistory only where Debezium would apply later records early, and they can be dropped.
	AvoidLaterDDL bool
}

// Restore plans a return to an earlier state.
func Restore(ctx context.Context, f *flow.Flow, request RestoreRequest) (*Plan, error) {
	ways := []bool{request.Backup != "", request.LastGood, request.At != "", request.File != ""}
	if len(slices.DeleteFunc(ways, func(given bool) bool { return !given })) != 1 {
		return nil, problem.Misuse("usage", "say what to restore in one way: a backup's name, %s, %s or %s", problem.Option("last_good"), problem.Option("at=TIME"), problem.Option("from=FILE")).
			Then("see the names with: %s", f.Step("list"))
	}
	return plan(ctx, f, ActionRestore, func(p *Plan) error {
		from, err := p.openOrigin(ctx, request)
		if err != nil {
			return err
		}
		if !state.HoldsPosition(from.entries) {
			return problem.Fail("backup-empty", "%s holds no position, so restoring it would mean a first start", from.name).
				Then("for a first start, use reset; else choose another from: %s", f.Step("list"))
		}
		p.Source, p.Summary, p.staleThen = from.name, "restore "+from.name, from.manifest.Stale
		if from.manifest.Format > 0 {
			p.Summary += ", as of " + timeline.DescribeTime(from.manifest.Created)
		}
		if from.manifest.Suspect {
			p.suspectAt = from.suspectAt()
			p.warnOfSuspect()
		}
		p.Consequence = "The connector will resume from the restored position."

		return p.restore(ctx, from, request)
	})
}

func (p *Plan) restore(ctx context.Context, from origin, request RestoreRequest) error {
	p.chosen, p.foreign = from.entries, request.Foreign
	var others []validate.Entry
	if request.Entry != "" {
		err := p.choose(from, request.Entry)
		if err == nil {
			others, err = p.presentEntries()
		}
		if err != nil {
			return err
		}
	}
	known := p.knownEntries(ctx)
	rekeyed, err := p.rekey(from, p.chosen, known, request.ConnectorName)
	if to := p.flow.Offset.Properties(); err == nil && to.Normalize != nil && !to.NamesConnector {
		rekeyed, err = p.normalized(to.Normalize, rekeyed)
	}
	if err != nil {
		return err
	}
	if rekeyed != nil {
		p.chosen = rekeyed
	}
	replaced := p.chosen
	if from.wholeConnector { // so a partition that the dump has cleared, or lacks, goes too
		name := p.chosen[0].Name()
		replaced = slices.Concat(p.chosen, slices.DeleteFunc(without(others, p.chosen), func(e validate.Entry) bool { return e.Name() != name }))
	}
	others = without(others, replaced)

	offset := from.offset()
	if rekeyed == nil && request.Entry == "" {
		p.entries = from.entries
		p.write(validate.RoleOffset, p.flow.Offset, offset) // byte for byte
	} else if err := p.writeEntries(slices.Concat(others, p.chosen), offset.Info); err != nil {
		return err
	}

	if request.Entry == "" {
		err = p.restoreCompanions(from)
	} else {
		for _, entry := range replaced {
			p.scope = append(p.scope, string(entry.Key))
		}
		p.noteIfBare(from)
		err = p.restoreHistoryOf(ctx, p.chosen[0], from, others)
	}
	if err == nil {
		err = p.checkKeys(p.chosen, known, request.File != "" && !request.Foreign)
	}
	if err == nil && (request.TrimHistory || request.AvoidLaterDDL && p.canAvoidLaterDDL()) {
		err = p.trimHistories(ctx, p.chosen)
	}
	return err
}

func (p *Plan) choose(from origin, selector string) error {
	if from.wholeConnector {
		p.Summary += ", only the connector " + words.Printable(p.chosen[0].Name())
		return nil
	}
	if !from.dump {
		i, err := pickEntry(from.entries, selector, from.name)
		if err != nil {
			return err
		}
		p.chosen = from.entries[i : i+1]
	}
	p.Summary += ", only the entry " + string(p.chosen[0].Key)
	return nil
}

func (p *Plan) noteIfBare(from origin) bool {
	bare := from.manifest.Format == 0 && len(from.manifest.Files) == 1
	if bare {
		p.note("offset-only", "%s is an offset alone, so any history and sidecars stay as they are", from.name)
	}
	return bare
}

func (p *Plan) restoreCompanions(from origin) error {
	for _, file := range from.manifest.Files {
		if file.Role == validate.RoleHistory {
			if err := p.restoreHistory(from, file); err != nil {
				return err
			}
		}
	}
	if !p.noteIfBare(from) {
		p.restoreSidecars(from)
	}
	return nil
}

// restoreHistoryOf restores the history of one entry, unless the others depend on it too.
func (p *Plan) restoreHistoryOf(ctx context.Context, entry validate.Entry, from origin, others []validate.Entry) error {
	for _, file := range from.manifest.Files {
		if file.Role != validate.RoleHistory {
			continue
		}
		sources, err := reader(from.content(file).Open).sources(ctx)
		switch {
		case err != nil:
			return err
		case !slices.Contains(sources, entry.Partition()):
		case state.HistoryOfAny(sources, others):
			p.warn("history-shared", "%s also serves another entry, so it is left as it is", file.Path)
		default:
			if err := p.restoreHistory(from, file); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *Plan) restoreHistory(from origin, file validate.ManifestFile) error {
	if len(p.flow.Histories) == 0 {
		p.note("history-skipped", "the backup's %s is not restored, because the flow names no history", file.Name)
		return nil
	}
	alone := !slices.ContainsFunc(from.manifest.Files, func(f validate.ManifestFile) bool { return f.Role == file.Role && f.Name != file.Name })
	var taken []string
	for _, g := range p.target {
		taken = append(taken, g.store.Location())
	}
	store := p.flow.PlaceHistory(file.Path, alone || len(p.chosen) < len(from.entries), taken)
	if store == nil {
		return problem.Fail("history-unplaced", "cannot tell which of the flow's histories the backup's %s is", file.Path).
			Then("give one of the flow's histories that path or that file name")
	}
	// An empty history counts as none, and must not displace a real one.
	if file.Size > 0 || !p.present.At(store.Location()).Found {
		p.write(file.Role, store, from.content(file))
	}
	return nil
}
