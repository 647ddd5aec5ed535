package status

import (
	"cmp"
	"context"
	"io"

	"github.com/cdckeep/cdckeep/internal/backup"
	"github.com/cdckeep/cdckeep/internal/backup/chain"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/internal/timeline"
	"github.com/cdckeep/cdckeep/internal/work"
	"github.com/cdckeep/cdckeep/validate"
)

// judgeLive says why the connector would not resume from an offset and the live histories.
// The error is what no restore would repair: a failure to read those, or an urgent concern of their stores.
func judgeLive(ctx context.Context, f *flow.Flow, offset state.Offset, stale []string, record backup.LastRun, lastGood state.LastGood) (fault *problem.Error, warnings []string, err error) {
	if fault := offset.Problem(f, lastGood); fault != nil {
		return fault, nil, nil
	}
	var verdict validate.Verdict
	if f.IsLocal() || !record.FoundSound(ctx, f) { // an idle flow's history is not fetched again
		verdict, err = judge(ctx, f, offset, stale)
	}
	fault, warnings = state.VerdictProblem(f, verdict, lastGood), state.Warnings(verdict.Findings)
	if err != nil {
		return fault, warnings, err
	}
	concerns, err := state.Concerns(ctx, f.Stores())
	for _, concern := range concerns {
		if concern.Urgent && fault == nil { // else it would keep the gate from a restore
			err = problem.Join(err, problem.Fail(concern.Code, "%s", concern.Message).Then("%s", concern.Next))
		} else {
			warnings = append(warnings, concern.String())
		}
	}
	return fault, warnings, err
}

// JudgeStopped is the judgement of status, for a state whose connector is stopped. It also parses what no backup
// has: the end of a history, where an unfinished line will now stay unfinished.
func JudgeStopped(ctx context.Context, f *flow.Flow, seen timeline.Observation) (fault *problem.Error, warnings []string, err error) {
	record := backup.ReadLastRun(f)
	fault, warnings, err = judgeLive(ctx, f, seen.Offset, timeline.Keys(seen.Stale), record, record.LastGood(chain.Read(f)))
	if fault != nil || err != nil || !state.NeedsHistory(seen.Live) || !f.IsLocal() && record.FoundSound(ctx, f) {
		return fault, warnings, err
	}
	// Only a change or a break replaces the bytes that the last good backup has parsed.
	var parsed int64
	if lineage := seen.Past.Lineage(validate.Lineage{}); len(f.Histories) == 1 && record.Follows(lineage) {
		parsed = record.Sizes.History
	}
	for _, store := range f.Histories {
		report, err := work.Call(ctx, store.Location(), state.Timeout, func(ctx context.Context) (validate.Report, error) { return checkHistory(ctx, store, parsed) })
		if err == nil && parsed > 0 && backup.HistoryDamage(report) != nil {
			report, err = checkHistory(ctx, store, 0) // for the number of the line
		}
		if damage := backup.HistoryDamage(report); err != nil || damage != nil {
			return problem.Fail("history-invalid", "history %s: %w", store.Location(), cmp.Or(err, damage)), warnings, err
		}
	}
	return nil, warnings, nil
}

func checkHistory(ctx context.Context, store flow.Store, from int64) (validate.Report, error) {
	r, _, err := state.Part{Role: validate.RoleHistory, Store: store}.OpenRaw(ctx)
	if r == nil {
		return validate.Report{}, err
	}
	defer r.Close()
	if file, ok := r.(io.Seeker); ok {
		_, err = file.Seek(from, io.SeekStart)
	}
	if err != nil {
		return validate.Report{}, err
	}
	return validate.History(work.Reader(ctx, r))
}
