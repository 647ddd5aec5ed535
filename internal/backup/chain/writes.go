package chain

import (
	"cmp"
	"slices"
	"time"

	"github.com/cdckeep/cdckeep/validate"
)

// A Write is an automatic backup or a record that a destination holds.
type Write struct {
	validate.Lineage
	Name, Flow, Host, Offset string
	Created                  time.Time
}

// Link returns the write's place.
func (w Write) Link() validate.Link {
	return validate.Link{Writer: w.Writer, Sequence: w.Sequence, Created: w.Created}
}

// Writes are in order, newest first. They are never modified, so they may be shared.
type Writes []Write

// Sorted puts writes in order.
func Sorted(writes ...Writes) Writes {
	all := slices.Concat(writes...)
	slices.SortFunc(all, func(a, b Write) int { return cmp.Or(Compare(b.Link(), a.Link()), cmp.Compare(b.Name, a.Name)) })
	return all
}

// Where returns the writes that keep accepts. As a rule that is all, which it does not copy.
func (l Writes) Where(keep func(Write) bool) Writes {
	if !slices.ContainsFunc(l, func(w Write) bool { return !keep(w) }) {
		return slices.Clip(l)
	}
	return slices.DeleteFunc(slices.Clone(l), func(w Write) bool { return !keep(w) })
}

// Of returns the writes of a chain.
func (l Writes) Of(c Chain) Writes { return l.Where(func(w Write) bool { return c.Has(w.Writer) }) }

func (l Writes) newestBy(writer string) (Write, bool) {
	if i := slices.IndexFunc(l, func(w Write) bool { return w.Writer == writer }); i >= 0 {
		return l[i], true
	}
	return Write{}, false
}

// NewestOfEach returns one write for each writer.
func (l Writes) NewestOfEach() (newest Writes) {
	seen := map[string]bool{}
	for _, w := range l {
		if !seen[w.Writer] {
			seen[w.Writer], newest = true, append(newest, w)
		}
	}
	return newest
}

// Heads returns the newest write of each chain.
func (l Writes) Heads() Writes {
	newest := l.NewestOfEach()
	return newest.Where(func(w Write) bool { return !newest.continues(w) })
}

// continues reports whether another writer has taken over from w, or from something later.
func (l Writes) continues(w Write) bool {
	return slices.ContainsFunc(l, func(other Write) bool {
		return slices.ContainsFunc(other.EarlierWriters, func(link validate.Link) bool { return link.Writer == w.Writer && Compare(link, w.Link()) >= 0 })
	})
}

// ChainOf returns the chain that ends with a write, as a writer that continues it would have it.
func (l Writes) ChainOf(head Write) Chain {
	c := Chain{Lineage: head.Lineage}.WithoutLive(l)
	c.Pipeline = cmp.Or(c.Pipeline, head.Writer)
	c.EarlierWriters = append([]validate.Link{head.Link()}, c.EarlierWriters...)
	return c
}

// Others returns the heads of the chains other than c.
func (l Writes) Others(c Chain) Writes {
	return l.Heads().Where(func(w Write) bool { return !c.Has(w.Writer) })
}

// Shared returns a test of whether an earlier writer of c is one of another chain too.
func (l Writes) Shared(c Chain) func(writer string) bool {
	var others []Chain
	for _, head := range l.Others(c) {
		if other := l.ChainOf(head); !other.Has(c.Writer) {
			others = append(others, other)
		}
	}
	return func(writer string) bool {
		return writer != c.unchained && slices.ContainsFunc(others, func(other Chain) bool { return other.Has(writer) })
	}
}

// TakenOver reports whether another writer believes that c has ended, and has yet to learn otherwise.
func (l Writes) TakenOver(c Chain) bool {
	own := l.Of(c)
	return len(own) > 0 && l.Others(c).continues(own[0])
}
