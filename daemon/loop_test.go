package daemon

import (
	"context"
	"fmt"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/work"
)

const noon = "2027-06-01 12:00:00"

// toil is a job that makes progress for a while.
func toil(length time.Duration) func(context.Context) error {
	return func(ctx context.Context) error {
		for end := time.Now().Add(length); time.Now().Before(end) && ctx.Err() == nil; {
			work.Progress(ctx, 1)
			time.Sleep(50 * time.Millisecond)
		}
		return ctx.Err()
	}
}

func TestOneRunOnTheDayThatClocksChange(t *testing.T) {
	for name, test := range map[string]struct{ spec, midnight, want string }{
		"spring gap":    {"30 2 * * *", "2027-03-14 05:00:00", "07:00:00"},
		"autumn repeat": {"30 1 * * *", "2027-11-07 04:00:00", "05:30:00"},
	} {
		t.Run(name, func(t *testing.T) {
			inRig(t, test.midnight, func(t *testing.T, r *rig) {
				r.attempted(r.add("a", schedule(t, test.spec, "America/New_York")), time.Hour)
				r.runFor(25 * time.Hour)
				assert.Equal(t, []string{test.want}, r.ran("backup a"))
			})
		})
	}
}

func TestOneCatchUpRunAtStart(t *testing.T) {
	inRig(t, "2027-06-01 12:30:00", func(t *testing.T, r *rig) {
		hourly := schedule(t, "@hourly", "UTC")
		r.add("new", hourly)
		r.attempted(r.add("missed", hourly), 72*time.Hour)
		r.attempted(r.add("future", hourly), -72*time.Hour)
		r.attempted(r.add("current", hourly), 30*time.Minute)
		r.add("off", schedule(t, "off", "UTC"))
		r.runFor(time.Hour)

		for _, name := range []string{"new", "missed", "future"} {
			assert.Equal(t, []string{"12:30:00", "13:00:00"}, r.ran("backup "+name), name)
		}
		assert.Equal(t, []string{"13:00:00"}, r.ran("backup current"))
		assert.Empty(t, r.ran("backup off"))
	})
}

func TestTheScheduleFollowsStepsOfTheClock(t *testing.T) {
	for step, want := range map[time.Duration][]string{
		365 * 24 * time.Hour:  {"12:00:00", "12:10:01", "13:00:00"},
		-365 * 24 * time.Hour: {"12:00:00", "13:00:00"},
		20 * time.Minute:      {"12:00:00", "13:00:00"},
	} {
		t.Run(step.String(), func(t *testing.T) {
			inRig(t, noon, func(t *testing.T, r *rig) {
				r.add("a", schedule(t, "@hourly", "UTC"))
				time.AfterFunc(10*time.Minute+time.Second/2, func() { r.stepClock(step) })
				r.runFor(90 * time.Minute)
				assert.Equal(t, want, r.ran("backup a"))
			})
		})
	}
}

func TestRunsThatFallDueDuringARunBecomeOne(t *testing.T) {
	inRig(t, noon, func(t *testing.T, r *rig) {
		r.add("a", schedule(t, "* * * * *", "UTC"))
		var runs atomic.Int32
		r.does["backup a"] = func(ctx context.Context) error {
			if runs.Add(1) == 1 {
				return toil(210 * time.Second)(ctx)
			}
			return nil
		}
		r.runFor(270 * time.Second)
		assert.Equal(t, []string{"12:00:00", "12:03:30", "12:04:00"}, r.ran("backup a"))
		assert.Len(t, r.log.where("code", "coalesced"), 3)
	})
}

func TestConcurrencyIsBounded(t *testing.T) {
	inRig(t, noon, func(t *testing.T, r *rig) {
		hourly := schedule(t, "@hourly", "UTC")
		names := []string{"a", "b", "c", "d", "e"}
		for _, name := range names {
			r.add(name, hourly)
			r.does["backup "+name] = toil(10 * time.Second)
		}
		r.runFor(time.Minute)
		var starts []string
		for _, name := range names {
			starts = append(starts, r.ran("backup "+name)...)
		}
		assert.ElementsMatch(t, []string{"12:00:00", "12:00:00", "12:00:10", "12:00:10", "12:00:20"}, starts)
	})
}

func TestFlowsThatWaitTheirTurnHaveNoGoroutine(t *testing.T) {
	inRig(t, noon, func(t *testing.T, r *rig) {
		const flows = 300
		var during atomic.Int64
		for i := range flows {
			name := fmt.Sprint("flow", i)
			r.add(name, schedule(t, "@hourly", "UTC"))
			r.does["backup "+name] = toil(time.Second)
		}
		before := runtime.NumGoroutine()
		time.AfterFunc(1500*time.Millisecond, func() { during.Store(int64(runtime.NumGoroutine())) })
		r.runFor(flows * time.Second)
		assert.Less(t, int(during.Load())-before, flows/10)
		assert.Equal(t, []string{"12:02:29"}, r.ran(fmt.Sprint("backup flow", flows-1)), "two at a time, in order")
	})
}

