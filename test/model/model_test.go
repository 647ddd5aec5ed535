// Package model_test has hosts with one flow name, path and pair of destinations make random moves.
// After each, it compares what cdckeep says with a model that knows nothing of chains.
package model_test

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/cdckeep/cdckeep/internal/backup"
	"github.com/cdckeep/cdckeep/internal/change"
	"github.com/cdckeep/cdckeep/internal/destination/dir"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/service"
)

const movesPerRun = 100

func TestEachHostHasItsOwnLastGoodState(t *testing.T) {
	runModel(t, "6", func(root string, destination int, flowName string) flow.Destination {
		return dir.Destination(filepath.Join(root, fmt.Sprint("destination ", destination), flowName))
	})
}

// runModel is seeded, unless the flags of rapid say otherwise. open returns a folder that is new for each root.
func runModel(t *testing.T, runs string, open func(root string, destination int, flowName string) flow.Destination) {
	given := map[string]bool{}
	flag.Visit(func(f *flag.Flag) { given[f.Name] = true })
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": runs, "rapid.nofailfile": "true"} {
		if !given[name] {
			require.NoError(t, flag.Lookup(name).Value.Set(value))
		}
	}
	outside, names := startOutside(t.Context()), slices.Sorted(maps.Keys(steps))
	made, deleted := map[string]int{}, 0
	rapid.Check(t, func(rt *rapid.T) {
		w := &world{t: t, rapid: rt, root: t.TempDir(), outside: outside, writers: map[string]*host{}}
		defer os.RemoveAll(w.root)
		w.open = func(destination int, flowName string) flow.Destination { return open(w.root, destination, flowName) }
		w.start(rapid.IntRange(2, 3).Draw(rt, "hosts"))
		for range movesPerRun {
			// rapid favours small numbers, and every move should be as likely as any other.
			random := rand.New(rand.NewPCG(rapid.Uint64().Draw(rt, "move"), uint64(w.ticks)))
			h, name, n := w.hosts[random.IntN(len(w.hosts))], names[random.IntN(len(names))], 1+random.IntN(9)
			if w.move(h, name, n) {
				made[name]++
			}
		}
		deleted += w.deleted
	})
	total := 0
	for _, name := range names {
		assert.Positive(t, made[name], name)
		total += made[name]
	}
	assert.Positive(t, deleted, "retention has been at work")
	t.Logf("%d steps, %d deletions: %v", total, deleted, made)
}

// move makes a step if it makes sense, and then checks each host that it may have affected.
func (w *world) move(h *host, name string, n int) (made bool) {
	h.act(func(ctx context.Context, f *flow.Flow) {
		live := h.live
		if made = steps[name](h, ctx, f, n); made {
			w.rapid.Logf("host %d at %d: %s (%d)", h.index, live, name, n)
		}
	})
	for _, other := range w.hosts {
		if made && (other == h || w.touched) {
			other.act(other.check)
		}
	}
	w.touched = false
	return made
}

// start gives each host a chain of its own. A new host that continues another's would be its successor.
func (w *world) start(count int) {
	for i := range count {
		h := &host{
			world: w, index: i, name: fmt.Sprint("host-", i), flowName: "orders", compared: true,
			clock: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), positions: map[int]bool{},
		}
		w.hosts = append(w.hosts, h)
		h.act(func(ctx context.Context, f *flow.Flow) {
			_, err := operations.Adopt(ctx, f, backup.AdoptRequest{None: true}, service.Actor{})
			h.succeeds(err)
			h.advanceAndBackUp(ctx, f, 1)
		})
	}
}

// check asks a host what it would restore and what it has logged, and then forgets that it was asked.
func (h *host) check(ctx context.Context, f *flow.Flow) {
	h.saveStateDir()
	defer h.restoreStateDir()
	if h.checkLastGood(ctx, f) == 0 && !h.compared || !h.compared && !h.allUp() {
		return
	}
	want := h.local
	if !h.compared {
		want = h.sent
	}
	var reasons, logged []string
	for _, c := range want.changes {
		reasons = append(reasons, c.reason)
	}
	for record, err := range operations.Log(ctx, f) {
		h.succeeds(err)
		if record.Action != "ack" {
			logged = slices.Insert(logged, 0, record.Reason)
		}
	}
	if !slices.Equal(reasons, logged) {
		h.world.fault("host %d has logged %q, want %q", h.index, logged, reasons)
	}
}

// checkLastGood returns the position that restore --last-good plans, or 0 if it refuses for a reason that holds.
func (h *host) checkLastGood(ctx context.Context, f *flow.Flow) int {
	m := h.recovered()
	if h.compared {
		m = h.local.clone()
		m.observe(h.live)
	}
	want := m.lastGood()
	plan, err := operations.Plan(ctx, f, service.ChangeRequest{Action: change.ActionRestore, LastGood: true})
	if err != nil {
		switch code := problem.From(err).Code; {
		case code == "destination-failed" && !h.allUp():
		case code == backup.ChainUnclear && !h.compared && !h.mustFindChain():
		case code == "no-good-backup" && slices.Contains(want, anyOwn):
		default:
			h.world.fault("host %d refuses, want %v: %s", h.index, want, problem.From(err).Explain())
		}
		return 0
	}
	defer plan.Close()
	got := positionOf(plan.Entries[0].After.Value)
	mayBeOlder := slices.ContainsFunc(plan.Warnings, func(r change.Remark) bool { return r.Code == "destination-failed" }) && (!h.compared || !m.broken())
	if !slices.Contains(want, got) && (!h.positions[got] || !mayBeOlder && !slices.Contains(want, anyOwn)) {
		h.world.fault("host %d would restore %d (%s), want %v; warnings: %v", h.index, got, plan.Source, want, plan.Warnings)
	}
	return got
}
