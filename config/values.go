package config

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// keys maps the keys of one kind of table to the functions that read them into a T.
type keys[T any] map[string]func(l *loader, into *T, value *node)

// read applies a table to into, and reports each key that it does not know.
func (k keys[T]) read(l *loader, into *T, table *node) {
	for _, value := range l.table(table) {
		if read, ok := k[value.name]; ok {
			read(l, into, value)
		} else if !l.overflowed() {
			l.fail(value, "unknown key", l.unknownKeyHint(value, slices.Sorted(maps.Keys(k))))
		}
	}
}

func (l *loader) unknownKeyHint(value *node, known []string) string {
	if place, ok := l.keyTables[value.name]; ok {
		return "this key belongs " + place
	}
	if slices.Contains(known, "keep_"+value.name) {
		return fmt.Sprintf("did you mean %q?", "keep_"+value.name)
	}
	return suggest(value.name, known, "")
}

// keyTables says where each key belongs, for one that is written in the wrong table.
func keyTables(flowKeys keys[settings]) map[string]string {
	homes := map[string]string{"url": "in a [destinations.NAME] table", encryptKey: "in a [destinations.NAME] table"}
	for _, name := range encryptKeys {
		homes[name] = "in a destination's encrypt = { ... }"
	}
	for name := range controlKeys {
		homes[name] = "in control = { ... }"
	}
	for name := range flowKeys {
		homes[name] = "directly under [defaults], [connections.NAME] or [flows.NAME]"
	}
	for name := range guardKeys {
		homes[name] = "in guard = { ... }"
	}
	for name := range retentionKeys {
		homes[name] = "in retention = { ... }"
	}
	for name := range topKeys {
		if isTopValue(name) {
			homes[name] = "at the top of the file, before the first [table]"
		}
	}
	return homes
}

func (r *report) wrongType(n *node, want, hint string) {
	got := map[unstable.Kind]string{
		unstable.String: "a string", unstable.Integer: "a whole number", unstable.Float: "a decimal number",
		unstable.Bool: "a boolean", unstable.Array: "a list", unstable.Table: "a table",
	}[n.kind]
	if got == "" {
		got = "a date or time"
	}
	r.fail(n, "expected "+want+", found "+got, hint)
}

// table returns the keys of n.
func (r *report) table(n *node) []*node {
	if n.kind != unstable.Table {
		r.wrongType(n, "a table", "put its keys under a ["+n.key()+"] header, or in { braces }")
		return nil
	}
	return n.children
}

// isText reports whether n is a string, and fails if it is not.
func (r *report) isText(n *node) bool {
	if n.kind != unstable.String && n.variable != "" {
		r.wrongType(n, "a string", "write one value")
	} else if n.kind != unstable.String {
		r.wrongType(n, "a string", "write one value, in quotes")
	}
	return n.kind == unstable.String
}

// isFilled is isText for a string that must not be blank.
func (r *report) isFilled(n *node) bool {
	if !r.isText(n) {
		return false
	}
	if strings.TrimSpace(n.text) == "" {
		r.fail(n, "the value is empty", "give it a value, or remove it")
		return false
	}
	return true
}

// filled returns n if it is a string that is not blank, else nil.
func (r *report) filled(n *node) *node {
	if !r.isFilled(n) {
		return nil
	}
	return n
}

const hintList = `write it as in ["a", "b"]`

// severalValues finds a variable that lists its items in some other way. The brokers of one URL have commas too.
var severalValues = regexp.MustCompile(`^\[|\s(/|\w+://)|,.*://|^[^:]*,`)

// list reads a list of strings, or one string as a list of one.
func (r *report) list(n *node) []*node {
	items := []*node{n}
	switch {
	case n.kind == unstable.Array:
		items = slices.Clone(n.children)
	case n.kind != unstable.String:
		r.wrongType(n, "a string or a list of strings", hintList)
		return nil
	case n.variable != "" && severalValues.MatchString(n.text):
		r.fail(n, "this looks like several values, but would be taken as one", hintList)
		return nil
	}
	return slices.DeleteFunc(items, func(item *node) bool { return !r.isFilled(item) })
}

var (
	digits      = regexp.MustCompile(`^(0|-?[1-9]\d*)$`)
	trueOrFalse = regexp.MustCompile(`^(true|false)$`)
)

// settle gives a variable, which has only text, the kind that its key takes, if the text has that form.
func (n *node) settle(kind unstable.Kind, form *regexp.Regexp) {
	if n.variable != "" && form.MatchString(n.text) {
		n.kind = kind
	}
}

func (r *report) integer(n *node) (int, bool) {
	if n.settle(unstable.Integer, digits); n.kind != unstable.Integer {
		r.wrongType(n, "a whole number", "write digits, without quotes")
		return 0, false
	}
	value, err := strconv.ParseInt(n.text, 0, 32)
	if err != nil {
		r.fail(n, n.text+" is out of range", "use a smaller number")
	}
	return int(value), err == nil
}

func (r *report) boolean(n *node) bool {
	if n.settle(unstable.Bool, trueOrFalse); n.kind != unstable.Bool {
		r.wrongType(n, "true or false", "write it in lower case, without quotes")
	}
	return n.text == "true"
}

// A cache parses each distinct string once, since many flows repeat a few.
type cache[T any] struct {
	parse  func(string) (T, error)
	values map[string]T
}

func newCache[T any](parse func(string) (T, error)) cache[T] {
	return cache[T]{parse: parse, values: map[string]T{}}
}

func (c cache[T]) read(l *loader, n *node) T {
	value, ok := c.values[n.text]
	if !l.isText(n) || ok {
		return value
	}
	value, err := c.parse(n.text)
	if err != nil {
		l.failWith(n, err)
	} else {
		c.values[n.text] = value
	}
	return value
}
