package api

import (
	"iter"
	"net/http"
	"time"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/service"
	"github.com/cdckeep/cdckeep/internal/timeline"
)

// maxPoints is more than a chart has pixels for.
const maxPoints = 1500

type timelineReply struct {
	From    time.Time          `json:"from,omitzero"`
	Until   time.Time          `json:"until"`
	Earlier *timeline.Summary  `json:"earlier,omitempty"`
	Points  []timeline.Summary `json:"points"`
	Thinned bool               `json:"thinned"`
	Breaks  timeline.Breaks    `json:"breaks"`
}

func (s server) readTimeline(r *http.Request, f *flow.Flow) (any, error) {
	t, err := s.service.Timeline(r.Context(), f, r.URL.Query().Get("since"))
	if err != nil {
		return nil, err
	}
	reply := timelineReply{From: t.From.UTC(), Breaks: t.Breaks}
	if reply.Points, reply.Thinned, err = thin(t.Points); err != nil {
		return nil, err
	}
	if reply.Until = time.Now().UTC(); t.Earlier == nil {
		timeline.SetHeights(reply.Points)
		return reply, nil
	}
	all := append([]timeline.Summary{*t.Earlier}, reply.Points...)
	timeline.SetHeights(all)
	reply.Earlier, reply.Points = &all[0], all[1:]
	return reply, nil
}

// thin keeps at most maxPoints: the last of each span of time. So a position that has held for longer than a span is never left out.
func thin(all iter.Seq2[timeline.Summary, error]) (points []timeline.Summary, thinned bool, err error) {
	points = []timeline.Summary{}
	var span time.Duration
	for point, err := range all {
		if err != nil {
			return nil, false, err
		}
		for points = appendToSpan(points, point, span); len(points) > maxPoints; {
			span = max(time.Millisecond, 2*span)
			fewer := points[:0]
			for _, kept := range points {
				fewer = appendToSpan(fewer, kept, span)
			}
			points = fewer
		}
	}
	return points, span > 0, nil
}

// appendToSpan puts a point in the place of the last if they share a span, and keeps the DDL mark of both.
func appendToSpan(points []timeline.Summary, point timeline.Summary, span time.Duration) []timeline.Summary {
	if last := len(points) - 1; last >= 0 && span > 0 && points[last].Time.Truncate(span).Equal(point.Time.Truncate(span)) {
		point.DDL = point.DDL || points[last].DDL
		points = points[:last]
	}
	return append(points, point)
}

func (s server) ack(r *http.Request, f *flow.Flow) (any, error) {
	var request service.AckRequest
	if err := readBody(r, &request); err != nil {
		return nil, err
	}
	return s.service.Ack(r.Context(), f, request, actor(r))
}
