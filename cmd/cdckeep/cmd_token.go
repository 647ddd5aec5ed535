package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/cdckeep/cdckeep/internal/statedir"
	"github.com/cdckeep/cdckeep/internal/token"
)

func (a *app) tokenCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "token",
		Short: "Give people and programs their own tokens for the console and the API",
		Long: `Give each person or program a named token. A viewer may only look; an operator
may do everything, and the log names the token. The daemon needs no restart.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	add := &cobra.Command{Use: "add NAME --role viewer|operator", Short: "Print a new token, once", Args: cobra.ExactArgs(1)}
	role := add.Flags().String("role", "", "`viewer` or operator")
	add.RunE = a.withStateDir(func(dir statedir.Dir, args []string) error { return a.addToken(dir, args[0], token.Role(*role)) })
	command.AddCommand(add,
		&cobra.Command{Use: "list", Short: "List the names and roles of the tokens", Args: cobra.NoArgs, RunE: a.withStateDir(a.listTokens)},
		&cobra.Command{Use: "remove NAME", Short: "End a token, within a second", Args: cobra.ExactArgs(1), RunE: a.withStateDir(a.removeToken)})
	return command
}

func (a *app) withStateDir(run func(statedir.Dir, []string) error) func(*cobra.Command, []string) error {
	return func(_ *cobra.Command, args []string) error {
		fleet, err := a.loadFleet()
		if err != nil {
			return err
		}
		return run(fleet.StateDir, args)
	}
}

func (a *app) addToken(dir statedir.Dir, name string, role token.Role) error {
	secret, err := token.Add(dir, name, role)
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(map[string]any{"name": name, "role": role, "token": secret})
	}
	a.printf("%s\n", secret)
	fmt.Fprintf(a.stderr, "This is the token of %s, as %s. Only its hash is stored, so it cannot be shown again.\n", name, role)
	return nil
}

func (a *app) listTokens(dir statedir.Dir, _ []string) error {
	holders, err := token.List(dir)
	if err != nil {
		a.printProblem("cdckeep", err)
	}
	if !a.json {
		t := table{out: a.stdout}
		t.row("NAME", "ROLE", "CREATED")
		for _, holder := range holders {
			t.row(holder.Name, string(holder.Role), formatTime(holder.Created))
		}
		t.print()
		if _, err := dir.ExistingToken(); err == nil {
			a.printf("\nThe shared token in %s/token is an operator's too.\n", dir)
		}
	}
	return a.finish(holders, err != nil)
}

func (a *app) removeToken(dir statedir.Dir, args []string) error {
	if err := token.Remove(dir, args[0]); err != nil {
		return err
	}
	a.printText("removed the token of %s\n", args[0])
	return a.finish(map[string]string{"removed": args[0]}, false)
}
