package change

import (
	"bytes"
	"context"
	"slices"

	"github.com/cdckeep/cdckeep/validate"
)

// An Effect is what a change does to one file or entry.
type Effect string

// The effects.
const (
	Keep    Effect = "keep"
	Create  Effect = "create"
	Replace Effect = "replace"
	Remove  Effect = "remove"
	// Rekey is for an entry that keeps its position under another key. Before has the former one.
	Rekey Effect = "rename"
)

// An EntryChange is one key of the offset, before and after.
type EntryChange struct {
	Key    string          `json:"key"`
	Effect Effect          `json:"effect"`
	Before *validate.Entry `json:"before"`
	After  *validate.Entry `json:"after"`
	Move   *validate.Move  `json:"move,omitempty"` // unless the entry is kept
	// Replaced is, for Rekey, the entry that had the new key until now.
	Replaced *validate.Entry `json:"replaced,omitempty"`
	// Caveat, if set, says what happens in place of what the move's direction usually means.
	Caveat string `json:"caveat,omitempty"`
	// DDL is the first of the statements recorded between the two positions, of DDLCount in all.
	DDL      []DDL `json:"ddl"`
	DDLCount int   `json:"ddl_count"`
}

// A FileChange is what happens to one part.
type FileChange struct {
	Role       validate.Role `json:"role"`
	Path       string        `json:"path"`
	Effect     Effect        `json:"effect"`
	SizeBefore int64         `json:"size_before"`
	SizeAfter  int64         `json:"size_after"`
}

func effect(before, after, same bool) Effect {
	switch {
	case !before && after:
		return Create
	case before && !after:
		return Remove
	case !same:
		return Replace
	}
	return Keep
}

func (p *Plan) describe(ctx context.Context) error {
	outcome := p.outcome()
	p.ID = fingerprint(p.changes, p.log, snapshot(p.present)) + "-" + fingerprint(0, nil, outcome)
	p.Entries = withRenames(p.Action, entryChanges(p.present.Offset.Report.Entries, p.entries))
	p.Files = []FileChange{}
	for _, file := range outcome.Files {
		if now := p.present.At(file.Path); now.Found || file.SHA256 != "" {
			p.Files = append(p.Files, FileChange{
				Role: file.Role, Path: file.Path, SizeBefore: now.Size, SizeAfter: file.Size,
				Effect: effect(now.Found, file.SHA256 != "", now.SHA256 == file.SHA256),
			})
		}
	}

	p.warnOfLinks()
	if offset := p.present.Offset; offset.Found && !offset.Report.Valid && !offset.Fenced() {
		p.note("state-damaged", "the present offset is damaged, and goes into the standard backup as it is: %v", offset.Report.Findings.Err())
	}
	if p.AltersNothing() {
		p.note("no-difference", "the state is already as this %s would leave it", p.Action)
	}
	if err := p.judgeOutcome(ctx); err != nil {
		return err
	}
	p.askSource(ctx)
	for i := range p.Entries {
		p.explainMove(&p.Entries[i])
	}
	p.readHistories(ctx)
	return nil
}

// warnOfLinks keeps quiet after an interrupted change, which has made links of its own.
func (p *Plan) warnOfLinks() {
	if len(p.log.Open()) > 0 {
		return
	}
	for _, g := range p.target {
		file := g.store.Properties().File
		if file == nil || g.SHA256 == p.present.At(g.store.Location()).SHA256 {
			continue
		}
		if target := file.LeadsTo(); target != "" {
			p.note("link-followed", "%s is a link, so this changes %s", g.store.Location(), target)
		}
		if file.HardLinked() {
			p.warn("hard-linked", "%s has another name, by a hard link, which keeps the old content; a connector that opens that name will see no change", g.store.Location())
		}
	}
}

func entryChanges(before, after []validate.Entry) []EntryChange {
	all := slices.Concat(before, after)
	slices.SortStableFunc(all, func(a, b validate.Entry) int { return bytes.Compare(a.Key, b.Key) })
	changes := []EntryChange{}
	was, will := byKey(before), byKey(after)
	for _, entry := range slices.CompactFunc(all, sameKey) {
		old, next := was[string(entry.Key)], will[string(entry.Key)]
		same := old != nil && next != nil && bytes.Equal(old.Value, next.Value)
		change := EntryChange{Key: string(entry.Key), Effect: effect(old != nil, next != nil, same), Before: old, After: next, DDL: []DDL{}}
		if change.Effect != Keep {
			change.Move = new(positionOf(old).MoveTo(positionOf(next)))
		}
		changes = append(changes, change)
	}
	return changes
}

// withRenames joins each entry that goes with the one that takes over its position.
func withRenames(action Action, changes []EntryChange) []EntryChange {
	if action != ActionRename && action != ActionUndo {
		return changes
	}
	for i, from := range changes {
		if from.Effect != Remove || !hasPosition(from.Before) {
			continue
		}
		j := slices.IndexFunc(changes, func(c EntryChange) bool {
			return (c.Effect == Create || c.Effect == Replace) && bytes.Equal(c.After.Value, from.Before.Value)
		})
		if j < 0 {
			continue
		}
		to := &changes[j]
		to.Effect, to.Before, to.Replaced, to.Move = Rekey, from.Before, to.Before, new(from.Before.Position().MoveTo(to.After.Position()))
		changes[i] = EntryChange{}
	}
	return slices.DeleteFunc(changes, func(c EntryChange) bool { return c.Effect == "" })
}

func positionOf(entry *validate.Entry) validate.Position {
	if entry == nil {
		return validate.Entry{}.Position()
	}
	return entry.Position()
}

// AltersNothing reports whether the state is already as the plan would leave it.
func (p *Plan) AltersNothing() bool {
	return !slices.ContainsFunc(p.Files, func(f FileChange) bool { return f.Effect != Keep })
}
