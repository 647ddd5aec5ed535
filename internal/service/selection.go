package service

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/status"
)

// A Selection picks the flows that fit each of its parts. Within a part, one value that fits is enough.
type Selection struct {
	Match   []string // patterns for the name, with *, ? and [...]
	Problem []string // codes, as status gives them
	Search  string   // words, each of which status says of the flow
}

// IsZero reports whether it asks nothing of a flow.
func (q Selection) IsZero() bool { return len(q.Match)+len(q.Problem) == 0 && q.Search == "" }

// Select returns those of the flows that fit, in the same order.
func (s *Service) Select(ctx context.Context, flows []*flow.Flow, q Selection) ([]*flow.Flow, error) {
	for _, pattern := range q.Match {
		if _, err := path.Match(pattern, ""); err != nil {
			return nil, problem.Misuse("usage", "%q is not a pattern", pattern).Then("use * for any text, ? for one character and [0-9] for one of several")
		}
	}
	flows = slices.DeleteFunc(slices.Clone(flows), func(f *flow.Flow) bool {
		return len(q.Match) > 0 && !slices.ContainsFunc(q.Match, func(pattern string) bool { return matches(pattern, f.Name) })
	})
	if len(q.Problem) == 0 && q.Search == "" {
		return flows, nil
	}
	fitting := map[string]bool{}
	for _, standing := range s.Status(ctx, flows) {
		hasProblem := slices.ContainsFunc(standing.Codes(), func(code string) bool { return slices.Contains(q.Problem, code) })
		fitting[standing.Flow] = (hasProblem || len(q.Problem) == 0) && found(q.Search, standing)
	}
	return slices.DeleteFunc(flows, func(f *flow.Flow) bool { return !fitting[f.Name] }), context.Cause(ctx)
}

func matches(pattern, name string) bool {
	ok, _ := path.Match(strings.ToLower(pattern), strings.ToLower(name))
	return ok
}

// found is the console's search too, which has it again in search.ts so as to answer each keystroke.
func found(search string, standing status.Flow) bool {
	said := append([]string{standing.Flow, standing.Position, "protected"}, standing.Warnings...)
	if !standing.OK {
		said[2] = "needs attention"
	}
	for _, p := range standing.Problems {
		said = append(said, p.Code, p.Message)
	}
	text := strings.ToLower(strings.Join(said, " "))
	for word := range strings.FieldsSeq(strings.ToLower(search)) {
		if isPattern := strings.ContainsAny(word, "*?"); isPattern && !matches(word, standing.Flow) || !isPattern && !strings.Contains(text, word) {
			return false
		}
	}
	return true
}
