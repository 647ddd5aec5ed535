package change

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/cdckeep/cdckeep/validate"
)

// An aspect is one thing that a person agrees to with a plan. How far the connector has come is not one.
type aspect struct{ name, value string }

// kind returns what must stay the same for an agreement to hold after the connector has moved on.
func (p *Plan) kind() []aspect {
	var moves, targets, files, warnings []string
	for _, entry := range p.Entries {
		if entry.Effect == Keep {
			continue
		}
		moves = append(moves, fmt.Sprint(entry.Key, entry.Effect, entry.Move.Direction, entry.Caveat))
		// Typed fields join those of the present position: pos=4 means another place once the log has a new file.
		if p.Action == ActionEdit && !p.sought && entry.Move.Direction != validate.Same {
			place, _ := positionOf(entry.After).Coordinate()
			targets = append(targets, fmt.Sprint(place))
		}
	}
	if p.Skips != nil {
		targets = append(targets, p.Skips.Position)
	}
	for _, file := range p.Files {
		if file.Effect != Keep {
			files = append(files, fmt.Sprint(file.Path, file.Effect))
		}
	}
	for _, warning := range p.Warnings {
		warnings = append(warnings, warning.Code)
	}
	slices.Sort(warnings)
	var verdict string
	if p.Availability != nil {
		verdict = string(p.Availability.Verdict)
	}
	return []aspect{
		{"the direction", fmt.Sprint(p.Action, moves)},
		{"the target", fmt.Sprint(targets)},
		{"the files", fmt.Sprint(files)},
		{"the warnings", fmt.Sprint(slices.Compact(warnings))},
		{"the source's verdict", verdict},
		{"the changes before it", fmt.Sprint(p.changes)},
	}
}

// kindID ends a plan's ID, so that a caller who keeps only that can still be held to the kind.
func (p *Plan) kindID() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", p.kind()))
	return fmt.Sprintf("%x", sum[:6])
}

// SameKind reports whether the plan with that ID differs from this one only in how far the connector had come.
func (p *Plan) SameKind(id string) bool {
	return strings.HasSuffix(id, p.ID[strings.LastIndex(p.ID, "-"):])
}

// Differences names the ways in which the plan differs in kind from an earlier one.
func (p *Plan) Differences(earlier *Plan) (names []string) {
	was := earlier.kind()
	for i, is := range p.kind() {
		if is != was[i] {
			names = append(names, is.name)
		}
	}
	return names
}
