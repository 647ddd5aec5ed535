package service

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/cdckeep/cdckeep/internal/backup"
	"github.com/cdckeep/cdckeep/internal/change"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/status"
	"github.com/cdckeep/cdckeep/internal/timeline"
	"github.com/cdckeep/cdckeep/internal/words"
	"github.com/cdckeep/cdckeep/internal/work"
	"github.com/cdckeep/cdckeep/validate"
)

// A BatchRequest asks for one action on many flows. Stop and Resume apply to those that have a control.
type BatchRequest struct {
	// Action is backup, pin, check, ack or restore. A pin is of the newest good backup, and a restore is of the last good state.
	Action           string `json:"action"`
	Label            string `json:"label"` // of a pin
	Reason           string `json:"reason"`
	AssumeStopped    bool   `json:"assume_stopped"`
	AllowUnavailable bool   `json:"allow_unavailable"`
	Stop             bool   `json:"stop"`
	Resume           bool   `json:"resume"`
}

// A BatchState is how one flow stands in the plan of a batch, or in its result.
type BatchState string

// The states of a plan, and then those of a result. Both can have NothingToDo.
const (
	Risky       BatchState = "risky"
	Refused     BatchState = "refused"
	Failed      BatchState = "failed"
	Ready       BatchState = "ready"
	Done        BatchState = "done"
	NothingToDo BatchState = "nothing-to-do"
)

var worstFirst = []BatchState{Risky, Refused, Failed, Ready, Done, NothingToDo}

// A BatchItem is one flow's part of a plan or of a result.
type BatchItem struct {
	Flow     string          `json:"flow"`
	State    BatchState      `json:"state"`
	Summary  string          `json:"summary"`
	Warnings []change.Remark `json:"warnings"`
	Error    *problem.Error  `json:"error,omitempty"`
	// PlanID holds the action to what was shown: the plan of a restore, the last break of an ack, or the backup of a pin.
	PlanID string `json:"plan_id,omitempty"`
	// Change is the id of a restore that was made.
	Change string `json:"change,omitempty"`

	made ChangeResult
}

// Due reports whether a plan has work for the flow.
func (i BatchItem) Due() bool { return i.State == Risky || i.State == Ready }

// A batch is one call of PlanBatch or RunBatch.
type batch struct {
	BatchRequest
	service *Service
	fleet   *flow.Fleet
	actor   Actor
	guarded func(*flow.Flow) (*flow.Flow, error)
	slots   chan struct{} // each holds open files
}

// A batchAction fills in one flow's item.
type batchAction struct {
	plan, run func(*batch, context.Context, *flow.Flow, *BatchItem) error
}

var batchActions = map[string]batchAction{
	"backup":  {(*batch).planBackup, (*batch).backUp},
	"pin":     {(*batch).planPin, (*batch).pin},
	"check":   {(*batch).planCheck, (*batch).check},
	"ack":     {(*batch).planAck, (*batch).ack},
	"restore": {(*batch).planRestore, (*batch).restore},
}

func (s *Service) newBatch(ctx context.Context, fleet *flow.Fleet, request BatchRequest, actor Actor) (*batch, error) {
	if _, known := batchActions[request.Action]; !known {
		return nil, problem.Misuse("bad-request", "%q cannot be done to many flows at once", request.Action).Then("ask for backup, pin, check, ack or restore")
	}
	return &batch{request, s, fleet, actor, fleet.Resolver.Guarded(ctx), make(chan struct{}, 2*max(1, fleet.Concurrency))}, nil
}

