package status

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cdckeep/cdckeep/internal/backup"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/internal/timeline"
	"github.com/cdckeep/cdckeep/validate"
)

// A SourceReport is the source's verdict on one flow. Its Assessment is that of the live offset.
type SourceReport struct {
	Flow   string `json:"flow"`
	Source string `json:"source"`
	flow.Assessment
	Oldest   string          `json:"oldest,omitempty"`
	Position string          `json:"position,omitempty"`
	Newest   string          `json:"newest,omitempty"`
	Stale    []string        `json:"stale,omitempty"` // the keys that were left out, since no connector uses them
	Concerns []flow.Concern  `json:"concerns"`
	Backups  []BackupVerdict `json:"backups"` // newest first

	assessments assessments     // on each live entry, and on the other positions that are gone
	ahead       *validate.Entry // the entry that Assessment calls ahead, if any
}

// A BackupVerdict is the assessment on the position of one backup.
type BackupVerdict struct {
	Name     string    `json:"name"`
	Created  time.Time `json:"created"`
	Position string    `json:"position"`
	flow.Assessment
}

// Problem explains an assessment on the live offset that needs attention, or returns nil.
func (r SourceReport) Problem(f *flow.Flow) *problem.Error {
	skip, again := f.Step("edit", "to=earliest"), f.Step("check")
	if f.Source == nil { // a DBA gave the answer
		skip, again = f.Step("edit"), f.Step("check", "print_query")
	}
	orFailover := func(failure *problem.Error) *problem.Error {
		if len(f.Histories) == 0 {
			return failure
		}
		return failure.With("if the database has moved to another server, nothing may be lost: see docs/runbooks/failover.md")
	}
	switch r.Verdict {
	case flow.Gone:
		return orFailover(problem.Fail("source-gone", "the source no longer has this position: %s", r.Reason)).
			With("to send every row again instead, run: %s", f.Step("reset")).
			Then("to skip what is lost, stop the connector, then run: %s", skip)
	case flow.Ahead:
		failure := orFailover(problem.Fail("source-ahead", "the position is ahead of the source: %s", r.Reason))
		if f.Source == nil {
			return failure.Then("check that the answer is fresh, and from the connector's server; if that was restored, restore a backup that is available")
		}
		return failure.Then("check that source is the connector's server; if that was restored, see which backups it can serve with: %s", again)
	case flow.Undecided:
		failure := problem.Fail("source-unknown", "it is unknown whether the source has this position: %s", r.Reason)
		if r.Position == "" && len(r.Backups) > 0 {
			return failure.Then("if the offset is lost, stop the connector, then run: %s", f.Step("restore", "last_good"))
		}
		return failure.Then("fix that, then run: %s", again)
	default:
		return nil
	}
}

