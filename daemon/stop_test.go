package daemon

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"regexp"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/internal/backup"
	"github.com/cdckeep/cdckeep/internal/change"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/flow/flowtest"
	"github.com/cdckeep/cdckeep/internal/service"
	"github.com/cdckeep/cdckeep/internal/timeline"
)

func TestTheStatedStopTimeFitsSystemdAndKubernetes(t *testing.T) {
	seconds := func(path, pattern string) time.Duration {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		found := regexp.MustCompile(pattern).FindAllSubmatch(text, -1)
		require.Len(t, found, 1, path)
		length, err := time.ParseDuration(string(found[0][1]) + "s")
		require.NoError(t, err)
		return length
	}
	const kubernetesGrace = 30 * time.Second
	stated := seconds("../docs/reference/daemon.md", `exits within (\d+) seconds`)
	assert.Equal(t, stopTimeout, stated)
	assert.Less(t, stated, seconds("../systemd/cdckeep.service", `(?m)^TimeoutStopSec=(\d+)s$`))
	assert.Less(t, stated, kubernetesGrace)
}

// A stopRig runs the real jobs on real files, in a synctest bubble. Nothing is watched.
type stopRig struct {
	t     *testing.T
	root  string
	flows []*flow.Flow
	jobs  jobs
	abort chan struct{}
	log   logBook
}

func inStopRig(t *testing.T, test func(*testing.T, *stopRig)) {
	synctest.Test(t, func(t *testing.T) {
		test(t, &stopRig{t: t, root: t.TempDir(), jobs: realJobs(), abort: make(chan struct{})})
	})
}

// add returns a flow at position 100 that is backed up hourly.
func (s *stopRig) add(name string) *flow.Flow {
	f := flowtest.At(s.t, s.root, name)
	f.Schedule = every(time.Hour)
	flowtest.Write(s.t, f.Offset, flowtest.Offset(100))
	flowtest.Write(s.t, f.Histories[0], flowtest.Record(4, "CREATE TABLE orders (id INT)"))
	s.flows = append(s.flows, f)
	return f
}

// start runs the daemon until its first backups are over. stop returns how long it took.
func (s *stopRig) start() (stop func() time.Duration) {
	ctx, cancel := context.WithCancel(s.t.Context())
	fleet := &flow.Fleet{Flows: s.flows, StateDir: s.flows[0].Home.Dir, PruneSchedule: every(time.Hour), VerifySchedule: every(time.Hour), Concurrency: 2}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		loop{
			service: new(service.Service), jobs: s.jobs, watch: func([]timeline.WatchedFlow) {}, clock: time.Now, tick: func() {},
			ran: func(string, string, error) {}, refresh: func(string) {}, abort: s.abort, log: s.log.logger(),
		}.run(ctx, fleet, nil)
	}()
	time.Sleep(50 * time.Second)
	return func() time.Duration {
		start := time.Now()
		cancel()
		<-ended
		defer time.Sleep(time.Hour) // for the work that was left behind
		return time.Since(start)
	}
}

func (s *stopRig) requireCounts(saved, unchanged, partly, not int) {
	s.t.Helper()
	got := s.log.where("msg", "last backups ended")[0]
	require.Equal(s.t, fmt.Sprint(saved, unchanged, partly, not), fmt.Sprint(got["saved"], got["unchanged"], got["partly_saved"], got["not_saved"]))
}

// held returns the reason and position of each backup in a destination, newest first.
func held(t *testing.T, f *flow.Flow, destination int) (backups []string) {
	only := *f
	only.Destinations = f.Destinations[destination : destination+1]
	for _, b := range backup.List(t.Context(), &only, backup.All).Backups {
		if b.Kind == backup.KindAutomatic {
			backups = append(backups, b.Reason+" "+b.Position)
		}
	}
	return backups
}

const (
	first = "schedule bin.000001:100"
	last  = "shutdown bin.000001:200"
)

