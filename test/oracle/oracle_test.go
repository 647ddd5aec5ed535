//go:build e2e

// Package oracle gives the same positions to validate and to the offset loaders and history
// comparators of real Debezium, and compares what they make of them.
package oracle

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/validate"
)

// A trial is one position, with what validate and one release of Debezium make of it.
type trial struct {
	variant
	subject subject
	release string
	entry   validate.Entry
	report  validate.Report
	answer  answer
	// fault is that of this release, and faults counts the subject's releases that have one.
	fault  string
	faults int
}

func TestValidateAgreesWithDebezium(t *testing.T) {
	variants := map[string][]variant{}
	for _, s := range subjects {
		variants[s.name] = s.variants(t)
	}
	answers := map[string]map[string][]answer{}
	for _, release := range []string{"2.7", "3.6", "3.7"} {
		answers[release] = ask(t, release, variants)
	}

	explained := map[string]int{}
	for _, s := range subjects {
		t.Run(s.name, func(t *testing.T) {
			var refused, selections, deliberate int
			for i, v := range variants[s.name] {
				tr := trial{variant: v, subject: s}
				tr.entry = validate.Entry{Key: []byte(`["shop",` + s.source() + `]`), Value: []byte(v.String())}
				tr.report = validate.Offset(validate.EncodeOffset([]validate.Entry{tr.entry}))
				for _, release := range s.releases {
					if answers[release][s.name][i].fault(s, v) != "" {
						tr.faults++
					}
				}
				if !tr.report.Valid {
					refused++
				}
				for _, tr.release = range s.releases {
					tr.answer = answers[tr.release][s.name][i]
					tr.fault = tr.answer.fault(s, v)
					found := tr.compareVerdict()
					if tr.report.Valid && tr.fault == "" {
						found, selections = append(found, tr.compareSelection(t)...), selections+len(s.records)
					}
					for _, d := range found {
						if reason := d.reason(); reason != "" {
							explained[reason]++
							deliberate++
						} else {
							t.Errorf("%s, %s=%s: %s\n\t%s", tr.release, v.field, cmp.Or(v.value, "absent"), d.detail, v)
						}
					}
				}
			}
			require.NotZero(t, refused)
			fmt.Printf("%-28s %5d positions, %5d invalid, %6d history selections, %5d deliberate differences, on Debezium %s\n",
				s.name, len(variants[s.name]), refused, selections, deliberate, strings.Join(s.releases, ", "))
		})
	}
	for _, rule := range deliberateDifferences {
		fmt.Printf("%6d  %s\n", explained[rule.reason], rule.reason)
		assert.NotZero(t, explained[rule.reason], "no longer a difference: %s", rule.reason)
	}
}

func (s subject) source() string { return cmp.Or(s.partition, `{"server":"shop"}`) }

var namesRelease = regexp.MustCompile(`Debezium (up to )?\d\.\d`)

func (tr trial) says(pattern *regexp.Regexp, findings validate.Findings) bool {
	return slices.ContainsFunc(findings, func(f validate.Finding) bool { return pattern.MatchString(f.Message) })
}

func (tr trial) has(code string) bool {
	return slices.ContainsFunc(tr.report.Findings, func(f validate.Finding) bool { return f.Code == code })
}

func (tr trial) compareVerdict() []difference {
	differ := func(kind kind, format string, args ...any) []difference {
		return []difference{{trial: tr, kind: kind, detail: fmt.Sprintf(format, args...)}}
	}
	switch {
	case tr.says(namesRelease, tr.report.Findings) && (tr.faults > 0 && tr.faults < len(tr.subject.releases) || tr.report.Valid && tr.fault == "" && tr.release == "2.7"):
	case tr.report.Valid && tr.fault != "" && tr.faults < len(tr.subject.releases):
		return differ(unnamedRelease, "no finding names the releases that fail: %s", tr.fault)
	case tr.report.Valid && tr.fault != "":
		return differ(lenient, "valid, but Debezium fails: %s", tr.fault)
	case !tr.report.Valid && tr.fault == "":
		return differ(strict, "Debezium loads it, but: %v", tr.report.Findings.Err())
	case tr.report.Valid && tr.has("snapshot-unfinished") != tr.answer.Snapshotting:
		return differ(snapshot, "Debezium would snapshot again: %t", tr.answer.Snapshotting)
	}
	return nil
}

func (tr trial) compareSelection(t *testing.T) (found []difference) {
	for i, at := range tr.subject.records {
		line, theirs := historyLine(tr.subject.source(), at), tr.answer.Applies[i]
		for record, err := range validate.Records(strings.NewReader(line)) {
			require.NoError(t, err)
			if theirs == "yes" && tr.release == "3.7" && !tr.answer.Snapshotting && record.AppliesTo(tr.entry) && record.After(tr.entry) {
				t.Errorf("a trim at %s would drop %s, which Debezium applies there", tr.variant, at)
			}
			switch ours := record.AppliesTo(tr.entry); {
			case tr.answer.Snapshotting: // it recovers nothing, and records its tables again
			case theirs != "yes" && theirs != "no":
				verdict := validate.Judge([]validate.Entry{tr.entry}, strings.NewReader(line))
				if verdict.Resumes && !tr.says(namesRelease, verdict.Findings) {
					found = append(found, difference{tr, recoveryFails, at, fmt.Sprintf("recovery of %s fails: %s", at, theirs)})
				}
			case ours != (theirs == "yes") && (tr.release == "3.7" || !tr.says(namesRelease, tr.report.Findings)):
				found = append(found, difference{tr, selection, at, fmt.Sprintf("does recovery apply %s? Debezium: %s", at, theirs)})
			}
		}
	}
	return found
}
