package main

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cdckeep/cdckeep/internal/backup"
	"github.com/cdckeep/cdckeep/internal/flow"
)

type pruneReport struct {
	outcome
	backup.Pruned
}

func (a *app) pruneCommand() *cobra.Command {
	options := backup.PruneOptions{Run: new(backup.PruneRun)}
	command := &cobra.Command{
		Use:   "prune [FLOW...]",
		Short: "Delete the backups that retention no longer keeps",
		Long: `Apply retention to the named flows, or to all. It never deletes the newest good
backup, a pinned one or a file that it did not write, and it leaves alone a
flow whose captures fail. With no FLOW, it also prunes the standard backups of
offsets that were changed by --connection or --file.`,
		ValidArgsFunction: a.completeFlows,
		RunE: func(command *cobra.Command, names []string) error {
			fleet, err := a.loadFlows(names)
			if err != nil {
				return err
			}
			if len(names) == 0 {
				others, err := a.service.UnnamedTargets(command.Context(), fleet)
				if err != nil {
					return err
				}
				fleet.Flows = slices.Concat(fleet.Flows, others)
			}
			prune := func(ctx context.Context, f *flow.Flow) (backup.Pruned, error) {
				return a.service.Prune(ctx, f, options)
			}
			return forEachFlow(command.Context(), a, fleet, prune, func(o outcome, pruned backup.Pruned) any {
				if !a.json && (o.OK || pruned.Skipped != "" || len(pruned.Decisions) > 0) { // else "kept 0" would stand for "cannot ask"
					a.printPruned(o.Flow, pruned, options.DryRun)
				}
				return pruneReport{o, pruned}
			})
		},
	}
	command.Flags().BoolVar(&options.DryRun, "dry-run", false, "delete nothing; give the reason for each keep and delete")
	command.Flags().BoolVar(&options.Adopt, "adopt", false, "also prune the flow's backups that another installation wrote")
	return command
}

func (a *app) printPruned(name string, pruned backup.Pruned, dryRun bool) {
	if pruned.Skipped != "" {
		a.printf("%s: not pruned: %s\n", name, oneLine(pruned.Skipped))
		return
	}
	t := table{out: a.stdout, indent: "  "}
	var deleted int
	for _, d := range pruned.Decisions {
		decision := "keep"
		if !d.Keep {
			decision = "delete"
			deleted++
		}
		if dryRun || d.Deleted {
			t.row(decision, d.Name, d.Destination, strings.Join(d.Reasons, ", "))
		}
	}
	if dryRun {
		a.printf("%s: would delete %d and keep %d\n", name, deleted, len(pruned.Decisions)-deleted)
	} else {
		a.printf("%s: deleted %d, kept %d\n", name, pruned.Deleted(), pruned.Kept())
	}
	t.print()
}
