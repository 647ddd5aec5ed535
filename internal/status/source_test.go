package status_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/internal/backup"
	"github.com/cdckeep/cdckeep/internal/change"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/flow/flowtest"
	"github.com/cdckeep/cdckeep/internal/status"
)

// asked returns a protected flow at position 100, whose source has been asked.
func asked(t *testing.T, source *flowtest.Source) *flow.Flow {
	f := flowtest.New(t)
	f.Source, f.Schedule, f.CheckSchedule = source, flowtest.Every(24*time.Hour), flowtest.Every(time.Hour)
	_, err := backup.Take(t.Context(), f, backup.Options{})
	require.NoError(t, err)
	require.NoError(t, status.CheckSource(t.Context(), f, source).Save(f))
	return f
}

func TestOnlyAnAvailablePositionIsGreen(t *testing.T) {
	for code, source := range map[string]*flowtest.Source{
		"source-gone":    {Oldest: 200, Newest: 300},
		"source-ahead":   {Newest: 50},
		"source-unknown": {Connect: func(context.Context) error { return errors.New("refused") }},
		"near-the-end":   {Newest: 300, Worries: []flow.Concern{{Code: "near-the-end", Urgent: true}}},
	} {
		s := status.Of(t.Context(), asked(t, source))
		assert.False(t, s.OK)
		require.Len(t, s.Problems, 1)
		assert.Equal(t, code, s.Problems[0].Code)
	}
	s := status.Of(t.Context(), asked(t, &flowtest.Source{Newest: 300, Worries: []flow.Concern{{Message: "an idle slot"}}}))
	assert.True(t, s.OK)
	assert.Equal(t, []string{"an idle slot"}, s.Warnings)
}

func TestAnOldVerdictSaysSo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := asked(t, &flowtest.Source{Newest: 300})
		time.Sleep(2 * time.Hour)
		assert.Equal(t, []string{"the source was last asked at 2000-01-01T00:00:00Z; run: cdckeep check orders"}, status.Of(t.Context(), f).Warnings)
	})
}

func apply(t *testing.T, options change.Options) func(*change.Plan, error) {
	return func(plan *change.Plan, err error) {
		require.NoError(t, err)
		defer plan.Close()
		_, err = plan.Apply(t.Context(), options)
		require.NoError(t, err)
	}
}

func ask(t *testing.T, f *flow.Flow) status.SourceReport {
	report := status.CheckSource(t.Context(), f, f.Source)
	require.NoError(t, report.Save(f))
	return report
}

func codes(t *testing.T, f *flow.Flow) []string { return new(status.Of(t.Context(), f)).Codes() }

func refused(context.Context) error { return errors.New("refused") }

func TestAChangeBringsTheVerdictOfItsPlan(t *testing.T) {
	source := &flowtest.Source{Oldest: 200, Newest: 300}
	f := asked(t, source)
	apply(t, change.Options{})(change.Edit(t.Context(), f, change.EditRequest{To: "latest"}))
	s := status.Of(t.Context(), f)
	assert.Equal(t, flow.Available, s.Source.Verdict)
	assert.Empty(t, s.Problems)

	// A forced restore is red at once, with no cache, and through an outage.
	apply(t, change.Options{AllowUnavailable: true})(change.Restore(t.Context(), f, change.RestoreRequest{Backup: s.Backup}))
	require.NoError(t, os.Remove(f.Home.Path("check.json")))
	assert.Equal(t, []string{"source-gone"}, codes(t, f))
	source.Connect = refused
	ask(t, f)
	assert.Equal(t, []string{"source-gone"}, codes(t, f))

	apply(t, change.Options{})(change.Undo(t.Context(), f, ""))
	assert.Empty(t, codes(t, f))
}

func TestAVerdictBelongsToItsPosition(t *testing.T) {
	const unasked = "the source has not been asked about this position; run: cdckeep check orders"
	for name, test := range map[string]struct {
		source          flowtest.Source
		codes, warnings []string
	}{
		"available, and the move is no news": {source: flowtest.Source{Newest: 300}},
		"gone":                               {source: flowtest.Source{Oldest: 150, Newest: 300}, warnings: []string{unasked}},
		"ahead, and now more so":             {source: flowtest.Source{Newest: 50}, codes: []string{"source-ahead"}},
		"an outage is of every position":     {source: flowtest.Source{Connect: refused}, codes: []string{"source-unknown"}},
	} {
		f := asked(t, &test.source)
		flowtest.Write(t, f.Offset, flowtest.Offset(200))
		s := status.Of(t.Context(), f)
		assert.ElementsMatch(t, test.codes, s.Codes(), name)
		assert.ElementsMatch(t, test.warnings, s.Warnings, name)
		assert.Equal(t, test.codes == nil, s.Source == nil, name)
		assert.NotZero(t, s.SourceChecked, name)
	}
}

