package validate

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cdckeep/cdckeep/internal/words"
)

const (
	hintDumpAgain   = `dump the topic again, as with: kcat -C -b BROKER -t TOPIC -e -q -Z -K '|'`
	hintRestoreDump = "make an offset from it with cdckeep restore --from"
	hintDumpLine    = "if the line holds nothing that you need, delete it; otherwise " + hintDumpAgain
)

// A dumpCheck reduces a dump of Kafka Connect's offsets topic to the last record of each key.
type dumpCheck struct {
	collector
	latest  map[string]*dumpEntry
	size    int // of the keys and values in latest
	records int
	// first is the record whose layout the others must have.
	first struct {
		line   int
		layout dumpLayout
	}
	hasValues bool
	// processed is what the console consumer says that it printed.
	processed int64
}

// A dumpEntry is the record that counts for its key.
type dumpEntry struct {
	dumpRecord
	// doubt says why another record of the key might be meant.
	doubt *Finding
}

// checkDump holds one line at a time, and one value for each key. The error is that of a failed read.
func checkDump(r io.Reader) (Report, error) {
	d := dumpCheck{latest: map[string]*dumpEntry{}}
	lines := dumpLines{lineReader: newLineReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), 64<<10), status: d.noteStatus}
	for !d.pastLimit {
		line, ended, err := lines.record()
		switch {
		case errors.Is(err, errLineTooLong):
			d.report(lines.number, lineTooLong())
		case err != nil:
			return Report{}, err
		case line == nil:
			return d.finish(Report{Kind: KindDump, Entries: d.entries(), Records: d.records}), nil
		default:
			if err := d.take(lines.start, line, ended); err != nil {
				d.refuse(lines.start, asFinding(err))
			}
		}
	}
	return d.finish(Report{Kind: KindDump}), nil
}

func (d *dumpCheck) report(line int, f Finding) {
	f.Line = line
	d.add(f)
}

// refuse reports a line that might have been any key's last record.
func (d *dumpCheck) refuse(line int, f Finding) {
	d.report(line, f)
	if f.Code == codeDumpNoKeys && d.records == 0 {
		d.pastLimit = true // every line would say the same
	} else if d.errors > maxBadLines {
		d.report(line, warning(codeLimit, fmt.Sprintf("checking stops here, after more than %d bad lines", maxBadLines), hintDumpAgain))
		d.pastLimit = true
	}
}

// take reads one line's record. The error is a Finding.
func (d *dumpCheck) take(number int, line []byte, ended bool) error {
	record, err := parseDumpRecord(line, ended)
	if err != nil {
		return err
	}
	before := d.latest[string(record.key)]
	if before == nil && parseKey(record.key).root == nil {
		return notOffsetKey(record.key)
	}
	record.line = number
	if err := d.checkLayout(&record); err != nil {
		return err
	}
	d.records++
	if before == nil {
		before = new(dumpEntry)
		d.latest[string(record.key)] = before
		d.size += len(record.key)
	} else if !d.supersedes(record, before) {
		return nil
	}
	d.size += len(record.value) - len(before.value)
	record.key, record.rest, record.layout, record.value = nil, nil, dumpLayout{}, bytes.Clone(record.value)
	before.dumpRecord = record
	switch {
	case len(d.latest) > maxEntries:
		return overLimit("the dump holds more than %d keys", maxEntries)
	case d.size > maxOffsetSize:
		return overLimit("the keys and their last values hold more than %d MiB", maxOffsetSize>>20)
	}
	return nil
}

// checkLayout is what tells a tombstone from a damaged value, and a key from
// the value of a record that was produced with none. The error is a Finding.
func (d *dumpCheck) checkLayout(record *dumpRecord) error {
	if record.fault != nil {
		return nil
	}
	if d.first.line == 0 {
		d.first.line, d.first.layout = record.line, record.layout
	}
	if record.layout == d.first.layout {
		d.hasValues = d.hasValues || record.showsValue()
		return nil
	}
	if record.value == nil && record.layout.before == d.first.layout.before {
		record.value = append([]byte{}, record.rest...)
		record.fault = new(failure(codeDumpLine, fmt.Sprintf("the key is followed by %s, which is neither a position nor a tombstone in the form of line %d",
			nearby(record.rest, 0), d.first.line), hintDumpLine))
		return nil
	}
	return failure(codeDumpLine, fmt.Sprintf("the text around the key and the value differs from that of line %d, "+
		"as when two dumps are joined, or a record was produced with its key inside its value", d.first.line), hintDumpLine)
}

// supersedes reports whether record takes the place of before, which is from an earlier line.
func (d *dumpCheck) supersedes(record dumpRecord, before *dumpEntry) bool {
	switch {
	case record.partition < 0 || before.partition < 0:
	case record.partition != before.partition:
		before.doubt = new(warning(codeDumpOrder, fmt.Sprintf("the key is in partitions %d and %d (lines %d and %d), so the order of the lines does not show which record is newer",
			before.partition, record.partition, before.line, record.line), "the last line counts; if that is not the one you mean, delete the key's lines of that partition"))
	case 0 <= record.offset && record.offset < before.offset:
		before.doubt = new(warning(codeDumpOrder, fmt.Sprintf("line %d has an earlier offset in the topic than this line, so it is passed over", record.line),
			"check that the lines were not sorted, and are from one topic"))
		return false
	}
	if before.fault != nil {
		d.report(before.line, warning(codeDumpLine, fmt.Sprintf("%s; line %d replaces it", before.fault.Message, record.line), "nothing needs doing"))
	}
	return true
}

// entries checks the last records, and returns them in the order of an offset file.
func (d *dumpCheck) entries() []Entry {
	if d.processed > int64(d.records) && d.errors == 0 {
		d.add(warning(codeDumpIncomplete, fmt.Sprintf("the consumer printed %s, but the dump holds %d, so a position may be out of date",
			words.Count(int(d.processed), "record"), d.records), "unless you left out other connectors' lines, "+hintDumpAgain))
	}
	if d.first.line > 0 && !d.hasValues {
		d.report(d.first.line, failure(codeDumpLine, "no key is followed by a position", hintDumpAgain))
		return nil
	}
	var entries []Entry
	held := false
	for i, key := range slices.Sorted(maps.Keys(d.latest)) {
		last := d.latest[key]
		entries = append(entries, Entry{Key: []byte(key), Value: last.value})
		d.entry = i + 1
		held = d.checkLast(entries[i], last) || held
		if d.pastLimit {
			return nil
		}
	}
	switch d.entry = 0; {
	case d.errors > 0:
	case len(entries) == 0:
		d.add(warning(codeNoPosition, "the dump holds no record", "check the topic's name; the console consumer also needs --from-beginning"))
	case !held:
		d.add(noPosition("the last record of every key is a tombstone"))
	}
	return entries
}

// checkLast reports whether the entry has a value. Its findings point into the dump.
func (d *dumpCheck) checkLast(entry Entry, last *dumpEntry) bool {
	if last.doubt != nil {
		d.report(last.line, *last.doubt)
	}
	if last.fault != nil {
		d.report(last.line, *last.fault)
		return false
	}
	from := len(d.kept)
	held := checkEntry(&d.collector, entry)
	for i := from; i < len(d.kept); i++ {
		f := &d.kept[i]
		if f.Line = last.line; f.Column == 0 || last.column == 0 {
			f.Column = 0
		} else {
			f.Column += last.column - 1
		}
	}
	return held
}