// PlanBatch says what an action would do to each flow, the risky ones first. It alters nothing.
func (s *Service) PlanBatch(ctx context.Context, fleet *flow.Fleet, names []string, request BatchRequest) ([]BatchItem, error) {
	b, err := s.newBatch(ctx, fleet, request, Actor{})
	if err != nil {
		return nil, err
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	items := make([]BatchItem, len(names))
	work.Parallel(names, func(i int, name string) error {
		item := BatchItem{Flow: name, State: Ready, Warnings: []change.Remark{}}
		f, err := fleet.Find(name)
		if err == nil {
			err = b.inSlot(ctx, func() error { return batchActions[b.Action].plan(b, ctx, f, &item) })
		}
		if item.Error = problem.From(err); err != nil {
			item.State = Refused
		} else if len(item.Warnings) > 0 {
			item.State = Risky
		}
		items[i] = item
		return nil
	})
	SortBatch(items)
	return items, context.Cause(ctx)
}

func (b *batch) inSlot(ctx context.Context, do func() error) (err error) {
	b.slots <- struct{}{}
	defer func() { <-b.slots }()
	defer work.Recover(&err)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return do()
}

// SortBatch puts first the items that most need reading.
func SortBatch(items []BatchItem) {
	slices.SortStableFunc(items, func(a, b BatchItem) int {
		return cmp.Or(slices.Index(worstFirst, a.State)-slices.Index(worstFirst, b.State), len(b.Warnings)-len(a.Warnings), words.CompareNames(a.Flow, b.Flow))
	})
}

func (i *BatchItem) skip(why string) error {
	i.State, i.Summary = NothingToDo, why
	return nil
}

func (i *BatchItem) warn(code string, messages ...string) {
	for _, message := range messages {
		i.Warnings = append(i.Warnings, change.Remark{Code: code, Message: message})
	}
}

func (*batch) planBackup(_ context.Context, _ *flow.Flow, item *BatchItem) error {
	item.Summary = "back up, if it has changed"
	return nil
}

func (*batch) planCheck(_ context.Context, f *flow.Flow, item *BatchItem) error {
	if f.Source == nil {
		return item.skip("it names no source")
	}
	item.Summary = "ask " + f.Source.Location()
	return nil
}

func (*batch) planPin(ctx context.Context, f *flow.Flow, item *BatchItem) error {
	recoverPast(ctx, f)
	listing := backup.List(ctx, f, backup.All)
	copies, err := listing.LastGood()
	if err != nil {
		return err
	}
	if len(listing.Problems) == 0 && !slices.ContainsFunc(copies, func(c backup.Copy) bool { return !c.Pinned }) {
		return item.skip(copies[0].Name + " is pinned already")
	}
	item.PlanID, item.Summary = copies[0].Name, "pin "+copies[0].Name+", at "+copies[0].Position
	return nil
}

func (*batch) planAck(ctx context.Context, f *flow.Flow, item *BatchItem) error {
	open, err := openBreaks(ctx, f)
	if err != nil || len(open) == 0 {
		return cmp.Or(err, item.skip("it has no open break"))
	}
	item.PlanID, item.Summary = open[len(open)-1].Time.Format(time.RFC3339Nano), "close "+words.Count(len(open), "break")+", and restore nothing"
	for _, b := range open {
		if b.LostState() {
			item.warn(b.Code, "this loss is accepted: "+b.Message)
		} else {
			item.Summary += "; " + b.Message
		}
	}
	return nil
}

// openBreaks looks at the state first, since no daemon may have.
func openBreaks(ctx context.Context, f *flow.Flow) (timeline.Breaks, error) {
	backup.Compare(ctx, f, backup.CompareOptions{Brief: true})
	timeline.ObserveBeforeChange(ctx, f)
	known, err := timeline.ReadBreaks(f)
	return known.Open(), err
}

// planRestore leaves a sound flow alone: its last backup would only take it back. That is also what makes a second run safe.
func (b *batch) planRestore(ctx context.Context, f *flow.Flow, item *BatchItem) error {
	open, err := openBreaks(ctx, f)
	if err == nil && !status.Of(ctx, f).Lost {
		return item.skip("nothing is lost")
	}
	if f, err = b.guarded(f); err != nil {
		return err
	}
	plan, err := b.service.Plan(ctx, f, repairOf(open))
	if err != nil {
		return err
	}
	defer plan.Close()
	item.PlanID, item.Summary, item.Warnings = plan.ID, describeRestore(plan), plan.Warnings
	if slices.ContainsFunc(plan.Entries, func(e change.EntryChange) bool {
		return e.Effect == change.Replace && e.Move.Direction != validate.Backward && e.Move.Direction != validate.Same
	}) {
		item.warn("not-a-rewind", plan.Consequence)
	}
	approval := b.approval(f, "")
	if approval.Stop && plan.Guard.State == flow.Running {
		item.Summary = "stop the connector; " + item.Summary
	}
	if !approval.Stop && plan.Guard.State == flow.Unknown && b.AssumeStopped {
		item.warn("unknown", "the connector is only assumed to be stopped: "+plan.Guard.Evidence)
	}
	return approval.Refusal(f, plan)
}

func describeRestore(plan *Plan) string {
	summary := plan.Summary
	for _, entry := range plan.Entries {
		if entry.Effect != change.Keep && entry.After != nil {
			from := "no position"
			if entry.Before != nil {
				from = entry.Before.Position().Summary()
			}
			return summary + ": " + from + " -> " + entry.After.Position().Summary()
		}
	}
	return summary
}

func (b *batch) approval(f *flow.Flow, planID string) Approval {
	return Approval{PlanID: planID, AssumeStopped: b.AssumeStopped, AllowUnavailable: b.AllowUnavailable, Stop: b.Stop && f.Controller != nil, Reason: b.Reason}
}
