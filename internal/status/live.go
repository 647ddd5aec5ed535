package status

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/cdckeep/cdckeep/internal/backup"
	"github.com/cdckeep/cdckeep/internal/backup/chain"
	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/mount"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/internal/timeline"
	"github.com/cdckeep/cdckeep/internal/work"
	"github.com/cdckeep/cdckeep/validate"
)

// addState prefers what the state is now to what the last run found.
func (s *Flow) addState(ctx context.Context, f *flow.Flow, record backup.LastRun, own chain.Chain, log audit.Log) {
	offset, err := state.CurrentOffset(ctx, f)
	if err != nil {
		s.Lost = true // or out of reach, which a restore must report
		s.add(damaged, problem.From(err))
		return
	}
	s.entries = offset.Report.Entries
	inUse, stale := timeline.SplitLive(f, offset.Report.Entries)
	if s.Stale = timeline.Keys(stale); len(inUse) > 0 {
		s.Position = state.Preview(inUse)
	}
	live, warnings, err := judgeLive(ctx, f, offset, s.Stale, record, record.LastGood(own))
	live = cmp.Or(problem.From(err), live)
	for _, warning := range append(warnings, staleKeyWarnings(ctx, f, offset, s.Stale)...) {
		if !slices.Contains(s.Warnings, warning) { // the last backup may have said so
			s.Warnings = append(s.Warnings, warning)
		}
	}

	last, _ := log.Last()
	switch past := record.CaptureProblem; {
	case offset.Fenced() && len(log.Open()) > 0: // said already
	case live != nil && (strings.HasPrefix(live.Code, "awaiting-") || live.Code == "offset-never-written"):
		s.add(unprotected, live)
	case live != nil:
		s.Lost = true
		s.add(damaged, live)
	case past == nil:
	case strings.HasPrefix(past.Code, "offset-"), strings.HasPrefix(past.Code, "awaiting-"), past.Code == "history-not-applied", past.Code == mount.NotMounted,
		last.Finished.After(record.Attempted):
		s.add(unchecked, problem.Fail("not-rechecked", "the last backup failed, and the state has changed since").
			With("it failed with: %s", past.Message).
			Then("run: %s", f.Step("backup")))
	default:
		s.add(damaged, past)
	}
}

// staleHistoryLimit keeps a stale key, of which a history may have no record, from costing a read of all of it.
const staleHistoryLimit = 1 << 20

// staleKeyWarnings warns of the stale keys that would not resume, since a quiet connector looks the same as a retired one.
func staleKeyWarnings(ctx context.Context, f *flow.Flow, offset state.Offset, stale []string) (warnings []string) {
	if len(stale) == 0 {
		return nil
	}
	verdict, _ := work.Call(ctx, f.Offset.Location(), state.Timeout, func(ctx context.Context) (validate.Verdict, error) {
		return state.JudgeUpTo(ctx, f, offset.Report.Entries, nil, func(string) int64 { return staleHistoryLimit })
	}) // the judgement of the live keys has reported any error
	for _, finding := range verdict.Findings {
		if finding.Code == "history-not-applied" && slices.Contains(stale, string(offset.Report.Entries[finding.Entry-1].Key)) {
			warnings = append(warnings, "a stale key would not resume, if its connector still runs: "+finding.Error())
		}
	}
	return warnings
}

func judge(ctx context.Context, f *flow.Flow, offset state.Offset, stale []string) (validate.Verdict, error) {
	return work.Call(ctx, f.Offset.Location(), state.Timeout, func(ctx context.Context) (validate.Verdict, error) {
		if _, left := state.ListParts(ctx, f); left.Unreachable != nil {
			return validate.Verdict{}, left.Unreachable
		}
		return state.Judge(ctx, f, offset.Report.Entries, stale)
	})
}

// lostBackup makes sure of the backup that the record names. It reads one only if it has been touched since.
func (s *Flow) lostBackup(ctx context.Context, f *flow.Flow, record backup.LastRun) *problem.Error {
	if record.Backup == "" {
		return nil
	}
	for _, destination := range f.Destinations {
		version, seen := record.Copies[destination.Name]
		if seen && (destination.Properties().Remote || version == versionOf(ctx, destination, record.Backup)) {
			return nil
		}
	}
	var unreachable error
	for _, catalog := range backup.ReadLocalCatalogs(ctx, f) {
		if latest, ok := catalog.Latest(); ok && record.StandsFor(latest) {
			return nil
		}
		unreachable = cmp.Or(unreachable, catalog.Err, catalog.KeyProblem())
	}
	if unreachable != nil {
		return problem.From(unreachable).With("its newest good backup, %s, is out of reach", record.Backup)
	}
	failure := problem.Fail("backup-lost", "its newest good backup, %s, is gone or damaged", record.Backup)
	if s.Lost { // a new one cannot be taken
		return failure.With("if none is left, write the last position that you know with: %s", f.Step("seed")).Then("see what is left with: %s", f.Step("list"))
	}
	return failure.Then("run: %s", f.Step("backup"))
}

func versionOf(ctx context.Context, destination flow.Destination, name string) string {
	version, _ := work.Call(ctx, destination.Location(""), state.Timeout, func(ctx context.Context) (string, error) {
		blob, err := destination.Open(ctx, name)
		if err != nil {
			return "", err
		}
		return blob.Stat().Version, blob.Close()
	})
	return version
}

// liveCodeOf has, by the code of a break, that of the problem which the same loss shows as in the live state.
var liveCodeOf = map[string]string{
	"offset-damaged": "offset-invalid", "offset-vanished": "offset-missing", "entry-lost": "offset-no-entries", "history-shrank": "history-missing",
}

// addBreaks follows addState, so that it can tell of a loss once: as a break, with how the state is now.
func (s *Flow) addBreaks(f *flow.Flow, own chain.Chain) {
	recent, err := timeline.ReadRecent(f)
	known, former := recent.Breaks, recent.Former
	if err != nil {
		s.add(broken, problem.From(err))
		return
	}
	failure := own.BreakProblem(f, known)
	if i := slices.IndexFunc(s.Problems, func(p *problem.Error) bool { return p.Code == "offset-never-written" }); i >= 0 && failure != nil {
		s.fold(i) // it was written on another host
	}
	for _, b := range known.Open() {
		s.Lost, s.LastBreak = true, b.Time
		if i := slices.IndexFunc(s.Problems, func(p *problem.Error) bool { return p.Code == liveCodeOf[b.Code] }); i >= 0 {
			failure.Evidence = slices.Insert(failure.Evidence, len(failure.Evidence)-1, newLines(s.Problems[i], failure.Explain())...)
			failure.Steps = slices.Concat(failure.Steps, s.Problems[i].Steps)
			s.fold(i)
		}
	}
	s.add(broken, failure)
	for _, b := range former.Open() {
		s.warn("its former offset %s has an open break of %s: %s; if the pipeline is the same, run: %s; if the present one is right, run: %s",
			b.Offset, b.Time.Format(time.RFC3339), b.Message, f.Step("adopt"), f.Step("ack"))
	}
}

// fold takes out a problem that another tells of.
func (s *Flow) fold(i int) {
	s.folded = append(s.folded, s.Problems[i].Code)
	s.Problems, s.levels = slices.Delete(s.Problems, i, i+1), slices.Delete(s.levels, i, i+1)
}

// newLines returns the lines of a problem that add to what has been said.
func newLines(p *problem.Error, said string) []string {
	return slices.DeleteFunc(append([]string{p.Message}, p.Evidence...), func(line string) bool {
		return strings.Contains(said, strings.TrimPrefix(line, "last good backup: "))
	})
}
