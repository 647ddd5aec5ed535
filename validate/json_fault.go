package validate

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cdckeep/cdckeep/internal/words"
)

// A jsonFault is the first thing wrong with a JSON text, in the words of
// someone who has seen how people paste and save it.
type jsonFault struct {
	at           int
	problem, fix string
	cause        faultCause
	// nameAt is where the last member's name began, and valueAt where the last member's value did; 0 for none.
	nameAt, valueAt int
}

type faultCause int

const (
	causeSyntax   faultCause = iota
	causeCut                 // the text ends too soon
	causeTrailing            // more follows a whole value
	causeLimit
)

const (
	curlyQuotes = "“”„‟‘’«»"
	wrongQuotes = curlyQuotes + "'`″＂"
	fixCurly    = `replace every curly quote with a straight one (")`
	fixCut      = "copy the whole text again, since its last value may be cut short too; if you are typing it, add what is missing"
)

// finding words the fault, followed by its consequence if there is one.
func (f *jsonFault) finding(consequence string) Finding {
	if f.cause == causeLimit {
		return failure(codeLimit, f.problem, f.fix)
	}
	return failure(codeJSONSyntax, "invalid JSON: "+f.problem+consequence, f.fix)
}

func limitFault(at, limit int, what string) *jsonFault {
	return &jsonFault{at: at, cause: causeLimit, problem: fmt.Sprintf("the JSON has more than %d %s", limit, what), fix: hintLimit}
}

func encodingFault(text []byte) *jsonFault {
	at := 0
	for {
		r, size := utf8.DecodeRune(text[at:])
		if r == utf8.RuneError && size <= 1 {
			break
		}
		at += size
	}
	if !utf8.FullRune(text[at:]) {
		return &jsonFault{at: at, cause: causeCut, problem: "the text ends inside a character", fix: fixCut}
	}
	fault := &jsonFault{at: at, problem: fmt.Sprintf("byte 0x%02X is not UTF-8, as when text is saved in Latin-1", text[at]), fix: "save the text as UTF-8"}
	if 0x91 <= text[at] && text[at] <= 0x94 {
		fault.problem += "; in Windows-1252 it is a curly quote"
		fault.fix = fixCurly + ", and " + fault.fix
	}
	return fault
}

func trailingFault(text []byte, at int) *jsonFault {
	return &jsonFault{at: at, cause: causeTrailing, problem: "more text follows the value: " + nearby(text, at), fix: "remove it"}
}

func curlyFault(at int, quote rune) *jsonFault {
	return &jsonFault{
		at: at, problem: fmt.Sprintf("%c is a curly quote, as word processors and chat programs write", quote),
		fix: fixCurly,
	}
}

// stringFault explains why the string that opens at start breaks off at at.
func stringFault(text []byte, start, at int) *jsonFault {
	if at == len(text) {
		return &jsonFault{at: start, cause: causeCut, problem: "the text ends inside this string", fix: fixCut}
	}
	if text[at] == '\n' || text[at] == '\r' {
		return &jsonFault{at: start, problem: "this string is not closed on its line", fix: "join the lines if the value goes on in the next; otherwise close it with a straight double quote"}
	}
	return &jsonFault{
		at: at, problem: fmt.Sprintf("a string holds the control character %U", text[at]),
		fix: fmt.Sprintf(`remove it, or write it as \u%04x`, text[at]),
	}
}

// unexpectedFault explains why text does not have what was wanted at at.
func unexpectedFault(text []byte, at int, wanted string) *jsonFault {
	if at >= len(text) {
		return &jsonFault{at: len(text), cause: causeCut, problem: "the text ends where it needs " + wanted, fix: fixCut}
	}
	fault := &jsonFault{at: at, problem: fmt.Sprintf("expected %s, found %s", wanted, nearby(text, at)), fix: "write " + wanted + " here"}
	rest := text[at:]
	switch r, _ := utf8.DecodeRune(rest); {
	case strings.ContainsRune(curlyQuotes, r):
		return curlyFault(at, r)
	case r == '\'':
		fault.fix = `JSON has no single quotes; use double quotes (")`
	case r == '\\':
		fault.fix = "remove the backslashes; the text seems to be copied from inside another string"
	case r == '#' || bytes.HasPrefix(rest, []byte("//")) || bytes.HasPrefix(rest, []byte("/*")):
		fault.fix = "JSON has no comments; remove this one"
	case (r == ',' || r == ':') && bytes.HasSuffix(bytes.TrimRight(text[:at], jsonSpace), rest[:1]):
		fault.problem, fault.fix = "there are two commas in a row", "remove this comma"
		if r == ':' {
			fault.problem, fault.fix = "there are two colons in a row", "remove this colon"
		}
	case r == ',' && bytes.LastIndexAny(text[:at], "{[") == len(bytes.TrimRight(text[:at], jsonSpace))-1:
		fault.problem, fault.fix = "a comma comes before the first value", "remove this comma"
	case strings.ContainsRune(";=，：", r):
		fault.fix = "replace it with " + wanted
	case isInvisible(r):
		fault.problem = fmt.Sprintf("expected %s, found the invisible character %U", wanted, r)
		fault.fix = "delete it, or replace it with a plain space"
	case unicode.IsLetter(r):
		fault.fix = "put text in double quotes; true, false and null are in lower case"
	}
	return fault
}

func isInvisible(r rune) bool { return !strconv.IsPrint(r) && !strings.ContainsRune(jsonSpace, r) }

// nearby shows the first few characters from at.
func nearby(text []byte, at int) string {
	const width = 12
	runes := bytes.Runes(text[at:min(len(text), at+width*utf8.UTFMax)])
	shown, _, _ := strings.Cut(string(runes[:min(len(runes), width)]), "\n")
	return "`" + words.Printable(strings.TrimRight(shown, "\r")) + "`"
}
