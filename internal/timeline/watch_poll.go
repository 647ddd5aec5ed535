package timeline

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/cdckeep/cdckeep/internal/disk"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/work"
)

const (
	// sidecarPoll is slow because finding sidecars means reading whole folders.
	sidecarPoll = 30 * time.Second
	// breakWindow is how long after a change a flow's first break may yet be recorded.
	breakWindow = time.Minute
)

// A pollResult is what the last poll of a flow found.
type pollResult struct {
	paths                     []string
	version, sidecars, breaks string
	listed, changed           time.Time
	missedEvent               bool // it found a change that no event reported
	hasBreaks                 bool
	hasEvents                 bool // events come, so polls only make sure of that
}

// pollDue does not block, and a dead mount holds up only its own flows. The caller holds mu.
func (w *Watcher) pollDue(now time.Time) {
	var due []*flowWatch
	for _, s := range w.flows {
		if now.UnixNano() >= s.due.Load() && s.polling.CompareAndSwap(false, true) {
			due = append(due, s)
		}
	}
	go work.InTurn(due, func(s *flowWatch) {
		defer s.polling.Store(false)
		w.poll(s)
		pause := slowPoll
		if !s.Flow.IsLocal() {
			pause = remotePoll
		}
		if s.hasEvents {
			s.due.Store(now.Add(pause - quickPoll/2).UnixNano())
		}
	})
}

func (w *Watcher) poll(s *flowWatch) {
	first, notified := s.listed.IsZero(), s.notified.Swap(false)
	s.pollBreaks(first)
	local := s.Flow.IsLocal()
	relist := time.Since(s.listed) > sidecarPoll
	if s.hasEvents && local && (!relist || s.Flow.Sidecars == nil) && s.version == disk.Versions(s.paths...)+s.sidecars {
		return // which is all that an idle flow costs
	}
	if relist {
		s.listed, s.paths, s.sidecars = time.Now(), pathsOf(slices.Concat([]flow.Store{s.Flow.Offset}, s.Flow.Histories)), s.sidecarVersions()
	}
	// The watch is set before the files are read, so that no change falls between.
	watched := w.watchFolders(s)
	version := disk.Versions(s.paths...) + s.sidecars
	if version != s.version || first || !local {
		notified = s.notified.Load() || notified
		s.notify()
		s.notified.Store(false)
		s.missedEvent, s.changed = !notified && !first, time.Now()
	}
	s.version, s.hasEvents = version, !local || watched && !s.missedEvent
}

// pollBreaks notices an ack from the command line, which alters none of the flow's own files.
func (s *flowWatch) pollBreaks(first bool) {
	if !first && !s.hasBreaks && time.Since(s.changed) > breakWindow {
		return
	}
	if record := disk.Versions(breaksPath(s.Flow)); record != s.breaks {
		if s.breaks, s.hasBreaks = record, strings.TrimSpace(record) != ""; !first {
			s.pending.Store(true)
			s.notifyIfDue()
		}
	}
}

func pathsOf(stores []flow.Store) (paths []string) {
	for _, store := range stores {
		if file := store.Properties().File; file != nil {
			paths = append(paths, file.Paths()...)
		}
	}
	return paths
}

func (s *flowWatch) sidecarVersions() string {
	if s.Flow.Sidecars == nil {
		return ""
	}
	sidecars, _ := s.Flow.Sidecars.List(context.Background()) // the observer will meet the error too
	var stores []flow.Store
	for _, sidecar := range sidecars {
		stores = append(stores, sidecar.Store)
	}
	return disk.Versions(pathsOf(stores)...)
}