func TestFailuresAndPanicsAreLoggedAndRetried(t *testing.T) {
	inRig(t, noon, func(t *testing.T, r *rig) {
		for _, name := range []string{"fails", "panics", "healthy"} {
			r.add(name, schedule(t, "* * * * *", "UTC"))
		}
		r.does["backup fails"] = func(context.Context) error { return problem.Fail("empty", "it is empty").Then("restore it") }
		r.does["backup panics"] = func(context.Context) error { panic("boom") }
		r.runFor(90 * time.Second)

		assert.Equal(t, []string{"12:00:00", "12:01:00"}, r.ran("backup healthy"))
		assert.Len(t, r.log.where("code", "panic"), 2)
		failures := r.log.where("flow", "fails")
		require.Len(t, failures, 2)
		assert.Subset(t, failures[0], map[string]any{"level": "ERROR", "msg": "backup failed", "code": "empty", "error": "it is empty", "next": "restore it"})
	})
}

func TestADeadMountHoldsUpNeitherOtherFlowsNorTheStop(t *testing.T) {
	inRig(t, noon, func(t *testing.T, r *rig) {
		r.fleet.Concurrency = 4
		minutely := schedule(t, "* * * * *", "UTC")
		for i := range 200 {
			f := r.add(fmt.Sprint("dead", i), minutely)
			f.Timeout = 45 * time.Second
			r.does["backup "+f.Name] = r.deadMount
		}
		r.add("healthy", minutely)
		assert.LessOrEqual(t, r.runFor(80*time.Second), stopGrace+time.Second)

		starts := r.ran("backup healthy")
		require.Len(t, starts, 2)
		assert.Less(t, starts[0], "12:00:10")
		assert.Less(t, starts[1], "12:01:10")
		assert.Len(t, r.ran("backup dead0"), 1, "a run that was left behind is not overlapped")
		assert.Len(t, r.log.where("code", "timed-out"), 200)
	})
}

func TestStopLetsRunningWorkFinishAndStartsNoMore(t *testing.T) {
	inRig(t, noon, func(t *testing.T, r *rig) {
		r.fleet.Concurrency = 1
		for _, name := range []string{"a", "b"} {
			r.add(name, schedule(t, "@hourly", "UTC"))
			r.does["backup "+name] = toil(3 * time.Second)
		}
		assert.Equal(t, 2*time.Second, r.runFor(time.Second))
		assert.Len(t, append(r.ran("backup a"), r.ran("backup b")...), 1)
		assert.Empty(t, r.log.where("code", "stopping"))
	})
}

func TestStopCancelsWorkThatTakesTooLong(t *testing.T) {
	inRig(t, noon, func(t *testing.T, r *rig) {
		r.add("a", schedule(t, "@hourly", "UTC"))
		r.add("b", schedule(t, "@hourly", "UTC"))
		r.does["backup b"] = r.deadMount
		r.does["backup a"] = func(ctx context.Context) error {
			<-ctx.Done()
			assert.ErrorIs(t, context.Cause(ctx), context.Canceled, "or health would record a failure")
			return ctx.Err()
		}
		assert.Equal(t, stopGrace+time.Second, r.runFor(time.Second))
		assert.Len(t, r.log.where("msg", "backup interrupted"), 2)
	})
}

func TestASlowPruneGivesWayToBackups(t *testing.T) {
	inRig(t, noon, func(t *testing.T, r *rig) {
		r.fleet.Concurrency = 1
		r.fleet.PruneSchedule = schedule(t, "1 * * * *", "UTC")
		r.add("slow", schedule(t, "*/5 * * * *", "UTC"))
		r.add("other", schedule(t, "*/2 * * * *", "UTC"))
		r.add("manual", schedule(t, "off", "UTC"))
		r.does["prune slow"] = toil(time.Hour)
		r.runFor(330 * time.Second)

		assert.Equal(t, []string{"12:01:00"}, r.ran("prune slow"))
		assert.Equal(t, []string{"12:00:00", "12:05:10"}, r.ran("backup slow"))
		assert.Equal(t, []string{"12:00:00", "12:02:00", "12:04:00"}, r.ran("backup other"))
		assert.Len(t, r.ran("prune manual"), 1)
		assert.Len(t, r.log.where("msg", "prune interrupted"), 1)
	})
}
