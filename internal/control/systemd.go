package control

import (
	"context"
	"os"
	"strings"
	"time"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
)

// Systemd returns the control of a unit. The guard is the flow's, and may ask more than systemd.
func Systemd(name string, guard flow.Guard, timeout time.Duration) flow.Controller {
	systemctl := func(verb string) Command {
		return Command{Argv: []string{"systemctl", verb, "--no-ask-password", "--", name}}
	}
	return unit{Commands{systemctl("stop"), systemctl("start"), guard, timeout}, name}
}

type unit struct {
	Commands
	name string
}

func (u unit) Stop(ctx context.Context) error { return u.explain(u.Commands.Stop(ctx)) }

// Resume asks no guard. systemctl waits for the start, never starts a unit twice, and takes back a stop that is under way.
func (u unit) Resume(ctx context.Context) error {
	return u.explain(u.StartCommand.run(ctx, "start", u.Timeout))
}

func (u unit) PutBack(ctx context.Context, _ flow.GuardStatus) error { return u.Resume(ctx) }

func (u unit) explain(err error) error {
	failure := problem.From(err)
	if failure == nil || failure.Code != "control-failed" {
		return err
	}
	if strings.Contains(failure.Message, "Access denied") || strings.Contains(failure.Message, "authentication required") {
		return failure.With("systemd does not let user %d stop and start %s", os.Geteuid(), u.name).
			Then("make the change on the command line as root, or allow that user by a polkit rule, as in docs/guides/guards.md")
	}
	return failure.Then("see why with: %s", problem.Quote("journalctl", "-e", "-u", u.name))
}
