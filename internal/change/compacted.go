package change

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/validate"
)

// compactionMarks returns the sources and positions of the marks that a history begins with. Damage is for others to report.
func (open reader) compactionMarks(ctx context.Context) (marks []validate.Record) {
	_ = open.eachRecord(ctx, func(record validate.Record) error {
		if !record.MarksCompaction() {
			return io.EOF
		}
		marks = append(marks, validate.Record{Source: record.Source, Position: record.Position})
		return nil
	})
	return marks
}

// checkCompactions keeps a position from going back to where a compacted history gives the wrong tables.
func (p *Plan) checkCompactions(ctx context.Context, entries []validate.Entry) error {
	if !state.NeedsHistory(entries) {
		return nil
	}
	chosen, present := byKey(p.chosen), byKey(p.present.Offset.Report.Entries)
	for _, store := range p.flow.Histories {
		for _, mark := range p.futureVersion(ctx, store).compactionMarks(ctx) {
			for _, entry := range entries {
				if entry.Partition() != mark.Source || !entry.Position().NeedsHistory() || mark.AppliesTo(entry) {
					continue
				}
				const message = "%s was compacted, and serves only positions from %s on; from %s, the connector would recover the wrong tables, unless it has taken a snapshot since"
				args := []any{store.Location(), mark.Position.Summary(), entry.Position().Summary()}
				// A state that was once in use must be able to return. A position that is outside already may have had a new snapshot.
				was := present[string(entry.Key)]
				if p.Action == ActionUndo || p.Action == ActionRestore || chosen[string(entry.Key)] == nil || was != nil && was.Position().NeedsHistory() && !mark.AppliesTo(*was) {
					p.warn("history-compacted-later", message+"; restore a backup from before the compaction", args...)
					continue
				}
				refusal := problem.Refuse("history-compacted-later", message, args...).
					With("after a failover, where the tables are the same at a new position, take the history there with: %s", p.rebaseStep()).
					Then("to go back, first restore a backup from before the compaction; see: %s", p.flow.Step("list"))
				return problem.Join(Permitted(p.flow, p.flow.Guard.Status(ctx), true), refusal)
			}
		}
	}
	return nil
}

// crossesCompaction reports whether a target is from before the compaction of the present history, which then cannot begin with it.
func (p *Plan) crossesCompaction(ctx context.Context, g partTarget) bool {
	marks := p.presentVersion(ctx, g.store).compactionMarks(ctx)
	return len(marks) > 0 && !slices.EqualFunc(marks, reader(g.Open).compactionMarks(ctx), func(a, b validate.Record) bool {
		return a.Source == b.Source && a.Position.Indented() == b.Position.Indented()
	})
}

// keepAppended is for the undo of a compaction. That leaves the position where it is now, so the records that the connector
// has added since must stay. It returns those of the moved locations whose progress is still lost.
func (p *Plan) keepAppended(ctx context.Context, log audit.Log, undone audit.Change, moved []string) ([]string, error) {
	if original, _ := log.Original(undone); !undone.Made() || original.Action != string(ActionCompact) {
		return moved, nil
	}
	for _, left := range undone.After.Files {
		former, set := p.target.find(left.Path)
		if !set || left.Role != validate.RoleHistory || !slices.Contains(moved, left.Path) {
			continue
		}
		present := p.presentVersion(context.WithoutCancel(ctx), former.store)
		if grown, _ := p.present.At(former.store.Location()).BeginsWith(ctx, left.Size, left.SHA256); !grown {
			continue
		}
		whole := reader(former.Open).rewritten(ctx, func(record validate.Record) []byte {
			if len(bytes.TrimRight(record.Text, "\r\n")) == len(record.Text) {
				return slices.Concat(record.Text, []byte("\n"))
			}
			return record.Text
		})
		if _, err := p.replaceHistory(ctx, former.store, whole.followedBy(present.from(left.Size))); err != nil {
			return nil, err
		}
		p.record("history-appended", "the records that the connector has added to %s since then stay, after the former ones", left.Path)
		moved = slices.DeleteFunc(moved, func(location string) bool { return location == left.Path })
	}
	return moved, nil
}

func (open reader) followedBy(next reader) reader {
	return func() (io.ReadCloser, error) {
		first, err := open()
		if err != nil {
			return nil, err
		}
		second, err := next()
		if err != nil {
			return nil, errors.Join(err, first.Close())
		}
		return struct {
			io.Reader
			io.Closer
		}{io.MultiReader(first, second), closerFunc(func() { _, _ = first.Close(), second.Close() })}, nil // both were only read
	}
}
