package config

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/cdckeep/cdckeep/internal/driver/scheme"
)

const (
	variablePrefix = "CDCKEEP_"
	flowVariable   = variablePrefix + "FLOW"
)

// FindAndLoad loads the file that [Find] returns. If there is none and $CDCKEEP_FLOW is set,
// it loads that one flow from the CDCKEEP_* variables, and the config's Path is empty.
func FindAndLoad(flag string) (*Config, error) {
	path, err := Find(flag)
	hasFlow := os.Getenv(flowVariable) != ""
	switch {
	case errors.Is(err, errNoFile) && hasFlow:
		r := newReport("")
		return check(environmentTree(os.Environ(), r), r, "")
	case err != nil:
		return nil, err
	}
	c, err := Load(path)
	if err == nil && hasFlow {
		c.Warnings = append(c.Warnings, flowVariable+" is set, but the config is "+c.Path+"; variables set keys only when there is no file")
	}
	return c, err
}

// An environment turns variables into the tree that a file with the same keys would give.
type environment struct {
	*report
	values     map[string]string
	root, flow *node
	tables     map[string][]string // the flow keys that are tables, and their own keys; nil where any name will do
}

func environmentTree(environ []string, r *report) *node {
	e := environment{report: r, values: map[string]string{}, root: &node{kind: unstable.Table}, tables: flowTables()}
	for _, pair := range environ {
		if name, value, _ := strings.Cut(pair, "="); strings.HasPrefix(name, variablePrefix) {
			e.values[name] = value
		}
	}
	e.flow = e.root.child("flows", "").child(e.values[flowVariable], flowVariable)
	for _, variable := range slices.Sorted(maps.Keys(e.values)) {
		if e.isForeign(variable) {
			continue
		}
		if n := e.place(variable); n != nil {
			e.fill(n, e.values[variable])
		} else if !e.isToken(variable) {
			e.fail(&node{variable: variable}, "unknown variable", e.unknownHint(variable))
		}
	}
	if e.flow.get("offset") == nil && e.flow.get("app_data") == nil {
		e.fail(e.flow, "the flow has no offset", "set "+variableOf("offset"))
	}
	e.useEveryDestination()
	return e.root
}

func flowTables() map[string][]string {
	tables := map[string][]string{
		"parameters": nil, "variables": nil,
		"guard": namesOf(guardKeys), "control": namesOf(controlKeys), "retention": namesOf(retentionKeys),
	}
	for _, s := range storeSchemes() {
		if s.Table != "" {
			tables[s.Table] = namesOf(s.Keys)
		}
	}
	return tables
}

func namesOf[V any](keys map[string]V) []string { return slices.Sorted(maps.Keys(keys)) }

func variableOf(names ...string) string {
	return variablePrefix + strings.ToUpper(strings.Join(names, "_"))
}

// child returns the table's key of that name, and adds it as an empty table if need be.
func (n *node) child(name, variable string) *node {
	if n.byName == nil {
		n.byName = map[string]*node{}
	}
	if n.byName[fold(name)] == nil {
		child := &node{parent: n, name: name, variable: variable, kind: unstable.Table}
		n.byName[fold(name)], n.children = child, append(n.children, child)
	}
	return n.byName[fold(name)]
}

var (
	otherPurpose = regexp.MustCompile(`^CDCKEEP_(FLOW|CONFIG|GUARD|CORPUS|TEST_.*)$`)
	serviceLink  = regexp.MustCompile(`^(SERVICE_HOST|SERVICE_PORT|PORT)(_|$)`)
)

// isForeign reports whether a variable is no key, whatever it looks like. For a Service such as
// cdckeep-orders, Kubernetes gives every pod CDCKEEP_ORDERS_SERVICE_HOST and others with that stem.
func (e environment) isForeign(variable string) bool {
	for other := range e.values {
		stem, isService := strings.CutSuffix(other, "SERVICE_HOST")
		if rest, ok := strings.CutPrefix(variable, stem); isService && ok && serviceLink.MatchString(rest) {
			return true
		}
	}
	return otherPurpose.MatchString(variable)
}

// isToken reports whether another variable takes this one's value.
func (e environment) isToken(variable string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(e.values)), func(value string) bool { return strings.Contains(value, "{env."+variable+"}") })
}

