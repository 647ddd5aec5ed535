package validate

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
)

// A Verdict says whether connectors would resume from a state.
type Verdict struct {
	// Resumes is true if the state holds a position, and every position has the history that it needs.
	Resumes bool `json:"resumes"`
	// Findings say why not, and what could not be told. Their Entry counts in the entries that were judged.
	Findings Findings `json:"findings"`
}

// LacksHistory reports whether a position needs a history, and that is missing or empty.
func (v Verdict) LacksHistory() bool {
	return slices.ContainsFunc(v.Findings, func(f Finding) bool { return f.Code == codeOffsetsOnly })
}

// Beyond returns the findings that a report on the same offset does not have already.
func (v Verdict) Beyond(reported Findings) Findings {
	return slices.DeleteFunc(slices.Clone(v.Findings), func(f Finding) bool {
		return f.Code == codeNoPosition || slices.ContainsFunc(reported, func(r Finding) bool { return r.Entry == f.Entry && r.Message == f.Message })
	})
}

// WithoutStale returns entries with those of the stale keys cleared, for [Judge] to skip.
func WithoutStale(entries []Entry, stale []string) []Entry {
	unused := make(map[string]bool, len(stale))
	for _, key := range stale {
		unused[key] = true
	}
	entries = slices.Clone(entries)
	for i, entry := range entries {
		if unused[string(entry.Key)] {
			entries[i].Value = nil
		}
	}
	return entries
}

// Judge answers whether connectors would resume from these entries with these
// schema histories. An empty reader stands for a history that is missing.
//
// It reads a history only as far as the first table record that each entry
// selects, which as a rule is among its first lines. [History] checks the rest.
func Judge(entries []Entry, histories ...io.Reader) Verdict {
	var (
		c          collector
		recoveries []*recovery
		held       bool
	)
	for i, entry := range entries {
		c.entry = i + 1
		position := entry.Position()
		var own collector
		position.check(&own)
		if err := own.kept.Err(); err != nil {
			c.add(asFinding(err))
		} else if position.NeedsHistory() {
			recoveries = append(recoveries, &recovery{entry: entry, number: i + 1, partition: entry.Partition()})
		}
		for _, f := range own.kept {
			if f.Code == codePositionUnchecked || f.Code == codeReleaseDiffers {
				c.add(f)
			}
		}
		held = held || !position.cleared()
	}
	c.entry = 0
	if !held {
		c.add(noPosition("the state holds no position"))
	}
	complete := judgeRecoveries(&c, recoveries, histories)
	return Verdict{Resumes: held && complete && c.errors == 0, Findings: append(Findings{}, c.list()...)}
}

// A recovery is what one entry's connector would rebuild from the histories.
type recovery struct {
	entry     Entry
	number    int
	partition string

	hasRecords, knowsTable bool
	// filter is a setting of the connector under which a table record would apply.
	filter string
	// firstSkipped is the position of the first table record that does not apply.
	firstSkipped *Position
}

func (r *recovery) read(c *collector, record Record) {
	if r.knowsTable || record.Source != r.partition {
		return
	}
	r.hasRecords = true
	if !record.definesTable() {
		return
	}
	offset := r.entry.Position()
	switch r.knowsTable = record.AppliesTo(r.entry); {
	case !r.knowsTable:
		r.firstSkipped = cmp.Or(r.firstSkipped, &record.Position)
		if appliesIf := offset.connector.appliesIf; appliesIf != nil && r.filter == "" {
			r.filter = appliesIf(record.Position.fields, offset.fields)
		}
	case offset.connector.checkRecovery != nil:
		if f, fails := offset.connector.checkRecovery(record.Position.fields, offset.fields); fails {
			f.Entry = r.number
			c.add(f)
		}
	}
}

// judgeRecoveries reports false if an entry lacks its history.
func judgeRecoveries(c *collector, recoveries []*recovery, histories []io.Reader) (complete bool) {
	var otherSource string
	gaps := len(histories) == 0
	done := func() bool { return !slices.ContainsFunc(recoveries, func(r *recovery) bool { return !r.knowsTable }) }
	for _, history := range histories {
		if done() {
			return true
		}
		filled := false
		for record, err := range Records(history) {
			if err != nil {
				c.add(asFinding(err))
				return false
			}
			if record.Source != "" {
				filled, otherSource = true, record.Source
			}
			for _, r := range recoveries {
				r.read(c, record)
			}
			if done() {
				return true
			}
		}
		gaps = gaps || !filled
	}

	// An offset file keeps the keys of connectors that are long gone, so one entry with no records proves nothing.
	served := slices.ContainsFunc(recoveries, func(r *recovery) bool { return r.hasRecords })
	complete = true
	for _, r := range recoveries {
		switch c.entry = r.number; {
		case r.knowsTable:
		case r.firstSkipped != nil:
			c.add(r.notApplied())
		case r.hasRecords:
		case gaps:
			complete = false
			c.add(warning(codeOffsetsOnly, "the position needs a schema history, and there is none or an empty one; Debezium would refuse to start from it alone",
				"name the history file in the flow's config, so that it is backed up too"))
		case served:
			c.add(warning(codeHistoryUnchecked, "no history has a record of "+excerpt(r.partition)+"; if its connector still runs, its history is elsewhere",
				"name that history in the flow's config too, or reset that one entry"))
		default:
			c.add(failure(codeHistoryNotApplied,
				fmt.Sprintf("the history has records of %s, but none of %s; %s", excerpt(otherSource), excerpt(r.partition), wouldKnowNoTable),
				"check that this is the connector's own history; if it is, restore the last good backup"))
		}
	}
	c.entry = 0
	return complete
}

const wouldKnowNoTable = "the connector would know no table, and fail or drop the first change that it reads"

// A skipReason names the parts of two positions that keep a record from applying.
type skipReason struct{ offset, record, hint string }

func (r *recovery) notApplied() Finding {
	offset, first := r.entry.Position(), *r.firstSkipped
	why := skipReason{offset.Summary(), strings.TrimSuffix(first.Summary(), ", snapshot unfinished"), "choose a position at or after that record"}
	if explain := offset.connector.explainSkip; explain != nil {
		if better, ok := explain(first.fields, offset.fields); ok {
			why = better
		}
	}
	message := fmt.Sprintf("the position %s selects none of the history's table records, of which the first is at %s; %s", why.offset, why.record, wouldKnowNoTable)
	if r.filter != "" {
		return warning(codeHistoryNotApplied, "unless "+r.filter+", "+message, "check the connector's settings; without such a filter, "+why.hint)
	}
	return failure(codeHistoryNotApplied, message, why.hint+", or restore the last good backup")
}

// definesTable reports whether applying the record gives the connector a table.
func (r Record) definesTable() bool {
	if changes := r.summarizeTableChanges(); changes != "" {
		return strings.Contains(changes, "CREATE ") || strings.Contains(changes, "ALTER ")
	}
	words := strings.Fields(strings.ToUpper(r.DDL[:min(len(r.DDL), 256)]))
	i := slices.Index(words, "TABLE")
	return i > 0 && (slices.Contains(words[:i], "CREATE") || slices.Contains(words[:i], "ALTER"))
}
