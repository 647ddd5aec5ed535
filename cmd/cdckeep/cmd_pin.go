package main

import (
	"github.com/spf13/cobra"

	"github.com/cdckeep/cdckeep/internal/backup"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/service"
)

func (a *app) pinCommand() *cobra.Command {
	var label string
	command := &cobra.Command{
		Use:               "pin {FLOW BACKUP | SELECTION}",
		Short:             "Keep a backup from retention",
		Long:              "Keep every copy of a backup from retention, until it is unpinned.\nOf each selected flow, it pins the newest good backup.",
		Example:           "  cdckeep pin orders orders_offset_20261225T024000Z.zip --label before-upgrade\n  cdckeep pin --match 'shop-*' --label before-upgrade",
		ValidArgsFunction: a.completeFlowThenBackup,
	}
	command.Flags().StringVar(&label, "label", "", "`TEXT` that says why it is kept")
	a.onTarget(command, 1, 1, func(f *flow.Flow, args []string) error {
		copies, err := a.service.Pin(command.Context(), f, args[0], label, a.actor(f))
		return a.reportPins(f.Name, "pinned", copies, err)
	})
	return a.onSelection(command, []string{"label"}, func() service.BatchRequest { return service.BatchRequest{Label: label} })
}

func (a *app) reportPins(name, verb string, copies []backup.Copy, err error) error {
	if err != nil && len(copies) == 0 {
		return err
	}
	if err != nil {
		a.printProblem(name, err)
	}
	if !a.json {
		for _, b := range copies {
			a.printf("%s: %s %s\n", name, verb, oneLine(b.Location))
		}
	}
	return a.finish(copies, err != nil)
}
