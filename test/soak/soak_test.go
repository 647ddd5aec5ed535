//go:build e2e && soak

// Package soak runs the real daemon for a long time under everything that a
// fleet does to it, and judges the result with none of cdckeep's own code.
package soak

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

var length = flag.Duration("length", 20*time.Minute, "how long the daemon is kept under load; at least 2m")

const (
	flowCount = 200
	keepLast  = 4
)

func TestSoak(t *testing.T) {
	t.Parallel()
	if *length < 2*time.Minute {
		t.Fatalf("-length %s is too short for retention to act, or for growth to show; give at least 2m", *length)
	}
	s := newSite(t)
	operator := &operator{site: s}
	oracle := newOracle(operator)
	s.start()
	operator.awaitGreen(oracle.checkUpToDate)

	load := newLoad(t)
	for _, w := range s.writers {
		load.repeat(flushEvery, w.flush)
	}
	load.repeat(time.Second, oracle.scanAll)
	load.repeat(50*time.Millisecond, oracle.auditNext)
	load.repeat(100*time.Millisecond, s.browse)
	load.repeat(3*time.Second, operator.work)

	// Many short lives show what a crash leaves. Only a long one can show growth.
	s.disturb(*length*2/5, s.crash)
	s.immortal.Store(true)
	s.disturb(*length*3/20, nil)
	before := s.footprintAtRest(load)
	s.disturb(*length*9/20, nil)
	after := s.footprintAtRest(load)
	load.stop()
	after.assertNoGrowthSince(t, before)

	operator.awaitGreen(oracle.checkUpToDate)
	assert.NoError(t, oracle.scanAll())
	assert.NoError(t, oracle.checkNoStrays())
	s.keep.Must("status")
	s.daemon.Stop()
	s.readLog()

	for _, what := range []string{kills, outages, reloads, refusedReloads, falls, stalls, halfLines, rotted, pruned, heldGood, heldSuspect} {
		assert.Positive(t, s.tally.of(what), "the run proves nothing without %s", what)
	}
	fmt.Printf("%d flows for %s\n%s\nAt rest, %s apart in one life:\n%s", flowCount, *length, &s.tally, *length*9/20, after.table(before))
}

// A load is the work that goes on beside the daemon.
type load struct {
	t       *testing.T
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
	paused  sync.RWMutex
}

func newLoad(t *testing.T) *load {
	l := &load{t: t}
	l.ctx, l.cancel = context.WithCancel(t.Context())
	t.Cleanup(l.stop)
	return l
}

// repeat takes a step again and again, with pauses of about the given length.
func (l *load) repeat(pause time.Duration, step func() error) {
	l.running.Go(func() {
		for {
			select {
			case <-l.ctx.Done():
				return
			case <-time.After(about(pause)):
			}
			l.paused.RLock()
			assert.NoError(l.t, step())
			l.paused.RUnlock()
		}
	})
}

func (l *load) stop() {
	l.cancel()
	l.running.Wait()
}

func about(d time.Duration) time.Duration { return d/2 + rand.N(d) }

func oneIn(n int) bool { return rand.N(n) == 0 }
