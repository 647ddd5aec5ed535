package daemon

import (
	"context"
	"sync"

	"github.com/cdckeep/cdckeep/internal/service"
)

// A launcher starts the goroutines of all flows, and ends them.
type launcher struct {
	open context.Context // nothing new starts once it has ended

	// These end what is under way: the work that records a state, and the rest.
	recording, other             context.Context
	cancelRecording, cancelOther context.CancelCauseFunc

	mu      sync.Mutex
	running sync.WaitGroup
	// lines has, for each queue, the work that has no place in its pool yet. Only the first has a goroutine.
	lines map[service.Queue][]func(placed func())
}

func newLauncher(ctx context.Context) *launcher {
	c := &launcher{open: ctx, lines: map[service.Queue][]func(func()){}}
	c.recording, c.cancelRecording = context.WithCancelCause(context.WithoutCancel(ctx))
	c.other, c.cancelOther = context.WithCancelCause(context.WithoutCancel(ctx))
	return c
}

// contextOf returns the context for the work of a queue.
func (c *launcher) contextOf(queue service.Queue) context.Context {
	if queue == service.Backups || queue == service.Watching {
		return c.recording
	}
	return c.other
}

func (c *launcher) launch(work func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.open.Err() == nil {
		c.running.Go(work)
	}
}

// launchInTurn is launch for work that begins by waiting for a place in a queue's pool, and calls placed once it has one.
// When all flows fall due together, their goroutines would otherwise take more memory than all else in the daemon.
func (c *launcher) launchInTurn(queue service.Queue, work func(placed func())) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lines[queue] = append(c.lines[queue], work); len(c.lines[queue]) == 1 {
		c.launchFirst(queue)
	}
}

func (c *launcher) launchFirst(queue service.Queue) {
	if len(c.lines[queue]) == 0 || c.open.Err() != nil {
		return
	}
	work, placed := c.lines[queue][0], sync.OnceFunc(func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.lines[queue] = c.lines[queue][1:]
		c.launchFirst(queue)
	})
	c.running.Go(func() {
		defer placed()
		work(placed)
	})
}

// shutDown gives the work that records a state its grace, and cancels the rest at once. The open context has ended.
func (c *launcher) shutDown(abort <-chan struct{}) {
	grace, cancel := withGrace(stopGrace, abort)
	defer cancel()
	context.AfterFunc(grace, func() { c.cancelRecording(errStopping) })
	c.mu.Lock() // waits out a launch that saw the context still open
	c.cancelOther(errStopping)
	c.mu.Unlock()
	c.running.Wait()
}
