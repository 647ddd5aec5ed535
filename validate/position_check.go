package validate

import (
	"cmp"
	"fmt"
	"strings"
)

// Kafka logs a position that it cannot read, and carries on without it.
const wouldSeeNoOffset = "the connector would ignore the position and start as if for the first time"

// An inspection is the check of one position.
type inspection struct {
	Position
	findings *collector
}

func (p Position) check(c *collector) {
	in := inspection{Position: p, findings: c}
	switch {
	case p.cleared():
	case p.fault != nil:
		fault := p.fault.explained(p.text)
		c.addAt(fault.finding("; "+wouldSeeNoOffset), p.text, fault.at)
	case p.connector == nil:
		in.report(p.fields, failure(codeNotObject,
			fmt.Sprintf("the position is %s rather than an object; %s", p.fields.typ, wouldSeeNoOffset), `write it as {"field":value,...}`))
	case len(p.fields.children) == 0:
		in.report(p.fields, warning(codePositionEmpty, "the position has no fields, so it says nothing about where to resume",
			"restore the last good backup, or reset the flow for a first start"))
	default:
		in.checkAsKafka()
		in.checkAsConnector()
	}
}

func (in inspection) report(at *node, f Finding) { in.findings.addAt(f, in.text, at.at) }

// checkAsKafka finds what goes wrong before any connector sees the fields.
func (in inspection) checkAsKafka() {
	seen := make(map[string]bool, len(in.fields.children))
	for _, member := range in.fields.children {
		if seen[member.name] {
			in.findings.addAt(failure(codeDuplicateField,
				fmt.Sprintf("%s appears more than once; the connector would silently use the last", quoted(member.name)),
				"keep the one you mean and remove the other"), in.text, member.nameAt)
		}
		seen[member.name] = true

		if member.is(typeArray | typeObject) {
			in.report(member, failure(codeNestedValue,
				fmt.Sprintf("%s is %s, and a position cannot nest; %s", quoted(member.name), member.typ, wouldSeeNoOffset),
				"remove the field, or write its JSON inside a string if the connector expects that"))
		}
		if overflows(member) {
			in.report(member, failure(codeIntegerRange,
				fmt.Sprintf("%s does not fit in a signed 64-bit integer; the connector would silently read another number", quoted(member.name)),
				"check the digits"))
		}
	}
}

func overflows(n *node) bool {
	if !n.is(typeInteger) {
		return false
	}
	_, fits := n.integer()
	return !fits
}

func (in inspection) checkAsConnector() {
	if in.isNewer() {
		in.report(in.fields, warning(codePositionNewer,
			"the position is in a newer format than this cdckeep knows, so its fields were not checked",
			"it can be backed up and restored as it is; upgrade cdckeep to edit it"))
		return
	}
	if in.connector == &other && !in.fields.has("kafka_offset") {
		in.report(in.fields, in.unchecked())
	}
	for i, member := range in.fields.children {
		if rule, ok := in.connector.fields.find(member.name); ok {
			in.checkField(member, rule)
		} else if i < maxCorrected && in.misspells(member.name) {
			in.report(member, unknownField(in.connector, member.name))
		}
	}
	if in.connector.check != nil {
		in.connector.check(in)
	}
	if in.SnapshotUnfinished() {
		in.warnOfSnapshot("the position was saved during the initial snapshot")
	}
}

// misspells reports whether an unknown name is close to that of a field which the position lacks.
func (p Position) misspells(name string) bool {
	meant := p.connector.fields.nearest(name)
	return meant != "" && !p.fields.has(meant)
}

func (in inspection) warnOfSnapshot(why string) {
	then := "snapshot again"
	if in.connector.resumesSnapshot {
		then = "copy the rest of its tables"
	}
	in.findings.add(warning(codeSnapshotUnfinished, why+"; a connector started from it would "+then+" before it streams",
		"let the snapshot finish before you rely on this position"))
}

func (in inspection) checkField(member *node, rule field) {
	if member.is(typeArray|typeObject) || overflows(member) {
		return // checkAsKafka has said so
	}
	f, ok := rule.check(member)
	switch {
	case ok && rule.doubtful != nil && rule.doubtful(member):
		f = warning(codeReleaseDiffers, fmt.Sprintf("Debezium up to 3.0.1 would fail on or misread %s as %s", quoted(member.name), excerpt(string(member.raw))),
			"write true with no quotes, or remove the field")
	case ok:
		return
	case rule.harmless:
		f.Severity = SeverityWarning
	default:
		f.Message += "; " + cmp.Or(rule.consequence, "the connector would fail to start or misread its position")
	}
	in.report(member, f)
}

// require reports an error unless one of the named fields has a value.
func (in inspection) require(consequence string, names ...string) {
	for _, name := range names {
		if in.fields.get(name).set() {
			return
		}
	}
	in.report(in.fields, failure(codeFieldMissing,
		fmt.Sprintf(`the %s position has no "%s"; %s`, in.connector.name, strings.Join(names, `" or "`), consequence),
		fmt.Sprintf("add %q, from a backup if need be", names[0])))
}

// requireOnceStreaming is require for fields that a snapshot may leave out.
func (in inspection) requireOnceStreaming(names ...string) {
	if !in.SnapshotUnfinished() {
		in.require("the connector would not know where to resume", names...)
	}
}
