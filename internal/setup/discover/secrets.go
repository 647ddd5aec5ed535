package discover

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cdckeep/cdckeep/internal/setup/compose"
)

var (
	// upperName is stricter than a variable's name, so that a password that only looks like a reference is not shown.
	upperName = lazyRegexp(`^[A-Z_][A-Z0-9_]{0,99}$`)
	notInName = regexp.MustCompile(`[^A-Z0-9]+`)
)

// A given is a part of a login as the settings have it, with its references.
type given struct {
	text string
	key  string // empty for a part of a URL
	what string // says where to find it
}

// A value is text that may be shown, or else a token for an environment variable.
type value struct {
	text     string
	variable string // the connector's own, if it has one, until nameVariables has run
	fallback string // the end of a name that is made up
	account  string // values with the same fallback and account are equal
	what     string
}

func (v *value) isToken() bool { return v.fallback != "" }

func (v *value) String() string {
	if v.isToken() {
		return "{env." + v.variable + "}"
	}
	return v.text
}

func (v *value) inURL() string {
	if v.isToken() {
		return v.String()
	}
	return strings.ReplaceAll(escapeOption(v.text), "+", "%20")
}

// setting is zero for a key that is absent or empty.
func (r *storeReader) setting(key string) given {
	if key == "" || r.setup.values[key] == "" {
		return given{}
	}
	return given{text: r.setup.values[key], key: key, what: "the value of " + key}
}

// logIn shows the user if that is written out, and never the password.
func (r *storeReader) logIn(address string, user, password given, label string) {
	account := r.scope + " " + sameHost(address) + " " + user.text
	switch e := r.setup.values.substitute(user.text, r.setup.kind == serverKind, loginKey); {
	case e.fault(e.text) != nil, len(e.assumed) > 0, strings.Contains(e.text, ":"):
		account += r.setup.path // another process may give that reference another value
		r.user = r.secret(user, account, label+"_USER")
	case e.text != "":
		r.user, account = &value{text: e.text}, account+" "+e.text
	}
	r.password = r.secret(password, account, label+"_PASSWORD")
}

// secret returns a token, named after the last variable that the value passes through. It is nil for an empty value.
func (r *storeReader) secret(g given, account, fallback string) *value {
	values := r.setup.values
	v := &value{variable: values.variableOf(g.key), fallback: fallback, account: account, what: g.what}
	for range maxExpansions {
		if g.text == "" {
			return nil
		}
		if !strings.HasPrefix(g.text, "${") || closingBrace(g.text) != len(g.text)-1 {
			break
		}
		name, rest, _ := strings.Cut(g.text[2:len(g.text)-1], ":")
		text, defined := values[name]
		switch unset := compose.Unset("${" + name + "}"); {
		case defined:
			name = values.variableOf(name)
		case unset != "":
			name = unset
		case name == "env" && r.setup.kind != serverKind: // Connect's config provider
			name = rest
		case strings.Contains(name, ".") && r.setup.kind == serverKind:
			name = variableFor(name)
		}
		if upperName().MatchString(name) {
			v.variable = name
		}
		if g.text = text; !defined {
			break
		}
	}
	return v
}

func variableFor(key string) string {
	return strings.Trim(notInName.ReplaceAllString(strings.ToUpper(key), "_"), "_")
}

// variableOf returns the environment variable that has set a key, or "".
func (s settings) variableOf(key string) string {
	for _, name := range []string{variableFor(key), variableFor(strings.Replace(key, serverPrefix, extensionPrefix, 1))} {
		if text, ok := s[name]; ok && text == s[key] && upperName().MatchString(name) {
			return name
		}
	}
	return ""
}

func (s *serverStore) tokens() (tokens []*value) {
	values := []*value{s.user, s.password}
	for _, f := range s.fields {
		values = append(values, f.value)
	}
	for _, v := range values {
		if v != nil && v.isToken() {
			tokens = append(tokens, v)
		}
	}
	return tokens
}

// nameVariables gives each token a variable, and says which to set. Two containers may give one name
// different values, so a name is shared only where no server could be sent the password of another.
func (r *Result) nameVariables() {
	type use struct {
		setup *setup
		value
	}
	uses := map[string]use{}
	for i := range r.Flows {
		f := &r.Flows[i]
		prefix := strings.TrimLeft(variableFor(f.Name), "0123456789_")
		for _, store := range f.stores {
			for _, token := range store.tokens() {
				base := strings.TrimPrefix(prefix+"_"+cmp.Or(token.variable, token.fallback), "_")
				name := cmp.Or(token.variable, base)
				for n := 1; ; n++ {
					other, taken := uses[name]
					if !taken {
						uses[name] = use{store.setup, *token}
					}
					if !taken || other.account == token.account && other.fallback == token.fallback ||
						other.setup == store.setup && other.variable == token.variable && token.variable != "" {
						break
					}
					if name = base; n > 1 {
						name += "_" + strconv.Itoa(n)
					}
				}
				if token.variable = name; !slices.Contains(f.Variables, name) {
					f.Variables = append(f.Variables, name)
					r.Notes = append(r.Notes, Note{
						Code: "set-variable", Flow: f.Name, Path: store.setup.path,
						Message: "set " + name + ", for the daemon and in your shell, to " + token.what,
					})
				}
			}
		}
	}
}
