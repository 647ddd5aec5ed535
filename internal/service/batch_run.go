package service

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cdckeep/cdckeep/internal/backup"
	"github.com/cdckeep/cdckeep/internal/change"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/status"
	"github.com/cdckeep/cdckeep/internal/timeline"
	"github.com/cdckeep/cdckeep/internal/words"
	"github.com/cdckeep/cdckeep/internal/work"
)

// RunBatch does to each flow what its item of the plan says. One that fails does not stop the others.
// report is told of each as it ends, by one goroutine at a time. The result has the failures first.
func (s *Service) RunBatch(ctx context.Context, fleet *flow.Fleet, planned []BatchItem, request BatchRequest, actor Actor, report func(BatchItem)) ([]BatchItem, error) {
	b, err := s.newBatch(ctx, fleet, request, Actor{Name: actor.Name})
	if err != nil {
		return nil, err
	}
	results := []BatchItem{}
	var reporting sync.Mutex
	finish := func(item BatchItem) {
		reporting.Lock()
		defer reporting.Unlock()
		results = append(results, item)
		report(item)
	}

	// Flows with the same guard have one connector, which may start only once all of them are done.
	var groups [][]batchMember
	byGuard := map[string]int{}
	for _, item := range planned {
		item := BatchItem{Flow: item.Flow, State: Done, Warnings: []change.Remark{}, PlanID: item.PlanID}
		f, err := fleet.Find(item.Flow)
		if err != nil {
			item.fail(err)
			finish(item)
			continue
		}
		i, shared := byGuard[f.GuardID]
		if !shared || f.GuardID == "" || !b.Stop && !b.Resume {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i], byGuard[f.GuardID] = append(groups[i], batchMember{f, item}), i
	}
	work.Parallel(groups, func(_ int, group []batchMember) error {
		b.runGroup(ctx, group)
		for _, member := range group {
			finish(member.item)
		}
		return nil
	})
	SortBatch(results)
	return results, nil
}

type batchMember struct {
	flow *flow.Flow
	item BatchItem
}

func (i *BatchItem) fail(err error) {
	if i.Error = problem.From(err); err != nil {
		i.State = Failed
	}
}

func (b *batch) runGroup(ctx context.Context, group []batchMember) {
	for i := range group {
		m := &group[i]
		m.item.fail(b.inSlot(ctx, func() error { return batchActions[b.Action].run(b, ctx, m.flow, &m.item) }))
	}
	first := slices.IndexFunc(group, func(m batchMember) bool { return m.item.Change != "" && m.flow.Controller != nil })
	if !b.Resume || first < 0 {
		return
	}
	// The wait for a new position takes no slot.
	m := &group[first]
	if unsound := b.unsoundSibling(ctx, m.flow); unsound != "" {
		m.item.fail(problem.Refuse("resume-failed", "the restore was made, but the connector was not started: it also runs flow %s, whose state is still lost", unsound).
			Then("repair that flow, then start the connector"))
	} else if m.item.Error == nil {
		m.item.fail(b.resume(ctx, m.flow, &m.item))
	}
}

// unsoundSibling names a flow of the same connector that a start would harm, whether or not it was selected.
func (b *batch) unsoundSibling(ctx context.Context, f *flow.Flow) string {
	for _, other := range b.fleet.Flows {
		if other != f && f.GuardID != "" && other.GuardID == f.GuardID && status.Of(ctx, other).Lost {
			return other.Name
		}
	}
	return ""
}

func (b *batch) resume(ctx context.Context, f *flow.Flow, item *BatchItem) error {
	defer f.Home.Pause(ctx)()
	run := changeRun{service: b.service, flow: f, actor: b.actor, result: item.made}
	err := run.resume(ctx)
	if resumed := run.result.Resumed; resumed != nil && err == nil {
		item.Summary += "; after the start: " + resumed.Message
	}
	item.Warnings = run.result.Warnings
	return err
}

func (b *batch) backUp(ctx context.Context, f *flow.Flow, item *BatchItem) error {
	result, err := b.service.Backup(ctx, f, backup.Options{Reason: b.Reason, Pin: b.Label}, b.actor)
	if item.warn("backup", result.Warnings...); result.Break != nil {
		item.warn(result.Break.Code, result.Break.Message)
	}
	switch {
	case result.Name == "":
	case result.Unchanged && b.Label == "":
		item.State, item.Summary = NothingToDo, "unchanged since "+result.Name
	default:
		item.Summary = "backed up as " + result.Name
	}
	return err
}

func (b *batch) check(ctx context.Context, f *flow.Flow, item *BatchItem) error {
	result, err := b.service.Check(ctx, f, nil)
	if err != nil {
		return err
	}
	item.Summary = "the source says " + string(result.Verdict)
	if item.warn("check", result.Warnings...); result.Problem != nil {
		return result.Problem
	}
	if result.Verdict != flow.Available {
		item.warn(string(result.Verdict), result.Reason)
	}
	return nil
}

func (b *batch) pin(ctx context.Context, f *flow.Flow, item *BatchItem) error {
	copies, err := b.service.Pin(ctx, f, item.PlanID, b.Label, b.actor)
	if len(copies) > 0 {
		item.Summary = "pinned " + item.PlanID
	}
	return err
}

func (b *batch) ack(ctx context.Context, f *flow.Flow, item *BatchItem) error {
	lastSeen, err := time.Parse(time.RFC3339Nano, item.PlanID)
	if err != nil {
		return errNoPlan()
	}
	closed, err := b.service.Ack(ctx, f, AckRequest{Reason: b.Reason, LastBreak: lastSeen}, b.actorOf(item))
	if len(closed) == 0 && err == nil {
		return item.skip("it has no open break")
	}
	if len(closed) > 0 {
		item.Summary = "closed " + words.Count(len(closed), "break")
	}
	return err
}

// actorOf turns what an operation tells into warnings.
func (b *batch) actorOf(item *BatchItem) Actor {
	return Actor{Name: b.actor.Name, Tell: func(message string) { item.warn("not-sent", message) }}
}

func (b *batch) restore(ctx context.Context, f *flow.Flow, item *BatchItem) error {
	if item.PlanID == "" {
		return errNoPlan()
	}
	if made := change.AlreadyMade(f, item.PlanID); made != nil {
		return item.skip(made.Error())
	}
	f, err := b.guarded(f)
	if err != nil {
		return err
	}
	known, _ := timeline.ReadBreaks(f) // the plan reports a damaged record
	result, err := b.service.Apply(ctx, f, repairOf(known.Open()), b.approval(f, item.PlanID), b.actor)
	if err != nil && problem.From(err).Code == change.ErrStale().Code && !status.Of(ctx, cmp.Or(f.Whole, f)).Lost {
		return item.skip("it has been repaired since the plan")
	}
	if result.Applied {
		item.made, item.Change, item.Warnings = result, result.ID, result.Warnings
		item.Summary = "restored" + strings.TrimPrefix(describeRestore(result.Plan), "restore")
		if b.Stop && !b.Resume && f.Controller != nil {
			item.Summary += "; the connector is left stopped"
		}
	}
	return err
}

// repairOf returns the restore that the breaks advise. In a shared offset, it leaves alone the entries that have lost nothing.
func repairOf(open timeline.Breaks) ChangeRequest {
	request := ChangeRequest{Action: change.ActionRestore, LastGood: true}
	if len(open) > 0 && open[0].OnlyEntry() != "" {
		request.Entry = new(open[0].OnlyEntry())
	}
	return request
}

func errNoPlan() error {
	return problem.Misuse("bad-request", "this flow's item lacks the plan_id of its plan").Then("plan the batch first")
}
