package model_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/internal/backup"
	"github.com/cdckeep/cdckeep/internal/change"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/service"
)

var operations service.Service

// A step is one move of a host. n is a random number from 1 to 9. A move that makes no sense now reports false.
type step func(h *host, ctx context.Context, f *flow.Flow, n int) bool

var steps = map[string]step{
	"advance": (*host).advance, "advance and back up": (*host).advanceAndBackUp, "lose the offset": (*host).loseOffset, "rewind": (*host).rewind,
	"watch": (*host).watch, "back up": (*host).backUp, "die in a backup": (*host).dieInBackup, "prune": (*host).prune,
	"edit": (*host).edit, "restore the last good": (*host).restoreLastGood, "restore by name": (*host).restoreByName,
	"reset": (*host).reset, "undo": (*host).undo, "ack": (*host).ack,
	"rename": (*host).rename, "lose state_dir": (*host).loseStateDir, "pick a chain": (*host).pickChain,
	"step the clock": (*host).stepClock, "lose a destination": (*host).loseDestination, "regain the destinations": (*host).regainDestinations,
}

func (h *host) advance(_ context.Context, f *flow.Flow, n int) bool {
	if h.live == 0 && h.local.seen > 0 && n > 2 {
		return false // mostly, someone repairs it before the connector starts again
	}
	h.write(f, h.newPosition(h.live, n))
	return true
}

func (h *host) advanceAndBackUp(ctx context.Context, f *flow.Flow, n int) bool {
	return h.advance(ctx, f, n) && h.backUp(ctx, f, n)
}

func (h *host) loseOffset(_ context.Context, f *flow.Flow, _ int) bool {
	h.write(f, 0)
	return true
}

func (h *host) rewind(_ context.Context, f *flow.Flow, n int) bool {
	if h.live == 0 {
		return false
	}
	h.write(f, h.newPosition(h.live, -n))
	return true
}

func (h *host) watch(ctx context.Context, f *flow.Flow, _ int) bool {
	if !h.compared {
		return false
	}
	_, err := operations.Observe(ctx, f)
	h.succeeds(err)
	h.local.observe(h.live)
	return true
}

func (h *host) succeeds(err error) {
	if err != nil {
		h.world.fault("host %d: %s", h.index, problem.From(err).Explain())
	}
}

func (h *host) backUp(ctx context.Context, f *flow.Flow, _ int) bool {
	result, err := operations.Backup(ctx, f, backup.Options{}, service.Actor{})
	h.noteComparison(f)
	h.local.observe(h.live)
	if h.compared && h.allUp() && h.live > 0 {
		h.succeeds(err)
	}
	if h.compared && (result.Break != nil) != h.local.broken() {
		h.world.fault("host %d: the break is %v, want open: %v", h.index, result.Break, h.local.broken())
	}
	if result.Name != "" && result.Suspect != (h.local.broken() || !h.compared) {
		h.world.fault("host %d: suspect is %v", h.index, result.Suspect)
	}
	h.noteSent()
	return true
}

func (h *host) dieInBackup(ctx context.Context, f *flow.Flow, n int) bool {
	if !h.compared || !h.allUp() {
		return false
	}
	known := map[string]bool{}
	for location, writer := range h.world.writers {
		known[path.Base(location)] = known[path.Base(location)] || writer == h
	}
	h.lifeLeft = 1 + n%5
	_, _ = operations.Backup(ctx, f, backup.Options{}, service.Actor{})
	h.local.observe(h.live)
	wroteNew := func(suffix string) bool {
		return slices.ContainsFunc(h.written, func(location string) bool { return strings.HasSuffix(location, suffix) && !known[path.Base(location)] })
	}
	if h.dead {
		h.restoreStateDir()
	}
	switch {
	case !h.dead || wroteNew(".zip"):
		h.noteSent()
	case wroteNew(".json"):
		h.sent = h.local.clone()
	}
	h.dead, h.lifeLeft = false, 0
	return true
}

func (h *host) prune(ctx context.Context, f *flow.Flow, _ int) bool {
	if !h.compared && h.live == 0 {
		return false
	}
	_, err := operations.Prune(ctx, f, backup.PruneOptions{})
	if h.noteComparisonIfMade(f); h.allUp() {
		h.succeeds(err)
	}
	return true
}

// noteComparisonIfMade is for a prune, which gives up earlier if the last capture has failed.
func (h *host) noteComparisonIfMade(f *flow.Flow) {
	if backup.ReadLastRun(f).CaptureProblem == nil {
		h.noteComparison(f)
	}
}

func (h *host) apply(ctx context.Context, f *flow.Flow, request service.ChangeRequest, c made) {
	c.reason, c.before, c.disk = fmt.Sprint("reason ", h.world.ticks), h.live, h.disk
	result, err := operations.Apply(ctx, f, request, service.Approval{Reason: c.reason}, service.Actor{})
	if h.succeeds(err); err != nil {
		return
	}
	if told := slices.ContainsFunc(result.Warnings, func(r change.Remark) bool { return r.Code == "not-sent" }); told == h.allUp() {
		h.world.fault("host %d: warnings %v, with destinations down: %v", h.index, result.Warnings, h.down)
	}
	if h.live = h.readLive(ctx, f); c.after == anyOwn {
		c.after = h.live
	} else if h.live != c.after {
		h.world.fault("host %d: the %s has left %d, want %d", h.index, request.Action, h.live, c.after)
	}
	h.positions[h.live] = true
	h.local.noteChange(c, request.Action == change.ActionUndo)
	h.noteSent()
}

func (h *host) readLive(ctx context.Context, f *flow.Flow) int {
	detail, err := operations.Show(ctx, f)
	if h.succeeds(err); len(detail.Entries) == 0 {
		return 0
	}
	return positionOf(detail.Entries[0].Value)
}

