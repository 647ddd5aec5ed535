package validate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cdckeep/cdckeep/internal/words"
)

// Severity says whether a finding makes its file invalid.
type Severity string

const (
	// SeverityError marks what would stop or mislead a connector.
	SeverityError Severity = "error"
	// SeverityWarning marks what an operator should know about a usable file.
	SeverityWarning Severity = "warning"
)

// Finding is one problem in a file. Message and Hint are safe to print on a terminal.
type Finding struct { //nolint:errname // a finding may be a mere warning
	Severity Severity `json:"severity"`
	// Code names the kind of problem and never changes between versions.
	Code    string `json:"code"`
	Message string `json:"message"`
	// Hint says what to do next.
	Hint string `json:"hint,omitempty"`
	// File is the member of a backup that has the problem.
	File string `json:"file,omitempty"`
	// Entry, Line and Column count from 1, and are 0 where they do not apply.
	// In an offset file, Line and Column point into the entry's value.
	// Column counts characters, not bytes.
	Entry  int `json:"entry,omitempty"`
	Line   int `json:"line,omitempty"`
	Column int `json:"column,omitempty"`
}

// Error returns the message after as much of its place as is known, as in
// "line 3, column 7: message". It leaves out the hint.
func (f Finding) Error() string {
	var place []string
	if f.File != "" {
		place = append(place, words.Printable(f.File))
	}
	if f.Entry > 0 {
		place = append(place, fmt.Sprint("entry ", f.Entry))
	}
	if f.Line > 0 {
		place = append(place, fmt.Sprint("line ", f.Line))
	}
	if f.Column > 0 {
		place = append(place, fmt.Sprint("column ", f.Column))
	}
	if len(place) == 0 {
		return f.Message
	}
	return strings.Join(place, ", ") + ": " + f.Message
}

// Findings lists problems in the order they were found, except that damage to a backup comes first.
type Findings []Finding

// Err returns the first finding that is an error, or nil.
func (fs Findings) Err() error {
	for _, f := range fs {
		if f.Severity == SeverityError {
			return f
		}
	}
	return nil
}

func failure(code, message, hint string) Finding {
	return Finding{Severity: SeverityError, Code: code, Message: message, Hint: hint}
}

func warning(code, message, hint string) Finding {
	return Finding{Severity: SeverityWarning, Code: code, Message: message, Hint: hint}
}

func unreadable(err error) Finding {
	return failure(codeUnreadable, "cannot read the file: "+words.Printable(err.Error()),
		"check its permissions and the storage that holds it, then try again")
}

// A collector gathers findings. It caps each severity apart, so that a flood
// of warnings cannot hide an error.
type collector struct {
	// file and entry say what is being checked, and are copied to each finding.
	file  string
	entry int

	kept             Findings
	errors, warnings int
	// causes counts the findings that addCause has put first.
	causes int
	// pastLimit says that a limit has made the input invalid, so reading on is wasted.
	pastLimit bool
}

// add records f and reports whether there was room for it.
func (c *collector) add(f Finding) bool {
	count := &c.warnings
	if f.Severity == SeverityError {
		count = &c.errors
		c.pastLimit = c.pastLimit || f.Code == codeLimit
	}
	*count++
	if *count > maxFindings {
		return false
	}
	if f.File == "" {
		f.File = c.file
	}
	if f.Entry == 0 {
		f.Entry = c.entry
	}
	c.kept = append(c.kept, f)
	return true
}

// addCause records an error that may explain the others. It goes before them, even when they have used all the room.
func (c *collector) addCause(f Finding) {
	c.errors++
	if c.causes < maxFindings {
		c.kept = slices.Insert(c.kept, c.causes, f)
		c.causes++
	}
}

// addAt records f at byte at of text. Counting lines costs a pass over the
// text, so only a finding that is kept pays for it.
func (c *collector) addAt(f Finding, text []byte, at int) {
	if c.add(f) {
		last := &c.kept[len(c.kept)-1]
		last.Line, last.Column = locate(text, at)
	}
}

// finish returns r with its findings and its verdict.
func (c *collector) finish(r Report) Report {
	r.Findings, r.Valid = c.list(), c.errors == 0
	return r
}

func (c *collector) list() Findings {
	if omitted := c.errors + c.warnings - len(c.kept); omitted > 0 {
		return append(c.kept, warning(codeMoreFindings,
			fmt.Sprintf("%s not shown", words.Count(omitted, "further finding")), "fix those above, then check again"))
	}
	return c.kept
}
