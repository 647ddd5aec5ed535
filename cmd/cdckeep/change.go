package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/cdckeep/cdckeep/internal/change"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/service"
)

// changeFlags are the flags that every change takes.
type changeFlags struct {
	service.Approval
	yes, dryRun bool
	standardDir string
}

const trimHelp = "drop the history records that lie after the new position"

func newChangeFlags(command *cobra.Command) *changeFlags {
	c, flags := &changeFlags{}, command.Flags()
	flags.BoolVarP(&c.yes, "yes", "y", false, "do not ask")
	flags.BoolVar(&c.dryRun, "dry-run", false, "print the plan and change nothing")
	flags.BoolVar(&c.AssumeStopped, "assume-stopped", false, "go on if the guard cannot tell whether the connector runs")
	flags.BoolVar(&c.AllowUnavailable, "allow-unavailable", false, "go on even if the source cannot serve the new position")
	flags.BoolVar(&c.Stop, "stop", false, "first stop the connector, and plan again from its last position")
	flags.BoolVar(&c.Resume, "resume", false, "start it once the change is verified, and report whether it moves on")
	flags.StringVar(&c.Reason, "reason", "", "`TEXT` for the audit log")
	flags.StringVar(&c.standardDir, "standard-dir", "", "put the standard backup in this `DIR`, as when its disk is full")
	return c
}

// entryFlag adds --entry to a command, and leaves the request's entry nil without it.
func entryFlag(command *cobra.Command, request *service.ChangeRequest, usage string) {
	command.Flags().Func("entry", usage, func(entry string) error {
		request.Entry = &entry
		return nil
	})
}

type changeReport struct {
	service.ChangeResult
	Error *problem.Error `json:"error,omitempty"`
}

// runChange shows a change's plan, has it confirmed, and reports how it ended.
func (a *app) runChange(ctx context.Context, f *flow.Flow, flags *changeFlags, request service.ChangeRequest) error {
	if flags.standardDir != "" {
		path, err := filepath.Abs(flags.standardDir)
		if err != nil {
			return err
		}
		flags.Standard = a.fleet.StandardFolder(path)
	}
	apply := a.apply
	if flags.dryRun {
		apply = a.dryRun
	}
	result, err := apply(ctx, f, flags, request)
	report := changeReport{result, problem.From(err)}
	switch {
	case err != nil && report.Error.Code == change.NothingToReset: // the state is as was asked for, so a script may go on
		a.printText("%s: %s\n", f.Name, oneLine(report.Error.Message))
		err = nil
	case result.Plan == nil:
		return err
	case result.Applied:
		a.printApplied(f, report)
	}
	return cmp.Or(err, a.finish(report, false))
}

func (a *app) apply(ctx context.Context, f *flow.Flow, flags *changeFlags, request service.ChangeRequest) (service.ChangeResult, error) {
	actor := a.actor(f)
	if !flags.yes {
		actor.ConfirmStop = func(plan *service.Plan) error { return a.confirmStop(ctx, plan) }
		actor.Confirm = func(plan *service.Plan) error { return a.confirm(ctx, plan) }
	}
	if flags.Stop {
		var restore func()
		ctx, restore = outliveTerminal(ctx)
		defer restore()
	}
	return a.service.Apply(ctx, f, request, flags.Approval, actor)
}

// outliveTerminal keeps a lost terminal or a closed pipe from ending us while a connector is stopped.
func outliveTerminal(ctx context.Context) (_ context.Context, restore func()) {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	if signal.Ignored(syscall.SIGHUP) {
		return ctx, func() {}
	}
	return signal.NotifyContext(ctx, syscall.SIGHUP)
}

func (a *app) dryRun(ctx context.Context, f *flow.Flow, flags *changeFlags, request service.ChangeRequest) (result service.ChangeResult, err error) {
	if err := flags.Fits(f); err != nil {
		return result, err
	}
	if result.Plan, err = a.service.Plan(ctx, f, request); err != nil {
		return result, err
	}
	a.showPlan(result.Plan)
	if err := flags.Refusal(f, result.Plan); err != nil {
		a.warn(f.Name, "this would be refused now: "+err.Error())
	}
	a.printText("\nDry run: nothing was changed.\n")
	return result, result.Plan.Close()
}

func (a *app) showPlan(plan *service.Plan) {
	if !a.json {
		printPlan(a.stdout, plan)
	}
}

func (a *app) printApplied(f *flow.Flow, report changeReport) {
	for _, warning := range report.Warnings {
		a.warn(f.Name, warning.Message)
	}
	if report.Error != nil && report.Error.Code != "resume-failed" {
		return
	}
	a.printText("\n%s: %s done\n", f.Name, report.Plan.Action)
	if report.Standard != "" {
		a.printText("  standard backup: %s\n  %s\n", report.Standard, a.withConfigFlag(fmt.Sprint("to take it back: ", f.Step("undo", "change="+report.ID))))
	}
	if report.Resumed != nil && report.Error == nil {
		a.printText("  after the start: %s\n", oneLine(report.Resumed.Message))
	}
}

func (a *app) actor(f *flow.Flow) service.Actor {
	return service.Actor{Name: whoAmI(), Show: a.showPlan, Tell: func(message string) { fmt.Fprintf(a.stderr, "%s: %s\n", f.Name, oneLine(message)) }}
}

func whoAmI() string {
	name := "uid " + strconv.Itoa(os.Getuid())
	if account, err := user.Current(); err == nil {
		name = account.Username
	}
	if person := os.Getenv("SUDO_USER"); person != "" && person != name {
		return fmt.Sprintf("%s (as %s)", person, name)
	}
	return name
}
