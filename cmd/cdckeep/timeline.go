package main

import (
	"context"
	"slices"
	"strings"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/timeline"
	"github.com/cdckeep/cdckeep/internal/words"
)

// pointLayout is exact, so that a time can be given to restore --at as it is shown.
const pointLayout = "2006-01-02T15:04:05.000000000Z07:00"

func (a *app) listTimeline(ctx context.Context, f *flow.Flow, since string) error {
	recorded, err := a.service.Timeline(ctx, f, since)
	if err != nil {
		return err
	}
	points, known := []timeline.Summary{}, recorded.Breaks
	for point, err := range recorded.Points {
		if err != nil {
			return err
		}
		points = append(points, point)
	}
	slices.Reverse(points)
	if a.json {
		return a.printJSON(points)
	}
	if len(points) == 0 {
		a.printf("%s has no recorded positions\n", f.Name)
		return nil
	}

	t := table{out: a.stdout}
	t.row("TIME", "HISTORY", "NOTE", "POSITION")
	for _, point := range points {
		for len(known) > 0 && known[len(known)-1].Time.After(point.Time) {
			b := known[len(known)-1]
			t.row(b.Time.Format(pointLayout), "", "BREAK", b.Message)
			known = known[:len(known)-1]
		}
		var notes []string
		if point.DDL {
			notes = append(notes, "DDL")
		}
		if point.Suspect {
			notes = append(notes, "suspect")
		}
		t.row(point.Time.Format(pointLayout), words.Size(point.HistorySize), strings.Join(notes, ", "), point.Position)
	}
	t.print()
	return nil
}
