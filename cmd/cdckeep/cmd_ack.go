package main

import (
	"github.com/spf13/cobra"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/service"
)

func (a *app) ackCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "ack {FLOW | SELECTION}",
		Short: "Close a break, and accept the present state",
		Long: `Say that the state after a break is the right one. The flow's open breaks are
closed, and the backups taken since are no longer suspect. The backup from
before the break stays pinned. The state itself is not touched.`,
	}
	reason := command.Flags().String("reason", "", "`TEXT` to record with the break")
	a.onTarget(command, 0, 0, func(f *flow.Flow, _ []string) error {
		closed, err := a.service.Ack(command.Context(), f, service.AckRequest{Reason: *reason}, a.actor(f))
		if err != nil {
			return err
		}
		if a.json {
			return a.printJSON(closed)
		}
		if len(closed) == 0 {
			a.printf("%s has no open break\n", f.Name)
		}
		for _, b := range closed {
			a.printf("%s: closed the break of %s: %s\n", f.Name, formatTime(b.Time), oneLine(b.Message))
		}
		return nil
	})
	return a.onSelection(command, []string{"reason"}, func() service.BatchRequest { return service.BatchRequest{Reason: *reason} })
}
