package api

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/internal/problem"
)

func TestAClientIsOfferedTheStepsThatARequestCanTakeWithTheNextOneFirst(t *testing.T) {
	step := func(action string, options ...string) problem.Step {
		return problem.Step{Action: action, Options: options, Target: []string{"orders"}}
	}
	failure := forClient(problem.Fail("break", "%s is blank", problem.Option("entry")).
		With("to accept it, run: %s", step("ack")).
		With("for a first start, run: %s", step("gate", "first_start")).
		Then("run: %s", step("restore", "last_good")))

	assert.Equal(t, "`entry` is blank", failure.Message)
	assert.Equal(t, []string{"to accept it, run: `ack`", "for a first start, run: cdckeep gate orders --first-start (on the command line)"}, failure.Evidence)
	assert.Equal(t, "run: `restore with last_good`", failure.Next)
	steps, err := json.Marshal(failure.Steps)
	require.NoError(t, err)
	assert.JSONEq(t, strings.ReplaceAll(`[{"action":"restore","options":["last_good"],"text":"'restore with last_good'"},{"action":"ack","text":"'ack'"}]`, "'", "`"), string(steps))
}

func TestAStoredProblemIsRewordedToo(t *testing.T) {
	text, err := json.Marshal(problem.Fail("break", "lost").Then("run: %s", problem.Step{Action: "ack", Target: []string{"orders"}}))
	require.NoError(t, err)
	var stored problem.Error
	require.NoError(t, json.Unmarshal(text, &stored))
	assert.Equal(t, "run: `ack`", forClient(problem.Fail("later", "failed").Then("%s", stored.Advice(""))).Next)
	assert.Equal(t, "run: `ack`", forClient(&stored).Next)
}
