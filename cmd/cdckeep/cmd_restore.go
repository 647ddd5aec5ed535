package main

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/cdckeep/cdckeep/internal/change"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/service"
)

func (a *app) restoreCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "restore {FLOW {BACKUP | --last-good | --at TIME | --from FILE} | SELECTION --last-good}",
		Short: "Put a backup in place of a stopped flow's state",
		Long: `Put a backup's offset, history and sidecars in place of the flow's, even if those
are damaged or gone. BACKUP is a name from "cdckeep list". The connector must be
stopped. What is replaced goes into a standard backup first. Of selected flows,
only those with a break or a lost state are restored.`,
		Example: `  cdckeep restore orders --last-good
  cdckeep restore orders orders_offset_20261225T024000Z.zip --dry-run
  cdckeep restore orders --at "90m ago"
  cdckeep restore orders --from /mnt/rescue/offsets.dat
  cdckeep restore orders --from connect-offsets.txt --entry orders
  cdckeep restore --problem break --last-good --stop --resume`,
		ValidArgsFunction: a.completeFlowThenBackup,
	}
	request := service.ChangeRequest{Action: change.ActionRestore}
	shared, flags := newChangeFlags(command), command.Flags()
	flags.BoolVar(&request.LastGood, "last-good", false, "restore the last state before an open break, or else the newest good backup")
	flags.StringVar(&request.At, "at", "", "restore the newest state at or before `TIME`: RFC 3339, a local date and time, or \"90m ago\"")
	flags.StringVar(&request.File, "from", "", "restore a `FILE`: a backup from anywhere, a zip made by hand, a bare offset file, or a dump of Connect's offsets topic")
	flags.BoolVar(&request.Foreign, "foreign", false, "go on even if the backup is of another chain or, with --from, if its keys are not the flow's")
	flags.StringVar(&request.ConnectorName, "connector-name", "", "rebuild the keys for a connector of this `NAME`, as when moving to a file from Kafka Connect")
	entryFlag(command, &request, "restore only the backup's entry `N` (or connector name; of a dump, all its partitions), and leave the others alone")
	flags.BoolVar(&request.TrimHistory, "trim-history", false, trimHelp)

	identity := identityFlag(command)
	a.onTarget(command, 0, 1, func(f *flow.Flow, args []string) (err error) {
		if len(args) == 1 {
			request.Backup = args[0]
		}
		if request.File != "" {
			if request.File, err = filepath.Abs(request.File); err != nil {
				return err
			}
		}
		if *identity != "" && request.File == "" {
			return problem.Misuse("usage", "--identity goes only with --from").Then("for the backups of a destination, set its encrypt in the config")
		}
		if request.Keys, err = readIdentity(command.Context(), *identity); err != nil {
			return err
		}
		return a.runChange(command.Context(), f, shared, request)
	})
	return a.onSelection(command, []string{"last-good", "reason", "assume-stopped", "allow-unavailable", "stop", "resume"}, func() service.BatchRequest {
		return service.BatchRequest{Reason: shared.Reason, AssumeStopped: shared.AssumeStopped, AllowUnavailable: shared.AllowUnavailable, Stop: shared.Stop, Resume: shared.Resume}
	})
}
