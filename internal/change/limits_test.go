package change_test

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/internal/backup"
	"github.com/cdckeep/cdckeep/internal/change"
	"github.com/cdckeep/cdckeep/internal/flow/flowtest"
	"github.com/cdckeep/cdckeep/internal/problem"
)

// fill adds names for 1.snapshot, which is quicker than writing as many files.
func (d folder) fill(count int, prefix string) {
	for i := range count {
		require.NoError(d.t, os.Link(d.path("1.snapshot"), d.path(fmt.Sprint(prefix, i, ".snapshot"))))
	}
}

func TestSidecarsPastALimitFailTheRunAndSpareTheOffset(t *testing.T) {
	for limit, exceed := range map[string]func(folder){
		"16 GiB": func(d folder) {
			d.write("x0.snapshot", "")
			require.NoError(d.t, os.Truncate(d.path("x0.snapshot"), 17<<30))
		},
		"10000 files": func(d folder) { d.fill(9997, "x") },
		"8 MiB":       func(d folder) { d.fill(3000, strings.Repeat("\x01", 230)) },
	} {
		t.Run(limit, func(t *testing.T) {
			d, f := newFolder(t)
			d.write("1.snapshot", "one")
			small, before := backUp(t, f), d.describe()
			exceed(d)
			flowtest.Write(t, f.Offset, flowtest.Offset(500))
			then := d.describe()

			result, err := backup.Take(t.Context(), f, backup.Options{})
			require.Equal(t, "limit-exceeded", problem.From(err).Code)
			assert.Contains(t, err.Error(), limit)
			assert.Equal(t, map[string]error{"local": nil}, result.Deliveries)
			d.moveOn()
			assert.Contains(t, warningsOf(lastGood(t, f)), limit)
			d.requireRoundTrip(then)

			apply(t, planned(t)(change.Restore(t.Context(), f, change.RestoreRequest{Backup: small.Name})))
			then["offset.dat"] = before["offset.dat"]
			assert.Equal(t, then, d.describe(), "no standard backup holds them")
		})
	}
}

func TestRestoreRemovesNoSidecarThatItsBackupLeftOut(t *testing.T) {
	d, f := newFolder(t)
	d.write("x.snapshot", "")
	require.NoError(t, os.Truncate(d.path("x.snapshot"), 17<<30))
	result, err := backup.Take(t.Context(), f, backup.Options{})
	require.Error(t, err)
	d.write("x.snapshot", "small again")
	want := d.describe()
	for _, request := range []change.RestoreRequest{{At: backup.ReadLastRun(f).BackedUp.Format(time.RFC3339Nano)}, {Backup: result.Name}} {
		d.moveOn()
		apply(t, planned(t)(change.Restore(t.Context(), f, request)))
		assert.Equal(t, want, d.describe())
	}
}

func TestHistoryPastTheLimitIsRefusedUnread(t *testing.T) {
	f := flowtest.New(t)
	require.NoError(t, os.Truncate(f.Histories[0].Location(), 17<<30))
	_, err := backup.Take(t.Context(), f, backup.Options{})
	require.ErrorContains(t, err, "the limit for a backup is 16 GiB")
	_, err = change.Reset(t.Context(), f, "")
	require.ErrorContains(t, err, "the limit for a backup is 16 GiB")
}

// Unlike time, the bytes that are allocated do not depend on what else the machine does.
func TestCostOfARestoreGrowsInStepWithItsSidecars(t *testing.T) {
	cost := func(count int) float64 {
		d, f := newFolder(t)
		d.write("1.snapshot", "one")
		d.fill(count, "x")
		backUp(t, f)
		d.write("1.snapshot", "changed")
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		require.Len(t, lastGood(t, f).Files, count+3)
		runtime.ReadMemStats(&after)
		return float64(after.TotalAlloc - before.TotalAlloc)
	}
	assert.Less(t, cost(2700)/cost(300), 11.0)
}
