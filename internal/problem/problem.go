// Package problem gives errors the shape that an on-call engineer needs:
// what happened, the evidence for it, and what to do next.
package problem

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Kind decides the exit code and the HTTP status.
type Kind int

// The kinds of problem.
const (
	Failed  Kind = iota // the work failed, or its input is invalid
	Usage               // the request or the config is wrong
	Refused             // it is not safe to go on now; nothing was changed
)

// An Error is a problem that a person can act on.
type Error struct {
	Kind     Kind     `json:"-"`
	Code     string   `json:"code"`
	Message  string   `json:"message"`
	Evidence []string `json:"evidence,omitempty"`
	Next     string   `json:"next,omitempty"`
	Steps    []Step   `json:"steps,omitempty"` // those that are offered, beginning with Next's
	named    []Step   // all that the text names, such as an option that it refuses
	cause    error
}

// Fail returns a problem of kind Failed. The format may wrap an error with %w.
func Fail(code, format string, args ...any) *Error {
	return newError(Failed, code, fmt.Errorf(format, args...), args...)
}

// Misuse returns a problem of kind Usage.
func Misuse(code, format string, args ...any) *Error {
	return newError(Usage, code, fmt.Errorf(format, args...), args...)
}

// Refuse returns a problem of kind Refused.
func Refuse(code, format string, args ...any) *Error {
	return newError(Refused, code, fmt.Errorf(format, args...), args...)
}

func newError(kind Kind, code string, cause error, args ...any) *Error {
	return &Error{Kind: kind, Code: code, Message: cause.Error(), named: StepsIn(args), cause: cause}
}

// From returns the problem in err, or else err as a plain failure. It is nil for nil.
func From(err error) *Error {
	if err == nil {
		return nil
	}
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	return newError(Failed, "failed", err)
}

// Join returns the first of some errors, with the others as its evidence. It is nil if they all are.
func Join(errs ...error) error {
	var joined *Error
	for _, err := range errs {
		switch {
		case err == nil:
		case joined == nil:
			joined = new(*From(err))
			joined.Evidence = slices.Clone(joined.Evidence)
		default:
			joined = joined.With("also: %v", err)
		}
	}
	if joined == nil {
		return nil
	}
	return joined
}

// With adds a line of evidence.
func (e *Error) With(format string, args ...any) *Error {
	e.Evidence = append(e.Evidence, fmt.Sprintf(format, args...))
	e.Steps, e.named = slices.Concat(e.Steps, StepsIn(args)), slices.Concat(e.named, StepsIn(args))
	return e
}

// Then says what to do next.
func (e *Error) Then(format string, args ...any) *Error {
	e.Next = fmt.Sprintf(format, args...)
	e.Steps, e.named = slices.Concat(StepsIn(args), e.Steps), slices.Concat(e.named, StepsIn(args))
	return e
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.cause }

// Explain returns the message, with the evidence and the next step indented below it. Each is one line,
// whatever file name it holds, except the message about a config: that lists every error in it.
func (e *Error) Explain() string {
	lines := append([]string{e.Message}, e.Evidence...)
	if e.Next != "" {
		lines = append(lines, "next: "+e.Next)
	}
	for i, line := range lines {
		if i > 0 || e.Code != "config" {
			lines[i] = strings.ReplaceAll(line, "\n", `\u000a`)
		}
	}
	return strings.Join(lines, "\n  ")
}

// Command returns a cdckeep command line that can be pasted into a shell.
func Command(args ...string) string { return "cdckeep " + Quote(args...) }

// Quote joins words so that a shell takes them as they are.
func Quote(args ...string) string {
	needsQuotes := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./:=@+,", r)
	}
	var words []string
	for _, arg := range args {
		if !utf8.ValidString(arg) || strings.ContainsFunc(arg, unicode.IsControl) { // neither could be printed as it is
			quoted := strconv.Quote(arg)
			arg = "$'" + strings.ReplaceAll(quoted[1:len(quoted)-1], "'", `\'`) + "'"
		} else if arg == "" || strings.ContainsFunc(arg, needsQuotes) {
			arg = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
		words = append(words, arg)
	}
	return strings.Join(words, " ")
}
