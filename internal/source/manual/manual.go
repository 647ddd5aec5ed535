// Package manual stands in for a source that we cannot ask: a DBA runs a query,
// and the two ends of the log in the answer give the verdicts.
package manual

import (
	"context"
	"errors"
	"strings"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/validate"
)

// Ask returns the question whose answer assesses an entry. The slot is PostgreSQL's, or empty if it is not known.
func Ask(entry validate.Entry, slot string) (flow.Question, error) {
	d, err := dialectOf(entry)
	if err != nil {
		return flow.Question{}, err
	}
	query := d.query
	if d == &postgres && slot != "" {
		query = strings.Replace(query, "'debezium'", "'"+strings.ReplaceAll(slot, "'", "''")+"'", 1)
	}
	return flow.Question{Connector: entry.Position().Connector(), Query: query, Oldest: d.oldest, Newest: d.newest}, nil
}

// An Answer is the source of one entry, as a DBA found it. It is its own log.
type Answer struct {
	entry          validate.Entry
	dialect        *dialect
	oldest, newest string
}

// Read takes the ends of the log that an entry is a position in, as they were pasted.
func Read(entry validate.Entry, oldest, newest string) (*Answer, error) {
	d, err := dialectOf(entry)
	if err != nil {
		return nil, err
	}
	misuse := func(format string, args ...any) error {
		return problem.Misuse("bad-answer", format, args...).Then("write them as in: %s", problem.Step{Options: []string{"oldest=" + d.oldest, "newest=" + d.newest}})
	}
	a := &Answer{entry: entry, dialect: d}
	var ok bool
	if a.newest, ok = d.parse(trim(newest)); !ok || a.newest == "" {
		return nil, misuse("%s %q is not %s", problem.Option("newest"), newest, d.form)
	}
	if a.oldest, ok = d.parseOldest(trim(oldest)); !ok {
		return nil, misuse("%s %q is not %s", problem.Option("oldest"), oldest, d.form)
	}
	if a.oldest == noSlot || a.oldest == unknownStart {
		return a, nil
	}
	switch move := d.order(a.oldest, a.newest); move.Direction {
	case validate.Backward:
		return nil, misuse("%s %s lies after %s %s", problem.Option("oldest"), a.oldest, problem.Option("newest"), a.newest)
	case validate.Incomparable:
		if !d.partialOrder {
			return nil, misuse("%s and %s are not of one log: %s", problem.Option("oldest"), problem.Option("newest"), move.Distance)
		}
	default:
	}
	return a, nil
}

// trim drops what a client draws around a value.
func trim(pasted string) string { return strings.Trim(pasted, " \t\r\n|,'\"") }

// Location implements flow.Source.
func (*Answer) Location() string { return "the answer given" }

// Properties implements flow.Source.
func (a *Answer) Properties() flow.SourceProperties { return flow.SourceProperties{Covers: a.Covers} }

// Open implements flow.Source.
func (a *Answer) Open(context.Context) (flow.SourceLog, error) { return a, nil }

// Covers reports whether the answer is about an entry's log. Another entry may well read another database.
func (a *Answer) Covers(entry validate.Entry) bool {
	return entry.Name() == a.entry.Name() && entry.Partition() == a.entry.Partition()
}

// Extent implements flow.SourceLog.
func (a *Answer) Extent() (oldest, newest string) { return a.oldest, a.newest }

// Assess implements flow.SourceLog.
func (a *Answer) Assess(_ context.Context, entry validate.Entry) (flow.Assessment, bool) {
	d, err := dialectOf(entry)
	if err != nil || d.form != a.dialect.form {
		return flow.Assessment{}, false
	}
	if a.oldest == unknownStart {
		return flow.Undecided.Because("%s", d.whyUnknown), true
	}
	if a.oldest == noSlot {
		assessment := flow.Assessment{Verdict: flow.Gone, Reason: "the replication slot is missing or invalidated", NoneWorks: true}
		if entry.Position().SnapshotUnfinished() {
			assessment.Verdict = flow.Undecided // the new snapshot would make a missing one
		}
		return assessment, true
	}
	coordinates, err := d.coordinates(entry)
	if err != nil {
		return flow.Undecided.Because("%v", err), true
	}
	start := coordinates[0]
	fromOldest := d.order(a.oldest, start)
	if fromOldest.Direction == validate.Backward {
		if d.skipsAhead {
			return flow.NoReplay.Because("%s is behind the slot, which would resume at %s", start, a.oldest), true
		}
		return flow.Gone.Because("the connector would read from %s, but the log starts at %s%s", start, a.oldest, d.goneCaveat), true
	}
	for _, coordinate := range coordinates {
		if d.order(coordinate, a.newest).Direction == validate.Backward {
			return flow.Ahead.Because("%s is past the log's end at %s; if the connector has run since the query, ask again", coordinate, a.newest), true
		}
	}
	toNewest := d.order(start, a.newest)
	for _, move := range []validate.Move{fromOldest, toNewest} {
		if move.Direction == validate.Incomparable {
			return flow.Undecided.Because("%s cannot be placed in the answer: %s", start, move.Distance), true
		}
	}
	served := flow.Available.Because("%s is within the log", start)
	served.Lag = toNewest.Distance
	return served, true
}

// Concerns implements flow.SourceLog. Two ends show none.
func (*Answer) Concerns(context.Context, []validate.Entry) []flow.Concern { return nil }

// Seek implements flow.SourceLog.
func (*Answer) Seek(context.Context, flow.End, validate.Entry) ([]byte, error) {
	return nil, errors.New("the ends of a log do not make a whole position")
}

// Next implements flow.SourceLog.
func (*Answer) Next(context.Context, validate.Entry, int) ([]flow.Transaction, error) {
	return nil, flow.ErrNextUnsupported
}

// Close implements flow.SourceLog.
func (*Answer) Close() {}
