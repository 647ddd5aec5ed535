package status

import (
	"maps"
	"strings"

	"github.com/cdckeep/cdckeep/internal/backup"
	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/disk"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/validate"
)

const (
	checkFile   = "check.json"
	checkFormat = 2
)

// savedReport is the last report on a flow. It is a cache.
type savedReport struct {
	Format int          `json:"format"`
	Offset string       `json:"offset"`
	Entry  string       `json:"entry,omitempty"`
	Report SourceReport `json:"report"`

	Assessments assessments     `json:"rulings"`
	Ahead       *validate.Entry `json:"ahead,omitempty"`
}

// Save keeps the report for status, list and metrics, which never ask the source themselves.
func (r SourceReport) Save(f *flow.Flow) error {
	return disk.ReplaceJSON(f.Home.Path(checkFile), savedReport{checkFormat, f.Offset.Location(), f.SourceEntry, r, r.assessments, r.ahead})
}

// LastCheck returns the last report of the flow's present source.
func LastCheck(f *flow.Flow) (SourceReport, bool) {
	if f.Source == nil {
		return SourceReport{}, false
	}
	var m savedReport
	if !disk.ReadJSON(f.Home.Path(checkFile), &m) || m.Format != checkFormat || m.Offset != f.Offset.Location() || m.Entry != f.SourceEntry {
		return SourceReport{}, false
	}
	if !isSource(f, m.Report.Source) {
		return SourceReport{}, false
	}
	m.Report.assessments, m.Report.ahead = m.Assessments, m.Ahead
	return m.Report, true
}

// isSource allows for an operator who lacks the daemon's environment, and so has a token where it had a server.
func isSource(f *flow.Flow, location string) bool {
	return f.Source.Location() == location || strings.Contains(f.Source.Location(), "{")
}

// AddVerdicts gives each backup the assessment that the last check gave it, if any.
func AddVerdicts(f *flow.Flow, backups []backup.Copy) {
	report, _ := LastCheck(f)
	judged := map[string]BackupVerdict{}
	for _, b := range report.Backups {
		judged[b.Name] = b
	}
	for i, b := range backups {
		if known, ok := judged[b.Name]; ok && known.Created.Equal(b.Created) {
			backups[i].Source = &known.Assessment
		}
	}
}

// changesWithVerdicts returns the last few changes. A position that only an older one has a verdict on is asked about again.
func changesWithVerdicts(f *flow.Flow) audit.Log {
	const few = 16
	log, _ := audit.ReadLast(f.Home, few) // status reports an unreadable log
	return log
}

// knownAssessments returns the newest assessment on each position, from the last check and from the plans of changes.
func knownAssessments(f *flow.Flow, last SourceReport, log audit.Log) assessments {
	known := assessments{}
	maps.Copy(known, last.assessments)
	for _, change := range log {
		verdict := change.Verdict
		if verdict == nil || !change.Made() || verdict.Verdict == flow.Undecided || !isSource(f, verdict.Source) {
			continue
		}
		for _, entry := range change.After.Entries {
			if string(entry.Key) == verdict.Key && verdict.Checked.After(known[idOf(entry)].Checked) {
				known[idOf(entry)] = verdict.Assessment
			}
		}
	}
	return known
}
