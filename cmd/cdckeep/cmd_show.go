package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/status"
	"github.com/cdckeep/cdckeep/internal/words"
)

func (a *app) showCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "show FLOW",
		Short: "Show a flow's files, guard and entries",
		Long:  "Show a flow's state as it is now. Exits 1 if the offset is invalid, or lacks a history that applies to it.",
	}
	return a.onTarget(command, 0, 0, func(f *flow.Flow, _ []string) error {
		detail, err := a.service.Show(command.Context(), f)
		if err != nil {
			return err
		}
		if !a.json {
			a.printDetail(detail.Detail)
		}
		if detail.Break != nil {
			a.printProblem(detail.Owner, detail.Break)
		}
		return a.finish(detail, detail.Findings.Err() != nil)
	})
}

func (a *app) printDetail(d status.Detail) {
	a.printf("%s\n", d.Flow)
	t := table{out: a.stdout, indent: "  "}
	files := func(role string, files ...status.File) {
		for _, file := range files {
			t.row(role, file.Path+" ("+describeFile(file)+")")
		}
	}
	files("offset", d.Offset)
	files("history", d.Histories...)
	files("sidecar", d.Sidecars...)
	t.row("connector", fmt.Sprintf("%s: %s", d.Guard.State, d.Guard.Evidence))
	t.facts("stale keys", d.Stale...)
	t.facts("automatic backups", d.Destinations...)
	t.row("standard backups", d.StandardDir)
	t.print()

	a.printf("\n")
	switch {
	case !d.Offset.Found:
		a.printf("  There is no offset: it was never written, or has been removed. The next start is a first start.\n")
	case d.Valid && len(d.Entries) == 0:
		a.printf("  The offset has no entries. The next start is a first start.\n")
	}
	if d.Interrupted != nil {
		a.printf("  %s\n", a.withConfigFlag(d.Interrupted.Explain()))
	}
	a.printEntries(d.Entries)
	a.printFindings(d.Findings)
}

func describeFile(file status.File) string {
	if !file.Found {
		return "not found"
	}
	if file.Modified.IsZero() { // a cluster keeps no such time, and its sizes are not those of a file
		return "found"
	}
	return fmt.Sprintf("found, %s, modified %s, %s", words.Size(file.Size), formatTime(file.Modified), formatAge(file.Modified))
}
