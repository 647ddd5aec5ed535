package kafka

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/words"
	"github.com/cdckeep/cdckeep/validate"
)

// Source returns the topics that the group reads.
func (g *Group) Source() flow.Source { return source{g} }

type source struct{ group *Group }

func (s source) Location() string { return s.group.location }

// Properties implements flow.Source.
func (s source) Properties() flow.SourceProperties { return flow.SourceProperties{Rewind: s.rewind} }

func (s source) Open(ctx context.Context) (flow.SourceLog, error) {
	cl, err := s.group.cluster.connect()
	if err != nil {
		return nil, s.group.explainRead(err)
	}
	l := newLog(s.group, cl)
	if err := withTimeout(ctx, readTimeout, l.load); err != nil {
		cl.Close()
		return nil, s.group.explainRead(err)
	}
	return l, nil
}

func (s source) rewind(ctx context.Context, entries []validate.Entry, every bool, end flow.End, at time.Time) ([]validate.Entry, error) {
	from, err := positionsOf(entries)
	if err != nil {
		return nil, err
	}
	to := positions{}
	err = s.group.cluster.withClient(ctx, writeTimeout, func(ctx context.Context, cl client) error {
		l, targets := newLog(s.group, cl), positions{}
		for p := range from {
			if err := l.require(ctx, p); err != nil {
				return err
			}
			if _, known := targets[p]; !known {
				if err := l.locate(ctx, p.topic, end, at, targets); err != nil {
					return err
				}
			}
			to[p] = targets[p]
		}
		if every {
			to = targets
		}
		return nil
	})
	if err != nil {
		return nil, s.group.explainRead(err)
	}
	return to.entries(s.group.name), nil
}

func (g *Group) explainRead(err error) error {
	return g.cluster.explain(err, "read the topics of", g.location)
}

// A log remembers each topic as it was when first asked about.
type log struct {
	group  *Group
	client client
	live   positions
	topics map[string]map[int32]span // a missing topic has no spans
}

func newLog(g *Group, cl client) *log {
	return &log{group: g, client: cl, topics: map[string]map[int32]span{}}
}

// load reads the offsets before the logs, so that a busy consumer never seems ahead.
func (l *log) load(ctx context.Context) (err error) {
	if l.live, err = l.group.committed(ctx, l.client); err != nil {
		return err
	}
	for p := range l.live {
		if _, _, err := l.span(ctx, p); err != nil {
			return err
		}
	}
	return nil
}

func (l *log) span(ctx context.Context, p partition) (s span, exists bool, err error) {
	spans, known := l.topics[p.topic]
	if !known {
		metadata, err := l.client.describe(ctx, p.topic)
		if err == nil && metadata != nil {
			spans, err = l.client.spans(ctx, p.topic)
		}
		if err != nil {
			return span{}, false, err
		}
		l.topics[p.topic] = spans
	}
	s, exists = spans[p.number]
	return s, exists, nil
}

func (l *log) require(ctx context.Context, p partition) error {
	_, exists, err := l.span(ctx, p)
	if err == nil && !exists {
		err = problem.Fail("partition-missing", "the cluster has no partition %d of topic %s, so no group can have an offset in it", p.number, p.topic).
			Then("create it, or restore the other entries with %s", problem.Option("entry"))
	}
	return err
}

// locate finds one end, or a time, in every partition of a topic that has been asked about.
func (l *log) locate(ctx context.Context, topic string, end flow.End, at time.Time, into positions) error {
	for number, s := range l.topics[topic] {
		if into[partition{topic, number}] = s.end; end == flow.Earliest {
			into[partition{topic, number}] = s.start
		}
	}
	if end != "" {
		return nil
	}
	// Records are timed to the millisecond, and a negative time has other meanings to a broker.
	from := max(0, at.Add(time.Millisecond-1).UnixMilli())
	return retry(ctx, func() error {
		found, err := listed(l.client.admin.ListOffsetsAfterMilli(ctx, from, topic))
		for number, first := range found[topic] {
			if first.Offset >= 0 {
				into[partition{topic, number}] = first.Offset
			}
		}
		return err
	})
}

