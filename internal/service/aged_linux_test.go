package service_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/internal/backup"
	"github.com/cdckeep/cdckeep/internal/change"
	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/flow/flowtest"
	"github.com/cdckeep/cdckeep/internal/service"
	"github.com/cdckeep/cdckeep/internal/status"
	"github.com/cdckeep/cdckeep/internal/timeline"
)

func applyChange(t *testing.T, f *flow.Flow, request service.ChangeRequest) {
	t.Helper()
	_, err := new(service.Service).Apply(t.Context(), f, request, service.Approval{}, service.Actor{})
	require.NoError(t, err)
}

func backUpAt(t *testing.T, f *flow.Flow, pos int) {
	t.Helper()
	flowtest.Write(t, f.Offset, flowtest.Offset(pos))
	_, err := backup.Take(t.Context(), f, backup.Options{})
	require.NoError(t, err)
}

// aged returns a flow that has had so many restores, and a break before every tenth.
func aged(t *testing.T, changes int) *flow.Flow {
	f := backedUp(t)
	backUpAt(t, f, 50)
	applyChange(t, f, service.ChangeRequest{Action: change.ActionRestore, LastGood: true})
	past, err := timeline.Export(f)
	require.NoError(t, err)
	var log audit.Log
	var breaks timeline.Breaks
	for i := 1; i < changes; i++ {
		if b := past.Breaks[0]; i%10 == 1 {
			b.Time, b.Changes = b.Time.Add(time.Duration(i-changes)*time.Hour), len(log)
			breaks = append(breaks, b)
		}
		log = append(log, past.Changes[0])
		log[i-1].ID = fmt.Sprint(i)
	}
	past.Breaks[0].Changes = len(log)
	require.NoError(t, audit.Replace(f.Home, append(log, past.Changes...)))
	require.NoError(t, append(breaks, past.Breaks...).Save(f))
	backUpAt(t, f, 200)
	return f
}

func bytesRead(t *testing.T, work func()) int {
	total := func() (n int) {
		text, err := os.ReadFile("/proc/self/io")
		require.NoError(t, err)
		_, err = fmt.Sscanf(string(text), "rchar: %d", &n)
		require.NoError(t, err)
		return n
	}
	before := total()
	work()
	return total() - before
}

func TestRoutineWorkReadsNoMoreOfAFlowThatHasAged(t *testing.T) {
	young, old := aged(t, 20), aged(t, 1000)
	s := new(service.Service)
	for _, c := range []struct {
		name string
		work func(*flow.Flow)
	}{
		{"backup", func(f *flow.Flow) { backUpAt(t, f, 300) }},
		{"observation", func(f *flow.Flow) {
			flowtest.Write(t, f.Offset, flowtest.Offset(400))
			seen, err := s.Observe(t.Context(), f)
			require.NoError(t, err)
			assert.True(t, seen.Moved)
		}},
		{"status", func(f *flow.Flow) { assert.Empty(t, status.Of(t.Context(), f).Problems) }},
		{"gate", func(f *flow.Flow) { assert.Equal(t, "start", gate(t, f, service.GateRequest{})) }},
		{"show", func(f *flow.Flow) {
			_, err := s.Show(t.Context(), f)
			require.NoError(t, err)
		}},
	} {
		assert.Less(t, bytesRead(t, func() { c.work(old) }), bytesRead(t, func() { c.work(young) })*3/2, c.name)
	}

	// These go through the breaks, but not through the log.
	log, err := os.Stat(audit.Path(old.Home))
	require.NoError(t, err)
	for name, work := range map[string]func(){
		"list": func() { assert.NotEmpty(t, s.List(t.Context(), old).Backups) },
		"prune": func() {
			_, err := s.Prune(t.Context(), old, backup.PruneOptions{DryRun: true})
			require.NoError(t, err)
		},
		"the start of the log": func() {
			for _, err := range s.Log(t.Context(), old) {
				require.NoError(t, err)
				break
			}
		},
	} {
		assert.Less(t, bytesRead(t, work), int(log.Size()/2), name)
	}
}

func TestNoVerdictDependsOnACache(t *testing.T) {
	f, s := aged(t, 20), new(service.Service)
	caches := func() map[string][]byte {
		paths, err := filepath.Glob(filepath.Join(filepath.Dir(f.Home.Dir.Cache("")), "*"))
		require.NoError(t, err)
		contents := map[string][]byte{}
		for _, path := range paths {
			contents[path], err = os.ReadFile(path)
			require.NoError(t, err)
		}
		return contents
	}
	verdicts := func() string {
		breaks, err := timeline.ReadBreaks(f)
		require.NoError(t, err)
		pruned, err := s.Prune(t.Context(), f, backup.PruneOptions{DryRun: true})
		require.NoError(t, err)
		text, err := json.Marshal([]any{status.Of(t.Context(), f).Problems, s.List(t.Context(), f), breaks, pruned})
		require.NoError(t, err)
		return string(text)
	}
	before, stale := verdicts(), caches()
	applyChange(t, f, service.ChangeRequest{Action: change.ActionUndo}) // of the restore, so its break opens again
	want := verdicts()
	require.NotContains(t, before, `"code":"break"`)
	require.Contains(t, want, `"code":"break"`)
	require.Contains(t, want, `"undone":true`)

	for name, spoil := range map[string]func(path string, content []byte) error{
		"deleted": func(path string, _ []byte) error { return os.Remove(path) },
		"torn":    func(path string, content []byte) error { return os.WriteFile(path, content[:len(content)/2], 0o600) },
		"stale":   func(path string, _ []byte) error { return os.WriteFile(path, stale[path], 0o600) },
	} {
		for path, content := range caches() {
			require.NoError(t, spoil(path, content))
		}
		assert.Equal(t, want, verdicts(), name)
	}
}
