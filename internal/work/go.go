package work

import (
	"runtime/debug"
	"sync"
	"time"

	"github.com/cdckeep/cdckeep/internal/problem"
)

// Go runs work on a goroutine of its own, which the caller may leave behind. A panic becomes an error.
func Go(work func() error) <-chan error {
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() { done <- err }()
		defer Recover(&err)
		err = work()
	}()
	return done
}

// Recover turns a panic into *err. It must be deferred.
func Recover(err *error) {
	if cause := recover(); cause != nil {
		*err = problem.Fail("panic", "internal error: %v", cause).
			With("%s", debug.Stack()).
			Then("report this as a bug, with the lines above")
	}
}

// Parallel calls work for every item at once, and returns what each call returned. A panic becomes an error.
func Parallel[T any](items []T, work func(i int, item T) error) []error {
	failures := make([]error, len(items))
	var group sync.WaitGroup
	for i, item := range items {
		call := func() {
			defer Recover(&failures[i])
			failures[i] = work(i, item)
		}
		if i < len(items)-1 {
			group.Go(call)
		} else {
			call()
		}
	}
	group.Wait()
	return failures
}

// turn is far longer than a few calls of stat take.
const turn = 5 * time.Millisecond

// InTurn starts a call for each item once the one before has returned or had its turn, and returns when all have.
// A thousand goroutines at once would take more memory than all else in the daemon.
func InTurn[T any](items []T, call func(T)) {
	var group sync.WaitGroup
	defer group.Wait()
	for _, item := range items {
		done := make(chan struct{})
		group.Go(func() {
			defer close(done)
			call(item)
		})
		select {
		case <-done:
		case <-time.After(turn):
		}
	}
}
