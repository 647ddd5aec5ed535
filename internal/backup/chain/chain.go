// Package chain says which backups are a pipeline's own, and in what order.
//
// Each host writes as one writer. A new host takes a chain over by naming the earlier writers, each with
// the last thing that it wrote. If one of those writes again, it is alive, and the chain is its own after all.
package chain

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/cdckeep/cdckeep/internal/disk"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/timeline"
	"github.com/cdckeep/cdckeep/validate"
)

const (
	fileName = "chain.json"
	format   = 1
)

// A Chain is what this host knows of the pipeline that a flow's backups belong to.
type Chain struct {
	Format int    `json:"format"`
	Offset string `json:"offset"`
	validate.Lineage
	// Searched means that every destination has answered, and that the chain is chosen.
	Searched bool `json:"searched"`
	// New means that the operator has said that the flow continues no chain. It holds until the flow has a timeline.
	New bool `json:"new,omitempty"`
	// Moving means that an error has stopped the move from a former name or offset, which is to be tried again.
	Moving bool `json:"moving,omitempty"`
	// Obstacle is why the flow is still Uncompared.
	Obstacle *problem.Error `json:"obstacle,omitempty"`
	// Unclaimed are flows that had left the config with a break open when this one began.
	Unclaimed []string `json:"unclaimed,omitempty"`
	// Similar are flows of other hosts that had this one's offset path and keys when it began.
	Similar []string `json:"similar,omitempty"`

	// TakenFrom is the host whose chain the search has just taken over, if any.
	TakenFrom string `json:"-"`
	// Installation is the state_dir's id, or empty until Begin.
	Installation string `json:"-"`
	// Stored is false until the first search for the flow's present offset.
	Stored bool `json:"-"`
	// unchained is the writer of this installation's backups that have no lineage.
	unchained string
}

// Path returns the file that holds a flow's chain.
func Path(f *flow.Flow) string { return f.Home.Path(fileName) }

// Read returns a flow's chain. One that is lost or unreadable is searched for again.
func Read(f *flow.Flow) Chain {
	var c Chain
	offset := f.Offset.Location()
	if c.Stored = disk.ReadJSON(Path(f), &c) && c.Format == format && c.Offset == offset; !c.Stored {
		c = Chain{Format: format, Offset: offset}
	}
	c.identify(f, f.Home.Dir.ExistingInstallation())
	return c
}

// Begin makes sure that the state_dir has the id which a writer needs.
func (c *Chain) Begin(f *flow.Flow) error {
	if c.Writer != "" {
		return nil
	}
	installation, err := f.Home.Dir.Installation()
	c.identify(f, installation)
	return err
}

func (c *Chain) identify(f *flow.Flow, installation string) {
	var writer string
	if installation != "" {
		writer, c.unchained = WriterID(installation, f.Host, c.Offset), WriterID(installation, "", c.Offset)
	}
	if c.Writer != "" && c.Writer != writer { // the host has another name now
		c.EarlierWriters, c.Searched = slices.DeleteFunc(append(c.EarlierWriters, validate.Link{Writer: c.Writer}), by(writer)), false
	}
	c.Writer, c.Pipeline, c.Installation = writer, cmp.Or(c.Pipeline, writer), installation
}

