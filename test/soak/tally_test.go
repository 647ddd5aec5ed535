//go:build e2e && soak

package soak

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// What is counted. The first word groups the summary.
const (
	flushes        = "writers: offsets written"
	stalls         = "writers: offsets left empty or torn"
	halfLines      = "writers: history lines left half written"
	falls          = "writers: positions sent backward"
	kills          = "faults: kills of the daemon"
	outages        = "faults: outages of a destination"
	rotted         = "faults: backups damaged on disk"
	reloads        = "daemon: reloads"
	refusedReloads = "daemon: reloads refused"
	answers        = "daemon: API answers"
	acks           = "daemon: breaks acknowledged"
	opened         = "oracle: copies of backups opened"
	heldGood       = "oracle: verdicts of good held against them"
	heldSuspect    = "oracle: verdicts on a backward position, none good"
	pruned         = "oracle: deletions held against the policy"
	decrypted      = "oracle: backups opened with the age command"
	edits          = "changes: edits, each undone"
	resets         = "changes: resets, each undone"
	rewinds        = "changes: restores of an earlier backup"
	refusals       = "changes: refused while the connector ran"
	statesLost     = "faults: states lost or emptied"
	hostsLost      = "faults: losses of state_dir"
	strays         = "oracle: backups written beneath the absent mount"
)

type tally struct {
	mu     sync.Mutex
	counts map[string]int
}

func (t *tally) add(what string, n int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.counts = map[string]int{}
	}
	t.counts[what] += n
}

func (t *tally) of(what string) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.counts[what]
}

func (t *tally) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	var text strings.Builder
	for _, what := range slices.Sorted(maps.Keys(t.counts)) {
		fmt.Fprintf(&text, "%9d  %s\n", t.counts[what], what)
	}
	return text.String()
}
