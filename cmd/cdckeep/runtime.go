package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"sync"
)

const (
	// leanGCPercent trades a little time for memory: a daemon keeps its peak, and a list may have to index a long log.
	leanGCPercent = 50
	// fleetGCPercent does the opposite for a command on many flows, which makes much garbage and soon ends.
	fleetGCPercent = 300
	manyFlows      = 100
	syncingProcs   = 8
)

// setGCPercent does nothing if GOGC is set.
func setGCPercent(percent int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}

// allowForSyncs keeps a few cores busy while many flows write: Go is slow to hand on the processor
// of a thread that waits in fsync. Flows that are only read would just pay for the extra ones.
var allowForSyncs = sync.OnceFunc(func() {
	if os.Getenv("GOMAXPROCS") == "" && runtime.GOMAXPROCS(0) < syncingProcs {
		runtime.GOMAXPROCS(syncingProcs)
	}
})
