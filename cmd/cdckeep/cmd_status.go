package main

import (
	"cmp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/cdckeep/cdckeep/internal/service"
	"github.com/cdckeep/cdckeep/internal/status"
	"github.com/cdckeep/cdckeep/internal/words"
)

func (a *app) statusCommand() *cobra.Command {
	var selection service.Selection
	command := &cobra.Command{
		Use:   "status [FLOW...] [SELECTION]",
		Short: "Show how every flow stands, worst first",
		Long: `Show how the named flows stand, or all, worst first, with the next command to
type for each that needs attention. Exits 1 if any does. It needs no daemon.`,
		ValidArgsFunction: a.completeFlows,
		RunE: func(command *cobra.Command, names []string) error {
			fleet, err := a.loadFlows(names)
			if err == nil {
				fleet.Flows, err = a.service.Select(command.Context(), fleet.Flows, selection)
			}
			if err != nil {
				return err
			}
			flows := a.service.Status(command.Context(), fleet.Flows)
			if !a.json {
				a.printStatus(flows)
			}
			daemon := status.ReadDaemon(fleet.StateDir)
			a.reportDaemon(daemon)
			return a.finish(flows, daemon.ConfigProblem != nil || slices.ContainsFunc(flows, func(f status.Flow) bool { return !f.OK }))
		},
	}
	selectionFlags(command, &selection)
	return command
}

func (a *app) reportDaemon(daemon status.Daemon) {
	switch {
	case !daemon.Running && a.json:
		a.warn("cdckeep", "the daemon is down, so nothing is backed up on schedule")
	case !daemon.Running:
		a.printf("The daemon is down, so nothing is backed up on schedule.\n  %s\n", a.withConfigFlag("next: systemctl start cdckeep, or run: cdckeep daemon"))
	case !a.json:
		a.printf("The daemon is running, as PID %d since %s.\n", daemon.PID, formatTime(daemon.Started))
	}
	if daemon.ConfigProblem != nil {
		a.printProblem("the daemon refused the changed config, and keeps the former", daemon.ConfigProblem)
	}
}

// printStatus ends with the problems, which are then on screen however long the table is.
func (a *app) printStatus(flows []status.Flow) {
	t := table{out: a.stdout}
	var lag string
	if slices.ContainsFunc(flows, func(f status.Flow) bool { return f.Lag != "" }) {
		lag = "LAG"
	}
	t.row("FLOW", "STATE", "CHECKED", "BACKED UP", "SOURCE", "POSITION", lag)
	var failing int
	for _, f := range flows {
		condition := "ok"
		if !f.OK {
			condition = f.Problems[0].Code
			failing++
		}
		source := "-"
		if f.Source != nil {
			source = string(f.Source.Verdict) + " " + formatAge(f.Source.Checked)
		} else if !f.SourceChecked.IsZero() {
			source = "moved since asked " + formatAge(f.SourceChecked)
		}
		t.row(f.Flow, condition, formatAge(f.Checked), formatAge(f.BackedUp), source, cmp.Or(f.Position, "-"), f.Lag)
	}
	t.print()
	for _, f := range flows {
		if len(f.Problems)+len(f.Warnings)+len(f.Stale) > 0 {
			a.printf("\n")
		}
		for _, failure := range f.Problems {
			a.printf("%s: %s\n", f.Flow, a.withConfigFlag(failure.Explain()))
		}
		for _, warning := range f.Warnings {
			a.printf("%s: warning: %s\n", f.Flow, oneLine(warning))
		}
		for _, key := range f.Stale {
			a.printf("%s: stale key: %s\n", f.Flow, oneLine(key))
		}
	}
	a.printf("\n%s: %d ok, %d in need of attention\n", words.Count(len(flows), "flow"), len(flows)-failing, failing)
}
