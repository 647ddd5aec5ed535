package status

import (
	"context"
	"errors"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/validate"
)

// NextTransactions lists what the connector has yet to deliver after an entry, up to a count.
// With an error, it returns those that were read before it.
func NextTransactions(ctx context.Context, f *flow.Flow, entry validate.Entry, count int) ([]flow.Transaction, error) {
	switch connector := entry.Position().Connector(); {
	case f.IsConsumer():
		return nil, ErrNextOfConsumer()
	case connector != "mysql" && connector != "mariadb" && connector != "postgres":
		return nil, unsupported("%w for connector %s, only for MySQL, MariaDB and PostgreSQL", flow.ErrNextUnsupported, connector)
	case f.Source == nil:
		return nil, unsupported("%w for a flow that names no source", flow.ErrNextUnsupported).With("with source in the config, cdckeep reads the log itself")
	case entry.Position().SnapshotUnfinished():
		return nil, problem.Fail("snapshot-unfinished", "the snapshot is unfinished, so the connector is not reading the log, and no transaction is next").
			Then("repair the row that it fails on, or leave that out with snapshot.select.statement.overrides")
	}
	s := OpenSource(ctx, f, f.Source)
	defer s.Close()
	if err := s.speaksFor(entry); err != nil {
		return nil, err
	}
	if assessment, _ := s.ask(entry); assessment.Verdict != flow.Available && assessment.Verdict != flow.NoReplay {
		return nil, problem.Fail("source-"+string(assessment.Verdict), "the log cannot be read from this position: %s", assessment.Reason).
			Then("see what the source can serve with: %s", f.Step("check"))
	}
	found, err := s.log.Next(s.ctx, entry, count)
	switch {
	case errors.Is(err, flow.ErrNextUnsupported):
		err = unsupported("%w", err)
	case err != nil && ctx.Err() != nil:
		err = context.Cause(ctx)
	case err != nil && s.ctx.Err() != nil:
		err = problem.Fail("next-too-large", "the end of a transaction was not reached within %s; it is very large, or far on in the log", sessionTimeout).
			Then(manualWay, problem.Option("set"))
	}
	return found, err
}

const manualWay = "find the end of the transaction with the database's own tools, and move there with edit %s; see docs/runbooks/poison-event.md"

func unsupported(format string, args ...any) *problem.Error {
	return problem.Misuse("next-unsupported", format, args...).Then(manualWay, problem.Option("set"))
}

// ErrNextOfConsumer is the answer for a flow that reads topics, whichever of its partitions is meant.
func ErrNextOfConsumer() error {
	return unsupported("%w for a consumer of topics", flow.ErrNextUnsupported).
		Then("set kafka_offset of the record's partition to that record's offset plus one, with edit %s and %s", problem.Option("entry"), problem.Option("set"))
}
