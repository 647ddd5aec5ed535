package service

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/cdckeep/cdckeep/internal/backup"
	"github.com/cdckeep/cdckeep/internal/backup/chain"
	"github.com/cdckeep/cdckeep/internal/change"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/status"
	"github.com/cdckeep/cdckeep/internal/timeline"
)

// Status says how each flow stands, worst first.
func (s *Service) Status(ctx context.Context, flows []*flow.Flow) []status.Flow {
	return status.OfAll(ctx, flows)
}

// A Detail is a flow's state as it is now.
type Detail struct {
	status.Detail
	// CanStop is whether a change can stop and resume the connector.
	CanStop bool `json:"can_stop"`
	// Owner is the flow of the config whose state this is, by whichever name it was reached.
	Owner string `json:"owner,omitempty"`
	// Break explains that flow's open breaks.
	Break *problem.Error `json:"break,omitempty"`
}

// Show describes a flow's state.
func (s *Service) Show(ctx context.Context, f *flow.Flow) (Detail, error) {
	shown, err := status.Show(ctx, f)
	detail := Detail{Detail: shown, CanStop: f.Controller != nil}
	if f.Address == (flow.Address{}) {
		recent, _ := timeline.ReadRecent(f) // status reports a damaged record
		detail.Owner, detail.Break = f.Name, chain.Read(f).BreakProblem(f, recent.Breaks)
	}
	return detail, err
}

// Log returns the changes, acks and pins of a flow, newest first.
func (s *Service) Log(ctx context.Context, f *flow.Flow) iter.Seq2[change.Record, error] {
	obstacle := recoverPast(ctx, f).Obstacle
	return func(yield func(change.Record, error) bool) {
		empty := true
		for record, err := range change.Log(f) {
			if empty = false; !yield(record, err) {
				return
			}
		}
		if empty && obstacle != nil {
			yield(change.Record{}, obstacle) // which is not to say that there are none
		}
	}
}

// Observe records the flow's state if it is new, and raises a break if it is worse.
func (s *Service) Observe(ctx context.Context, f *flow.Flow) (timeline.Observation, error) {
	return queued(ctx, s, Watching, f, func(ctx context.Context) (timeline.Observation, error) {
		backup.Compare(ctx, f, backup.CompareOptions{Once: true, Brief: true})
		return timeline.Observe(ctx, f)
	})
}

// A Timeline is the positions of a flow from some time on.
type Timeline struct {
	From    time.Time                          // zero for all that is kept
	Earlier *timeline.Summary                  // the point that still held then, if any
	Points  iter.Seq2[timeline.Summary, error] // oldest first
	Newest  iter.Seq2[timeline.Summary, error] // the same, newest first
	Breaks  timeline.Breaks                    // all of the flow's
}

// Timeline returns the positions recorded since a time, as timeline.ParseTime takes it, or all if that is empty.
func (s *Service) Timeline(ctx context.Context, f *flow.Flow, since string) (t Timeline, err error) {
	backup.Compare(ctx, f, backup.CompareOptions{Once: true, Brief: true, IfFound: true})
	if since != "" {
		if t.From, err = timeline.ParseTime(since, time.Now()); err != nil {
			return t, err
		}
		if point, found, _ := timeline.Latest(f, t.From, func(p timeline.Point) bool { return p.Time.Before(t.From) }); found { // Points reports any error
			t.Earlier = new(point.Summary())
		}
	}
	t.Points, t.Newest = timeline.Summaries(f, t.From), timeline.SummariesBackward(f, t.From)
	t.Breaks, err = timeline.ReadBreaks(f)
	return t, err
}

// A CheckResult is a source's verdict on the live position and on each backup.
type CheckResult struct {
	status.SourceReport
	// Problem explains a verdict that needs attention.
	Problem  *problem.Error `json:"problem,omitempty"`
	Warnings []string       `json:"warnings"`
	// Unsaved is why status will not show this verdict.
	Unsaved error `json:"-"`
}

// Check asks the flow's source or, if answer is not nil, goes by what a DBA has found. Only the source's verdict is saved.
func (s *Service) Check(ctx context.Context, f *flow.Flow, answer flow.Source) (CheckResult, error) {
	source := answer
	if answer == nil {
		source = f.Source
	}
	if source == nil {
		return CheckResult{}, problem.Misuse("no-source", "the flow names no source").
			Then("set source in the config, or have a DBA answer the query from: %s", f.Step("check", "print_query"))
	}
	return queued(ctx, s, Remote, f, func(ctx context.Context) (CheckResult, error) {
		backup.Compare(ctx, f, backup.CompareOptions{Once: true, Brief: true, IfFound: true})
		report := status.CheckSource(ctx, f, source)
		if errors.Is(context.Cause(ctx), context.Canceled) {
			return CheckResult{}, context.Cause(ctx) // being told to stop says nothing about the source
		}
		result := CheckResult{SourceReport: report, Problem: report.Problem(f), Warnings: []string{}}
		if answer == nil {
			result.Unsaved = report.Save(f)
		}
		if result.Unsaved != nil {
			result.Warnings = append(result.Warnings, "status will not show this check: "+result.Unsaved.Error())
		}
		return result, nil
	})
}

// Question returns what to ask a DBA about the live entry or, if the offset holds none, about the newest backup's.
func (s *Service) Question(ctx context.Context, f *flow.Flow, dba flow.DBA, selector string) (flow.Question, error) {
	recoverPast(ctx, f)
	entry, err := change.LastKnown(ctx, f, selector)
	if err != nil {
		return flow.Question{}, err
	}
	return dba.Ask(entry, f.SourceSlot)
}

// An Answer is what a DBA has found with the query of a Question.
type Answer struct {
	Entry  string `json:"entry"`
	Oldest string `json:"oldest"`
	Newest string `json:"newest"`
}

// CheckAnswer is Check by a DBA's answer.
func (s *Service) CheckAnswer(ctx context.Context, f *flow.Flow, dba flow.DBA, answer Answer) (CheckResult, error) {
	recoverPast(ctx, f)
	entry, err := change.LastKnown(ctx, f, answer.Entry)
	if err != nil {
		return CheckResult{}, err
	}
	source, err := dba.Answer(entry, answer.Oldest, answer.Newest)
	if err != nil {
		return CheckResult{}, err
	}
	return s.Check(ctx, f, source)
}
