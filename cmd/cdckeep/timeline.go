package main

import (
	"context"
	"iter"
	"strings"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/service"
	"github.com/cdckeep/cdckeep/internal/words"
)

// pointLayout is exact, so that a time can be given to restore --at as it is shown.
const pointLayout = "2006-01-02T15:04:05.000000000Z07:00"

func (a *app) listTimeline(ctx context.Context, f *flow.Flow, since string) error {
	recorded, err := a.service.Timeline(ctx, f, since)
	if err != nil {
		return err
	}
	if a.json {
		return printJSONArray(a, recorded.Newest)
	}
	found, err := printLongTable(a.stdout, []string{"TIME", "HISTORY", "NOTE", "POSITION"}, timelineRows(recorded))
	if err == nil && !found {
		a.printf("%s has no recorded positions\n", f.Name)
	}
	return err
}

// timelineRows returns the points and the breaks among them, newest first.
func timelineRows(recorded service.Timeline) iter.Seq2[[]string, error] {
	return func(yield func([]string, error) bool) {
		known := recorded.Breaks
		for point, err := range recorded.Newest {
			if err != nil {
				yield(nil, err)
				return
			}
			for ; len(known) > 0 && known[len(known)-1].Time.After(point.Time); known = known[:len(known)-1] {
				if b := known[len(known)-1]; !yield([]string{b.Time.Format(pointLayout), "", "BREAK", b.Message}, nil) {
					return
				}
			}
			var notes []string
			if point.DDL {
				notes = append(notes, "DDL")
			}
			if point.Suspect {
				notes = append(notes, "suspect")
			}
			if !yield([]string{point.Time.Format(pointLayout), words.Size(point.HistorySize), strings.Join(notes, ", "), point.Position}, nil) {
				return
			}
		}
	}
}