// A slowDestination takes its time over each listing or each write.
type slowDestination struct {
	flow.Destination
	listing, writing atomic.Int64
	calls            atomic.Int32
}

func slowDown(d *flow.NamedDestination) *slowDestination {
	slow := &slowDestination{Destination: d.Destination}
	d.Destination = slow
	return slow
}

// hang outlasts the stop, whatever a context says.
const hang = int64(10 * time.Minute)

func (d *slowDestination) List(ctx context.Context) ([]flow.Object, error) {
	d.calls.Add(1)
	time.Sleep(time.Duration(d.listing.Load()))
	return d.Destination.List(ctx)
}

func (d *slowDestination) Put(ctx context.Context, name string, content io.Reader) error {
	if time.Sleep(time.Duration(d.writing.Load())); ctx.Err() != nil {
		return ctx.Err()
	}
	return d.Destination.Put(ctx, name, content)
}

type hangingStore struct {
	flow.Store
	hangs *atomic.Int64
}

func (s hangingStore) Open(ctx context.Context) (io.ReadCloser, flow.Info, error) {
	time.Sleep(time.Duration(s.hangs.Load()))
	return s.Store.Open(ctx)
}

func TestStopBacksUpWhatHasMovedAndLeavesTheRestAlone(t *testing.T) {
	inStopRig(t, func(t *testing.T, s *stopRig) {
		moved, manual, ddl, sidecar := s.add("moved"), s.add("manual"), s.add("ddl"), s.add("sidecar")
		manual.Schedule = flowtest.Every(0)
		idle, warned, unstarted := s.add("idle"), s.add("warned"), s.add("unstarted")
		warned.Histories = nil
		require.NoError(t, os.Remove(unstarted.Offset.Location()))
		var unasked []*slowDestination
		for _, f := range []*flow.Flow{idle, warned, unstarted} {
			unasked = append(unasked, slowDown(&f.Destinations[0]))
		}
		stop := s.start()

		flowtest.Write(t, moved.Offset, flowtest.Offset(200))
		flowtest.Write(t, ddl.Histories[0], append(flowtest.Record(4, "CREATE TABLE orders (id INT)"), flowtest.Record(50, "DROP TABLE t")...))
		flowtest.Write(t, flowtest.Sidecar(sidecar, "a.snapshot"), []byte("new"))
		for _, d := range unasked {
			d.calls.Store(0)
		}
		assert.Less(t, stop(), time.Second)

		for _, d := range unasked {
			assert.Zero(t, d.calls.Load())
		}
		s.requireCounts(4, 3, 0, 0)
		assert.Equal(t, []string{last, first}, held(t, moved, 0))
		assert.Equal(t, []string{"shutdown bin.000001:100"}, held(t, manual, 0))
		assert.Equal(t, []string{"shutdown bin.000001:100", first}, held(t, ddl, 0))
		assert.Equal(t, []string{"shutdown bin.000001:100", first}, held(t, sidecar, 0))
		assert.Equal(t, []string{first}, held(t, idle, 0))
	})
}

func TestStopSendsBreaksChangesAndAcks(t *testing.T) {
	inStopRig(t, func(t *testing.T, s *stopRig) {
		lost, reset, acked := s.add("lost"), s.add("reset"), s.add("acked")
		stop := s.start()
		flowtest.Write(t, lost.Offset, nil)
		plan, err := change.Reset(t.Context(), reset, "")
		require.NoError(t, err)
		_, err = plan.Apply(t.Context(), change.Options{Reason: "start again"})
		require.NoError(t, err)
		flowtest.Write(t, acked.Offset, flowtest.Offset(50))
		_, err = backup.Take(t.Context(), acked, backup.Options{})
		require.NoError(t, err)
		_, err = timeline.Ack(t.Context(), acked, "me", "it was meant", time.Time{})
		require.NoError(t, err)
		stop()

		require.NoError(t, os.RemoveAll(string(lost.Home.Dir)))
		for f, reason := range map[*flow.Flow]string{reset: "start again", acked: "it was meant"} {
			var reasons []string
			for record, err := range direct.Log(t.Context(), f) {
				require.NoError(t, err)
				reasons = append(reasons, record.Reason)
			}
			assert.Equal(t, []string{reason}, reasons)
		}
		assert.Equal(t, "lost", s.log.where("msg", "a break is open")[0]["flow"])
		assert.True(t, backup.List(t.Context(), lost, backup.All).Others[0].Pinned)
	})
}

