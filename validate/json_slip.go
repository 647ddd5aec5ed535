package validate

import (
	"bytes"
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// explained looks back from where the parser stopped to the typing slip that led there.
// The parser's own fix suits the grammar only: closing "bin.000042”, at the end of its
// line gives valid JSON with a wrong file name.
func (f *jsonFault) explained(text []byte) *jsonFault {
	if f.cause == causeLimit || !utf8.Valid(text) {
		return f
	}
	if f.cause == causeTrailing {
		return cmp.Or(missingBraces(text), earlyEnd(text, f.at), f)
	}
	// The parser stopped in or after the last name that it began, or that name's value.
	switch start := max(f.nameAt, f.valueAt); {
	case start == 0:
		return f
	case hasAt(text, start, `"`):
		return cmp.Or(unclosedString(text, start, f.at, start == f.nameAt), f)
	}
	return cmp.Or(bareValue(text, f), f)
}

// missingBraces spots members that were copied without their object.
func missingBraces(text []byte) *jsonFault {
	members := bytes.TrimLeft(text, jsonSpace)
	if _, found := afterName(members); !found {
		return nil
	}
	fault := &jsonFault{at: len(text) - len(members), problem: "these fields have no braces around them", fix: "put { before the first and } after the last"}
	if bytes.Count(members, []byte("}")) > bytes.Count(members, []byte("{")) {
		fault.problem, fault.fix = "these fields have no opening brace", "put { before the first"
	}
	return fault
}

// afterName returns what follows if text starts with a quoted name and a colon.
func afterName(text []byte) (rest []byte, found bool) {
	const quotes = `"` + curlyQuotes
	label, rest, found := bytes.Cut(bytes.TrimLeft(text, jsonSpace), []byte(":"))
	label = bytes.TrimRight(label, jsonSpace)
	name := bytes.Trim(label, quotes)
	inQuotes := !bytes.HasPrefix(label, name) && !bytes.HasSuffix(label, name)
	return bytes.TrimLeft(rest, jsonSpace), found && inQuotes && !bytes.ContainsAny(name, quotes+"{[\n")
}

// earlyEnd spots text after the whole value that it would be wrong to remove.
func earlyEnd(text []byte, at int) *jsonFault {
	value, rest := bytes.TrimRight(text[:at], jsonSpace), bytes.TrimLeft(text[at:], jsonSpace+",")
	if _, found := afterName(rest); found && bytes.HasSuffix(value, []byte("}")) {
		return &jsonFault{at: len(value) - 1, problem: "this brace ends the object before its last fields", fix: "move it after the last field"}
	}
	if hasAt(rest, 0, "{") {
		return &jsonFault{
			at: len(text) - len(rest), problem: "a second object follows the first",
			fix: "keep the one that you mean; items of Kafka Connect's reply need [ and ] around them",
		}
	}
	return nil
}

// unclosedString finds where the string at start was meant to end, if it ran on
// to the end of its line or to the opening quote of the next string.
func unclosedString(text []byte, start, stop int, isName bool) *jsonFault {
	end := start + 1
	for ; end < len(text) && text[end] >= ' ' && text[end] != '"'; end++ {
		if text[end] == '\\' && end+1 < len(text) {
			end++
		}
	}
	closed := hasAt(text, end, `"`)
	if closed && stop != end+1 || !closed && stop != start {
		return nil
	}
	content := string(text[start+1 : end])
	for i, r := range content {
		if !strings.ContainsRune(wrongQuotes, r) || !endsValue(text, start+1+i+utf8.RuneLen(r)) {
			continue
		}
		if strings.ContainsRune(curlyQuotes, r) {
			return curlyFault(start+1+i, r)
		}
		return &jsonFault{at: start + 1 + i, problem: fmt.Sprintf("a string that opens with a double quote is closed with %c", r), fix: `replace it with a straight double quote (")`}
	}
	meant := strings.TrimRight(content, " ,{}[]")
	if isName {
		meant, _, _ = strings.Cut(content, ":")
	}
	next := bytes.TrimLeft(text[end:], jsonSpace)
	switch {
	case closed && (content == "" || hasAt(text, stop, `"`)) && endsValue(text, stop+1) == (content != ""):
		return &jsonFault{at: end, problem: "this quote is doubled, as in a CSV file", fix: `write each "" as "`}
	case closed && meant == "" && strings.Contains(content, "{"):
		return &jsonFault{at: end, problem: "this quote ends the string that it is meant to be part of", fix: `write each quote inside the string as \"`}
	case meant == content && (closed || len(next) == 0):
		return nil
	case len(next) == 0 && !strings.HasSuffix(strings.TrimRight(content, " "), "}"):
		return nil // it may be cut short
	case !closed && len(next) > 0 && next[0] != '}':
		if _, found := afterName(next); !found {
			return nil // it goes on in the next line
		}
	}
	return &jsonFault{at: start, problem: "this string has no closing quote", fix: writeString(meant)}
}

// endsValue reports whether what may follow a name or a value comes next.
func endsValue(text []byte, at int) bool {
	rest := bytes.TrimLeft(text[min(at, len(text)):], " \t")
	return len(rest) == 0 || strings.IndexByte(",:}]\r\n", rest[0]) >= 0
}

func writeString(content string) string {
	if excerpt(content) != content {
		return "put the whole value in straight double quotes, from " + excerpt(content) + " to its end"
	}
	return `write "` + content + `"`
}

// bareValue spots a member's value that is written as a database or a person shows it.
func bareValue(text []byte, f *jsonFault) *jsonFault {
	end := bareValueEnd(text, f.valueAt)
	written := string(bytes.TrimRight(text[f.valueAt:end], jsonSpace))
	first, _ := utf8.DecodeRune(text[f.valueAt:])
	stoppedAt, _ := utf8.DecodeRune(text[f.at:])
	p := parser{text: text}
	name := unquote(text[f.nameAt:p.stringLiteral(f.nameAt)])
	switch {
	case f.at > end || f.cause == causeCut || strings.ContainsRune(wrongQuotes+`{[\:`, first) || isInvisible(stoppedAt):
		return nil
	case written == "" && endsValue(text, end):
		return &jsonFault{at: f.valueAt, problem: quoted(name) + " has no value", fix: "write its value after the colon"}
	case written == "" || isJSON(written):
		return nil
	}
	return &jsonFault{
		at: f.valueAt, problem: fmt.Sprintf("%s is %s, which is neither a JSON number nor text in double quotes", quoted(name), excerpt(written)),
		fix: respell(name, strings.TrimRight(written, `"`+curlyQuotes)),
	}
}

// bareValueEnd reads on past the commas and spaces inside a grouped number or a GTID set.
func bareValueEnd(text []byte, start int) int {
	const longest = 1 << 16
	for at := start; at < min(len(text), start+longest); at++ {
		switch c := text[at]; {
		case c == '"' && endsValue(text, at+1):
			return at + 1
		case strings.IndexByte(`"}];#`, c) >= 0, hasAt(text, at, "//"), hasAt(text, at, "/*"), hasAt(text, at, "，"):
			return at
		case strings.IndexByte(jsonSpace+",", c) >= 0:
			next := bytes.TrimLeft(text[at+1:], jsonSpace)
			goesOn := len(next) > 0 && isDecimal(string(next[:1])) || len(next) >= 8 && isHex(string(next[:8]))
			if word := text[start:at]; !goesOn && (c != ' ' || !bytes.ContainsAny(word, jsonSpace) && isJSON(string(word))) {
				return at
			}
			at = len(text) - len(next) - 1
		}
	}
	return min(len(text), start+longest)
}

func isJSON(text string) bool {
	_, fault := parseJSON([]byte(text))
	return fault == nil
}

// respell says how to write a bare value. The connector is not known yet, so every
// one that has the field and can read the value must agree.
func respell(name, bare string) string {
	switch word := strings.ToLower(bare); word {
	case "true", "false", "null":
		return "write " + word + ", in lower case"
	case "none", "nil":
		return "write null"
	}
	var fix, otherwise string
	for _, c := range connectors {
		rule, known := c.fields.find(name)
		if !known {
			continue
		}
		switch own, readable := rule.respell(bare); {
		case !readable:
			otherwise = own
		case fix != "" && fix != own:
			return writeString(bare) // the check of the field goes on from there
		default:
			fix = own
		}
	}
	if number, ok := plainInteger(bare); ok && otherwise == "" {
		otherwise = "write " + number + " if it is a number, or " + quoted(bare) + " if it is text"
	}
	return cmp.Or(fix, otherwise, writeString(bare))
}

func (f field) respell(bare string) (fix string, readable bool) {
	stored, converted := f.converted(bare)
	if !converted {
		stored = bare
	}
	number, isNumber := plainInteger(stored)
	accepts := func(types jsonType, text string) bool { return f.types&types != 0 && (f.valid == nil || f.valid(text)) }
	switch {
	case isNumber && accepts(typeInteger, number) && converted:
		return f.retype(bare), true
	case isNumber && accepts(typeInteger, number):
		return "write " + number, true
	case accepts(typeString, stored):
		return writeString(stored), true
	case isNumber && accepts(typeString, number):
		return writeString(number), true
	case f.types == typeString:
		return "write " + f.form + ", in double quotes", false
	}
	return f.retype(bare), false
}

// plainInteger reads a number with leading zeros, a plus, Java's L, or its digits in groups of three.
func plainInteger(text string) (string, bool) {
	groups := strings.FieldsFunc(strings.TrimSuffix(text, "L"), func(r rune) bool { return strings.ContainsRune(",._' ", r) })
	for i, group := range groups {
		if len(groups) > 1 && (len(group) > 3 || i > 0 && len(group) < 3) {
			return "", false
		}
	}
	number, err := strconv.ParseInt(strings.Join(groups, ""), 10, 64)
	return strconv.FormatInt(number, 10), err == nil && text[0] != '.'
}
