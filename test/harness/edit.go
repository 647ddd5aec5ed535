//go:build e2e

package harness

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/stretchr/testify/require"
)

// A Plan is what a change says that it does.
type Plan struct {
	Consequence string `json:"consequence"`
	Entries     []struct {
		Move struct {
			Direction string `json:"direction"`
		} `json:"move"`
		DDL []json.RawMessage `json:"ddl"`
	} `json:"entries"`
	Warnings []Finding `json:"warnings"`
}

// Edit sets fields of a flow's only entry with `cdckeep edit --yes`, which must succeed, and returns
// its plan. It requires the edit to be applied unless the flags include --dry-run.
func (k *Cdckeep) Edit(flow string, fields map[string]string, flags ...string) Plan {
	k.t.Helper()
	args := append([]string{"edit", flow}, flags...)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		args = append(args, "--set", name+"="+fields[name])
	}
	return k.change(args)
}

// Restore is Edit for `cdckeep restore`.
func (k *Cdckeep) Restore(flow string, flags ...string) Plan {
	k.t.Helper()
	return k.change(append([]string{"restore", flow}, flags...))
}

func (k *Cdckeep) change(args []string) Plan {
	k.t.Helper()
	var change struct {
		Applied bool `json:"applied"`
		Plan    Plan `json:"plan"`
	}
	result := k.Must(append(args, "--yes", "--json")...)
	require.NoError(k.t, json.Unmarshal([]byte(result.Stdout), &change), result.Stdout)
	require.Equal(k.t, !slices.Contains(args, "--dry-run"), change.Applied)
	require.Len(k.t, change.Plan.Entries, 1)
	return change.Plan
}

// ChangesByToken returns the action of each change that a flow's audit log credits to a named token, newest first.
func (k *Cdckeep) ChangesByToken(flow, token string) (actions []string) {
	k.t.Helper()
	var changes []struct {
		Action string `json:"action"`
		Who    string `json:"who"`
	}
	result := k.Must("log", flow, "--json")
	require.NoError(k.t, json.Unmarshal([]byte(result.Stdout), &changes), result.Stdout)
	for _, change := range changes {
		if change.Who == token+" (token, at 127.0.0.1)" {
			actions = append(actions, change.Action)
		}
	}
	return actions
}
