package main

import (
	"github.com/spf13/cobra"

	"github.com/cdckeep/cdckeep/internal/change"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/service"
)

func (a *app) undoCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "undo FLOW",
		Short: "Take back the last change, or clear an interrupted one",
		Long: `Put back the files and entries that the flow's last change altered, or an
interrupted one, exactly as they were. An undo is a change too, so a second undo
reverts the first. With --change, it takes back that change or nothing.`,
	}
	shared := newChangeFlags(command)
	request := service.ChangeRequest{Action: change.ActionUndo}
	command.Flags().StringVar(&request.Change, "change", "", "refuse unless the last change has this `ID`, from log")
	return a.onTarget(command, 0, 0, func(f *flow.Flow, _ []string) error {
		return a.runChange(command.Context(), f, shared, request)
	})
}