func TestOnlyAnAnswerErasesGone(t *testing.T) {
	source := &flowtest.Source{Oldest: 200, Newest: 300}
	f := asked(t, source)
	source.Connect = refused
	for range 2 {
		report := ask(t, f)
		assert.Equal(t, []flow.Verdict{flow.Gone, flow.Gone}, []flow.Verdict{report.Verdict, report.Backups[0].Verdict})
		assert.Equal(t, 1, strings.Count(report.Reason, "refused"))
		assert.Equal(t, []string{"source-gone"}, codes(t, f))
	}

	// A plan knows it too, but nothing is known of another position.
	flowtest.Write(t, f.Offset, flowtest.Offset(250))
	assert.Equal(t, flow.Undecided, ask(t, f).Verdict)
	plan, err := change.Restore(t.Context(), f, change.RestoreRequest{LastGood: true})
	require.NoError(t, err)
	defer plan.Close()
	assert.Error(t, plan.Servable(false))

	source.Connect, source.Oldest = nil, 0
	assert.Equal(t, flow.Available, ask(t, f).Backups[0].Verdict)
}

func writePair(t *testing.T, f *flow.Flow, shop, other int) {
	const at = `{"file":"bin.000001","pos":%d}`
	flowtest.Write(t, f.Offset, flowtest.Entries(flowtest.Key, fmt.Sprintf(at, shop), otherKey, fmt.Sprintf(at, other)))
}

const otherKey = `["twin",{"server":"shop"}]`

func TestGoneStaysWhileAnotherEntryMovesUntilItsKeyIsStale(t *testing.T) {
	f := flowtest.New(t)
	f.Source, f.Schedule, f.CheckSchedule = &flowtest.Source{Oldest: 150, Newest: 900}, flowtest.Every(time.Hour), flowtest.Every(time.Hour)
	writePair(t, f, 200, 100)
	_, err := backup.Take(t.Context(), f, backup.Options{})
	require.NoError(t, err)
	assert.Equal(t, otherKey, ask(t, f).Key)
	writePair(t, f, 300, 100)
	assert.Equal(t, []string{"source-gone"}, codes(t, f))

	_, err = backup.Take(t.Context(), f, backup.Options{})
	require.NoError(t, err)
	s := status.Of(t.Context(), f)
	assert.Empty(t, s.Problems)
	assert.Equal(t, []string{otherKey}, s.Stale)
	report := ask(t, f)
	assert.Equal(t, []any{flow.Available, "bin.000001:300", []string{otherKey}, flow.Lag{flow.LagBytes: 600}},
		[]any{report.Verdict, report.Position, report.Stale, report.Behind})
}

func TestTheLagIsThatOfTheSlowestEntryAndWarnsAboveItsLimit(t *testing.T) {
	f := asked(t, &flowtest.Source{Newest: 900})
	writePair(t, f, 800, 400)
	ask(t, f)
	writePair(t, f, 850, 400)
	for limit, warning := range map[*flow.Lag]string{
		{}:                    "",
		{flow.LagBytes: 500}:  "",
		{flow.LagBytes: 499}:  "it was 500 B behind its source, above the max_lag of 499 B",
		{flow.LagSeconds: 60}: "set a limit in that unit",
	} {
		f.MaxLag = *limit
		s := status.Of(t.Context(), f)
		assert.True(t, s.OK)
		assert.Equal(t, "500 B", s.Lag)
		assert.Equal(t, warning == "", len(s.Warnings) == 0, limit)
		assert.Contains(t, strings.Join(s.Warnings, ""), warning)
	}
}

func TestAChangeOvertakesTheLastBackupsWarnings(t *testing.T) {
	f := flowtest.New(t)
	f.Schedule = flowtest.Every(24 * time.Hour)
	flowtest.Write(t, f.Offset, flowtest.Entries(flowtest.Key, `{"file":"bin.000001","pos":100,"snapshot":true}`))
	_, err := backup.Take(t.Context(), f, backup.Options{})
	require.NoError(t, err)
	require.NotEmpty(t, status.Of(t.Context(), f).Warnings)

	plan, err := change.Edit(t.Context(), f, change.EditRequest{Unset: []string{"snapshot"}})
	require.NoError(t, err)
	defer plan.Close()
	_, err = plan.Apply(t.Context(), change.Options{})
	require.NoError(t, err)
	assert.Empty(t, status.Of(t.Context(), f).Warnings)
}
