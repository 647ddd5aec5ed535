package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/service"
	"github.com/cdckeep/cdckeep/internal/words"
)

const selectionHelp = `

A SELECTION is any of --match, --problem and --search. A flow must fit them all.`

var batchFlags = []string{"match", "problem", "search", "yes", "dry-run", "json", "config"}

func selectionFlags(command *cobra.Command, selection *service.Selection) {
	command.Long += selectionHelp
	flags := command.Flags()
	flags.StringArrayVar(&selection.Match, "match", nil, "select the flows whose name fits this `PATTERN`, such as 'shop-*'; may be repeated")
	flags.StringSliceVar(&selection.Problem, "problem", nil, "select the flows for which status gives this `CODE`, such as break; may be repeated")
	flags.StringVar(&selection.Search, "search", "", "select the flows whose name, position or problems hold all these `WORDS`")
}

// onSelection lets a command act on many flows, with one plan. Of its own flags, only those that are named go with a selection.
func (a *app) onSelection(command *cobra.Command, allowed []string, request func() service.BatchRequest) *cobra.Command {
	var selection service.Selection
	selectionFlags(command, &selection)
	flags := command.Flags()
	batchOnly := flags.Lookup("yes") == nil
	if batchOnly {
		flags.BoolP("yes", "y", false, "with a selection, do not ask")
		flags.Bool("dry-run", false, "with a selection, print the plan and do nothing")
	}

	checkSingle, runSingle := command.Args, command.RunE
	command.Args = func(_ *cobra.Command, args []string) (err error) {
		switch {
		case selection.IsZero() && batchOnly && flags.Changed("dry-run"):
			return errors.New("--dry-run goes with --match, --problem or --search")
		case selection.IsZero() && checkSingle != nil:
			return checkSingle(command, args)
		case selection.IsZero():
			return nil
		case len(args) > 0:
			return fmt.Errorf("give a selection or names, not both; if the shell made %q of a pattern, put the pattern in quotes", args[0])
		case command.Name() == "restore" && flags.Lookup("last-good").Value.String() != "true":
			return errors.New("selected flows can be restored only with --last-good")
		}
		flags.Visit(func(flag *pflag.Flag) {
			if !slices.Contains(allowed, flag.Name) && !slices.Contains(batchFlags, flag.Name) {
				err = fmt.Errorf("--%s does not go with a selection", flag.Name)
			}
		})
		return err
	}
	command.RunE = func(_ *cobra.Command, args []string) error {
		if selection.IsZero() {
			return runSingle(command, args)
		}
		batch := request()
		batch.Action = command.Name()
		yes, _ := flags.GetBool("yes")
		dryRun, _ := flags.GetBool("dry-run")
		return a.runBatch(command.Context(), selection, batch, yes, dryRun)
	}
	return command
}

func (a *app) runBatch(ctx context.Context, selection service.Selection, request service.BatchRequest, yes, dryRun bool) error {
	fleet, err := a.loadFleet()
	if err != nil {
		return err
	}
	names, err := a.selectNames(ctx, fleet, selection)
	if err != nil {
		return err
	}
	plan, err := a.service.PlanBatch(ctx, fleet, names, request)
	if err != nil {
		return err
	}
	due := slices.DeleteFunc(slices.Clone(plan), func(item service.BatchItem) bool { return !item.Due() })
	harmless := request.Action == "backup" || request.Action == "check"
	if !a.json && (dryRun || !harmless && len(due) > 0) {
		a.printBatch(a.stdout, "Plan to "+request.Action, plan)
	}
	if dryRun {
		a.printText("\nDry run: nothing was changed.\n")
		return a.finish(plan, false)
	}
	if !yes && !harmless && len(due) > 0 {
		if err := a.confirmBatch(ctx, request.Action, plan, len(due)); err != nil {
			return err
		}
	}

	if request.Stop {
		var restore func()
		ctx, restore = outliveTerminal(ctx)
		defer restore()
	}
	ended := 0
	results, err := a.service.RunBatch(ctx, fleet, due, request, service.Actor{Name: whoAmI()}, func(item service.BatchItem) {
		if ended++; isTerminal(a.rawStderr) {
			fmt.Fprintf(a.stderr, "%d of %d: %s: %s\n", ended, len(due), item.Flow, item.State)
		}
	})
	if err != nil {
		return err
	}
	results = append(results, slices.DeleteFunc(plan, service.BatchItem.Due)...)
	if service.SortBatch(results); !a.json {
		a.printBatch(a.stdout, "Result of "+request.Action, results)
	}
	return a.finish(results, slices.ContainsFunc(results, func(item service.BatchItem) bool { return item.Error != nil }))
}

// selectNames takes a pattern that fits no name for a slip. That no flow has a problem is good news.
func (a *app) selectNames(ctx context.Context, fleet *flow.Fleet, selection service.Selection) (names []string, err error) {
	flows, err := a.service.Select(ctx, fleet.Flows, service.Selection{Match: selection.Match})
	if err == nil && len(flows) == 0 && len(selection.Match) > 0 {
		return nil, problem.Misuse("flow-not-found", "no flow's name fits %s", problem.Quote(selection.Match...)).Then("see the names with: %s", problem.Command("status"))
	}
	if err == nil {
		flows, err = a.service.Select(ctx, flows, selection)
	}
	if err == nil && len(flows) == 0 {
		a.warn("cdckeep", a.withConfigFlag("no flow fits the selection; see how they stand with: "+problem.Command("status")))
	}
	for _, f := range flows {
		names = append(names, f.Name)
	}
	return names, err
}

func (a *app) confirmBatch(ctx context.Context, action string, plan []service.BatchItem, due int) error {
	if err := a.canConfirm(); err != nil {
		return err
	}
	if a.json || !isTerminal(a.rawStdout) {
		a.printBatch(a.stderr, "Plan to "+action, plan) // nobody may agree to a plan that went into a pipe
	}
	phrase := fmt.Sprintf("%s %d", action, due)
	if a.ask(ctx, bufio.NewReader(a.stdin), "\nType %q to go ahead with %s: ", phrase, words.Count(due, "flow")) != phrase {
		return errDeclined()
	}
	return nil
}

// printBatch ends with the counts, which are then on screen however long the list is.
func (a *app) printBatch(out io.Writer, title string, items []service.BatchItem) {
	fmt.Fprintf(out, "%s:\n", title)
	var counts []string
	for len(items) > 0 {
		state := items[0].State
		alike := slices.IndexFunc(items, func(item service.BatchItem) bool { return item.State != state })
		if alike < 0 {
			alike = len(items)
		}
		for _, item := range items[:alike] {
			fmt.Fprintln(out, strings.TrimSuffix(fmt.Sprintf("  %s: %s: %s", item.Flow, state, oneLine(item.Summary)), ": "))
			for _, warning := range item.Warnings {
				fmt.Fprintf(out, "    warning: %s\n", a.withConfigFlag(oneLine(warning.Message)))
			}
			if item.Error != nil {
				fmt.Fprintf(out, "    %s\n", strings.ReplaceAll(a.withConfigFlag(item.Error.Explain()), "\n", "\n    "))
			}
		}
		counts, items = append(counts, fmt.Sprintf("%d %s", alike, state)), items[alike:]
	}
	fmt.Fprintf(out, "%s\n", cmp.Or(strings.Join(counts, ", "), "no flows"))
}
