// Package change is the one way in which a flow's state is ever altered.
//
// Each kind of change only chooses a target. The resulting Plan shows what would happen, and Apply does
// it so that after a crash at any instant the state is the old set, the new set, or fenced.
package change

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/cdckeep/cdckeep/internal/backup"
	"github.com/cdckeep/cdckeep/internal/backup/chain"
	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/internal/statedir"
	"github.com/cdckeep/cdckeep/internal/timeline"
	"github.com/cdckeep/cdckeep/internal/work"
	"github.com/cdckeep/cdckeep/validate"
)

// An Action is a kind of change.
type Action string

// The kinds of change.
const (
	ActionEdit    Action = "edit"
	ActionRestore Action = "restore"
	ActionReset   Action = "reset"
	ActionRename  Action = "rename"
	ActionSeed    Action = "seed"
	ActionCompact Action = "compact"
	ActionUndo    Action = "undo"
)

// A Plan is a change that has been worked out but not made. It must be closed.
type Plan struct {
	// ID is equal for two plans only if they lead from the same state to the same target.
	ID           string            `json:"id"`
	Flow         string            `json:"flow"`
	Action       Action            `json:"action"`
	Source       string            `json:"source,omitempty"` // the backup restored, or the change undone
	Summary      string            `json:"summary"`
	Redo         bool              `json:"redo,omitempty"` // an undo that makes a change again
	Consequence  string            `json:"consequence"`    // the one sentence to agree to
	Guard        flow.GuardStatus  `json:"guard"`
	Availability *flow.Assessment  `json:"availability,omitempty"` // of the target, if the flow has a source
	Skips        *flow.Transaction `json:"skips,omitempty"`        // the one that an edit to "next" moves past
	Entries      []EntryChange     `json:"entries"`
	Files        []FileChange      `json:"files"`
	Warnings     []Remark          `json:"warnings"`
	Notes        []Remark          `json:"notes"`
	// PassesOver is the action of a change that is in effect, if the last good state is from before it.
	PassesOver string `json:"-"`

	flow           *flow.Flow
	chain          chain.Chain
	present        state.State
	unfinished     map[string]bool // by location, the topics that hold the remains of a write
	log            audit.Log       // only its end
	changes        int             // in the whole log
	target         target
	entries        []validate.Entry // of the target's offset
	chosen         []validate.Entry // those of them that the change is about; nil for all
	toEnd          bool             // the target is an end of the source's log, which moves
	foreign        bool             // the operator vouches for keys that are not the flow's
	staleThen      []string         // the keys that were stale in the backup that is restored
	sought         bool             // the position came from the source or the timeline, not from a person
	dropsUnused    bool             // no connector misses the entries that go
	rebased        bool             // the history's positions are of two servers
	rewritesTopics bool             // a topic may be deleted and written anew
	recorded       []string         // the notes that go into the audit log
	scope          []string         // as in audit.Intent
	suspectAt      time.Time        // as in audit.Intent
	remarked       map[string]bool  // the messages of the warnings and notes
	closers        []io.Closer
}

// A Remark is something that the operator should know before agreeing.
type Remark struct {
	Code    string         `json:"code"`
	Message string         `json:"message"`
	Steps   []problem.Step `json:"steps,omitempty"` // those that the message names
}

// plan surveys the flow, lets choose set the target, and describes the difference.
func plan(ctx context.Context, f *flow.Flow, action Action, choose func(*Plan) error) (*Plan, error) {
	p := &Plan{Flow: f.Name, Action: action, Warnings: []Remark{}, Notes: []Remark{}, flow: f, remarked: map[string]bool{}}
	if err := work.Do(ctx, f.Offset.Location(), state.Timeout, func(ctx context.Context) error { return state.CheckSize(ctx, f) }); err != nil {
		return nil, err
	}
	if f.Home.Dir.MakeRoom() { // for the break, without which the last good state may be an older one
		p.warn("disk-full", "the disk of %s is full; make room before you start the connector, or its positions may not be saved", string(f.Home.Dir))
	}
	if f.Address == (flow.Address{}) && !f.Home.Changing() {
		p.chain = backup.Compare(ctx, f, backup.CompareOptions{Brief: action != ActionRestore, Partial: action == ActionRestore})
		timeline.ObserveBeforeChange(ctx, f)
	}
	if obstacle := p.chain.Obstacle; obstacle != nil && action != ActionRestore {
		p.warn(obstacle.Code, "the present state may be wrong already: %s", obstacle.Message)
	}
	err := p.build(ctx, choose)
	// Reads that were cut short would pass for a damaged or missing backup.
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	p.ID, p.Guard = p.ID+"-"+p.kindID(), f.Guard.Status(ctx)
	return p, nil
}

func (p *Plan) build(ctx context.Context, choose func(*Plan) error) error {
	if err := p.readPresent(ctx); err != nil {
		return err
	}
	if err := choose(p); err != nil {
		return err
	}
	p.fitSidecars(ctx)
	oneEntry := p.scope != nil
	for _, g := range p.target {
		if g.role != validate.RoleOffset || !oneEntry {
			p.scope = append(p.scope, g.store.Location())
		}
	}
	if err := p.fitStores(ctx); err != nil {
		return err
	}
	return p.describe(ctx)
}

func (p *Plan) readPresent(ctx context.Context) (err error) {
	if p.present, err = state.Read(ctx, p.flow); err != nil {
		return err
	}
	if p.unfinished, err = unfinishedTopics(ctx, p.present); err != nil {
		return err
	}
	if p.changes, p.log, err = readLog(p.flow); err != nil {
		return err
	}
	open := p.log.Open()
	switch {
	case len(open) == 0:
		return nil
	case p.flow.Home.Changing():
		return statedir.ErrChanging()
	case p.Action != ActionUndo && p.Action != ActionRestore:
		return problem.Refuse("interrupted", "the %s of %s was interrupted; only an undo or a restore may follow it",
			open[0].Action, open[0].Time.Format(time.RFC3339)).
			Then("run: %s", p.flow.Step("undo"))
	}
	return nil
}

// Close releases the backups that the plan reads from.
func (p *Plan) Close() error {
	var err error
	for _, closer := range p.closers {
		err = errors.Join(err, closer.Close())
	}
	p.closers = nil
	return err
}

func (p *Plan) warn(code, format string, args ...any) {
	p.Warnings = p.with(p.Warnings, Remark{code, fmt.Sprintf(format, args...), problem.StepsIn(args)})
}

func (p *Plan) note(code, format string, args ...any) {
	p.Notes = p.with(p.Notes, Remark{code, fmt.Sprintf(format, args...), problem.StepsIn(args)})
}

// record is note for what the audit log's snapshots cannot show.
func (p *Plan) record(code, format string, args ...any) {
	p.note(code, format, args...)
	p.recorded = append(p.recorded, fmt.Sprintf(format, args...))
}

// with adds a remark once, though several entries may give rise to it.
func (p *Plan) with(remarks []Remark, remark Remark) []Remark {
	if p.remarked[remark.Message] {
		return remarks
	}
	p.remarked[remark.Message] = true
	return append(remarks, remark)
}
