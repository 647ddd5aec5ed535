package state

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/validate"
)

// MaxNamed bounds the warnings about sidecars, of which there can be thousands.
const MaxNamed = 20

// Omissions are the matches of a flow's patterns that its state leaves out. No backup holds them, and no change touches them.
type Omissions struct {
	// Problem is set if one is a file with content of its own, so that a backup is incomplete.
	Problem *problem.Error
	// Unreachable is set if one lies on a mount that is absent, so that the connector would not find it either.
	Unreachable *problem.Error

	all      bool
	reasons  map[string]string // by location, why a change must leave it alone
	warnings map[string]string // by location
}

// Reason says why a change must leave the sidecar at a location alone, or is empty.
func (o Omissions) Reason(location string) string {
	if o.all {
		return o.Problem.Message
	}
	return o.reasons[location]
}

// Warnings names the odd matches. It does not repeat the Problem.
func (o Omissions) Warnings() (warnings []string) {
	for _, location := range slices.Sorted(maps.Keys(o.warnings)) {
		if len(warnings) == MaxNamed {
			return append(warnings, fmt.Sprintf("%d more sidecars are not plain files", len(o.warnings)-MaxNamed))
		}
		warnings = append(warnings, o.warnings[location])
	}
	return warnings
}

// Unreadable leaves out a part that could not be read, and reports whether it could: only a sidecar can be spared.
func (o *Omissions) Unreadable(ctx context.Context, part Part, cause error) bool {
	if part.Role != validate.RoleSidecar || ctx.Err() != nil {
		return false
	}
	o.fail(part.Location(), unreadable(part.Role, cause))
	return true
}

func (o *Omissions) fail(location string, failure *problem.Error) {
	o.noteUnreachable(failure)
	o.leave(location, failure.Message)
	switch {
	case o.Problem == nil:
		o.Problem = failure.With("a backup holds the rest of the state")
	case len(o.Problem.Evidence) < MaxNamed:
		o.Problem = o.Problem.With("also: %s", failure.Message)
	}
}

func (o *Omissions) failAll(failure *problem.Error) {
	o.noteUnreachable(failure)
	o.all, o.Problem = true, failure.With("a backup holds the offset and the history, but no sidecar")
}

func (o *Omissions) noteUnreachable(failure *problem.Error) {
	if failure.Kind == problem.Refused {
		o.Unreachable = new(*failure)
	}
}

func (o *Omissions) leave(location, reason string) {
	if o.reasons == nil {
		o.reasons = map[string]string{}
	}
	o.reasons[location] = reason
}

// listSidecars returns those that a backup can hold.
func listSidecars(ctx context.Context, f *flow.Flow) (parts []Part, o Omissions) {
	matches, err := f.Sidecars.List(ctx)
	if err != nil {
		o.failAll(unreadable(validate.RoleSidecar, err))
	}
	o.warnings = map[string]string{}
	var files []flow.Sidecar
	for _, match := range matches {
		location := match.Location()
		switch {
		case match.Unreadable != nil:
			o.fail(location, unreadable(validate.RoleSidecar, match.Unreadable))
		case match.Skipped:
			o.warnings[location] = fmt.Sprintf("sidecar %s is %s, so no backup holds it", location, match.Oddity)
			if !match.Vacant {
				o.leave(location, "it is "+match.Oddity)
			}
		default:
			if files = append(files, match); match.Oddity != "" {
				o.warnings[location] = fmt.Sprintf("sidecar %s is %s", location, match.Oddity)
			}
		}
	}
	for _, file := range o.withinLimits(ctx, f, files) {
		parts = append(parts, Part{Role: validate.RoleSidecar, Store: file.Store})
	}
	return parts, o
}
