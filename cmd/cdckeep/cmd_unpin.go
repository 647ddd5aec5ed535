package main

import (
	"github.com/spf13/cobra"

	"github.com/cdckeep/cdckeep/internal/flow"
)

func (a *app) unpinCommand() *cobra.Command {
	command := &cobra.Command{
		Use:               "unpin FLOW BACKUP",
		Short:             "Hand a pinned backup back to retention",
		Long:              "Hand every copy of a pinned backup back to retention.",
		ValidArgsFunction: a.completeFlowThenBackup,
	}
	return a.onTarget(command, 1, 1, func(f *flow.Flow, args []string) error {
		copies, err := a.service.Unpin(command.Context(), f, args[0], a.actor(f))
		return a.reportPins(f.Name, "unpinned", copies, err)
	})
}
