package validate

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
)

const (
	wouldRejectHistory = "Debezium would refuse to start (up to 2.2, it would drop this and every later record)"
	wouldMissHistory   = "Debezium would treat the history as missing, and refuse to start from an offset that needs one"
	hintHistoryLine    = "restore the last good backup; deleting the line would lose the schema change that it records"
)

// History checks a schema history as a stream, holding one line at a time. It
// reads r to its end unless it meets a limit. The error is that of a
// failed read; whatever is wrong with the content is in the report.
func History(r io.Reader) (Report, error) {
	var c collector
	h := historyCheck{findings: &c}
	if err := h.read(r); err != nil {
		return Report{Kind: KindHistory}, err
	}
	return c.finish(Report{Kind: KindHistory, Records: h.records, Sources: h.sortedSources()}), nil
}

// A historyCheck tallies the records of one or more histories.
type historyCheck struct {
	findings *collector
	records  int
	sources  map[string]bool
	// lastSource avoids parsing the source of nearly every record.
	lastSource     []byte
	sourcesOmitted bool
}

func (h *historyCheck) sortedSources() []string { return slices.Sorted(maps.Keys(h.sources)) }

func (h *historyCheck) read(r io.Reader) error {
	lines := newLineReader(r, 64<<10)
	opening, err := lines.peek(openingSize)
	if err != nil {
		return err
	}
	if err := checkOpening(opening); err != nil {
		h.report(1, asFinding(err))
		return lines.discard()
	}
	for blank := true; h.findings.errors <= maxBadLines; {
		line, err := lines.next()
		record := bytes.TrimRight(line, lineEnds)
		switch {
		case errors.Is(err, errLineTooLong):
			h.report(lines.number, lineTooLong())
			return nil
		case err != nil:
			return err
		case len(line) == 0:
			if blank {
				h.findings.add(emptyHistory(len(opening) > 0))
			}
			return nil
		case len(record) == 0: // as Debezium does
			lines.skipBlank()
		default:
			blank = false
			h.checkRecord(lines.number, record, len(record) < len(line))
		}
	}
	h.report(lines.number, warning(codeLimit, fmt.Sprintf("checking stops here, after more than %d bad lines", maxBadLines), hintRestore))
	return nil
}

func emptyHistory(hasLines bool) Finding {
	if hasLines {
		return failure(codeEmpty, "the history holds only empty lines; Debezium would recover no tables from it", hintRestore)
	}
	return failure(codeEmpty, "the history is empty (0 bytes); "+wouldMissHistory, hintRestore)
}

func lineTooLong() Finding { return overLimit("the line is longer than %d MiB", maxLineSize>>20) }

const openingSize = 4

// checkOpening names once what would make every line a bad one. The error is a Finding.
func checkOpening(opening []byte) error {
	var problem Finding
	encoding := unreadEncoding(opening)
	if bytes.HasPrefix(opening, []byte(byteOrderMark)) {
		encoding = "UTF-8 with a byte order mark"
	} else if !bytes.Equal(decodeText(opening), opening) {
		encoding = cmp.Or(encoding, "UTF-16")
	}
	switch text := DecodeText(opening); {
	case encoding != "":
		problem = failure(codeHistoryEncoding, fmt.Sprintf("the history was saved as %s; %s", encoding, wouldRejectHistory),
			"save it as UTF-8 with no byte order mark")
	case bytes.HasPrefix(text, []byte("{\n ")), bytes.HasPrefix(text, []byte("{\n\t")):
		problem = failure(codeHistoryLine, "a record is spread over several lines, as a JSON formatter leaves it; "+wouldRejectHistory,
			"put each record back on one line, or restore the last good backup")
	default:
		return nil
	}
	problem.Column = 1
	return problem
}

// parseRecord builds nodes for the record's own members only. The error is a Finding.
func parseRecord(line []byte, ended bool) (*node, error) {
	record, fault := parseJSONTo(line, 1)
	if fault != nil {
		f := damagedLine(line, fault, ended)
		_, f.Column = locate(line, fault.at)
		return nil, f
	}
	if !record.get("source").is(typeObject) || !record.get("position").is(typeObject) {
		return nil, failure(codeHistoryRecord,
			`the line is JSON but not a history record, which has the objects "source" and "position"; Debezium could not apply it`, hintHistoryLine)
	}
	return record, nil
}

