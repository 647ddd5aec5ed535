package backup

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/cdckeep/cdckeep/internal/disk"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/timeline"
	"github.com/cdckeep/cdckeep/internal/work"
)

const failedPinsFile = "pins.json"

// failedPins are the pins that were asked for, and that some destination still lacks.
type failedPins struct {
	Format int               `json:"format"`
	Labels map[string]string `json:"labels"` // by the name of the backup
}

func readFailedPins(f *flow.Flow) map[string]string {
	pins := failedPins{Labels: map[string]string{}}
	disk.ReadJSON(f.Home.Path(failedPinsFile), &pins)
	return pins.Labels
}

// PinWarnings tells of the pins that were asked for, and have yet to be made.
func PinWarnings(f *flow.Flow) (warnings []string) {
	for _, name := range slices.Sorted(maps.Keys(readFailedPins(f))) {
		warnings = append(warnings, "the pin of "+name+" has failed; each backup run tries it again")
	}
	return warnings
}

// updateFailedPins is for a caller that holds the backups lock.
func updateFailedPins(f *flow.Flow, update func(labels map[string]string)) error {
	labels := readFailedPins(f)
	was := maps.Clone(labels)
	switch update(labels); {
	case maps.Equal(labels, was):
		return nil
	case len(labels) == 0:
		return disk.Remove(f.Home.Path(failedPinsFile))
	}
	text, err := json.Marshal(failedPins{pinFormat, labels})
	if err != nil {
		return err
	}
	return disk.Overwrite(f.Home.Path(failedPinsFile), bytes.NewReader(append(text, '\n')))
}

// retryPinLater notes a pin that has failed, and adds that to its error.
func retryPinLater(f *flow.Flow, name, label string, failure error) error {
	if err := updateFailedPins(f, func(labels map[string]string) { labels[name] = label }); err != nil {
		return problem.From(failure).With("the pin cannot be tried again either: %v", err)
	}
	return problem.From(failure).With("each backup run tries the pin again, and until then retention spares %s", name)
}

// duePins returns the label of each backup in the catalog that should be pinned, by name. It needs the depth All.
func (c *Catalog) duePins(failed map[string]string) map[string]string {
	due := maps.Clone(failed)
	for _, b := range slices.Backward(c.past.recent().Breaks) {
		if !b.NeedsPin() {
			continue
		}
		if last, found := c.lastGoodBefore(b); found {
			due[last.Name] = "before a break: " + b.Code
		}
	}
	return due
}

func (c *Catalog) lastGoodBefore(b timeline.Break) (Copy, bool) {
	i := slices.IndexFunc(c.Backups, func(before Copy) bool {
		return before.Kind == KindAutomatic && before.Restorable(c.flow) && c.past.breaks().Follows(b, before.Lineage, before.Created)
	})
	if i < 0 {
		return Copy{}, false
	}
	return c.Backups[i], true
}

// makeDuePins makes the pins of breaks and those that have failed. None counts as made until every destination has it.
// It reports whether that has altered a break.
func (r *run) makeDuePins(ctx context.Context, known timeline.Breaks) (noted bool) {
	f, failed := r.flow, readFailedPins(r.flow)
	if len(failed) == 0 && !slices.ContainsFunc(known, timeline.Break.NeedsPin) {
		return false
	}
	var places []flow.NamedDestination
	var failures []error
	for i, read := range r.catalogs {
		if err := read().Err; err != nil {
			failures = append(failures, err)
		} else {
			places = append(places, f.Destinations[i])
		}
	}
	if len(failed) > 0 {
		places = append(places, f.Standard)
	}
	all := readEach(ctx, f, r.chain, places, All)
	err := problem.Join(append(failures, work.Parallel(all, func(_ int, c *Catalog) error { return c.pinAll(ctx, c.duePins(failed)) })...)...)
	if err == nil {
		noted, err = notePinned(ctx, f, all, known)
	}
	if err == nil {
		err = updateFailedPins(f, func(labels map[string]string) { clear(labels) })
	}
	if err != nil {
		r.warn(fmt.Sprintf("a backup could not be pinned, so retention spares it until a later run has: %v", err))
	}
	return noted
}

func (c *Catalog) pinAll(ctx context.Context, labels map[string]string) error {
	err := c.Err
	for _, b := range c.Backups {
		if label, due := labels[b.Name]; due {
			err = problem.Join(err, destinationFailed(c.NamedDestination, work.Do(ctx, c.Location(""), writeTimeout, func(ctx context.Context) error {
				_, err := b.withPin(ctx, label)
				return err
			})))
		}
	}
	return err
}

// notePinned names, in each break that needed a pin, the newest backup that was pinned for it.
func notePinned(ctx context.Context, f *flow.Flow, all catalogs, known timeline.Breaks) (noted bool, err error) {
	var pinned timeline.Breaks
	for _, b := range known {
		var newest Copy
		for _, c := range all {
			if last, found := c.lastGoodBefore(b); found && newestFirst(last, newest) < 0 {
				newest = last
			}
		}
		if b.NeedsPin() && (b.PinDue || newest.Name != "") {
			b.Pinned, b.PinDue = newest.Name, false
			pinned = append(pinned, b)
		}
	}
	if len(pinned) == 0 {
		return false, nil
	}
	return true, timeline.NotePinned(ctx, f, pinned)
}
