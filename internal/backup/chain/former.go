package chain

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/disk"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/timeline"
	"github.com/cdckeep/cdckeep/validate"
)

// A Former is what the state_dir holds of a flow under a name or an offset that the config no longer gives.
type Former struct {
	*flow.Flow // only its name, home and offset's location are its own
	Past       timeline.Past
}

// formerOffset is a store of which only the location is used.
type formerOffset struct {
	flow.Store
	location string
}

func (o formerOffset) Location() string { return o.location }

// Formers returns the flow at the offset that it had before, and the flows that have left the config.
func Formers(f *flow.Flow) (formers []Former) {
	for _, name := range append([]string{f.Name}, f.RetiredNames()...) {
		if former, found := formerFlow(f, name); found {
			if past, err := timeline.Export(former); err == nil { // else its folder is left as it is
				formers = append(formers, Former{former, past})
			}
		}
	}
	return formers
}

func formerFlow(f *flow.Flow, name string) (_ *flow.Flow, found bool) {
	former, except := *f, ""
	if former.Name, former.Home = name, f.Home.Dir.Flow(name); name == f.Name {
		except = f.Offset.Location()
	}
	offset := timeline.LastOffset(former.Home, except)
	former.Offset = formerOffset{f.Offset, offset}
	return &former, offset != ""
}

// SamePipeline returns the former that the flow's offset or its live entries show it to be, if there is just one.
func SamePipeline(f *flow.Flow, formers []Former, live []validate.Entry) (Former, bool) {
	for _, proof := range []func(Former) bool{
		func(old Former) bool { return old.Offset.Location() == f.Offset.Location() },
		func(old Former) bool { return old.Name == f.Name && sharesKey(old.Past.Last.Entries, live) },
		func(old Former) bool {
			return gone(old.Offset.Location()) && sharesKey(old.Past.Last.Entries, live) && !timeline.Behind(f, live, old.Past.Last.Entries)
		},
	} {
		if proven := where(formers, proof); len(proven) > 0 {
			return proven[0], len(proven) == 1
		}
	}
	return Former{}, false
}

// MoveTo gives the former's log, breaks and timeline to a flow, and returns that flow's chain.
// The old ones go last, so a crash loses nothing.
func (old Former) MoveTo(ctx context.Context, f *flow.Flow, c Chain) (Chain, error) {
	earlier := Read(old.Flow)
	earlier.EarlierWriters = append(earlier.EarlierWriters, validate.Link{Writer: earlier.Writer}, validate.Link{Writer: earlier.unchained})
	moved := c.Continue(earlier).WithFormerFlow(f, old.Name)
	moved.Searched, moved.Moving, moved.Uncompared, moved.Obstacle = false, false, earlier.Uncompared, nil

	err := Update(ctx, f, func(Chain) Chain { return moved })
	if err == nil {
		err = timeline.Import(ctx, f, old.Past, old.Flow)
	}
	if err != nil {
		return c, err
	}
	if old.Home != f.Home {
		err = errors.Join(audit.MovePins(old.Home, f.Home), timeline.Remove(old.Flow), disk.Remove(Path(old.Flow)))
	}
	return moved, err
}

// Warnings tells of the flows that this one may be the successor of.
func (c Chain) Warnings(f *flow.Flow) (warnings []problem.Text) {
	for _, name := range c.Similar {
		warnings = append(warnings, problem.Textf("a destination holds backups of flow %s, with the same offset path and keys; if that was this flow's name, run: %s; if not, run: %s",
			name, f.Step("adopt", "former_name="+name), f.Step("adopt", "none")))
	}
	if len(c.Unclaimed) == 0 {
		return warnings
	}
	for _, name := range f.RetiredNames() {
		if !slices.Contains(c.Unclaimed, name) {
			continue
		}
		old, found := formerFlow(f, name)
		if open := (Former{Flow: old}).OpenBreaks(); found && len(open) > 0 {
			warnings = append(warnings, problem.Textf("flow %s has left the config with an open break of %s: %s; if this is its new name, run: %s; if it is gone, delete %s",
				old.Name, open[0].Time.Format(time.RFC3339), open[0].Message, f.Step("adopt", "former_name="+old.Name), old.Home.Path("")))
		}
	}
	return warnings
}

// OpenBreaks returns those that the former has left open.
func (old Former) OpenBreaks() timeline.Breaks {
	recent, _ := timeline.ReadRecent(old.Flow) // what cannot be read cannot be taken over either
	return recent.Breaks.Open()
}