func TestWhatHangsKeepsNoOtherFlowFromItsLastBackup(t *testing.T) {
	for name, hanging := range map[string]func(*flow.Flow) *atomic.Int64{
		"listing": func(f *flow.Flow) *atomic.Int64 { return &slowDown(&f.Destinations[0]).listing },
		"writing": func(f *flow.Flow) *atomic.Int64 { return &slowDown(&f.Destinations[0]).writing },
		"store": func(f *flow.Flow) *atomic.Int64 {
			store := hangingStore{f.Offset, new(atomic.Int64)}
			f.Offset = store
			return store.hangs
		},
	} {
		t.Run(name, func(t *testing.T) {
			inStopRig(t, func(t *testing.T, s *stopRig) {
				var delays []*atomic.Int64
				for i := range 60 {
					if f := s.add(fmt.Sprint("flow", i)); i%10 > 0 {
						delays = append(delays, hanging(f))
					}
				}
				stop := s.start()
				for _, f := range s.flows {
					flowtest.Write(t, f.Offset, flowtest.Offset(200))
				}
				for _, delay := range delays {
					delay.Store(hang)
				}
				assert.Less(t, stop(), stopTimeout)
				s.requireCounts(6, 0, 0, 54)
				assert.Len(t, s.log.where("msg", "last backup not saved"), 54)
				assert.Equal(t, []string{last, first}, held(t, s.flows[50], 0))
			})
		})
	}
}

func (s *stopRig) addSecondDestination(f *flow.Flow) *slowDestination {
	f.Destinations = append(f.Destinations, flowtest.Folder("far", s.root+"/far/"+f.Name))
	return slowDown(&f.Destinations[1])
}

func TestEveryFlowReachesTheDestinationThatWorks(t *testing.T) {
	inStopRig(t, func(t *testing.T, s *stopRig) {
		var far []*slowDestination
		for i := range 100 {
			far = append(far, s.addSecondDestination(s.add(fmt.Sprint("flow", i))))
		}
		stop := s.start()
		for i, f := range s.flows {
			flowtest.Write(t, f.Offset, flowtest.Offset(200))
			far[i].listing.Store(hang)
		}
		assert.Less(t, stop(), lastBackupsTimeout, "a hung destination is given up")
		s.requireCounts(0, 0, 100, 0)
		assert.Equal(t, []string{last, first}, held(t, s.flows[99], 0))
	})
}

func TestADestinationThatWasDownGetsOneMoreTry(t *testing.T) {
	inStopRig(t, func(t *testing.T, s *stopRig) {
		moved, idle := s.add("moved"), s.add("idle")
		s.jobs.catchUp = func(context.Context, *flow.Flow, flow.NamedDestination) error { return os.ErrDeadlineExceeded }
		for _, f := range s.flows {
			s.addSecondDestination(f)
			_, err := backup.Take(t.Context(), f, backup.Options{Reason: "schedule"})
			require.NoError(t, err)
			flowtest.Write(t, f.Offset, flowtest.Offset(150))
			f.Schedule = every(40 * time.Second)
		}
		far := s.root + "/far"
		require.NoError(t, os.Rename(far, far+".away"))
		require.NoError(t, os.WriteFile(far, nil, 0o600))
		stop := s.start()
		require.Len(t, s.log.where("msg", "backup failed"), 2)
		require.NoError(t, os.Remove(far))
		require.NoError(t, os.Rename(far+".away", far))

		flowtest.Write(t, moved.Offset, flowtest.Offset(200))
		stop()
		s.requireCounts(2, 0, 0, 0)
		assert.Equal(t, []string{last, "schedule bin.000001:150", first}, held(t, moved, 1))
		assert.Equal(t, []string{"schedule bin.000001:150", first}, held(t, idle, 1))
	})
}

