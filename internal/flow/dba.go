package flow

import (
	"strings"

	"github.com/cdckeep/cdckeep/validate"
)

// A DBA stands in for a source that cannot be asked: a person runs a query, and passes the answer back.
type DBA interface {
	// Ask returns the question for an entry's database. The slot is PostgreSQL's, or empty if it is not known.
	Ask(entry validate.Entry, slot string) (Question, error)
	// Answer returns a source that has the ends which were found.
	Answer(entry validate.Entry, oldest, newest string) (Source, error)
}

// A Question is the query that finds the ends of a source's log.
type Question struct {
	Connector string `json:"connector"`
	Query     string `json:"query"`
	// The examples show the form of an answer.
	Oldest string `json:"example_oldest"`
	Newest string `json:"example_newest"`
}

// Comment returns what starts a comment in the query's language.
func (q Question) Comment() string {
	marker, _, _ := strings.Cut(q.Query, " ") // each query opens with one
	return marker
}
