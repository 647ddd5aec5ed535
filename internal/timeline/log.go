package timeline

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/cdckeep/cdckeep/internal/disk"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
)

// The log is a folder of append-only segments, each named for its start and
// beginning with a whole line. Old points go by deleting segments.
const (
	folderName    = "timeline"
	segmentLayout = "20060102T150405Z.jsonl"
	// aroundBreak is how much is kept on either side of a break, for as long as it matters.
	aroundBreak = time.Hour
)

func segmentLength(f *flow.Flow) time.Duration {
	return min(max(f.TimelineKeep/8, time.Second), time.Hour)
}

func segmentPath(f *flow.Flow, start time.Time) string {
	return filepath.Join(f.Home.Path(folderName), start.UTC().Format(segmentLayout))
}

// segments returns their starts, oldest first.
func segments(f *flow.Flow) ([]time.Time, error) {
	names, err := disk.Names(f.Home.Path(folderName))
	var starts []time.Time
	for _, name := range names {
		if start, err := time.Parse(segmentLayout, name); err == nil {
			starts = append(starts, start)
		}
	}
	slices.SortFunc(starts, time.Time.Compare)
	return starts, err
}

// Points returns the flow's points in the order recorded, leaving out only whole segments that end before from.
func Points(f *flow.Flow, from time.Time) iter.Seq2[Point, error] {
	return func(yield func(Point, error) bool) {
		starts, err := segments(f)
		for i := 0; i < len(starts) && err == nil; i++ {
			if i+1 < len(starts) && starts[i+1].Before(from) {
				continue
			}
			more := true
			if err = readSegment(f, starts[i], func(p Point) bool { more = yield(p, nil); return more }); !more {
				return
			}
		}
		if err != nil {
			yield(Point{}, err)
		}
	}
}

// pointsBackward is Points, newest first. It holds one segment at a time.
func pointsBackward(f *flow.Flow, from time.Time) iter.Seq2[Point, error] {
	return func(yield func(Point, error) bool) {
		starts, err := segments(f)
		var points []Point
		for i := len(starts) - 1; i >= 0 && err == nil && (i+1 == len(starts) || !starts[i+1].Before(from)); i-- {
			points = points[:0]
			err = readSegment(f, starts[i], func(p Point) bool { points = append(points, p); return true })
			for _, p := range slices.Backward(points) {
				if !yield(p, nil) {
					return
				}
			}
		}
		if err != nil {
			yield(Point{}, err)
		}
	}
}

// Latest returns the last point recorded at or before a time, of those that wanted accepts.
func Latest(f *flow.Flow, at time.Time, wanted func(Point) bool) (latest Point, found bool, err error) {
	starts, err := segments(f)
	for _, start := range slices.Backward(starts) {
		if err != nil || found {
			break
		}
		if !start.After(at) {
			err = readSegment(f, start, func(p Point) bool {
				if !p.Time.After(at) && wanted(p) {
					latest, found = p, true
				}
				return true
			})
		}
	}
	return latest, found, err
}

// readSegment passes over a torn line, and over the lines that build on it.
func readSegment(f *flow.Flow, start time.Time, visit func(Point) bool) error {
	file, err := os.Open(segmentPath(f, start))
	if errors.Is(err, fs.ErrNotExist) {
		return nil // expired meanwhile
	}
	if err != nil {
		return err
	}
	defer file.Close()
	var point Point
	var intact bool
	for lines := bufio.NewReader(file); ; {
		text, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		var l line
		err = json.Unmarshal(text, &l)
		if l.Format > logFormat {
			return problem.Fail("timeline-too-new", "%s has format %d; this version reads up to %d", file.Name(), l.Format, logFormat).Then("upgrade cdckeep")
		}
		if intact = err == nil && (l.Offset == f.Offset.Location() || l.Offset == "" && intact); intact {
			if point = l.point(point); !visit(point) {
				return nil
			}
		}
	}
}

// append records p, and moves the cursor past it. The caller holds the timeline lock.
func (c *cursor) append(f *flow.Flow, p Point) (err error) {
	start, err := c.segmentFor(f, p.Time)
	if err != nil {
		return err
	}
	file, err := disk.OpenPrivate(segmentPath(f, start), os.O_APPEND)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	var after *Point
	var text []byte
	if start.Equal(c.Segment) && info.Size() == c.Length {
		after = &c.Last
	} else if info.Size() > 0 {
		text = []byte{'\n'} // the last line may be torn
	}
	encoded, err := json.Marshal(lineOf(p, f.Offset.Location(), after))
	if err != nil {
		return err
	}
	text = append(append(text, encoded...), '\n')
	if _, err := file.Write(text); err != nil {
		return err
	}
	// The power cut that empties an offset must not take its last point along.
	if err = file.Sync(); err == nil && info.Size() == 0 {
		// Counting from the point before, a clock that jumps ahead expires nothing at once.
		err = errors.Join(disk.Sync(f.Home.Path(folderName)), expire(f, earliest(p.Time, c.Last.Time)))
	}
	c.Segment, c.Length, c.Last = start, info.Size()+int64(len(text)), p
	return err
}

// segmentFor never goes back behind a segment that has begun, as it would when
// timeline_keep is raised: readers take the later segment to hold the later points.
func (c *cursor) segmentFor(f *flow.Flow, at time.Time) (time.Time, error) {
	start := at.Truncate(segmentLength(f)).Truncate(time.Second)
	if !c.Segment.Before(start) && !c.Segment.After(at) {
		return c.Segment, nil
	}
	starts, err := segments(f)
	for _, begun := range starts {
		if begun.After(start) && !begun.After(at) {
			start = begun
		}
	}
	return start, err
}

func earliest(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

// expire removes the segments that ended more than timeline_keep before now.
func expire(f *flow.Flow, now time.Time) error {
	cutoff := now.Add(-f.TimelineKeep)
	starts, err := segments(f)
	if err != nil || len(starts) < 2 || !starts[1].Before(cutoff) {
		return err
	}
	known, err := ReadBreaks(f)
	if err != nil {
		return err
	}
	for i := 0; i+1 < len(starts) && starts[i+1].Before(cutoff); i++ {
		nearBreak := slices.ContainsFunc(known, func(b Break) bool {
			matters := b.Closed.IsZero() || b.Closed.After(cutoff)
			return matters && starts[i].Before(b.Time.Add(aroundBreak)) && starts[i+1].After(b.Since.Add(-aroundBreak))
		})
		if !nearBreak {
			err = errors.Join(err, disk.Remove(segmentPath(f, starts[i])))
		}
	}
	return err
}
