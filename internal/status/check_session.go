package status

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/work"
	"github.com/cdckeep/cdckeep/validate"
)

const (
	connectTimeout = 10 * time.Second
	sessionTimeout = time.Minute
)

// A SourceSession is one short connection to a flow's source. It must be closed.
type SourceSession struct {
	ctx     context.Context
	cancel  context.CancelFunc
	flow    *flow.Flow
	source  flow.Source
	earlier assessments
	opened  time.Time
	log     flow.SourceLog // nil if failure is not
	failure *problem.Error
}

// OpenSource connects to a source. If it cannot, every position is unknown, except those that it has called gone.
func OpenSource(ctx context.Context, f *flow.Flow, source flow.Source) *SourceSession {
	s := &SourceSession{flow: f, source: source, opened: time.Now().UTC()}
	if source == f.Source {
		last, _ := LastCheck(f)
		s.earlier = knownAssessments(f, last, changesWithVerdicts(f))
	}
	s.ctx, s.cancel = context.WithTimeout(ctx, sessionTimeout)
	connecting, cancel := context.WithTimeout(s.ctx, connectTimeout)
	defer cancel()
	log, err := source.Open(connecting)
	if err != nil {
		s.failure = problem.Fail("source-unknown", "cannot ask %s: %w", source.Location(), err).Then("%s", problem.From(err).Next)
		return s
	}
	s.log = log
	return s
}

// AskSourceWithin is one session's Judge, for a caller that cannot wait long.
func AskSourceWithin(ctx context.Context, f *flow.Flow, entries []validate.Entry, timeout time.Duration) flow.Assessment {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no answer within %s", timeout))
	defer cancel()
	// The session has a moment to say for itself that it has run out of time, with what it knew before.
	assessment, err := work.Call(context.WithoutCancel(ctx), f.Source.Location(), timeout+time.Second/2, func(context.Context) (flow.Assessment, error) {
		session := OpenSource(ctx, f, f.Source)
		defer session.Close()
		return session.Judge(entries), nil
	})
	if err != nil {
		return flow.Undecided.Because("%v", err)
	}
	return assessment
}

// Close ends the session.
func (s *SourceSession) Close() {
	if s.log != nil {
		s.log.Close()
	}
	s.cancel()
}

// Judge gives the worst assessment on those of the entries that are live, and this source's.
func (s *SourceSession) Judge(entries []validate.Entry) flow.Assessment {
	return s.judge(s.relevant(entries), assessments{})
}

// judge notes the assessment on each entry in each.
func (s *SourceSession) judge(entries []validate.Entry, each assessments) flow.Assessment {
	for _, entry := range entries {
		if assessment, ours := s.ask(entry); ours {
			each[idOf(entry)] = assessment
		} else {
			each[idOfKey(entry)] = flow.Assessment{}
		}
	}
	worst, _ := each.worst(entries)
	switch {
	case worst.Verdict == flow.Gone && s.failure != nil:
		worst.Reason += fmt.Sprintf(" (as it said at %s; now: %s)", worst.Checked.Format(time.RFC3339), s.failure.Message)
	case worst.Verdict != "":
	case s.failure != nil:
		return s.unreachable()
	case len(entries) == 0:
		return s.undecided("there is no position to ask about")
	default:
		return s.undecided(fmt.Sprintf("the position is of connector %s, which is not this source's", entries[0].Position().Connector()))
	}
	return worst
}

func (s *SourceSession) ask(entry validate.Entry) (assessment flow.Assessment, ours bool) {
	if s.failure != nil {
		assessment, ours = s.unreachable(), true
	} else {
		assessment, ours = s.log.Assess(s.ctx, entry)
		if !assessment.NoneWorks && entry.Position().RestartsSnapshot() {
			assessment = flow.Available.Because("the snapshot is unfinished, so the connector would repeat it, and needs no old log")
		}
	}
	// Only an answer can show that a lost log is back.
	if earlier := s.earlier[idOf(entry)]; assessment.Verdict == flow.Undecided && earlier.Verdict == flow.Gone {
		return earlier, ours
	}
	assessment.Checked = s.opened
	return assessment, ours
}

// Seek returns the position at one end of the source's log. For an entry
// with no value, it is up to the caller to see that it is of the connector that was meant.
func (s *SourceSession) Seek(end flow.End, replacing validate.Entry) ([]byte, error) {
	if err := s.speaksFor(replacing); err != nil {
		return nil, err
	}
	return s.log.Seek(s.ctx, end, replacing)
}

// speaksFor says why the source cannot be asked about an entry, or returns nil.
func (s *SourceSession) speaksFor(entry validate.Entry) error {
	if s.failure != nil {
		return s.failure
	}
	if entry.Value == nil {
		return nil
	}
	if _, ours := s.log.Assess(s.ctx, entry); !ours || len(s.relevant([]validate.Entry{entry})) == 0 {
		return problem.Fail("source-mismatch", "the entry %s is not one of the flow's source", entry.Key).Then("choose another with %s, or check the flow's source", problem.Option("entry"))
	}
	return nil
}

func (s *SourceSession) relevant(entries []validate.Entry) []validate.Entry {
	live, _ := split(s.flow, s.source, entries)
	return live
}

func (s *SourceSession) unreachable() flow.Assessment {
	return s.undecided(strings.TrimSuffix(s.failure.Message+"; "+s.failure.Next, "; "))
}

func (s *SourceSession) undecided(reason string) flow.Assessment {
	return flow.Assessment{Verdict: flow.Undecided, Reason: reason, Checked: s.opened}
}
