package main

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cdckeep/cdckeep/internal/backup"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/service"
	"github.com/cdckeep/cdckeep/internal/words"
)

type backupReport struct {
	outcome
	backup.Result
}

func (a *app) backupCommand() *cobra.Command {
	var options backup.Options
	command := &cobra.Command{
		Use:   "backup [FLOW... | SELECTION]",
		Short: "Back up now",
		Long: `Back up the named flows, or all. It is safe while the connector runs.
A flow that has not changed gets no new backup. Nothing is ever pruned.`,
		Example:           "  cdckeep backup\n  cdckeep backup orders --pin before-upgrade",
		ValidArgsFunction: a.completeFlows,
		RunE: func(command *cobra.Command, names []string) error {
			fleet, err := a.loadFlows(names)
			if err != nil {
				return err
			}
			var actor service.Actor
			if options.Pin != "" {
				actor.Name = whoAmI()
			}
			return forEachFlow(command.Context(), a, fleet, func(ctx context.Context, f *flow.Flow) (backup.Result, error) {
				result, err := a.service.Backup(ctx, f, options, actor)
				if len(fleet.Flows) >= manyFlows && !result.Unchanged {
					allowForSyncs()
				}
				return result, err
			}, a.reportBackup)
		},
	}
	command.Flags().StringVar(&options.Pin, "pin", "", "keep the backup from retention, under this `LABEL`")
	command.Flags().StringVar(&options.Reason, "reason", "manual", "`TEXT` to record in the backup")
	return a.onSelection(command, []string{"pin", "reason"}, func() service.BatchRequest { return service.BatchRequest{Label: options.Pin, Reason: options.Reason} })
}

func (a *app) reportBackup(o outcome, result backup.Result) any {
	if !a.json {
		a.printBackup(o.Flow, result)
	}
	a.warn(o.Flow, result.Warnings...)
	if result.Break != nil {
		a.printProblem(o.Flow, result.Break)
	}
	return backupReport{o, result}
}

func (a *app) printBackup(name string, result backup.Result) {
	if result.TakenFrom != "" {
		a.printf("%s: took over the backups of host %s\n", name, oneLine(result.TakenFrom))
	}
	details := []string{words.Size(result.Size), result.Position}
	if result.OffsetsOnly {
		details = append(details, "offsets only")
	}
	if result.Suspect {
		details = append(details, "suspect")
	}
	if result.Pinned {
		details = append(details, "pinned")
	}
	for _, location := range result.Locations {
		verb := "backed up to"
		if result.Unchanged && slices.Contains(result.Written, location) {
			verb = "unchanged, copied to"
		} else if result.Unchanged {
			verb = "unchanged, kept in"
		}
		a.printf("%s: %s %s (%s)\n", name, verb, oneLine(location), strings.Join(details, ", "))
	}
}
