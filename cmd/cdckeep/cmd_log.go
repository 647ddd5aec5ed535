package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/cdckeep/cdckeep/internal/change"
	"github.com/cdckeep/cdckeep/internal/flow"
)

func (a *app) logCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "log FLOW",
		Short: "Show who changed a flow's state, newest first",
		Long: `Show every change, ack and pin of the flow, newest first: who made it, when and
why, the entries, fields and files that it altered, and how it ended.`,
	}
	return a.onTarget(command, 0, 0, func(f *flow.Flow, _ []string) error {
		log := a.service.Log(command.Context(), f)
		if a.json {
			return printJSONArray(a, log)
		}
		empty := true
		for record, err := range log {
			if err != nil {
				return err
			}
			empty = false
			a.printRecord(record)
		}
		if empty {
			a.printf("%s has never been changed by cdckeep\n", f.Name)
		}
		return nil
	})
}

func (a *app) printRecord(r change.Record) {
	a.printf("%s\n", oneLine(fmt.Sprintf("%s  %s by %s: %s  (%s)", formatTime(r.Time), r.Action, r.Who, r.Outcome, r.ID)))
	t := table{out: a.stdout, indent: "  "}
	t.facts("reason", r.Reason)
	switch r.Action {
	case string(change.ActionUndo):
		t.facts("takes back", cmp.Or(r.TakesBack, r.Source))
	case "pin", "unpin":
		t.facts("backup", r.Source)
	default:
		t.facts("from", r.Source)
	}
	t.facts("closes", r.Closes...)
	for _, file := range r.Files {
		t.row(string(file.Effect)+" "+string(file.Role), file.Path+" ("+describeSizes(file)+")")
	}
	t.facts("note", r.Notes...)
	if r.Verdict != nil {
		t.facts("source said", fmt.Sprintf("%s: %s", r.Verdict.Verdict, r.Verdict.Reason))
	}
	if r.Guard.State != "" {
		t.facts("connector", fmt.Sprintf("%s: %s", r.Guard.State, r.Guard.Evidence))
	}
	t.facts("standard backup", r.Standard)
	t.facts("detail", r.Detail)
	t.print()

	for _, entry := range r.Entries {
		if printEntryHead(a.stdout, entry) {
			continue
		}
		t := table{out: a.stdout, indent: "    "}
		t.row("before", describeEntry(entry.Before))
		t.row("after", describeEntry(entry.After))
		t.print()
		if entry.Effect == change.Replace {
			printFields(a.stdout, entry)
		}
	}
	a.printf("\n")
}