// CheckSource cannot fail: what could not be learned is unknown, with the reason.
func CheckSource(ctx context.Context, f *flow.Flow, source flow.Source) SourceReport {
	report := SourceReport{Flow: f.Name, Source: source.Location(), Concerns: []flow.Concern{}, Backups: []BackupVerdict{}, assessments: assessments{}}
	// Positions are read before the source is, or a running connector would seem to be ahead of it.
	listing := backup.List(ctx, f, backup.All)
	for _, unreached := range listing.Problems {
		report.Concerns = append(report.Concerns, flow.Concern{Code: unreached.Code, Message: unreached.Message, Next: unreached.Next})
	}
	offset, unreadable := state.CurrentOffset(ctx, f)
	live, stale := split(f, source, offset.Report.Entries)
	report.Stale = timeline.Keys(stale)

	session := OpenSource(ctx, f, source)
	defer session.Close()
	if report.Assessment = session.judge(live, report.assessments); unreadable != nil {
		report.Assessment = session.undecided(unreadable.Error())
	}
	if report.Verdict == flow.NoReplay && connectorKeptUp(ctx, f, session) {
		for id, assessment := range report.assessments {
			if assessment.Verdict == flow.NoReplay {
				assessment.Verdict, assessment.Reason = flow.Available, "the connector is running, and has itself moved the source past this position"
				report.assessments[id] = assessment
			}
		}
		report.Assessment, _ = report.assessments.worst(live)
	}
	if len(live) > 0 {
		report.Position = state.Preview(live)
	}
	if i := slices.IndexFunc(live, func(e validate.Entry) bool { return string(e.Key) == report.Key }); i >= 0 && report.Verdict == flow.Ahead {
		report.ahead = &live[i]
	}
	if session.log != nil {
		report.Oldest, report.Newest = session.log.Extent()
		report.Concerns = append(report.Concerns, session.log.Concerns(session.ctx, live)...)
	}
	others := assessments{}
	if session.failure != nil || unreadable != nil {
		maps.Copy(others, session.earlier) // a backup or the offset may be out of reach too, and will be back
	}
	for _, b := range listing.Backups {
		if b.Valid && b.HasPosition && !slices.ContainsFunc(report.Backups, func(judged BackupVerdict) bool { return judged.Name == b.Name }) {
			report.Backups = append(report.Backups, BackupVerdict{b.Name, b.Created, b.Position, session.judge(session.relevant(b.Live()), others)})
		}
	}
	for id, assessment := range others {
		if _, has := report.assessments[id]; !has && assessment.Verdict == flow.Gone {
			report.assessments[id] = assessment
		}
	}
	return report
}

// connectorKeptUp reads the offset again: a running connector moves its slot past the position that was read before the source.
func connectorKeptUp(ctx context.Context, f *flow.Flow, session *SourceSession) bool {
	offset, err := state.CurrentOffset(ctx, f)
	verdict := session.Judge(offset.Report.Entries).Verdict
	return err == nil && (verdict == flow.Available || verdict == flow.Ahead)
}

// assessments are by idOf an entry, so that none can be taken for another position's.
// The key of another kind of database has one with no verdict, under the ID of that key alone.
type assessments map[string]flow.Assessment

func idOf(entry validate.Entry) string {
	sum := sha256.Sum256(slices.Concat(entry.Key, []byte{0}, entry.Value))
	return fmt.Sprintf("%x", sum[:16])
}

func idOfKey(entry validate.Entry) string { return idOf(validate.Entry{Key: entry.Key}) }

// worst returns the worst assessment on any of the entries, with the greatest lag, and whether each has one.
func (r assessments) worst(entries []validate.Entry) (worst flow.Assessment, complete bool) {
	var slowest flow.Assessment
	complete, alike := true, true
	for _, entry := range entries {
		assessment, known := r[idOf(entry)]
		if !known {
			_, foreign := r[idOfKey(entry)]
			complete, alike = complete && foreign, false
			continue
		}
		alike = alike && (worst.Verdict == "" || assessment.Reason == worst.Reason)
		if slices.Index(flow.Verdicts, assessment.Verdict) > slices.Index(flow.Verdicts, worst.Verdict) {
			worst, worst.Key = assessment, string(entry.Key)
		}
		if slowest.Lag == "" && slowest.Behind == nil || assessment.Behind.Exceeds(slowest.Behind) {
			slowest = assessment
		}
	}
	if !alike && !strings.HasPrefix(worst.Reason, worst.Key) {
		worst.Reason = worst.Key + ": " + worst.Reason
	}
	worst.Lag, worst.Behind = slowest.Lag, slowest.Behind
	return worst, complete
}

// split returns the entries that a source is asked about, and those that would be if their keys were not stale.
func split(f *flow.Flow, source flow.Source, entries []validate.Entry) (live, stale []validate.Entry) {
	covers := func(e validate.Entry) bool { return f.SourceEntry == "" || e.Name() == f.SourceEntry }
	if source != nil && source.Properties().Covers != nil {
		covers = source.Properties().Covers
	}
	return timeline.SplitLive(f, slices.DeleteFunc(slices.Clone(entries), func(e validate.Entry) bool { return e.Value == nil || !covers(e) }))
}