func (h *historyCheck) checkRecord(number int, line []byte, ended bool) {
	record, err := parseRecord(line, ended)
	if err != nil {
		h.report(number, asFinding(err))
		return
	}
	h.records++
	h.noteSource(number, record.get("source").raw)
	if !ended {
		h.report(number, warning(codeHistoryNoNewline,
			"the last record has no line end; Debezium would load it, but append its next record to the same line and silently lose that one",
			"with the connector stopped, add a newline to the end of the file"))
	}
}

func damagedLine(line []byte, fault *jsonFault, ended bool) Finding {
	switch {
	case fault.cause == causeLimit:
		return fault.finding("")
	case len(bytes.Trim(line, jsonSpace)) == 0:
		return failure(codeHistoryWhitespace, "the line holds only spaces or tabs; "+wouldRejectHistory, "with the connector stopped, delete the line")
	case fault.at < len(line) && line[fault.at] == 0:
		return failure(codeZeroFilled, "the line holds zero bytes, as a crash or power loss can leave it; "+wouldRejectHistory, hintHistoryLine)
	case fault.cause == causeCut && !ended:
		return failure(codeHistoryTorn, "the last record is cut short; "+wouldRejectHistory,
			"if the connector is running it may have been writing, so check again; otherwise delete this line or restore the last good backup")
	case fault.cause == causeTrailing && line[fault.at] == '{':
		return failure(codeHistoryJoined, "a second record follows on the same line; Debezium would silently skip it",
			"with the connector stopped, insert a newline at this column")
	}
	return failure(codeHistoryLine, fmt.Sprintf("the record is not valid JSON: %s; %s", fault.problem, wouldRejectHistory), hintHistoryLine)
}

func (h *historyCheck) noteSource(number int, raw []byte) {
	if h.sourcesOmitted || bytes.Equal(raw, h.lastSource) {
		return
	}
	if len(raw) <= maxSourceSize {
		h.lastSource = append(h.lastSource[:0], raw...)
		source, _ := parseJSON(raw) // it parsed as part of its line
		if h.sources == nil {
			h.sources = map[string]bool{}
		}
		if partition := source.canonical(); h.sources[partition] || len(h.sources) < maxSources {
			h.sources[partition] = true
			return
		}
	}
	h.sourcesOmitted = true
	h.report(number, warning(codeLimit,
		fmt.Sprintf("the list of sources stops here: it holds at most %d, of %d KiB each", maxSources, maxSourceSize>>10),
		"every record was still checked"))
}

func (h *historyCheck) report(line int, f Finding) {
	f.Line = line
	h.findings.add(f)
}

// looksLikeHistory decodes only the head, since decoding copies, and data may be large.
func looksLikeHistory(data []byte) bool {
	return showsRecord(data) || showsRecord(decodeText(data[:min(len(data), headSize)]))
}

// showsRecord looks for the members of a record anywhere in text, since the
// first record may be the damaged one. A position never nests objects.
func showsRecord(text []byte) bool {
	// The only record may be cut inside its opening, too.
	const opening = `{"source":{`
	text = bytes.TrimLeft(text, jsonSpace)
	if n := min(len(text), len(opening)); n >= len(`{"so`) && string(text[:n]) == opening[:n] {
		return true
	}
	return hasMember(text, "tableChanges", '[') ||
		hasMember(text, "position", '{') && (hasMember(text, "source", '{') || hasMember(text, "ddl", '"'))
}

// hasMember reports whether text has a member whose value starts with opening.
func hasMember(text []byte, name string, opening byte) bool {
	for {
		_, after, found := bytes.Cut(text, []byte(`"`+name+`"`))
		if !found {
			return false
		}
		value, colon := bytes.CutPrefix(bytes.TrimLeft(after, jsonSpace), []byte(":"))
		if colon && bytes.HasPrefix(bytes.TrimLeft(value, jsonSpace), []byte{opening}) {
			return true
		}
		text = after
	}
}
