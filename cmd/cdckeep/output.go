package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"
	"unicode/utf8"
)

// visible keeps text from files from acting on the terminal.
type visible struct{ io.Writer }

func (v visible) Write(p []byte) (int, error) {
	_, err := io.WriteString(v.Writer, escapeControls(string(p), "\n\t"))
	return len(p), err
}

// escapeControls writes as JSON does, so that escaped JSON still means the same.
func escapeControls(text, allowed string) string {
	var out strings.Builder
	for i, r := range text {
		switch {
		case r == utf8.RuneError && !strings.HasPrefix(text[i:], string(r)): // not UTF-8, so not JSON either
			fmt.Fprintf(&out, `\x%02x`, text[i])
		case (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) && !strings.ContainsRune(allowed, r):
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// oneLine keeps text from a file from passing for lines of ours.
func oneLine(text string) string { return escapeControls(text, "") }

func (a *app) printf(format string, args ...any) { fmt.Fprintf(a.stdout, format, args...) }

// printText is printf for what --json leaves out.
func (a *app) printText(format string, args ...any) {
	if !a.json {
		a.printf(format, args...)
	}
}

func (a *app) warn(subject string, messages ...string) {
	for _, message := range messages {
		fmt.Fprintf(a.stderr, "%s: warning: %s\n", subject, oneLine(message))
	}
}

func (a *app) printJSON(value any) error {
	a.printed = true
	encoder := json.NewEncoder(a.stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// finish ends a command that has printed its text and its complaints: under --json, it prints the result.
func (a *app) finish(result any, failed bool) error {
	if a.json {
		if err := a.printJSON(result); err != nil {
			return err
		}
	}
	if failed {
		return errReported
	}
	return nil
}

// A table aligns columns. Its last column may be as long as it likes.
type table struct {
	out    io.Writer
	indent string
	rows   [][]string
}

func (t *table) row(cells ...string) { t.rows = append(t.rows, cells) }

// facts adds a labelled row for each value that is not empty.
func (t *table) facts(label string, values ...string) {
	for _, value := range values {
		if value != "" {
			t.row(label, value)
		}
	}
}

func (t *table) print() {
	var text strings.Builder
	aligned := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, cells := range t.rows {
		for i := range cells {
			cells[i] = oneLine(cells[i])
		}
		fmt.Fprintln(aligned, t.indent+strings.Join(cells, "\t"))
	}
	_ = aligned.Flush()
	for line := range strings.Lines(text.String()) {
		fmt.Fprintln(t.out, strings.TrimRight(line, " \n"))
	}
}

func formatTime(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func formatAge(t time.Time) string {
	switch age := time.Since(t); {
	case t.IsZero():
		return "never"
	case age < -time.Minute:
		return "in the future"
	case age < 2*time.Minute:
		return fmt.Sprintf("%ds ago", max(0, int(age.Seconds())))
	case age < 2*time.Hour:
		return fmt.Sprintf("%dm ago", int(age.Minutes()))
	case age < 48*time.Hour:
		return fmt.Sprintf("%dh ago", int(age.Hours()))
	default:
		return fmt.Sprintf("%dd ago", int(age.Hours()/24))
	}
}

func yesNo(b bool) string {
	if b {
		return "yes"
	}
	return "no"
}