// place adds the key that a variable names to the tree. It returns nil if it names none.
func (e environment) place(variable string) *node {
	key := strings.ToLower(strings.TrimPrefix(variable, variablePrefix))
	_, isTable := e.tables[key]
	switch {
	case variableOf(key) != variable || isTable:
		return nil
	case flowKeys[key] != nil:
		return e.flow.child(key, variable)
	case isTopValue(key):
		return e.root.child(key, variable)
	}
	if rest, ok := strings.CutPrefix(key, "destinations_"); ok {
		if name, key, _ := strings.Cut(rest, "_"); name != "" && slices.Contains(destinationKeys(), key) {
			table := e.root.child("destinations", "").child(name, variableOf("destinations", name, "*"))
			if inner, ok := strings.CutPrefix(key, encryptKey+"_"); ok {
				table, key = table.child(encryptKey, variableOf("destinations", name, encryptKey, "*")), inner
			}
			return table.child(key, variable)
		}
	}
	for table, known := range e.tables {
		if key, ok := strings.CutPrefix(key, table+"_"); ok && (known == nil || slices.Contains(known, key)) {
			return e.flow.child(table, variableOf(table, "*")).child(key, variable)
		}
	}
	return nil
}

func destinationKeys() []string {
	keys := []string{"url", mountKey}
	for _, key := range encryptKeys {
		keys = append(keys, encryptKey+"_"+key)
	}
	for _, s := range destinationSchemes() {
		keys = append(keys, namesOf(s.Keys)...)
	}
	return keys
}

// listStart leaves out what merely begins with a bracket, as [::1]:8473 and the expression [j]ava do.
var listStart = regexp.MustCompile(`^\s*\[\s*["'\]]`)

var quoted = regexp.MustCompile(`^("[^"]*"|'[^']*')$`)

func (e environment) fill(n *node, value string) {
	n.kind, n.text = unstable.String, value
	switch {
	case e.holdsSecret(n):
		if !secretToken.MatchString(value) {
			n.text = "{env." + n.variable + "}" // so that every character of it stands for itself
		}
	case quoted.MatchString(value):
		e.fail(n, "the value is in quotes, which are part of it", "remove them; in a Compose list or a file for --env-file, a value takes none")
	case listStart.MatchString(value):
		var parsed struct{ List []string }
		if toml.NewDecoder(strings.NewReader("list = "+value)).DisallowUnknownFields().Decode(&parsed) != nil {
			e.fail(n, "not a list of strings", hintList) // the parser's error may quote a secret
		}
		n.kind, n.text = unstable.Array, ""
		for _, item := range parsed.List {
			n.children = append(n.children, &node{parent: n, kind: unstable.String, text: item})
		}
	}
}

func (e environment) holdsSecret(n *node) bool {
	if n.parent.name == encryptKey && n.parent.within(e.root.get("destinations")) && (n.name == identityKey || n.name == oldIdentityKey) {
		return true
	}
	isDestination := n.parent.parent != nil && n.parent.parent == e.root.get("destinations")
	schemes := storeSchemes()
	if isDestination {
		schemes = destinationSchemes()
	}
	return slices.ContainsFunc(schemes, func(s scheme.Scheme) bool {
		return s.Keys[n.name] == scheme.Secret && (isDestination || n.parent.parent == e.flow && s.Table == n.parent.name)
	})
}

// useEveryDestination spares the one flow a list of what was defined for it alone.
func (e environment) useEveryDestination() {
	defined := e.root.get("destinations")
	if defined == nil || e.flow.get("destinations") != nil {
		return
	}
	list := e.flow.child("destinations", "")
	list.kind = unstable.Array
	for _, table := range defined.children {
		list.children = append(list.children, &node{parent: list, variable: table.variable, kind: unstable.String, text: table.name})
	}
}

func (e environment) unknownHint(variable string) string {
	key := strings.ToLower(strings.TrimPrefix(variable, variablePrefix))
	if _, isTable := e.tables[key]; isTable {
		return "a table takes one variable for each key, as in " + variableOf(key, "KEY")
	}
	if strings.HasPrefix(key, "dest") && strings.Contains(key, "_") {
		if words := strings.SplitN(key, "_", 3); len(words) == 3 {
			if near := cmp.Or(nearest(words[2], destinationKeys()), nearest(words[2]+"_key", destinationKeys())); near != "" {
				return "did you mean " + variableOf("destinations", words[1], near) + "?"
			}
		}
		return "write " + variableOf("destinations", "NAME", "KEY") + " with a NAME of one word, as in " + variableOf("destinations", "s3", "url")
	}
	known := slices.DeleteFunc(namesOf(topKeys), func(key string) bool { return !isTopValue(key) })
	for _, name := range namesOf(withStoreTables(flowKeys)) {
		members, isTable := e.tables[name]
		if !isTable {
			known = append(known, name)
		}
		for _, member := range members {
			known = append(known, name+"_"+member)
		}
	}
	if near := nearest(key, append(known, "flow")); near != "" {
		return "did you mean " + variableOf(near) + "?"
	}
	return "it names no key of the config; correct it, or unset it"
}
