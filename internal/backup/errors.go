package backup

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
)

// A damageError is a stored backup that was listed as valid and no longer is.
type damageError struct{ Copy }

func (e damageError) Error() string {
	if e.Unread != nil {
		return "an earlier backup cannot be copied: " + e.Problem
	}
	return fmt.Sprintf("the earlier backup %s is damaged: %s; check that disk", e.Location, e.Problem)
}

// destinationFailed explains the failure of a destination. It is nil for nil.
func destinationFailed(destination flow.NamedDestination, err error) error {
	if err == nil {
		return nil
	}
	return destinationProblem("destination", destination, err, "is reachable, writable and has room")
}

// destinationUnreadable explains the failure to learn what a destination holds.
func destinationUnreadable(destination flow.NamedDestination, err error) *problem.Error {
	return destinationProblem("cannot ask destination", destination, err, "is reachable, and that this login may read it")
}

func destinationProblem(what string, destination flow.NamedDestination, err error, check string) *problem.Error {
	cause := problem.From(err)
	failure := problem.Fail("destination-failed", "%s %s: %w", what, destination.Name, err)
	failure.Evidence = cause.Evidence
	return failure.Then("%s", cause.Advice("check that "+destination.Location("")+" "+check))
}

// partlyDone adds to an error where the work has succeeded, so that one failed copy does not read as total failure. It is nil for nil.
func partlyDone(err error, outcome string, copies []Copy) error {
	if err == nil || len(copies) == 0 {
		return err
	}
	places := namesOf(copies, func(b Copy) string { return b.Destination })
	return problem.From(problem.Join(err)).With("%s in destination %s", outcome, strings.Join(places, ", "))
}

// cannotTell has the code and the next step of the first obstacle. It is nil if there is none.
func cannotTell(sought string, obstacles []*problem.Error) error {
	if len(obstacles) == 0 {
		return nil
	}
	first := obstacles[0]
	failure := problem.Fail(first.Code, "%w", first).Then("%s", first.Advice(""))
	failure.Evidence = slices.Clone(first.Evidence)
	for _, other := range obstacles[1:] {
		failure = failure.With("also: %s", other.Message)
	}
	return failure.With("%s may be there", sought)
}
