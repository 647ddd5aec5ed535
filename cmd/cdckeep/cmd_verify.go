package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cdckeep/cdckeep/internal/backup"
	"github.com/cdckeep/cdckeep/internal/words"
)

type verifyReport struct {
	outcome
	Backups []backup.Copy `json:"backups"`
}

func (a *app) verifyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "verify [FLOW...]",
		Short: "Reread every backup in full",
		Long: `Reread every byte of the backups of the named flows, or of all, and check them.
Exits 1 if one is damaged. If that was the newest, the next backup is taken afresh.
Archived backups cannot be read, and are only counted.`,
		ValidArgsFunction: a.completeFlows,
		RunE: func(command *cobra.Command, names []string) error {
			fleet, err := a.loadFlows(names)
			if err != nil {
				return err
			}
			return forEachFlow(command.Context(), a, fleet, a.service.Verify, func(o outcome, backups []backup.Copy) any {
				if !a.json && (o.OK || len(backups) > 0) {
					a.printVerified(o.Flow, backups)
				}
				return verifyReport{o, append([]backup.Copy{}, backups...)}
			})
		},
	}
}

func (a *app) printVerified(name string, backups []backup.Copy) {
	var read, intact, archived, encrypted int
	for _, b := range backups {
		switch {
		case b.Archived:
			archived++
		case b.NeedsKey():
			encrypted++
		case b.Unread != nil:
		case b.Corrupt():
			read++
		default:
			read, intact = read+1, intact+1
		}
	}
	var parts []string
	if read > 0 || len(backups) == 0 {
		parts = append(parts, fmt.Sprintf("%d of %s intact", intact, words.Count(read, "backup")))
	}
	if archived > 0 {
		parts = append(parts, fmt.Sprintf("%d archived and not read", archived))
	}
	if encrypted > 0 {
		parts = append(parts, fmt.Sprintf("%d not read for want of a key", encrypted))
	}
	if denied := len(backups) - read - archived - encrypted; denied > 0 {
		parts = append(parts, fmt.Sprintf("%d unreadable", denied))
	}
	a.printf("%s: %s\n", name, strings.Join(parts, "; "))
}
