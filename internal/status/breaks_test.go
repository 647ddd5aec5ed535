package status_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/internal/backup"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/flow/flowtest"
	"github.com/cdckeep/cdckeep/internal/status"
	"github.com/cdckeep/cdckeep/internal/timeline"
)

// broken returns a flow that was backed up, then damaged, then looked at by another run.
func broken(t *testing.T, damage func(*flow.Flow)) *flow.Flow {
	f := flowtest.New(t)
	f.Schedule = flowtest.Every(0)
	_, err := backup.Take(t.Context(), f, backup.Options{})
	require.NoError(t, err)
	damage(f)
	result, _ := backup.Take(t.Context(), f, backup.Options{})
	require.NotNil(t, result.Break)
	return f
}

func TestALossIsToldOnce(t *testing.T) {
	for code, damage := range map[string]func(*testing.T, *flow.Flow){
		"offset-invalid":    func(t *testing.T, f *flow.Flow) { flowtest.Write(t, f.Offset, nil) },
		"offset-no-entries": func(t *testing.T, f *flow.Flow) { flowtest.Write(t, f.Offset, flowtest.Entries()) },
		"offset-missing":    func(t *testing.T, f *flow.Flow) { require.NoError(t, os.Remove(f.Offset.Location())) },
		"history-missing":   func(t *testing.T, f *flow.Flow) { flowtest.Write(t, f.Histories[0], nil) },
	} {
		synctest.Test(t, func(t *testing.T) {
			s := status.Of(t.Context(), broken(t, func(f *flow.Flow) { damage(t, f) }))
			require.Len(t, s.Problems, 1, code)
			told := s.Problems[0].Explain()
			assert.Equal(t, 1, strings.Count(told, s.Backup), told)
			assert.LessOrEqual(t, strings.Count(told, "first start"), 1, told)
			assert.Equal(t, []string{"break", code}, s.Codes(), "alerts go by both")
		})
	}
}

func TestDamageThatABreakDoesNotExplainIsToldToo(t *testing.T) {
	f := broken(t, func(f *flow.Flow) { flowtest.Write(t, f.Offset, flowtest.Offset(50)) })
	flowtest.Write(t, f.Offset, nil)
	assert.Len(t, status.Of(t.Context(), f).Problems, 2)
}

func TestABreakOutlivesAChangeToAnotherPipelinesOffsetUntilItIsAcked(t *testing.T) {
	former := broken(t, func(f *flow.Flow) { flowtest.Write(t, f.Offset, flowtest.Offset(50)) })
	f := new(*former)
	f.Offset = flowtest.Sidecar(f, "moved.dat")
	backUpAt := func(pos int) {
		flowtest.Write(t, f.Offset, flowtest.Entries(`["other",{"server":"shop"}]`, fmt.Sprintf(`{"file":"bin.000001","pos":%d}`, pos)))
		_, err := backup.Take(t.Context(), f, backup.Options{})
		require.NoError(t, err)
	}
	warnings := func() string { return strings.Join(status.Of(t.Context(), f).Warnings, "\n") }
	backUpAt(60)
	assert.Regexp(t, "former offset "+former.Offset.Location()+" has an open break .* went backward.* cdckeep ack orders", warnings())

	closed, err := timeline.Ack(t.Context(), f, "tester", "", time.Time{})
	require.NoError(t, err)
	assert.Len(t, closed, 1)
	assert.NotContains(t, warnings(), "former offset")

	backUpAt(40)
	known, err := timeline.ReadBreaks(former)
	require.NoError(t, err)
	assert.Len(t, known, 1, "a break of the new offset displaces none of the old")
}
