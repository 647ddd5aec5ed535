package problem

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// A Step is an operation that a person may ask for next, or an option to add to the same request.
// It is given to [Error.Then] or [Error.With] as an argument, and reads there as the command line spells it.
type Step struct {
	// Action is empty for the request that failed.
	Action string `json:"action,omitempty"`
	// Options are members of a request, such as "last_good" or "at=2026-12-25T02:40:00Z".
	Options []string `json:"options,omitempty"`
	// Target is the arguments by which a command names the flow.
	Target []string `json:"-"`
	// Text is the words by which a message names the step, so that a page can put a button there.
	// It is empty until the step is stored or reworded.
	Text string `json:"text,omitempty"`
}

// MarshalJSON always gives the Text, since the Target is left out.
func (s Step) MarshalJSON() ([]byte, error) {
	type members Step
	s.Text = s.String()
	return json.Marshal(members(s))
}

// Option returns the step of repeating a request with an option.
func Option(name string) Step { return Step{Options: []string{name}} }

// String returns a command that can be pasted into a shell, or the flag alone.
func (s Step) String() string {
	if s.Text != "" {
		return s.Text
	}
	var flags []string
	for _, option := range s.Options {
		name, value, hasValue := strings.Cut(option, "=")
		if flags = append(flags, "--"+strings.ReplaceAll(name, "_", "-")); hasValue {
			flags = append(flags, value)
		}
	}
	if s.Action == "" {
		return Quote(flags...)
	}
	return Command(slices.Concat([]string{s.Action}, s.Target, flags)...)
}

// A Text is a message with the steps that it names. As an argument of a format, it passes them on.
type Text struct {
	Message string
	Steps   []Step
}

// Textf formats a Text.
func Textf(format string, args ...any) Text { return Text{fmt.Sprintf(format, args...), StepsIn(args)} }

func (t Text) String() string { return t.Message }

// Advice returns what to do next or, if the problem does not say, the fallback.
func (e *Error) Advice(fallback string) Text {
	next := cmp.Or(e.Next, fallback)
	return Text{next, slices.DeleteFunc(slices.Clone(e.Steps), func(s Step) bool { return !strings.Contains(next, s.String()) })}
}

// StepsIn returns the steps among the arguments of a format.
func StepsIn(args []any) (steps []Step) {
	for _, arg := range args {
		switch arg := arg.(type) {
		case Step:
			steps = append(steps, arg)
		case Text:
			steps = append(steps, arg.Steps...)
		}
	}
	return steps
}

// Reword returns text with each of its steps in other words.
func Reword(text string, steps []Step, word func(Step) string) string {
	// The longest goes first, since one command can begin with another.
	steps = slices.SortedFunc(slices.Values(steps), func(a, b Step) int { return len(b.String()) - len(a.String()) })
	var pairs []string
	for _, step := range steps {
		pairs = append(pairs, step.String(), word(step))
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// Reworded returns the problem for a reader who has no command line.
func (e *Error) Reworded(word func(Step) string) *Error {
	if e == nil {
		return nil
	}
	other, named := *e, slices.Concat(e.named, e.Steps) // a stored problem has only its Steps
	other.Message, other.Next, other.Evidence = Reword(e.Message, named, word), Reword(e.Next, named, word), nil
	for _, line := range e.Evidence {
		other.Evidence = append(other.Evidence, Reword(line, named, word))
	}
	return &other
}
