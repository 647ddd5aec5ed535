package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cdckeep/cdckeep/config"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/setup/discover"
	"github.com/cdckeep/cdckeep/internal/wire"
	"github.com/cdckeep/cdckeep/internal/words"
)

type initReport struct {
	Config string `json:"config"`
	discover.Result
}

func (a *app) initCommand() *cobra.Command {
	var login discover.Login
	command := &cobra.Command{
		Use:   "init {PATH... | connect+https://HOST:PORT}",
		Short: "Print a config for the state found in files, folders or a Kafka Connect cluster",
		Long: `Find offset files and schema histories by their content, pair them, read the
settings of Debezium Server, Quarkus and Connect standalone, and print a config.
The settings also lead to state in Redis, SQL tables, ConfigMaps and S3. They may be
in a Compose file, whose volumes are followed, or a Kubernetes manifest. Secrets are
printed as {env.NAME}, and no store is contacted. Where DEBEZIUM_SOURCE_* variables
are set, as in the connector's container, PATH may be left out.
Given a Kafka Connect cluster, print a flow for each of its connectors.
What could not be worked out is in its comments and on standard error.
It needs no config and writes no file. Exits 1 if it finds no flow.`,
		Example: "  cdckeep init /opt/debezium /var/lib/kafka > cdckeep.toml\n" +
			"  cdckeep init compose.yaml compose.prod.yaml > cdckeep.toml\n" +
			"  cdckeep init connect+https://connect.internal:8083 --user ops --password-env CONNECT_PASSWORD\n  cdckeep config check",
		RunE: func(command *cobra.Command, paths []string) error {
			if len(paths) == 0 {
				var ok bool
				if paths, ok = discover.OwnPaths(os.Environ()); !ok {
					return problem.Misuse("usage", "no PATH is given, and no DEBEZIUM_SOURCE_* variable is set").
						Then("name a Compose file, or the folders that hold the offset files or the connectors' settings")
				}
			}
			found, err := search(command.Context(), paths, login)
			if err != nil {
				return err
			}
			for _, note := range found.Notes {
				fmt.Fprintf(a.stderr, "%s: note: %s\n", cmp.Or(note.Flow, "cdckeep"), oneLine(fmt.Sprint(note)))
			}
			if len(found.Flows) == 0 {
				return a.nothingFound(found, paths)
			}
			a.summarize(found.Flows)
			if a.json {
				return a.printJSON(initReport{Config: found.Config(), Result: found})
			}
			_, err = io.WriteString(a.stdout, found.Config())
			return err
		},
	}
	flags := command.Flags()
	flags.StringVar(&login.User, "user", "", "log in to the cluster as `USER`")
	flags.StringVar(&login.PasswordEnv, "password-env", "", "take the user's password from the environment variable `NAME`")
	flags.StringVar(&login.TokenEnv, "token-env", "", "take a bearer token from the environment variable `NAME`")
	flags.StringVar(&login.CAFile, "ca-file", "", "trust the authorities in this PEM `FILE`")
	flags.StringVar(&login.CertFile, "cert-file", "", "present the client certificate in this PEM `FILE`")
	flags.StringVar(&login.KeyFile, "key-file", "", "the PEM `FILE` with that certificate's key")
	return command
}

func isURL(place string) bool { return config.URLScheme(place) != "" }

func search(ctx context.Context, places []string, login discover.Login) (found discover.Result, err error) {
	inCluster := slices.ContainsFunc(places, isURL)
	switch {
	case !inCluster && login == discover.Login{}:
		return discover.Files(ctx, places, os.Environ(), config.IsSnapshotMode)
	case !inCluster:
		return found, problem.Misuse("usage", "a login is for a Kafka Connect cluster, not for files").Then("name one as connect+https://HOST:PORT")
	case len(places) > 1:
		return found, problem.Misuse("usage", "a cluster is searched by itself").Then("run init once for each cluster, and once for all files")
	case (login.User == "") != (login.PasswordEnv == ""), login.User != "" && login.TokenEnv != "":
		return found, problem.Misuse("usage", "give --user with --password-env, or --token-env alone")
	case (login.CertFile == "") != (login.KeyFile == ""):
		return found, problem.Misuse("usage", "--cert-file and --key-file go together")
	}
	// The config may be saved anywhere.
	for _, path := range []*string{&login.CAFile, &login.CertFile, &login.KeyFile} {
		if *path != "" {
			if *path, err = filepath.Abs(*path); err != nil {
				return found, err
			}
		}
	}
	return discover.Cluster(ctx, places[0], login, config.IsSnapshotMode, wire.ListConnectors)
}

func (a *app) nothingFound(found discover.Result, paths []string) error {
	failure := problem.Fail("nothing-found", "found no offset file to protect in %s", cmp.Or(oneLine(problem.Quote(paths...)), "this environment")).
		Then("name the folder that offset.storage.file.filename points to, or the connector's settings")
	noted := func(codes ...string) bool {
		return slices.ContainsFunc(found.Notes, func(n discover.Note) bool { return slices.Contains(codes, n.Code) })
	}
	if noted("not-here") {
		failure = failure.Then("do as the notes say, then run init again")
	}
	if noted("store-unknown", "unresolved") {
		failure = problem.Fail("nothing-found", "the settings do not tell where an offset is").Then("do as the notes say, or write the flow by hand")
	}
	if noted("other-store") {
		failure = problem.Fail("nothing-found", "found no offset in a store that cdckeep can protect").
			Then("read the notes; a store that is not supported must be backed up with its own tools")
	}
	if noted("no-volume", "named-volume") {
		failure = problem.Fail("nothing-found", "no container's offset file can be reached from this host").Then("do as the notes say, then run init again")
	}
	if slices.ContainsFunc(paths, isURL) {
		failure = problem.Fail("nothing-found", "%s has no connectors", oneLine(paths[0])).Then("check that it is the right cluster, and that this user may see them")
	}
	if a.json {
		if err := a.printJSON(struct {
			initReport
			Error *problem.Error `json:"error"`
		}{initReport{Result: found}, failure}); err != nil {
			return err
		}
	}
	return failure
}

func (a *app) summarize(flows []discover.Flow) {
	unguarded := 0
	var variables []string
	for _, f := range flows {
		variables = append(variables, f.Variables...)
		if f.Unguarded() {
			unguarded++
		}
	}
	fmt.Fprintf(a.stderr, "found %s", words.Count(len(flows), "flow"))
	if unguarded > 0 {
		fmt.Fprintf(a.stderr, "; %s a guard from you", words.CountAs(unguarded, "needs", "need"))
	}
	if slices.Sort(variables); len(variables) > 0 {
		fmt.Fprintf(a.stderr, "\n  variables to set: %s", strings.Join(slices.Compact(variables), ", "))
	}
	fmt.Fprintln(a.stderr, "\n  next: save the config as cdckeep.toml, read its comments, then run: cdckeep config check")
}
