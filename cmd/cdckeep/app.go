package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/service"
	"github.com/cdckeep/cdckeep/internal/work"
)

const (
	exitFailed  = 1
	exitUsage   = 2
	exitRefused = 3
)

// errReported ends a command that has already said what is wrong.
var errReported = errors.New("reported")

// An app is one invocation: its streams and its global flags.
type app struct {
	stdin                *os.File
	stdout, stderr       io.Writer // show control characters instead of sending them
	rawStdout, rawStderr *os.File

	commands   []string // their names
	service    service.Service
	fleet      *flow.Fleet // once the config is loaded
	configPath string
	json       bool
	printed    bool // a JSON result has gone out
}

func newApp(stdin, stdout, stderr *os.File) *app {
	return &app{stdin: stdin, stdout: visible{stdout}, stderr: visible{stderr}, rawStdout: stdout, rawStderr: stderr}
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "cdckeep",
		Short: "Back up, check and safely change the state of Debezium and Kafka Connect pipelines",
		Long: `cdckeep backs up the offsets, schema histories and sidecar files of Debezium and
Kafka Connect pipelines on a schedule, and changes them safely on request.

Exit codes: 0 done or valid; 1 failed or invalid; 2 usage or config; 3 refused.`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	// Not cobra's own flag: its template would make the linker keep every method, which is a third of the binary.
	wantsVersion := root.Flags().BoolP("version", "v", false, "print the version")
	root.RunE = func(*cobra.Command, []string) error {
		if !*wantsVersion {
			return root.Help()
		}
		a.printf("cdckeep %s\n", version())
		return nil
	}
	root.PersistentFlags().StringVarP(&a.configPath, "config", "c", "",
		"config `FILE` (default $CDCKEEP_CONFIG, ./cdckeep.toml or /etc/cdckeep/cdckeep.toml)")
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print the result as JSON")

	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
			a.commands = append(a.commands, command.Name())
		}
	}
	group("Look", a.statusCommand(), a.showCommand(), a.listCommand(), a.logCommand(), a.checkCommand(), a.validateCommand(), a.pageCommand())
	group("Protect", a.gateCommand(), a.backupCommand(), a.verifyCommand(), a.pruneCommand(), a.pinCommand(), a.unpinCommand(), a.ackCommand(), a.adoptCommand())
	group("Change", a.editCommand(), a.restoreCommand(), a.resetCommand(), a.renameCommand(), a.seedCommand(), a.compactCommand(), a.undoCommand())
	group("Set up and run", a.initCommand(), a.configCommand(), a.daemonCommand(), a.tokenCommand(), a.probeCommand(), a.copyBinaryCommand(), a.systemdCommand(), a.demoCommand(), a.versionCommand())
	root.AddCommand(a.manCommand())
	return root
}

func (a *app) execute(ctx context.Context, args []string) int {
	root := a.root()
	root.SetArgs(args)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	var started bool
	root.PersistentPreRunE = func(command *cobra.Command, _ []string) error {
		err := cmp.Or(command.ValidateFlagGroups(), refuseEmptyFlags(command), refuseURLFlags(command))
		if started = err == nil; started {
			a.showProgress(command)
		}
		return err
	}
	command, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errReported):
		return exitFailed
	case errors.Is(err, context.Canceled):
		err = signalled(err)
	case !started:
		a.json = a.json || slices.Contains(args, "--json") // parsing may have stopped short of it
		err = problem.Misuse("usage", "%s", strings.TrimSpace(err.Error())).
			With("usage: %s", command.UseLine()).Then("see: %s --help", command.CommandPath())
	}
	return a.fail(problem.From(err))
}

// signalled keeps the evidence, which says how a change has left the state and the connector.
func signalled(err error) *problem.Error {
	failure := problem.Fail("cancelled", "stopped by a signal")
	failure.Evidence = problem.From(err).Evidence
	return failure
}

func (a *app) showProgress(command *cobra.Command) {
	if name := command.Name(); name != "daemon" && name != "demo" && isTerminal(a.rawStderr) {
		m := &meter{terminal: a.rawStderr, label: name}
		a.stdout, a.stderr = m.above(a.stdout), m.above(a.stderr)
		command.SetContext(work.OnProgress(command.Context(), m.add))
	}
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// refuseEmptyFlags keeps an unset shell variable from widening a command, as --entry "" would to every entry.
func refuseEmptyFlags(command *cobra.Command) (err error) {
	command.Flags().Visit(func(flag *pflag.Flag) {
		mayBeEmpty := flag.Name == "reason" || flag.Name == "label" || flag.Name == "position" || flag.Value.Type() == "func" // the service checks --entry
		if strings.TrimSpace(flag.Value.String()) == "" && !mayBeEmpty {
			err = fmt.Errorf("--%s is blank", flag.Name)
		}
	})
	return err
}

func (a *app) fail(failure *problem.Error) int {
	a.printProblem("cdckeep", failure)
	if a.json && !a.printed {
		_ = a.printJSON(struct {
			Error *problem.Error `json:"error"`
		}{failure})
	}
	switch failure.Kind {
	case problem.Usage:
		return exitUsage
	case problem.Refused:
		return exitRefused
	default:
		return exitFailed
	}
}

func (a *app) printProblem(subject string, err error) {
	fmt.Fprintf(a.stderr, "%s: %s\n", subject, a.withConfigFlag(problem.From(err).Explain()))
}

// withConfigFlag makes the commands that a text suggests use the config that this one does.
func (a *app) withConfigFlag(text string) string {
	if a.configPath == "" {
		return text
	}
	for _, name := range a.commands { // a sentence can begin with "cdckeep" too
		text = strings.ReplaceAll(text, ": "+problem.Command(name), ": "+problem.Command("-c", a.configPath, name))
	}
	return text
}
