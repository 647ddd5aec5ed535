package validate

import (
	"fmt"
	"slices"
	"strings"
)

// nearest returns the field of which name looks like a misspelling, or "".
func (fs fieldSet) nearest(name string) string {
	for _, f := range fs {
		if a, b := simplified(name), simplified(f.name); a == b || len(b) > 2 && oneTypoApart(a, b) {
			return f.name
		}
	}
	return ""
}

// simplified also knows the names that a database prints above a position.
func simplified(name string) string {
	return replaced(strings.ToLower(name), "_", "", "-", "", ".", "", " ", "", "position", "pos", "filename", "file", "executed", "", "gtidset", "gtids")
}

// oneTypoApart reports whether one byte is added, dropped, changed or swapped with the next.
func oneTypoApart(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a) <= 1 && len(b) <= 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}

func unknownField(c *connector, name string) Finding {
	hint := "check its spelling and case"
	if meant := c.fields.nearest(name); meant != "" {
		hint = "did you mean " + quoted(meant) + "?"
	}
	return warning(codeFieldUnknown, fmt.Sprintf("%s is not a field that the %s connector is known to read", quoted(name), c.name), hint)
}

// unchecked is the finding for a position that no connector recognises.
func (p Position) unchecked() Finding {
	f := warning(codePositionUnchecked, "the position is of no connector that cdckeep knows, so its fields were not checked",
		"if it is of another connector, it can be backed up and restored as it is")
	best := 0
	for _, c := range connectors {
		corrected, fits, changes := c.correctNames(p.fields)
		if fits > best && len(changes) > 0 && connectorOf(corrected, p.partition).sharesLoader(c) {
			best, f.Hint = fits, fmt.Sprintf("if it is meant for %s, write %s", connectorOf(corrected, p.partition).name, strings.Join(changes, ", and "))
		}
	}
	return f
}

// correctNames corrects the names of a position, and counts those that then are c's.
func (c *connector) correctNames(position *node) (corrected *node, fits int, changes []string) {
	corrected = &node{typ: typeObject, children: slices.Clone(position.children[:min(len(position.children), maxCorrected)])}
	for i, member := range corrected.children {
		if _, known := c.fields.find(member.name); known {
			fits++
		} else if meant := c.fields.nearest(member.name); meant != "" {
			fits++
			changes = append(changes, quoted(meant)+" for "+quoted(member.name))
			corrected.children[i] = &node{name: meant, typ: member.typ, raw: member.raw}
		}
	}
	return corrected, fits, changes
}

// maxCorrected is more fields than a person types.
const maxCorrected = 32
