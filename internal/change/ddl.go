package change

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"slices"
	"strings"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/validate"
)

const (
	ddlListed = 20
	ddlLength = 160
)

// A DDL is one statement of a schema history.
type DDL struct {
	Position  string `json:"position"`
	Statement string `json:"statement"` // on one line, and cut short if long
}

// A historyCount is how the history that a change leaves stands to one new position.
type historyCount struct {
	change             *EntryChange
	afterNew, afterOld func(validate.Record) bool
	later              int
	firstLater         DDL
	collected          map[[sha256.Size]byte]bool
}

// readHistories finds the DDL between the old and new positions, and what would mislead the connector.
func (p *Plan) readHistories(ctx context.Context) {
	var counts []*historyCount
	for i, change := range p.Entries {
		if change.After != nil && change.After.Position().NeedsHistory() && (change.Effect != Keep && change.Effect != Rekey || p.Action == ActionRestore) {
			counts = append(counts, &historyCount{change: &p.Entries[i], afterNew: change.After.Precedes(), afterOld: cmp.Or(change.Before, &validate.Entry{}).Precedes(), collected: map[[sha256.Size]byte]bool{}})
		}
	}
	if len(counts) == 0 || p.rebased {
		return
	}
	for _, store := range p.flow.Histories {
		p.readHistory(ctx, store, counts)
	}
	for _, t := range counts {
		p.warnOfLaterRecords(t)
	}
}

// readHistory parses no record twice. What a rewind passes over is in the present
// history, which as a rule is the future one and a few records more.
func (p *Plan) readHistory(ctx context.Context, store flow.Store, counts []*historyCount) {
	future, present := p.futureVersion(ctx, store), p.presentVersion(ctx, store)
	rewinds := slices.ContainsFunc(counts, (*historyCount).rewinds)
	var dropped reader
	var diverges bool
	switch g, set := p.target.find(store.Location()); {
	case !set || g.SHA256 == p.present.At(store.Location()).SHA256:
		future = present
	case rewinds:
		if grown, _ := p.present.At(store.Location()).BeginsWith(ctx, g.Size, g.SHA256); grown {
			future, dropped = present.prefix(g.Size), present.from(g.Size)
		} else {
			dropped, diverges = present, true
		}
	}

	err := future.eachRecord(ctx, func(record validate.Record) error {
		for _, t := range counts {
			if later := t.count(record); !t.rewinds() || later && !diverges {
				t.collect(record, later)
			}
		}
		return nil
	})
	if finding, ok := errors.AsType[validate.Finding](err); ok && finding.Code != "empty" {
		p.warn("history-invalid", "the connector will not start with %s: %v", store.Location(), err)
	}
	// These records are about to go, so any damage among them is no matter.
	_ = dropped.eachRecord(ctx, func(record validate.Record) error {
		for _, t := range counts {
			if t.rewinds() {
				t.collect(record, t.afterNew(record))
			}
		}
		return nil
	})
}

func (t *historyCount) rewinds() bool {
	return t.change.Move != nil && t.change.Move.Direction == validate.Backward
}

// count reports whether the record is after the new position.
func (t *historyCount) count(record validate.Record) (later bool) {
	if later = t.afterNew(record); later {
		if t.later++; t.later == 1 {
			t.firstLater = ddlOf(record)
		}
	}
	return later
}

// collect keeps a record that lies between the old position and the new.
func (t *historyCount) collect(record validate.Record, afterNew bool) {
	c := t.change
	if c.Before == nil || t.afterOld(record) == afterNew {
		return
	}
	// A replayed log records its statements again.
	if sum := sha256.Sum256([]byte(record.Position.Summary() + "\n" + record.DDL)); !t.collected[sum] {
		t.collected[sum] = true
		if c.DDLCount++; len(c.DDL) < ddlListed {
			c.DDL = append(c.DDL, ddlOf(record))
		}
	}
}

func ddlOf(record validate.Record) DDL {
	statement := []rune(strings.Join(strings.Fields(record.DDL), " "))
	if len(statement) > ddlLength {
		statement = append(statement[:ddlLength], '…')
	}
	return DDL{record.Position.Summary(), string(statement)}
}

func (p *Plan) warnOfLaterRecords(t *historyCount) {
	if t.later == 0 || !t.change.After.Position().AppliesLaterDDL() {
		return
	}
	remedy := problem.Option("trim_history")
	if p.Action != ActionEdit && p.Action != ActionRestore {
		remedy = p.flow.Step("edit", "trim_history")
	}
	p.warn("later-ddl", "the history has records after this position (%d, from %s at %s); without GTIDs, Debezium up to 3.6 would apply that DDL early; %s drops them",
		t.later, t.firstLater.Statement, t.firstLater.Position, remedy)
}
