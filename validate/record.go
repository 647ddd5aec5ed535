package validate

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"math"
	"strings"
)

// Record is one line of a schema history. A blank line has only Line and Text.
type Record struct {
	// Line counts from 1.
	Line int
	// Source is the record's partition, in the form of [Entry.Partition].
	Source   string
	Position Position
	// DDL is the statement as recorded, or else a summary of the table changes.
	// It may span lines and hold control characters.
	DDL string
	// Text is the whole line with its ending. It is valid until the next record.
	Text []byte

	root, tableChanges *node
	listed, compacted  bool
}

// Records streams a schema history; the texts of its records add up to the
// whole of it. It ends with a [Finding] at a bad line or a failed read.
func Records(r io.Reader) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		lines, source := newLineReader(r, 16<<10), new(recordSource) // a judgement reads only a few lines
		opening, err := lines.peek(openingSize)
		if err == nil {
			err = checkOpening(opening)
		}
		for err == nil {
			var record Record
			if record, err = nextRecord(lines, source); err == nil && (len(record.Text) == 0 || !yield(record, nil)) {
				return
			}
		}
		f := asFinding(err)
		f.Line = lines.number
		yield(Record{}, f)
	}
}

// A recordSource is the source of the last record, which as a rule is that of the next.
type recordSource struct {
	*node
	partition string
}

// nextRecord returns one with no Text at the end.
func nextRecord(lines *lineReader, source *recordSource) (Record, error) {
	text, err := lines.next()
	if errors.Is(err, errLineTooLong) {
		err = lineTooLong()
	}
	record, content := Record{Line: lines.number, Text: text}, bytes.TrimRight(text, lineEnds)
	if err != nil || len(content) == 0 {
		return record, err
	}
	// This depth has the members of each table change. A record with too many for that is still a record.
	root, fault := parseJSONTo(content, 3)
	if record.listed = fault == nil && root.get("source").is(typeObject) && root.get("position").is(typeObject); !record.listed {
		if root, err = parseRecord(content, len(text) > len(content)); err != nil {
			return Record{}, err
		}
	}
	if raw := root.get("source").raw; source.node == nil || !bytes.Equal(raw, source.raw) {
		parsed, fault := parseJSON(bytes.Clone(raw))
		if fault != nil {
			return Record{}, fault.finding("")
		}
		*source = recordSource{parsed, parsed.canonical()}
	}
	record.root, record.Source, record.compacted = root, source.partition, root.get("compacted_by") != nil
	record.Position = parsePosition(bytes.Clone(root.get("position").raw), source.node)
	record.tableChanges = root.get("tableChanges")
	if record.DDL = root.get("ddl").text(); record.DDL == "" {
		record.DDL = record.summarizeTableChanges()
	}
	return record, nil
}

func (r Record) summarizeTableChanges() string {
	if !r.tableChanges.is(typeArray) {
		return ""
	}
	if !r.listed {
		return "too many table changes to list"
	}
	var parts []string
	for _, change := range r.tableChanges.children {
		parts = append(parts, change.get("type").text()+" "+change.get("id").text())
	}
	return strings.Join(parts, "; ")
}

// After reports whether the record belongs to e's partition and lies after e's
// position, by the rule that history recovery is meant to use. It is false
// where that cannot be told, and for the records of the initial snapshot,
// without which no table is known, and for the mark of a compaction.
func (r Record) After(e Entry) bool { return e.Precedes()(r) }

// Precedes returns [Record.After] of this entry, for asking of many records. It parses the entry once.
func (e Entry) Precedes() func(Record) bool {
	partition, offset := e.Partition(), e.Position()
	return func(r Record) bool {
		fields := r.Position.fields
		if r.Position.connector == nil || r.compacted || meansInitial(fields.get("snapshot").text()) || r.Source != partition {
			return false
		}
		return offset.connector != nil && offset.connector.recordedAfter != nil && offset.connector.recordedAfter(fields, offset.fields)
	}
}

// AppliesTo reports whether the history recovery of a connector that starts from e would apply
// the record, by the rule of the newest Debezium. [Position.AppliesLaterDDL] says where older ones apply more.
func (r Record) AppliesTo(e Entry) bool {
	offset := e.Position()
	return r.Position.connector != nil && offset.connector != nil && offset.connector.applies != nil &&
		r.Source == e.Partition() && offset.connector.applies(r.Position.fields, offset.fields)
}

// AppliesAt is [Record.AppliesTo] for the position of a record of the offset's partition.
// always adds that every release applies it at every position that follows the offset.
func (p Position) AppliesAt(offset Position) (now, always bool) {
	if p.connector == nil || offset.connector == nil || offset.connector.applies == nil {
		return false, false
	}
	// A later position may be in a blocking snapshot, and its change_lsn may be lower or absent. Up to 3.6, a large pos reads as none.
	least := node{typ: typeObject, children: make([]*node, 0, len(offset.fields.children)+1)}
	for _, member := range offset.fields.children {
		if member.name == "pos" {
			if pos, _ := member.integer(); pos > math.MaxInt32 {
				continue
			}
		}
		if member.name != "change_lsn" {
			least.children = append(least.children, member)
		}
	}
	least.children = append(least.children, &node{name: "snapshot", typ: typeBoolean, raw: []byte("true")})
	always = offset.connector.applies(p.fields, &least)
	return always || offset.connector.applies(p.fields, offset.fields), always
}

// MarksCompaction reports whether the record only says that the history has been shortened.
// Such records come first in it. From a position at which one does not apply, recovery would build the wrong tables.
func (r Record) MarksCompaction() bool { return r.compacted }

// Member returns the text of one of the record's own members, or false if that is absent or null.
// It may be called until the next record.
func (r Record) Member(name string) (string, bool) {
	member := r.root.get(name)
	return member.text(), member.set()
}

// A TableChange says what a record does to one table.
type TableChange struct {
	// Type is CREATE, ALTER or DROP.
	Type string
	// ID names the table as recorded. PreviousID is set if it was renamed.
	ID, PreviousID string
}

// TableChanges returns what recovery applies in place of the record's DDL, or false if that cannot be listed.
// It may be called until the next record.
func (r Record) TableChanges() ([]TableChange, bool) {
	if !r.tableChanges.is(typeArray) || !r.listed {
		return nil, !r.tableChanges.set()
	}
	changes := make([]TableChange, len(r.tableChanges.children))
	for i, change := range r.tableChanges.children {
		changes[i] = TableChange{change.get("type").text(), change.get("id").text(), change.get("previousId").text()}
	}
	return changes, true
}
