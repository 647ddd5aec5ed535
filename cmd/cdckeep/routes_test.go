package main

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

// operationsOf has the API's operations for each command that is no change. A change needs none here: it must be an action of planChange.
var operationsOf = map[string][]string{
	"status": {"listFlows"}, "show": {"show"}, "list": {"listBackups", "readTimeline"}, "log": {"readLog"}, "check": {"askSource", "listNext", "readQuery"},
	"backup": {"backUp"}, "verify": {"verify"}, "prune": {"prune"}, "pin": {"pin"}, "unpin": {"unpin"}, "ack": {"ack"}, "adopt": {"adopt"},
}

// These have no route: the first two need no flow, and the gate's caller must be the one that starts the connector.
var localCommands = []string{"validate", "page", "gate"}

var (
	// Flags that name a target or a selection, choose a route, or ask. standard-dir and identity are paths on this host.
	flagsWithoutMember = []string{"connection", "file", "dir", "app-data", "match", "problem", "search", "timeline", "print-query", "yes", "dry-run", "standard-dir", "identity"}
	memberOfFlag       = map[string]string{"from": "upload", "next": "count"}
)

type apiSchema struct {
	Ref        string      `yaml:"$ref"`
	AllOf      []apiSchema `yaml:"allOf"`
	Properties map[string]struct{ Enum []string }
}

func TestWhateverACommandDoesToAFlowHasARoute(t *testing.T) {
	var api struct {
		Paths      map[string]map[string]yaml.Node
		Components struct{ Schemas map[string]apiSchema }
	}
	require.NoError(t, yaml.Unmarshal([]byte(readPage(t, docs+"/openapi.yaml")), &api))
	var membersOf func(apiSchema) []string
	membersOf = func(s apiSchema) (names []string) {
		s = api.Components.Schemas[path.Base(s.Ref)]
		for _, base := range s.AllOf {
			names = append(names, membersOf(base)...)
		}
		return slices.AppendSeq(names, maps.Keys(s.Properties))
	}
	takes := map[string][]string{}
	for _, methods := range api.Paths {
		delete(methods, "parameters")
		for _, node := range methods {
			var operation struct {
				ID         string `yaml:"operationId"`
				Parameters []struct{ Name string }
				Body       struct {
					Content map[string]struct{ Schema apiSchema }
				} `yaml:"requestBody"`
			}
			require.NoError(t, node.Decode(&operation))
			takes[operation.ID] = membersOf(operation.Body.Content["application/json"].Schema)
			for _, parameter := range operation.Parameters {
				takes[operation.ID] = append(takes[operation.ID], parameter.Name)
			}
		}
	}

	for _, command := range newApp(nil, nil, nil).root().Commands() {
		name, operations := command.Name(), operationsOf[command.Name()]
		switch {
		case command.GroupID == "Change":
			assert.Contains(t, api.Components.Schemas["PlanRequest"].Properties["action"].Enum, name, "the API has no such action")
			operations = []string{"applyChange"}
		case command.GroupID != "Look" && command.GroupID != "Protect", slices.Contains(localCommands, name):
			continue
		}
		assert.NotEmpty(t, operations, "%s has no route", name)
		var members []string
		for _, id := range operations {
			assert.Contains(t, takes, id)
			members = append(members, takes[id]...)
		}
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			if !slices.Contains(flagsWithoutMember, flag.Name) {
				assert.Contains(t, members, cmp.Or(memberOfFlag[flag.Name], strings.ReplaceAll(flag.Name, "-", "_")), "%s --%s is in no request", name, flag.Name)
			}
		})
	}
}
