package validate

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

// parseJSON parses text as exactly one JSON value.
func parseJSON(text []byte) (*node, *jsonFault) { return parseJSONTo(text, maxJSONDepth) }

// parseJSONTo checks all of text, but builds nodes only keep levels below the
// root. What lies deeper costs no allocation, which makes histories fast.
func parseJSONTo(text []byte, keep int) (*node, *jsonFault) {
	if !utf8.Valid(text) {
		return nil, encodingFault(text)
	}
	p := parser{text: text, keep: keep}
	root := new(node)
	end := p.value(p.skipSpace(0), 0, root)
	if end == failed {
		return nil, p.fault
	}
	if end = p.skipSpace(end); end < len(text) {
		return nil, trailingFault(text, end)
	}
	return root, nil
}

// A parser's methods take the offset to read at, and return the offset after
// what they read, or failed once they have set fault.
type parser struct {
	text  []byte
	keep  int
	nodes int
	fault *jsonFault
	// careful is set once skim has failed, so that it is not tried again at every level.
	careful bool
	// nameAt and valueAt go into the fault.
	nameAt, valueAt int
}

const failed = -1

func (p *parser) fail(fault *jsonFault) int {
	p.fault, fault.nameAt, fault.valueAt = fault, p.nameAt, p.valueAt
	return failed
}

func (p *parser) expected(at int, what string) int {
	return p.fail(unexpectedFault(p.text, at, what))
}

// peek returns 0, which no token holds, past the end.
func (p *parser) peek(at int) byte {
	if at < len(p.text) {
		return p.text[at]
	}
	return 0
}

func (p *parser) skipSpace(at int) int {
	for {
		if c := p.peek(at); c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return at
		}
		at++
	}
}

// value reads any value, and describes it in out unless that is nil.
func (p *parser) value(at, depth int, out *node) int {
	var (
		typ jsonType
		end int
	)
	switch c := p.peek(at); {
	case c == '"':
		typ, end = typeString, p.stringLiteral(at)
	case c == '{':
		typ, end = typeObject, p.container(at, depth+1, '}', out)
	case c == '[':
		typ, end = typeArray, p.container(at, depth+1, ']', out)
	case c == 't':
		typ, end = typeBoolean, p.word(at, "true")
	case c == 'f':
		typ, end = typeBoolean, p.word(at, "false")
	case c == 'n':
		typ, end = typeNull, p.word(at, "null")
	case c == '-' || '0' <= c && c <= '9':
		typ, end = p.number(at)
	default:
		return p.expected(at, "a value")
	}
	if out != nil && end != failed {
		out.typ, out.at, out.raw = typ, at, p.text[at:end:end]
	}
	return end
}

// container reads an object or an array, whose children lie at depth.
func (p *parser) container(at, depth int, closer byte, out *node) int {
	if depth > maxJSONDepth {
		return p.fail(limitFault(at, maxJSONDepth, "levels of nesting"))
	}
	if depth > p.keep && !p.careful {
		if end := p.skim(at, depth-1); end != failed {
			return end
		}
		p.careful = true
	}
	if at = p.skipSpace(at + 1); p.peek(at) == closer {
		return at + 1
	}
	for {
		var child *node
		if depth <= p.keep {
			if p.nodes++; p.nodes > maxJSONValues {
				return p.fail(limitFault(at, maxJSONValues, "values"))
			}
			child = new(node)
			out.children = append(out.children, child)
		}
		if closer == '}' {
			if at = p.memberName(at, child); at == failed {
				return failed
			}
		}
		if at = p.value(at, depth, child); at == failed {
			return failed
		}
		separator := p.skipSpace(at)
		if p.peek(separator) == closer {
			return separator + 1
		}
		if p.peek(separator) != ',' {
			return p.expected(separator, "a comma or "+string(closer))
		}
		if at = p.skipSpace(separator + 1); p.peek(at) == closer {
			return p.fail(&jsonFault{at: separator, problem: "a comma follows the last value", fix: "remove this comma"})
		}
	}
}

// memberName reads up to a member's value.
func (p *parser) memberName(at int, out *node) int {
	if p.peek(at) != '"' {
		return p.expected(at, "a field name in double quotes")
	}
	p.nameAt = at
	end := p.stringLiteral(at)
	if end == failed {
		return failed
	}
	if out != nil {
		out.name, out.nameAt = unquote(p.text[at:end]), at
	}
	if end = p.skipSpace(end); p.peek(end) != ':' {
		return p.expected(end, "a colon")
	}
	p.valueAt = p.skipSpace(end + 1)
	return p.valueAt
}

// endsRun marks the bytes that a string cannot hold as they are.
var endsRun = func() (table [256]bool) {
	for c := range table {
		table[c] = c < ' ' || c == '"' || c == '\\'
	}
	return table
}()

func (p *parser) stringLiteral(start int) int {
	text := p.text
	for at := plainRun(text, start+1); at < len(text); at = plainRun(text, at+1) {
		switch c := text[at]; {
		case !endsRun[c]:
		case c == '"':
			return at + 1
		case c == '\\':
			if at = p.escape(at); at == failed {
				return failed
			}
			at--
		default:
			return p.fail(stringFault(text, start, at))
		}
	}
	return p.fail(stringFault(text, start, len(text)))
}

func (p *parser) escape(at int) int {
	switch p.peek(at + 1) {
	case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		return at + 2
	case 'u':
		for i := at + 2; i < at+6; i++ {
			if strings.IndexByte(hexDigits, p.peek(i)) < 0 {
				return p.expected(i, `four hexadecimal digits after \u`)
			}
		}
		return at + 6
	}
	if at+1 == len(p.text) {
		return p.expected(at+1, "an escape")
	}
	return p.fail(&jsonFault{at: at, problem: "this backslash starts no JSON escape", fix: `write a backslash as \\`})
}

func (p *parser) word(at int, word string) int {
	rest := p.text[at:]
	if len(rest) >= len(word) && string(rest[:len(word)]) == word {
		return at + len(word)
	}
	if bytes.HasPrefix([]byte(word), rest) {
		return p.expected(len(p.text), "the rest of "+word)
	}
	return p.expected(at, "a value")
}

func (p *parser) number(start int) (jsonType, int) {
	at := start
	if p.peek(at) == '-' {
		at++
	}
	typ, end := typeInteger, p.digits(at)
	if end > at+1 && p.text[at] == '0' {
		return typ, p.fail(&jsonFault{
			at: start, problem: "a number starts with a zero",
			fix: "remove the leading zeros, or put the value in double quotes if it is text",
		})
	}
	if end != failed && p.peek(end) == '.' {
		typ, end = typeFloat, p.digits(end+1)
	}
	if end != failed && (p.peek(end) == 'e' || p.peek(end) == 'E') {
		if end++; p.peek(end) == '+' || p.peek(end) == '-' {
			end++
		}
		typ, end = typeFloat, p.digits(end)
	}
	return typ, end
}

func (p *parser) digits(start int) int {
	at := start
	for '0' <= p.peek(at) && p.peek(at) <= '9' {
		at++
	}
	if at == start {
		return p.expected(at, "a digit")
	}
	return at
}