// Update replaces a flow's chain with what update makes of the stored one.
func Update(ctx context.Context, f *flow.Flow, update func(stored Chain) Chain) error {
	unlock, err := f.Home.LockTimeline(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	c := update(Read(f))
	if c.Searched && !c.New && len(c.EarlierWriters)+len(c.FormerFlows)+len(c.Unclaimed)+len(c.Similar) == 0 {
		return disk.ReplaceJSON(Path(f), c) // another search would find the same, so it needs no sync
	}
	text, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return disk.Overwrite(Path(f), bytes.NewReader(append(text, '\n')))
}

// WriterID names a writer. The host is empty for backups that have no lineage.
func WriterID(installation, host, offset string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", installation, host, offset))
	return hex.EncodeToString(sum[:6])
}

// Has reports whether what a writer has written belongs to the chain.
func (c Chain) Has(writer string) bool {
	return writer != "" && (writer == c.Writer || writer == c.unchained) || slices.ContainsFunc(c.EarlierWriters, by(writer))
}

// Disowns reports whether a change or a break that came from a writer has proved to be another pipeline's.
func (c Chain) Disowns(writer string) bool { return slices.Contains(c.OtherWriters, writer) }

// BreakProblem explains the open breaks, or returns nil. It never advises a restore of another pipeline's state.
func (c Chain) BreakProblem(f *flow.Flow, known timeline.Breaks) *problem.Error {
	open := known.Open()
	if len(open) == 0 || !c.Disowns(open[0].Writer) {
		return known.Problem(f)
	}
	return ErrOtherHost(f, open[0])
}

// ErrOtherHost explains a break whose earlier state has proved to be another pipeline's.
func ErrOtherHost(f *flow.Flow, b timeline.Break) *problem.Error {
	return problem.Refuse("break", "break at %s: %s (%s)", b.Time.Format(time.RFC3339), b.Message, b.Code).
		With("the earlier state is another host's, which still writes to this flow's folder").
		With("if that host is gone and this one replaces it, run: %s", f.Step("adopt")).
		Then("if this is a pipeline of its own, and its present state is right, run: %s", f.Step("ack"))
}

// Continue returns the chain with another before it.
func (c Chain) Continue(earlier Chain) Chain {
	links := slices.Clone(c.EarlierWriters)
	for _, link := range earlier.EarlierWriters {
		if i := slices.IndexFunc(links, by(link.Writer)); i < 0 {
			links = append(links, link)
		} else if Compare(link, links[i]) > 0 {
			links[i] = link
		}
	}
	c.EarlierWriters = slices.DeleteFunc(links, by(c.Writer))
	c.OtherWriters = slices.DeleteFunc(union(c.OtherWriters, earlier.OtherWriters), c.Has)
	c.FormerFlows = union(c.FormerFlows, earlier.FormerFlows)
	c.Pipeline = cmp.Or(earlier.Pipeline, c.Pipeline)
	return c
}

// UpTo returns the chain with all that its writers have written, and all that they have taken over.
func (c Chain) UpTo(writes Writes) Chain {
	for _, w := range slices.Backward(writes.Of(c).NewestOfEach()) {
		c = c.Continue(writes.ChainOf(w))
	}
	return c
}

// WithFormerFlow returns the chain with a name that the flow had before.
func (c Chain) WithFormerFlow(f *flow.Flow, name string) Chain {
	c.FormerFlows = slices.DeleteFunc(union(c.FormerFlows, []string{name}), func(name string) bool { return name == f.Name })
	return c
}

// WithoutLive returns the chain without each earlier writer that has written since, and all that came before it.
func (c Chain) WithoutLive(writes Writes) Chain {
	var others []string
	for _, link := range c.EarlierWriters {
		if newest, found := writes.newestBy(link.Writer); found && link.Writer != c.unchained && Compare(newest.Link(), link) > 0 {
			others = append(others, link.Writer)
			for _, before := range newest.EarlierWriters {
				others = append(others, before.Writer)
			}
		}
	}
	if others == nil {
		return c
	}
	c.EarlierWriters = slices.DeleteFunc(slices.Clone(c.EarlierWriters), func(link validate.Link) bool { return slices.Contains(others, link.Writer) })
	c.OtherWriters, c.Pipeline = slices.DeleteFunc(union(c.OtherWriters, others), c.Has), c.Writer
	return c
}

// Compare orders two links. Only backups with no lineage are left to the clock.
func Compare(a, b validate.Link) int {
	return cmp.Or(cmp.Compare(a.Sequence, b.Sequence), a.Created.Compare(b.Created))
}

func by(writer string) func(validate.Link) bool {
	return func(link validate.Link) bool { return link.Writer == writer }
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
