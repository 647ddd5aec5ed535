package flow

import "github.com/cdckeep/cdckeep/internal/problem"

// CheckConfig is the step that lists what the config has.
var CheckConfig = problem.Step{Action: "config", Target: []string{"check"}}

// Step returns an operation on the flow, as the next step of a problem.
func (f *Flow) Step(action string, options ...string) problem.Step {
	return problem.Step{Action: action, Options: options, Target: f.Args()}
}
