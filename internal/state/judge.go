package state

import (
	"context"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/work"
	"github.com/cdckeep/cdckeep/validate"
)

// Judge is validate.Judge of entries with the flow's live histories. Those with a stale key are left out.
func Judge(ctx context.Context, f *flow.Flow, entries []validate.Entry, stale []string) (validate.Verdict, error) {
	return JudgeUpTo(ctx, f, entries, stale, func(string) int64 { return math.MaxInt64 })
}

// JudgeUpTo is Judge of the first bytes of each history, given by its location.
func JudgeUpTo(ctx context.Context, f *flow.Flow, entries []validate.Entry, stale []string, size func(location string) int64) (validate.Verdict, error) {
	entries = validate.WithoutStale(entries, stale)
	if !NeedsHistory(entries) {
		return validate.Judge(entries), nil
	}
	var histories []io.Reader
	for _, store := range f.Histories {
		r, _, err := Part{Role: validate.RoleHistory, Store: store}.OpenRaw(ctx)
		if err != nil {
			return validate.Verdict{}, err
		}
		if r == nil {
			r = io.NopCloser(strings.NewReader(""))
		}
		defer r.Close()
		histories = append(histories, &WholeLines{Source: io.LimitReader(work.Reader(ctx, r), size(store.Location()))})
	}
	return validate.Judge(entries, histories...), nil
}

// VerdictProblem says why the connector would not resume from a valid offset, or returns nil.
// A history that the flow does not name is none of its problems.
func VerdictProblem(f *flow.Flow, verdict validate.Verdict, lastGood LastGood) *problem.Error {
	i := slices.IndexFunc(verdict.Findings, func(f validate.Finding) bool { return f.Severity == validate.SeverityError })
	switch {
	case i >= 0:
	case verdict.LacksHistory() && len(f.Histories) > 0:
		return MissingHistory(f, lastGood)
	default:
		return nil
	}
	finding := verdict.Findings[i]
	failure := problem.Fail("history-invalid", "history: %w", finding)
	if finding.Code == "history-not-applied" {
		failure = problem.Fail(finding.Code, "%s", finding.Message)
	}
	if lastGood.Backup == "" {
		return failure.Then("%s", finding.Hint)
	}
	return lastGood.suggestRestore(f, failure)
}

// Warnings words the findings that are warnings. A missing history is left out: callers have more to say of that.
func Warnings(findings validate.Findings) (warnings []string) {
	for _, f := range findings {
		if f.Severity == validate.SeverityWarning && f.Code != "offsets-only" {
			warnings = append(warnings, f.Error()+"; "+f.Hint)
		}
	}
	return warnings
}

// LastGood is what is remembered of a flow, for telling a loss from a state that never was.
type LastGood struct {
	Backup     string    // its newest good backup, if it ever had one
	Checked    time.Time // when it was last seen with a position
	Incomplete bool      // the destinations may hold more than is known
	TakenOver  bool      // it has backups from another host, name or path
}

func (g LastGood) suggestRestore(f *flow.Flow, failure *problem.Error) *problem.Error {
	return failure.With("last good backup: %s", g.Backup).Then("stop the connector, then run: %s", f.Step("restore", "last_good"))
}

// Problem says why the offset is not one that a connector would resume from, or returns nil.
func (o Offset) Problem(f *flow.Flow, lastGood LastGood) *problem.Error {
	const firstStart = "Debezium would treat that as a first start"
	var failure *problem.Error
	switch {
	case o.Report.Valid && HoldsPosition(o.Report.Entries):
		return nil
	case o.awaitsFirstStart(f, lastGood):
		return problem.Fail("awaiting-first-start", "unprotected: the flow was reset, and the connector has written no position since").
			With("where its standard backup is lost, as on a new host, go back with: %s", f.Step("restore", "last_good")).
			Then("start the connector, or take the reset back with: %s", f.Step("undo"))
	case !o.Found && lastGood.Backup == "" && lastGood.Incomplete:
		return problem.Fail("offset-never-written", "unprotected: there is no offset at %s, and it is not yet known whether there was one", o.Location()).
			Then("do not start the connector before the flow has found its earlier backups; see: %s", f.Step("status"))
	case !o.Found && lastGood.Backup == "" && !lastGood.TakenOver:
		return problem.Fail("offset-never-written", "unprotected: offset %s was never written", o.Location()).
			Then("if the connector has run, check this against %s", fileOrCluster(o.Location(), "its offset.storage.file.filename", "its own settings: the server, the database, and the name of its key, table, ConfigMap or connector"))
	case !o.Found:
		failure = problem.Fail("offset-missing", "offset %s is gone; %s", o.Location(), firstStart)
	case o.Fenced():
		return problem.Fail("offset-fenced", "an unfinished change has fenced %s; the connector cannot start", o.Location()).
			Then("run: %s", f.Step("undo"))
	case !o.Report.Valid:
		failure = problem.Fail("offset-invalid", "%w", o.Report.Findings.Err()).
			With("%s", fileOrCluster(o.Location(), fmt.Sprintf("%s: %d bytes since %s", o.Location(), o.Size, o.Modified.Format(time.RFC3339)), o.Location()))
	default:
		failure = problem.Fail("offset-no-entries", "offset %s holds no position; %s", o.Location(), firstStart)
	}
	if lastGood.Backup == "" {
		return failure.With("this host remembers no backup of it, but a destination may hold one").
			Then("see the backups with: %s; look closer with: %s", f.Step("list"), f.Step("show"))
	}
	return lastGood.suggestRestore(f, failure)
}

func fileOrCluster(location, ofFile, ofCluster string) string {
	if filepath.IsAbs(location) {
		return ofFile
	}
	return ofCluster
}

func (o Offset) awaitsFirstStart(f *flow.Flow, lastGood LastGood) bool {
	log, _ := audit.ReadRecent(f.Home) // with no log, no reset is known
	last, _ := log.Last()
	return last.Action == "reset" && last.After.Checksum(o.Location()) == o.SHA256 && !lastGood.Checked.After(last.Finished)
}

// MissingHistory explains the lack of a history that the flow names and its connector needs.
func MissingHistory(f *flow.Flow, lastGood LastGood) *problem.Error {
	if awaitsRecovery(f, lastGood) {
		return errAwaitingRecovery(f)
	}
	var paths []string
	for _, history := range f.Histories {
		paths = append(paths, history.Location())
	}
	failure := problem.Fail("history-missing", "history %s is missing or empty; the connector cannot start from its offsets only", strings.Join(paths, " or ")).
		With("if no backup has it, the connector can rebuild it after: %s", f.Step("reset", "history_only"))
	if lastGood.Backup == "" {
		return failure.Then("check the flow's history key against the connector's schema.history.internal.%s", fileOrCluster(paths[0], "file.filename", "* settings"))
	}
	return lastGood.suggestRestore(f, failure)
}
