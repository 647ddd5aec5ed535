package discover

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/cdckeep/cdckeep/internal/setup/compose"
)

const (
	maxExpansions = 64 // ends a cycle of references
	// valueFrom stands for a variable whose Secret or ConfigMap was not found.
	valueFrom = "${valueFrom}"

	loginWords = `(?i)pass|pwd|secret|token|credential|jaas|(access|api|private).?key`
)

var (
	plainName = lazyRegexp(`^[\w.-]{1,80}$`)
	secretKey = regexp.MustCompile(loginWords + `|[._]key$|connection.?string|ur[il]$`)
	// loginKey is secretKey for the settings of a store, which are keys and URLs themselves.
	loginKey = regexp.MustCompile(loginWords)
	// swallowedLine is what a stray backslash at the end of a line makes of the next, or a URL with a login.
	swallowedLine = regexp.MustCompile(`(?i)\.[a-z]+\s*=|password\s*[=: ]|(secret|token)\s*[= ]|[._](secret|token|access\.key)[: ]|://[^/]*@`)
	gapMark       = regexp.MustCompile(`\x00(\d+)\x00`)
)

var (
	errSecret     = errors.New("refers to what may be a secret")
	errExpression = errors.New("comes from a config provider or an expression")
	errSwallowed  = errors.New("seems to run on into another setting, or to hold a login")
	errEndless    = errors.New("has a ${...} that never ends")
)

// An expansion is a value with its references replaced. Each that is secret or has no value leaves a gapMark in the text.
type expansion struct {
	text    string
	assumed []string // what fell back on a default
	gaps    map[string]gap
}

type gap struct {
	reference string
	err       error
}

// expand returns a value that may be shown.
func (s settings) expand(text string, quarkus bool) (value string, assumed []string, err error) {
	e := s.substitute(text, quarkus, secretKey)
	if err := e.fault(e.text); err != nil {
		return "", nil, err
	}
	return strings.TrimSpace(e.text), e.assumed, nil
}

// substitute replaces ${key} and, for Quarkus, ${key:default}. It never looks at our environment, which need not be the connector's.
func (s settings) substitute(text string, quarkus bool, secret *regexp.Regexp) expansion {
	e := expansion{gaps: map[string]gap{}}
	for range maxExpansions {
		start := strings.Index(text, "${")
		if start < 0 {
			e.text = text
			return e
		}
		length := closingBrace(text[start:])
		if length < 0 || len(text) > maxPropertiesSize {
			break
		}
		reference := text[start : start+length+1]
		name, fallback, hasFallback := strings.Cut(reference[2:length], ":")
		replacement, defined := s[name]
		switch unset := compose.Unset("${" + name + "}"); {
		case unset != "":
			replacement = e.mark(reference, unsetError(unset))
		case reference == valueFrom:
			replacement = e.mark(reference, errors.New("comes from a Secret or a ConfigMap that was not found; name its manifest as a PATH too"))
		case !plainName().MatchString(name), !quarkus && hasFallback:
			replacement = e.mark(reference, errExpression)
		case secret.MatchString(name):
			replacement = e.mark(reference, errSecret)
		case !defined && !hasFallback:
			replacement = e.mark(reference, fmt.Errorf("depends on ${%s}, which the file does not set", name))
		case !defined:
			replacement, e.assumed = fallback, append(e.assumed, name)
		}
		text = text[:start] + replacement + text[start+length+1:]
	}
	e.text = e.mark("", errEndless)
	return e
}

func (e expansion) mark(reference string, err error) string {
	mark := "\x00" + strconv.Itoa(len(e.gaps)) + "\x00"
	e.gaps[mark] = gap{reference, err}
	return mark
}

// gapIn says why a part of the text has no value, if it has none.
func (e expansion) gapIn(part string) error { return e.gaps[gapMark.FindString(part)].err }

// fault says why a part of the text may not be shown.
func (e expansion) fault(part string) error {
	if err := e.gapIn(part); err != nil || !swallowedLine.MatchString(part) {
		return err
	}
	return errSwallowed
}

// written returns a part of the text with the references back in its gaps.
func (e expansion) written(part string) string {
	return gapMark.ReplaceAllStringFunc(part, func(mark string) string { return e.gaps[mark].reference })
}

// unsetError is about a variable of a Compose file.
func unsetError(name string) error {
	if loginKey.MatchString(name) {
		return errSecret
	}
	return fmt.Errorf("depends on ${%s}, which neither .env nor this shell sets; set it, and run init again", name)
}

func closingBrace(text string) int {
	depth := 0
	for i, r := range text {
		switch r {
		case '{':
			depth++
		case '}':
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return -1
}
