package status

import (
	"fmt"
	"slices"
	"time"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/validate"
)

// addSource repeats the source's verdict on the present position, and what its last check found besides.
func (s *Flow) addSource(f *flow.Flow, now time.Time) {
	if s.HasSource = f.Source != nil; !s.HasSource {
		return
	}
	report := KnownSourceStatus(f, s.entries)
	if report.NeedsAsking() {
		s.warn("the source has not been asked about this position; run: %s", f.Step("check"))
		s.awaitsSource = report.Problem(f) != nil && !f.CheckSchedule.Next(now).IsZero()
	}
	if s.SourceChecked = report.Checked; report.Verdict == "" {
		return
	}
	if report.Judged {
		s.addVerdict(f, report.SourceReport)
	}
	s.addLag(f, report.Assessment)
	if due := f.CheckSchedule.Next(report.Checked); !due.IsZero() && now.Sub(due) > grace {
		s.warn("the source was last asked at %s; run: %s", report.Checked.Format(time.RFC3339), f.Step("check"))
	}
	for _, concern := range report.Concerns {
		if concern.Urgent {
			s.add(unprotected, problem.Fail(concern.Code, "%s", concern.Message).Then("%s", concern.Next))
		} else {
			s.Warnings = append(s.Warnings, concern.Message)
		}
	}
}

func (s *Flow) addVerdict(f *flow.Flow, report SourceReport) {
	s.Source = &report.Assessment
	level := damaged
	if report.Verdict == flow.Undecided {
		level = unchecked
	}
	s.add(level, report.Problem(f))
	if report.Verdict == flow.NoReplay {
		s.Warnings = append(s.Warnings, "the source would resume later than this position: "+report.Reason)
	}
}

func (s *Flow) addLag(f *flow.Flow, assessment flow.Assessment) {
	if len(assessment.Behind) == 0 {
		return
	}
	s.Lag, s.Behind = assessment.Behind.String(), assessment.Behind
	usable := len(f.MaxLag) == 0
	for unit := range f.MaxLag {
		_, measured := s.Behind[unit]
		usable = usable || measured
	}
	if s.Lagging = s.Behind.Exceeds(f.MaxLag); s.Lagging {
		s.Warnings = append(s.Warnings, fmt.Sprintf("lag: at %s it was %s behind its source, above the max_lag of %s", assessment.Checked.Format(time.RFC3339), s.Lag, f.MaxLag))
	} else if !usable {
		s.Warnings = append(s.Warnings, fmt.Sprintf("max_lag is %s, but this source gives its lag as %s; set a limit in that unit", f.MaxLag, s.Lag))
	}
}

// A SourceStatus is what is known of a flow's present position without asking its source.
type SourceStatus struct {
	// Report is the last check, with the assessment on the present position if Judged, and else on the one that it asked about.
	// It is empty if there is none, or a change has overtaken it.
	SourceReport
	Judged bool
}

// NeedsAsking is false for a position that has a verdict, or has only moved on from one that was available.
func (s SourceStatus) NeedsAsking() bool { return !s.Judged && s.Verdict != flow.Available }

// KnownSourceStatus returns what is known of the entries of the flow's offset.
func KnownSourceStatus(f *flow.Flow, entries []validate.Entry) SourceStatus {
	last, _ := LastCheck(f)
	log := changesWithVerdicts(f)
	live, _ := split(f, f.Source, entries)
	assessment, complete := knownAssessments(f, last, log).worst(live)
	if change, _ := log.Last(); change.Finished.After(last.Checked) {
		last = SourceReport{}
	}
	switch {
	case assessment.Verdict == flow.Gone, assessment.Verdict == flow.Ahead, assessment.Verdict != "" && complete:
		last.Assessment = assessment
		return SourceStatus{last, true}
	case last.Verdict == flow.Undecided: // an outage or a wrong setup, which no move repairs
		return SourceStatus{last, (last.Position == "") == (len(live) == 0)}
	}
	return SourceStatus{last, last.Verdict == flow.Ahead && slices.ContainsFunc(live, last.isFurtherAhead)}
}

// isFurtherAhead keeps a busy connector red when its source is the wrong server.
func (r SourceReport) isFurtherAhead(entry validate.Entry) bool {
	return r.ahead != nil && string(r.ahead.Key) == string(entry.Key) && r.ahead.Position().MoveTo(entry.Position()).Direction == validate.Forward
}
