package change

import (
	"context"
	"slices"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/internal/timeline"
	"github.com/cdckeep/cdckeep/validate"
)

// Reset plans the removal of the flow's state or, given a selector, of one entry of its offset.
func Reset(ctx context.Context, f *flow.Flow, entry string) (*Plan, error) {
	return plan(ctx, f, ActionReset, func(p *Plan) error {
		if !slices.ContainsFunc(p.present.Parts(), func(part state.Part) bool { return part.Found || p.unfinished[part.Location()] }) {
			return p.errNothingToReset()
		}
		if entry != "" {
			return p.resetEntry(ctx, entry)
		}
		p.warnOfFirstStart()
		p.Summary = "remove the offset, the history and the sidecars"
		for _, part := range p.present.Parts() {
			p.remove(part)
		}
		if !p.present.Offset.Found && slices.ContainsFunc(p.present.OtherParts, func(part state.Part) bool { return part.Found }) {
			p.warn("offset-not-found", "there is no offset at %s; if the connector keeps it elsewhere, it will not start without the files that this removes", f.Offset.Location())
		}
		return p.warnOfHistoryLeft(ctx, p.present.Offset.Report.Entries)
	})
}

func (p *Plan) warnOfFirstStart() {
	if p.flow.IsConsumer() {
		p.warn("next-start", "with no offsets, the consumer starts where its auto.offset.reset says: by default at the end, skipping all that is unread")
	} else {
		p.warn("next-start", "%s", nextStart(p.flow.SnapshotMode))
	}
	p.Consequence = "The connector will forget its position, and its next start will be a first start."
}

// NothingToReset is the code of a reset of a known target that has no state.
const NothingToReset = "nothing-to-reset"

func (p *Plan) errNothingToReset() error {
	if p.flow.Address.File != "" && p.changes == 0 {
		return problem.Fail("file-not-found", "nothing to reset: %s does not exist", p.flow.Offset.Location()).Then("check the name, and its folder")
	}
	return problem.Fail(NothingToReset, "nothing to reset: there is no offset at %s, and no history or sidecar", p.flow.Offset.Location()).
		Then("the connector's next start is a first start already")
}

// warnOfHistoryLeft is for the entries that a reset removes, but whose history it does not have.
func (p *Plan) warnOfHistoryLeft(ctx context.Context, removed []validate.Entry) error {
	const advice = "remove it yourself, or its old records will be replayed"
	if p.flow.Address == (flow.Address{}) {
		if len(p.flow.Histories) == 0 && state.NeedsHistory(removed) {
			p.warn("history-unmanaged", "this connector keeps a schema history, but the flow names none, so it stays; %s", advice)
		}
		return nil
	}
	var sources []string
	for _, store := range p.flow.Histories {
		more, err := p.presentVersion(ctx, store).sources(ctx)
		if err != nil {
			return err
		}
		sources = append(sources, more...)
	}
	unserved := func(e validate.Entry) bool {
		return e.Position().NeedsHistory() && !slices.Contains(sources, e.Partition())
	}
	if slices.ContainsFunc(removed, unserved) || !p.present.Offset.Report.Valid && sources == nil {
		p.warn("history-unmanaged", "no file could be told to be this connector's schema history; if it has one, that stays: %s", advice)
	}
	return nil
}

func (p *Plan) resetEntry(ctx context.Context, selector string) error {
	entries, err := p.presentEntries()
	if err != nil {
		return err
	}
	i, err := pickEntry(entries, selector, "the offset")
	if err != nil {
		return err
	}
	partition := entries[i].Partition()
	if p.dropsUnused = byKey(withPosition(p.liveEntries()))[string(entries[i].Key)] == nil; p.dropsUnused {
		p.Consequence = "No connector is known to use this key. One that does will make a first start."
		p.note("key-stale", "this key is stale: it is cleared, or stands still while another moves; the other entries stay as they are")
	} else {
		p.warnOfFirstStart()
		if err := p.warnOfHistoryLeft(ctx, entries[i:i+1]); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(p.breaksOf(entries[i:i+1]), func(b timeline.Break) bool { return b.NewKey != "" }) {
		p.warn("last-good-dropped", "this entry has the last good position of a connector whose key has changed; to go on from it instead, see: %s", p.flow.Step("status"))
	}
	p.scope = []string{string(entries[i].Key)}
	p.Summary = "remove the entry " + string(entries[i].Key)
	if err := p.writeEntries(slices.Delete(entries, i, i+1), flow.Info{}); err != nil {
		return err
	}

	for _, part := range p.present.OtherParts {
		if part.Role != validate.RoleHistory {
			continue
		}
		sources, err := p.presentVersion(ctx, part.Store).sources(ctx)
		switch {
		case err != nil:
			return err
		case !slices.Contains(sources, partition):
		case state.HistoryOfAny(sources, p.entries) && p.dropsUnused:
			p.note("history-shared", "%s also serves another entry, so it stays", part.Location())
		case state.HistoryOfAny(sources, p.entries):
			p.warn("history-shared", "%s also serves another entry, so it stays; its old records will be replayed after the new ones", part.Location())
		default:
			p.remove(part)
		}
	}
	return nil
}

// nextStart says what a connector with no offset does.
func nextStart(mode string) string {
	const snapshots = "snapshots every table again, which can take days and sends every row downstream"
	const streams = "streams from that moment with no backfill: changes made until then are never sent"
	prefix := "with snapshot.mode=" + mode + ", the next start "
	switch mode {
	case "":
		return "the flow has no snapshot_mode; with Debezium's default, initial, the next start " + snapshots + "; with no_data it " + streams
	case "initial", "ad-hoc", "when_needed", "always":
		return prefix + snapshots
	case "initial_only":
		return prefix + snapshots + ", and then stops"
	case "no_data", "schema_only":
		return prefix + streams
	case "never":
		return prefix + "takes no snapshot, and may fail to start, having no position or schema to go by"
	case "recovery", "schema_only_recovery":
		return prefix + "fails, because that mode needs an offset; change the mode first"
	}
	return prefix + "does whatever that mode is set up to do with no offset"
}
