package validate

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// jsonType is a set of JSON types. A node has exactly one.
type jsonType uint8

const (
	typeNull jsonType = 1 << iota
	typeBoolean
	typeInteger
	typeFloat // any number with a point or an exponent, as Kafka reads it
	typeString
	typeArray
	typeObject

	scalarTypes = typeBoolean | typeInteger | typeFloat | typeString
)

func (t jsonType) String() string {
	var names []string
	for i, name := range []string{"null", "a boolean", "an integer", "a floating-point number", "a string", "an array", "an object"} {
		if t&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, " or ")
}

// A node is a JSON value and its place in the text. It keeps what
// encoding/json drops: digits, escapes, member order and duplicates.
//
// The methods take a nil node for an absent value, so lookups chain.
type node struct {
	typ jsonType
	// raw is the value's own text, which begins at byte at.
	raw []byte
	at  int
	// name and nameAt are set for the member of an object.
	name   string
	nameAt int
	// children are members or elements, in the order written.
	children []*node
}

// is reports whether n is present and has one of the types.
func (n *node) is(types jsonType) bool { return n != nil && n.typ&types != 0 }

// set reports whether n is present and not null.
func (n *node) set() bool { return n.is(^typeNull) }

// get returns the named member. Of duplicates, the last wins, as it does in Kafka.
func (n *node) get(name string) *node {
	if !n.is(typeObject) {
		return nil
	}
	for _, member := range slices.Backward(n.children) {
		if member.name == name {
			return member
		}
	}
	return nil
}

// members returns the children of an object, and nothing for any other value.
func (n *node) members() []*node {
	if !n.is(typeObject) {
		return nil
	}
	return n.children
}

// byName is get for every member at once.
func (n *node) byName() map[string]*node {
	index := map[string]*node{}
	for _, member := range n.members() {
		index[member.name] = member
	}
	return index
}

func (n *node) end() int { return n.at + len(n.raw) }

// equals reports whether both are present, and differ at most in spacing, order and escapes.
func (n *node) equals(m *node) bool { return n != nil && m != nil && n.canonical() == m.canonical() }

// has reports whether any of the named members is present.
func (n *node) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return n.get(name) != nil })
}

// text returns a string's content, any other value as written, or "" for null.
func (n *node) text() string {
	switch {
	case !n.set():
		return ""
	case n.typ == typeString:
		return unquote(n.raw)
	}
	return string(n.raw)
}

// integer reads an integer, or a string that holds one.
func (n *node) integer() (int64, bool) {
	i, err := strconv.ParseInt(n.text(), 10, 64)
	return i, err == nil
}

// isTrue accepts a boolean or a string, as Java's Boolean.parseBoolean does.
func (n *node) isTrue() bool { return strings.EqualFold(n.text(), "true") }

// payload looks inside the envelope that Kafka's JSON converter adds when
// schemas are enabled. A node that is no envelope is its own payload.
func (n *node) payload() *node {
	if n.get("schema").is(typeNull|typeObject) && n.has("payload") && len(n.children) == 2 {
		return n.get("payload")
	}
	return n
}

// canonical spells n compactly, with sorted members and uniform escapes, so
// that equal values give equal text.
func (n *node) canonical() string {
	if n.typ == typeString {
		return quote(n.text())
	}
	if !n.is(typeArray | typeObject) {
		return string(n.raw)
	}
	var parts []string
	if n.typ == typeArray {
		for _, element := range n.children {
			parts = append(parts, element.canonical())
		}
		return "[" + strings.Join(parts, ",") + "]"
	}
	members := slices.Clone(n.children)
	sortBy(members, func(a, b *node) int { return cmp.Or(strings.Compare(a.name, b.name), a.at-b.at) })
	for _, member := range members {
		parts = append(parts, quote(member.name)+":"+member.canonical())
	}
	return "{" + strings.Join(parts, ",") + "}"
}

// compact returns n as written, less the space between tokens.
func (n *node) compact() []byte {
	var b bytes.Buffer
	_ = json.Compact(&b, n.raw) // the parser has accepted raw
	return b.Bytes()
}

// unquote decodes a string literal that the parser has accepted.
func unquote(raw []byte) string {
	if bytes.IndexByte(raw, '\\') < 0 {
		return string(raw[1 : len(raw)-1])
	}
	// DDL and table ids are full of short escapes, for which encoding/json is several times slower.
	text := make([]byte, 0, len(raw))
	for rest := raw[1 : len(raw)-1]; ; {
		at := bytes.IndexByte(rest, '\\')
		if at < 0 {
			return string(append(text, rest...))
		}
		escape := strings.IndexByte(`"\/bfnrt`, rest[at+1])
		if escape < 0 {
			var s string
			_ = json.Unmarshal(raw, &s)
			return s
		}
		text, rest = append(append(text, rest[:at]...), "\"\\/\b\f\n\r\t"[escape]), rest[at+2:]
	}
}

func quote(s string) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s) // any string encodes, and a Builder never fails
	return strings.TrimSuffix(b.String(), "\n")
}
