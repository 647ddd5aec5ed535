package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/cdckeep/cdckeep/internal/keyring"
	"github.com/cdckeep/cdckeep/internal/problem"
)

func identityFlag(command *cobra.Command) *string {
	return command.Flags().String("identity", "", "decrypt an age file with the secret keys in `FILE`, in place of those of the config")
}

// readIdentity returns the keys that --identity names, or nil without that flag.
func readIdentity(ctx context.Context, path string) ([]*keyring.Source, error) {
	const hint = "give --identity the path of a file from age-keygen"
	switch {
	case path == "":
		return nil, nil
	case keyring.HoldsSecret(path):
		return nil, problem.Misuse("usage", "the value of --identity is a secret key, not a path").Then(hint)
	}
	source := new(keyring.Source)
	file, err := openInput(ctx, path)
	if err == nil {
		defer file.Close()
		source.Current, err = keyring.ReadIdentity(path, file)
	}
	if err != nil {
		source.Current.Missing = err.Error()
	}
	if err := keyring.Join(source).Err(); err != nil {
		return nil, problem.From(err).Then(hint)
	}
	return []*keyring.Source{source}, nil
}
