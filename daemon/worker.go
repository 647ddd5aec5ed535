package daemon

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/service"
)

// A job is one run for one flow. It logs its own success.
type job func(context.Context, *flow.Flow, *slog.Logger) error

// A worker runs one job for one flow, on request and one run at a time. An idle one has no goroutine.
type worker struct {
	name   string
	queue  service.Queue
	job    job
	runner *runner
	quiet  bool // it runs too often for every success to be reported

	mu              sync.Mutex
	wanted, serving bool
}

// due is request for a run that the schedule calls for.
func (w *worker) due() {
	if busy := w.want(); busy {
		w.runner.log.Warn(w.name+" is due while the last one is unfinished; runs are coalesced", "code", "coalesced")
	}
}

// request never blocks. All that are made during a run become one run after it.
func (w *worker) request() { w.want() }

func (w *worker) want() (busy bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	busy, w.wanted, w.serving = w.serving, true, true
	if !busy {
		w.runner.launcher.launchInTurn(w.queue, w.serve)
	}
	return busy
}

// serve sends a run that was asked for meanwhile to the end of the line, so that a busy flow starves no other.
func (w *worker) serve(placed func()) {
	w.runOnce(placed)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.serving = w.wanted && w.runner.open.Err() == nil; w.serving {
		w.runner.launcher.launchInTurn(w.queue, w.serve)
	}
}

func (w *worker) runOnce(placed func()) {
	t := w.runner
	var started atomic.Pointer[time.Time]
	err := t.service.Do(t.launcher.contextOf(w.queue), w.queue, t.flow.Load(), func(ctx context.Context) error {
		if placed(); t.open.Err() != nil {
			return nil
		}
		w.mu.Lock()
		w.wanted = false // asked for while we queued, so this run answers it
		w.mu.Unlock()
		started.Store(new(time.Now()))
		return w.job(ctx, t.flow.Load(), t.log)
	})
	start := started.Load()
	if start == nil {
		return
	}
	if errors.Is(err, errStopping) || errors.Is(err, errInterruptedForBackup) {
		t.log.Warn(w.name+" interrupted", append(failureAttrs(err), "duration", since(*start))...)
		return
	}
	if err != nil {
		t.log.Error(w.name+" failed", append(failureAttrs(err), "duration", since(*start))...)
	}
	if w.quiet && err == nil {
		return
	}
	t.ran(t.flow.Load().Name, w.name, err)
}

func failureAttrs(err error) []any {
	p := problem.From(err)
	attrs := []any{"code", p.Code, "error", p.Message}
	if len(p.Evidence) > 0 {
		attrs = append(attrs, "evidence", p.Evidence)
	}
	if p.Next != "" {
		attrs = append(attrs, "next", p.Next)
	}
	return attrs
}

func since(start time.Time) time.Duration { return time.Since(start).Round(time.Millisecond) }
