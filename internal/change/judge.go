package change

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/internal/timeline"
	"github.com/cdckeep/cdckeep/internal/work"
	"github.com/cdckeep/cdckeep/validate"
)

const (
	codeNotApplied = "history-not-applied"
	// rebaseAdvice is how a finding's hint names a rebase. Findings have no steps.
	rebaseAdvice = "rebase the history"
)

// judgeOutcome asks whether the connectors would resume from the state that the change leaves.
// An undo is only warned, since it must always be possible.
func (p *Plan) judgeOutcome(ctx context.Context) error {
	var histories []io.Reader
	for _, store := range p.flow.Histories {
		var history io.Reader = strings.NewReader("")
		if open := p.futureVersion(ctx, store); open != nil && state.NeedsHistory(p.entries) {
			r, err := open()
			if err != nil {
				return err
			}
			defer r.Close()
			history = work.Reader(ctx, r)
		}
		histories = append(histories, history)
	}
	_, stale := timeline.SplitLive(p.flow, p.present.Offset.Report.Entries)
	if len(p.chosen) == 1 {
		stale = without(stale, p.chosen)
	}
	entries := validate.WithoutStale(p.entries, append(timeline.Keys(stale), p.staleThen...))
	if err := p.checkCompactions(ctx, entries); err != nil {
		return err
	}
	verdict := validate.Judge(entries, histories...)
	if verdict.LacksHistory() && p.Action != ActionReset && p.Action != ActionSeed { // those say so themselves
		p.warnOfMissingHistory()
	}
	chosen := byKey(p.chosen)
	for _, finding := range verdict.Findings {
		isChosen := !p.foreign && finding.Entry > 0 && chosen[string(entries[finding.Entry-1].Key)] != nil
		switch {
		case finding.Code == codeNotApplied && isChosen && (finding.Severity == validate.SeverityError || p.editDropsServers(ctx)):
			return p.errNotApplied(ctx, finding)
		case finding.Code == "position-unchecked", finding.Code == "offsets-only": // an edit has said the one, and the other is said above
		case isChosen && p.Action == ActionEdit && strings.Contains(finding.Hint, rebaseAdvice):
			before, after, _ := strings.Cut(withHint(finding), rebaseAdvice)
			p.warn(finding.Code, "%sadd %s%s", before, p.rebaseStep(), after)
		case finding.Code == codeNotApplied, isChosen && finding.Severity == validate.SeverityWarning:
			p.warn(finding.Code, "%s", withHint(finding))
		}
	}
	return nil
}

// editDropsServers is asked of a GTID set that only a filter would make sound. A connector with such a filter had dropped those servers by itself.
func (p *Plan) editDropsServers(ctx context.Context) bool {
	if p.Action != ActionEdit {
		return false
	}
	now, err := state.Judge(ctx, p.flow, p.present.Offset.Report.Entries, nil)
	return err == nil && !slices.ContainsFunc(now.Findings, func(f validate.Finding) bool { return f.Code == codeNotApplied })
}

func (p *Plan) rebaseStep() problem.Step {
	if p.Action == ActionEdit {
		return problem.Option("rebase_history")
	}
	return p.flow.Step("edit", "rebase_history")
}

func (p *Plan) errNotApplied(ctx context.Context, finding validate.Finding) error {
	refusal := problem.Refuse(codeNotApplied, "the %s was not saved: %s", p.Action, finding.Message).
		With("after a failover, where the tables are the same at a new position, take the history there with: %s", p.rebaseStep()).
		Then("%s", finding.Hint)
	// A running connector is the first thing to know, whatever the position.
	return problem.Join(Permitted(p.flow, p.flow.Guard.Status(ctx), true), refusal)
}

func (p *Plan) warnOfMissingHistory() {
	if len(p.flow.Histories) == 0 {
		p.warn("history-unmanaged", "this connector needs a schema history, but the flow names none, so that is left as it is")
		return
	}
	p.warn("history-missing", "there will be no schema history, so the connector will not start; "+
		"if no table has changed since this position, it can rebuild one after: %s", p.flow.Step("reset", "history_only"))
}
