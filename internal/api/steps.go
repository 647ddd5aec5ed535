package api

import (
	"slices"
	"strings"

	"github.com/cdckeep/cdckeep/internal/change"
	"github.com/cdckeep/cdckeep/internal/problem"
)

// isCommandOnly reports a step that concerns this host's config, its folders or the start of a connector.
func isCommandOnly(step problem.Step) bool {
	return step.Action == "config" || step.Action == "gate" || slices.Contains(step.Options, "standard_dir")
}

// asRequest words a step by the action and the members of a request, since a client has no flags.
// The marks around it let a page find it in a sentence.
func asRequest(step problem.Step) string {
	options := strings.Join(step.Options, " and ")
	switch {
	case isCommandOnly(step):
		return step.String() + " (on the command line)"
	case step.Action == "" || options == "":
		return "`" + step.Action + options + "`"
	}
	return "`" + step.Action + " with " + options + "`"
}

func requestSteps(steps []problem.Step) []problem.Step {
	steps = slices.DeleteFunc(slices.Clone(steps), isCommandOnly)
	for i := range steps {
		steps[i].Text = asRequest(steps[i])
	}
	return steps
}

// forClient returns the problem in the words of the API, with only the steps that a request can take.
func forClient(failure *problem.Error) *problem.Error {
	if failure = failure.Reworded(asRequest); failure != nil {
		failure.Steps = requestSteps(failure.Steps)
	}
	return failure
}

func rewordRemarks(remarks []change.Remark) {
	for i, remark := range remarks {
		remarks[i].Message, remarks[i].Steps = problem.Reword(remark.Message, remark.Steps, asRequest), requestSteps(remark.Steps)
	}
}