func TestTheOnlyDestinationIsAwaitedThoughSlow(t *testing.T) {
	inStopRig(t, func(t *testing.T, s *stopRig) {
		f := s.add("orders")
		slow := slowDown(&f.Destinations[0])
		stop := s.start()
		flowtest.Write(t, f.Offset, flowtest.Offset(200))
		slow.listing.Store(int64(backup.BriefWait + time.Second))
		stop()
		s.requireCounts(1, 0, 0, 0)
		assert.Equal(t, last, held(t, f, 0)[0])
	})
}

func TestNewOffsetsWaitForNoOtherWork(t *testing.T) {
	inStopRig(t, func(t *testing.T, s *stopRig) {
		var slow []*slowDestination
		for i := range 20 {
			slow = append(slow, slowDown(&s.add(fmt.Sprint("flow", i)).Destinations[0]))
		}
		moved, finished := s.add("moved"), new(atomic.Pointer[time.Time])
		s.jobs.prune = func(ctx context.Context, f *flow.Flow, _ *backup.PruneRun, _ *slog.Logger) error {
			if f.Name != moved.Name {
				return nil
			}
			unlock, err := f.Home.LockBackups(ctx)
			if err != nil {
				return err
			}
			defer unlock()
			return toil(time.Hour)(ctx)
		}
		for _, f := range s.flows {
			f.Schedule, f.Timeout = every(24*time.Hour), time.Hour
		}
		s.jobs.backup = func(ctx context.Context, pools *service.Service, f *flow.Flow, options backup.Options, log *slog.Logger) (backup.Result, error) {
			result, err := takeBackup(ctx, pools, f, options, log)
			if f == moved {
				finished.Store(new(time.Now()))
			}
			return result, err
		}
		stop := s.start()
		time.Sleep(time.Hour)
		for i, f := range s.flows[:len(slow)] {
			flowtest.Write(t, flowtest.Sidecar(f, "a.snapshot"), []byte("new"))
			slow[i].listing.Store(int64(time.Second / 2))
		}
		flowtest.Write(t, moved.Offset, flowtest.Offset(200))
		signalled := time.Now()
		stop()
		s.requireCounts(21, 0, 0, 0)
		assert.NotEmpty(t, s.log.where("msg", "prune interrupted"))
		assert.Less(t, finished.Load().Sub(signalled), time.Second/2)
	})
}

func TestALastBackupFollowsOneThatWasRunning(t *testing.T) {
	inStopRig(t, func(t *testing.T, s *stopRig) {
		f := s.add("orders")
		slow := slowDown(&f.Destinations[0])
		slow.writing.Store(hang)
		stop := s.start()
		slow.writing.Store(0)
		flowtest.Write(t, f.Offset, flowtest.Offset(200))
		assert.Equal(t, stopGrace, stop().Truncate(time.Second))
		assert.Equal(t, []string{last}, held(t, f, 0))
	})
}

func TestAbortEndsTheWait(t *testing.T) {
	inStopRig(t, func(t *testing.T, s *stopRig) {
		f := s.add("orders")
		slow := slowDown(&f.Destinations[0])
		stop := s.start()
		flowtest.Write(t, f.Offset, flowtest.Offset(200))
		slow.listing.Store(hang)
		time.AfterFunc(time.Second, func() { close(s.abort) })
		assert.Equal(t, time.Second, stop())
		assert.Contains(t, s.log.where("msg", "last backup not saved")[0]["next"], "cdckeep backup orders")
	})
}
