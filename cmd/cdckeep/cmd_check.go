package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/service"
	"github.com/cdckeep/cdckeep/internal/status"
	"github.com/cdckeep/cdckeep/internal/words"
)

func (a *app) checkCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "check {FLOW | SELECTION}",
		Short: "Ask the source whether the position, and each backup's, can still be resumed",
		Long: `Ask the flow's source how far its log reaches, and give a verdict on the live
position and on every backup: available, gone, ahead, no-replay or unknown.
Exits 0 only if the live position is available.

With --next, list the transactions that the connector has yet to deliver instead:
their positions, times, tables and row counts. edit --to next skips the first.

With no source in the config, --print-query prints what a DBA should run, and
--oldest and --newest take the answer.`,
	}
	flags := command.Flags()
	printQuery := flags.Bool("print-query", false, "print the query that finds the ends of the source's log")
	oldest := flags.String("oldest", "", "the oldest `POSITION` that the source has, from that query")
	newest := flags.String("newest", "", "the source's present `POSITION`, from that query")
	selector := flags.String("entry", "", "the `ENTRY` that --next or the query is about, if the offset has several")
	next := flags.Int("next", 0, "list the next `N` transactions in the source's log")
	command.MarkFlagsRequiredTogether("oldest", "newest")
	command.MarkFlagsMutuallyExclusive("print-query", "oldest", "next")

	a.onTarget(command, 0, 0, func(f *flow.Flow, _ []string) error {
		ctx := command.Context()
		switch {
		case flags.Changed("next"):
			return a.listNext(ctx, f, service.NextRequest{Count: *next, Entry: *selector})
		case *printQuery:
			return a.printQuestion(ctx, f, *selector)
		case flags.Changed("oldest"):
			return a.reportCheck(a.service.CheckAnswer(ctx, f, a.fleet.DBA, service.Answer{Entry: *selector, Oldest: *oldest, Newest: *newest}))
		case *selector != "":
			return problem.Misuse("usage", "--entry goes with --print-query or --oldest, or with --next").Then("to choose the entry of a source, set source_entry in the config")
		}
		return a.reportCheck(a.service.Check(ctx, f, nil))
	})
	return a.onSelection(command, nil, func() service.BatchRequest { return service.BatchRequest{} })
}

// printQuestion says what to do next in a comment, so that all of it can be piped to a client.
func (a *app) printQuestion(ctx context.Context, f *flow.Flow, selector string) error {
	question, err := a.service.Question(ctx, f, a.fleet.DBA, selector)
	if err != nil {
		return err
	}
	args := []string{"--oldest", question.Oldest, "--newest", question.Newest}
	if selector != "" {
		args = append(args, "--entry", selector)
	}
	next := "pass the answer back, as in: " + f.Command("check", args...)
	if a.json {
		return a.printJSON(struct {
			Flow string `json:"flow"`
			flow.Question
			Next string `json:"next"`
		}{f.Name, question, a.withConfigFlag(next)})
	}
	a.printf("%s\n%s Then %s\n", question.Query, question.Comment(), a.withConfigFlag(next))
	return nil
}

func (a *app) reportCheck(result service.CheckResult, err error) error {
	if err != nil {
		return err
	}
	a.warn(result.Flow, result.Warnings...)
	if !a.json {
		a.printCheck(result.SourceReport)
	}
	if result.Problem != nil {
		a.printProblem(result.Flow, result.Problem)
	}
	return a.finish(result, result.Verdict != flow.Available)
}

func (a *app) listNext(ctx context.Context, f *flow.Flow, request service.NextRequest) error {
	result, err := a.service.Next(ctx, f, request)
	if err != nil {
		return err
	}
	if !a.json {
		a.printNext(result, request.Count)
	}
	if result.Problem != nil {
		a.printProblem(f.Name, result.Problem)
	}
	return a.finish(result, result.Problem != nil)
}

func (a *app) printNext(r service.NextResult, asked int) {
	if len(r.Transactions) == 0 {
		a.printf("%s: nothing is left to deliver after %s\n", r.Flow, r.Position)
		return
	}
	a.printf("%s: %s after %s\n", r.Flow, words.Count(len(r.Transactions), "transaction"), r.Position)
	t := table{out: a.stdout, indent: "  "}
	t.row("POSITION", "TIME", "CHANGES")
	for _, transaction := range r.Transactions {
		at := "unknown"
		if !transaction.Time.IsZero() {
			at = formatTime(transaction.Time)
		}
		t.row(transaction.Position, at, transaction.Contents())
	}
	t.print()
	if len(r.Transactions) < asked && r.Problem == nil {
		a.printf("  the log ends here\n")
	}
	for _, caveat := range r.Transactions[0].Caveats {
		a.printf("  warning: %s\n", oneLine(caveat))
	}
}

func (a *app) printCheck(r status.SourceReport) {
	a.printf("%s: %s\n", r.Flow, r.Verdict)
	t := table{out: a.stdout, indent: "  "}
	t.facts("source", r.Source)
	t.facts("oldest", r.Oldest)
	t.facts("position", r.Position)
	t.facts("newest", r.Newest)
	t.facts("lag", r.Lag)
	t.facts("because", r.Reason)
	t.facts("stale key", r.Stale...)
	t.print()
	for _, concern := range r.Concerns {
		a.printf("  warning: %s\n", oneLine(concern.Message))
		if concern.Next != "" {
			a.printf("    next: %s\n", oneLine(concern.Next))
		}
	}
	if len(r.Backups) == 0 {
		return
	}
	a.printf("\n")
	t = table{out: a.stdout, indent: "  "}
	t.row("BACKUP", "CREATED", "VERDICT", "POSITION")
	for _, b := range r.Backups {
		t.row(b.Name, formatTime(b.Created), string(b.Verdict), b.Position)
	}
	t.print()
}