func (l *log) Extent() (oldest, newest string) {
	const shown = 4
	var starts, ends []string
	for _, topic := range slices.Sorted(maps.Keys(l.topics)) {
		for _, number := range slices.Sorted(maps.Keys(l.topics[topic])) {
			p, s := partition{topic, number}, l.topics[topic][number]
			starts, ends = append(starts, fmt.Sprintf("%s:%d", p, s.start)), append(ends, fmt.Sprintf("%s:%d", p, s.end))
		}
	}
	if more := len(starts) - shown; more > 0 {
		rest := fmt.Sprintf("and %d more", more)
		starts, ends = append(starts[:shown], rest), append(ends[:shown], rest)
	}
	return strings.Join(starts, ", "), strings.Join(ends, ", ")
}

func (l *log) Assess(ctx context.Context, entry validate.Entry) (flow.Assessment, bool) {
	p, offset, ours := parse(entry)
	if !ours {
		return flow.Assessment{}, false
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	const reset = "a consumer would go by its auto.offset.reset"
	switch s, exists, err := l.span(ctx, p); {
	case err != nil:
		return flow.Undecided.Because("%v", l.group.explainRead(err)), true
	case !exists:
		return flow.Gone.Because("the cluster has no partition %s", p), true
	case offset < s.start:
		return flow.Gone.Because("%s now begins at %d, after offset %d; %s", p, s.start, offset, reset), true
	case offset > s.end:
		return flow.Ahead.Because("%s ends at %d, before offset %d; %s", p, s.end, offset, reset), true
	default:
		assessment := flow.Available.Because("offset %d is within %s, which runs from %d to %d", offset, p, s.start, s.end)
		assessment.Lag, assessment.Behind = l.lag(p, s.end-offset)
		return assessment, true
	}
}

// lag adds the whole group's, since one partition's assessment may stand for all.
func (l *log) lag(p partition, behind int64) (string, flow.Lag) {
	if len(l.live) <= 1 {
		return words.Count(behind, "record"), flow.Lag{flow.LagRecords: behind}
	}
	var total int64
	for each, offset := range l.live {
		total += max(0, l.topics[each.topic][each.number].end-offset)
	}
	return fmt.Sprintf("%s in %s (the live group: %s in all)", words.Count(behind, "record"), p, words.Count(total, "record")), flow.Lag{flow.LagRecords: total}
}

func (l *log) Concerns(_ context.Context, live []validate.Entry) []flow.Concern {
	committed, _ := positionsOf(live) // entries of another kind are no concern of ours
	read, uncommitted := map[string]bool{}, []string(nil)
	for p := range committed {
		read[p.topic] = true
	}
	for topic := range read {
		for number, s := range l.topics[topic] {
			if _, found := committed[partition{topic, number}]; !found && s.end > s.start {
				uncommitted = append(uncommitted, partition{topic, number}.String())
			}
		}
	}
	if len(uncommitted) == 0 {
		return nil
	}
	slices.Sort(uncommitted)
	return []flow.Concern{{
		Code:    "partition-uncommitted",
		Message: "the group has no offset for the records in " + strings.Join(uncommitted, ", ") + ", so auto.offset.reset decides where it starts there",
		Next:    "let a consumer commit one, or move them all to the earliest or the latest with an edit",
	}}
}

func (l *log) Seek(ctx context.Context, end flow.End, replacing validate.Entry) ([]byte, error) {
	moved, err := source{l.group}.rewind(ctx, []validate.Entry{{Key: replacing.Key, Value: positionText(0)}}, false, end, time.Time{})
	if err != nil {
		return nil, err
	}
	return moved[0].Value, nil
}

func (*log) Next(context.Context, validate.Entry, int) ([]flow.Transaction, error) {
	return nil, flow.ErrNextUnsupported
}

func (l *log) Close() { l.client.Close() }