func positionOf(value []byte) int {
	var position struct{ Pos int }
	_ = json.Unmarshal(value, &position) // 0 is never expected of it
	return position.Pos
}

func (h *host) edit(ctx context.Context, f *flow.Flow, n int) bool {
	if !h.compared || h.live == 0 {
		return false
	}
	h.local.observe(h.live)
	to := h.newPosition(h.live, 2*n-13)
	h.apply(ctx, f, service.ChangeRequest{Action: change.ActionEdit, Set: []string{fmt.Sprint("pos=", to)}}, made{after: to, repair: -1})
	return true
}

func (h *host) restoreLastGood(ctx context.Context, f *flow.Flow, _ int) bool {
	if !h.allUp() && !h.compared {
		return false
	}
	position := h.checkLastGood(ctx, f)
	h.noteComparison(f)
	if h.local.observe(h.live); position != 0 && position != h.live {
		h.apply(ctx, f, service.ChangeRequest{Action: change.ActionRestore, LastGood: true}, made{after: position, repair: len(h.local.changes)})
	}
	return true
}

func (h *host) restoreByName(ctx context.Context, f *flow.Flow, n int) bool {
	if !h.compared {
		return false
	}
	good := slices.DeleteFunc(operations.List(ctx, f).Backups, func(b backup.Copy) bool {
		return !b.Good || b.Kind != backup.KindAutomatic || positionOf(b.Positions[0].Value) == h.live
	})
	if len(good) == 0 {
		return false
	}
	b := good[n%len(good)]
	position := positionOf(b.Positions[0].Value)
	if !h.positions[position] {
		h.world.fault("host %d lists another's %d as good", h.index, position)
	}
	h.local.observe(h.live)
	h.apply(ctx, f, service.ChangeRequest{Action: change.ActionRestore, Backup: b.Name}, made{after: position, repair: len(h.local.changes)})
	return true
}

func (h *host) reset(ctx context.Context, f *flow.Flow, _ int) bool {
	if !h.compared || h.live == 0 {
		return false
	}
	h.local.observe(h.live)
	h.apply(ctx, f, service.ChangeRequest{Action: change.ActionReset}, made{repair: len(h.local.changes)})
	return true
}

func (h *host) undo(ctx context.Context, f *flow.Flow, _ int) bool {
	changes := h.local.changes
	if !h.compared || len(changes) == 0 || changes[len(changes)-1].disk != h.disk {
		return false
	}
	last := changes[len(changes)-1]
	if last.before == last.after {
		return false // it has not touched the entry, so neither would its undo
	}
	if _, err := os.Stat(f.Histories[0].Location()); err != nil && last.after > 0 {
		return false // an unsent reset has taken the history, which this undo would not bring back
	}
	h.local.observe(h.live)
	h.apply(ctx, f, service.ChangeRequest{Action: change.ActionUndo}, made{after: last.before, repair: last.repair, takesBack: !last.takesBack})
	return true
}

func (h *host) ack(ctx context.Context, f *flow.Flow, n int) bool {
	if !h.watch(ctx, f, n) || !h.local.broken() {
		return h.compared
	}
	_, err := operations.Ack(ctx, f, service.AckRequest{Reason: "it is right"}, service.Actor{})
	h.succeeds(err)
	h.local.ack(h.live)
	h.noteSent()
	return true
}

func (h *host) rename(ctx context.Context, _ *flow.Flow, n int) bool {
	name := []string{"orders", "shop", "sales"}[n%3]
	if !h.compared || name == h.flowName || !h.allUp() {
		return false
	}
	h.flowName, h.renamedUnsent = name, true
	return h.watch(ctx, h.flow(), n)
}

func (h *host) loseStateDir(_ context.Context, _ *flow.Flow, n int) bool {
	if h.renamedUnsent {
		return false // nothing would be left that knows the former name
	}
	lost := "state"
	if n%3 == 0 {
		lost, h.live, h.disk = "", 0, h.disk+1
	}
	require.NoError(h.world.t, os.RemoveAll(h.path(lost)))
	require.NoError(h.world.t, os.MkdirAll(h.path(""), 0o700))
	if n%2 == 0 { // as with a new pod
		h.name = fmt.Sprintf("host-%d-%d", h.index, h.world.ticks)
	}
	h.local, h.compared = memory{}, false
	return true
}

// pickChain is the operator, who knows the host's former names, and follows the advice of a refusal.
func (h *host) pickChain(ctx context.Context, f *flow.Flow, _ int) bool {
	if h.compared || !h.allUp() {
		return false
	}
	obstacle := backup.Compare(ctx, f, backup.CompareOptions{}).Obstacle
	if h.noteComparison(f); h.compared {
		return true
	}
	advice := regexp.MustCompile(fmt.Sprintf(`host host-%d\b.*adopt \w+ --chain (\w+)`, h.index)).FindStringSubmatch(obstacle.Explain())
	if advice == nil {
		h.world.fault("host %d is not offered its chain: %s", h.index, obstacle.Explain())
		return true
	}
	_, err := operations.Adopt(ctx, f, backup.AdoptRequest{Chain: advice[1]}, service.Actor{})
	h.succeeds(err)
	h.noteComparison(f)
	h.noteSent()
	return true
}

func (h *host) stepClock(_ context.Context, _ *flow.Flow, n int) bool {
	h.clock = h.clock.Add(time.Duration(n-6) * time.Duration(n*n) * time.Hour)
	return true
}

func (h *host) loseDestination(_ context.Context, _ *flow.Flow, n int) bool {
	h.down[n%destinations] = true
	return true
}

func (h *host) regainDestinations(context.Context, *flow.Flow, int) bool {
	was := h.allUp()
	clear(h.down[:])
	return !was
}
