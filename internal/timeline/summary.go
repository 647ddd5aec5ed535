package timeline

import (
	"bytes"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/validate"
)

// A Summary is a Point as people are shown it.
type Summary struct {
	Time        time.Time        `json:"time"`
	Position    string           `json:"position"`
	Entries     []validate.Entry `json:"entries"`
	HistorySize int64            `json:"history_size"`
	DDL         bool             `json:"ddl"` // the history grew since the point before
	Suspect     bool             `json:"suspect"`
	Heights     []*float64       `json:"heights,omitempty"` // one for each entry, once SetHeights has run
}

// Summary returns the point as people are shown it.
func (p Point) Summary() Summary {
	return Summary{Time: p.Time, Position: state.Preview(p.Entries), Entries: p.Entries, HistorySize: p.historySize(), Suspect: p.Suspect}
}

func (p Point) historySize() (size int64) {
	for _, file := range p.Files {
		if file.Role == validate.RoleHistory {
			size += file.Size
		}
	}
	return size
}

func (p Point) summaryAfter(before Point) Summary {
	s := p.Summary()
	s.DDL = !before.Time.IsZero() && s.HistorySize > before.historySize() && p.Change == before.Change
	return s
}

// Summaries returns the points since a time, oldest first.
func Summaries(f *flow.Flow, from time.Time) iter.Seq2[Summary, error] {
	return func(yield func(Summary, error) bool) {
		var before Point
		for point, err := range Points(f, from) {
			if (err != nil || !point.Time.Before(from)) && !yield(point.summaryAfter(before), err) {
				return
			}
			before = point
		}
	}
}

// SummariesBackward is Summaries, newest first.
func SummariesBackward(f *flow.Flow, from time.Time) iter.Seq2[Summary, error] {
	return func(yield func(Summary, error) bool) {
		var held *Point // until the one before it is known
		release := func(before Point) bool {
			return held == nil || held.Time.Before(from) || yield(held.summaryAfter(before), nil)
		}
		for point, err := range pointsBackward(f, from) {
			if err != nil {
				yield(Summary{}, err)
				return
			}
			if !release(point) {
				return
			}
			held = &point
		}
		release(Point{})
	}
}

// A sample is one entry at one point, and where its height belongs.
type sample struct {
	entry  validate.Entry
	height **float64
}

// SetHeights says how high a chart of these points draws each entry. An entry's
// heights start at 0 and rise with its position, or else count its moves.
func SetHeights(points []Summary) {
	tracks := map[string][]sample{}
	for i := range points {
		point := &points[i]
		point.Heights = make([]*float64, len(point.Entries))
		for j, entry := range point.Entries {
			if entry.Value != nil {
				tracks[string(entry.Key)] = append(tracks[string(entry.Key)], sample{entry, &point.Heights[j]})
			}
		}
	}
	for _, track := range tracks {
		if !stackSegments(track) {
			countMoves(track)
		}
	}
}

// stackSegments lays what was seen of each segment end to end, so that a
// rollover does not dwarf every other move. It reports whether it placed any sample.
func stackSegments(track []sample) bool {
	type placed struct {
		sample
		offset uint64
	}
	segments := map[uint64][]placed{}
	for _, s := range track {
		if at, ok := s.entry.Position().Coordinate(); ok {
			segments[at.Segment] = append(segments[at.Segment], placed{s, at.Offset})
		}
	}
	var floor float64
	for _, number := range slices.Sorted(maps.Keys(segments)) {
		segment := segments[number]
		low, high := segment[0].offset, segment[0].offset
		for _, p := range segment {
			low, high = min(low, p.offset), max(high, p.offset)
		}
		for _, p := range segment {
			*p.height = new(floor + float64(p.offset-low))
		}
		// The way into the next segment is unknown, and taken for an average move.
		span := float64(high - low)
		floor += span + max(1, span/float64(len(segment)))
	}
	return len(segments) > 0
}

func countMoves(track []sample) {
	var moves float64
	for i, s := range track {
		if i > 0 && !bytes.Equal(s.entry.Value, track[i-1].entry.Value) {
			moves++
		}
		*s.height = new(moves)
	}
}
