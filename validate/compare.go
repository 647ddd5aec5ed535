package validate

import (
	"bytes"
	"slices"
)

// A Pair is one entry on both sides. The side that lacks it is nil.
type Pair struct {
	From *Entry `json:"from"`
	To   *Entry `json:"to"`
	Move Move   `json:"move"`
	// Rekeyed says that a connector which finds one entry would not find the other.
	Rekeyed bool `json:"rekeyed"`
}

// Comparison holds each entry of both sides in one of its lists.
type Comparison struct {
	// Choices has the possible pairs of each entry that several on the other side could match.
	Choices [][]Pair `json:"choices"`
	Changed []Pair   `json:"changed"`
	// Unmatched pairs lack a side.
	Unmatched []Pair `json:"unmatched"`
	Same      []Pair `json:"same"`
}

// Compare pairs entries by the bytes of their keys, as Kafka finds them. Kafka Connect's reply names no
// connector, so it pairs by partition. A position with no key could be any entry. Lone entries always pair.
//
// A move is [Incomparable] if a report is invalid, or if the partitions differ.
func Compare(from, to Report) Comparison {
	byKey := slices.ContainsFunc(from.Entries, hasName) && slices.ContainsFunc(to.Entries, hasName)
	anyMatches := len(from.Entries) == 1 && len(to.Entries) == 1 || isBarePosition(from.Entries) || isBarePosition(to.Entries)
	var groups []*candidates
	index := map[string]*candidates{}
	groupOf := func(entry Entry) *candidates {
		var id string
		switch {
		case anyMatches:
		case byKey:
			id = string(entry.Key)
		default:
			id = entry.Partition()
		}
		if index[id] == nil {
			index[id] = new(candidates)
			groups = append(groups, index[id])
		}
		return index[id]
	}
	for _, entry := range from.Entries {
		group := groupOf(entry)
		group.from = append(group.from, entry)
	}
	for _, entry := range to.Entries {
		group := groupOf(entry)
		group.to = append(group.to, entry)
	}

	result := Comparison{Choices: [][]Pair{}, Changed: []Pair{}, Unmatched: []Pair{}, Same: []Pair{}}
	for _, group := range groups {
		result.add(group, !from.Valid || !to.Valid)
	}
	return result
}

func hasName(entry Entry) bool { return entry.Name() != "" }

func isBarePosition(entries []Entry) bool { return len(entries) == 1 && entries[0].Key == nil }

// candidates are entries that could all match each other.
type candidates struct{ from, to []Entry }

func (c *Comparison) add(group *candidates, invalid bool) {
	if min(len(group.from), len(group.to)) != 1 {
		for _, entry := range group.from {
			c.Unmatched = append(c.Unmatched, Pair{From: &entry, Move: entry.Position().MoveTo(Position{})})
		}
		for _, entry := range group.to {
			c.Unmatched = append(c.Unmatched, Pair{To: &entry, Move: Position{}.MoveTo(entry.Position())})
		}
		return
	}
	var pairs []Pair
	for _, from := range group.from {
		for _, to := range group.to {
			pairs = append(pairs, pairOf(from, to, invalid))
		}
	}
	switch {
	case len(pairs) > 1:
		c.Choices = append(c.Choices, pairs)
	case pairs[0].same():
		c.Same = append(c.Same, pairs[0])
	default:
		c.Changed = append(c.Changed, pairs[0])
	}
}

func pairOf(from, to Entry, invalid bool) Pair {
	otherPartition := from.Key != nil && to.Key != nil && from.Partition() != to.Partition()
	pair := Pair{
		From: &from, To: &to, Move: from.Position().MoveTo(to.Position()),
		Rekeyed: otherPartition || hasName(from) && hasName(to) && !bytes.Equal(from.Key, to.Key),
	}
	switch {
	case invalid:
		pair.Move.Direction, pair.Move.Distance = Incomparable, "one side is invalid"
	case otherPartition:
		pair.Move.Direction, pair.Move.Distance = Incomparable, "the positions may be from different servers"
	}
	return pair
}

func (p Pair) same() bool {
	// Values that cannot be read have no fields to differ in.
	return !p.Rekeyed && len(p.Move.Fields) == 0 && (p.Move.Direction == Same || bytes.Equal(p.From.Value, p.To.Value))
}
