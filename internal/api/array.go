package api

import (
	"encoding/json"
	"io"
	"iter"
	"math"
	"net/http"
	"strconv"

	"github.com/cdckeep/cdckeep/internal/problem"
)

// An array is a reply that is sent as it is read, since it can be long.
type array iter.Seq2[any, error]

func newArray[T any](items iter.Seq2[T, error], limit int) array {
	return func(yield func(any, error) bool) {
		n := 0
		for item, err := range items {
			if n++; !yield(item, err) || n == limit {
				return
			}
		}
	}
}

func limitOf(r *http.Request) (int, error) {
	text := r.URL.Query().Get("limit")
	if text == "" {
		return math.MaxInt, nil
	}
	limit, err := strconv.Atoi(text)
	if err != nil || limit < 1 {
		return 0, problem.Misuse("usage", "limit is %q", text).Then("give a whole number from 1 up, or leave it out")
	}
	return limit, nil
}

func writeArray(w http.ResponseWriter, items array) {
	separator := "["
	for item, err := range items {
		switch failure := problem.From(err); {
		case failure != nil && separator == "[":
			writeError(w, statusOf(failure), failure)
			return
		case failure != nil:
			return // the client sees an array with no end
		case separator == "[":
			begin(w, "application/json", replyLimit)
		}
		_, _ = io.WriteString(w, separator)
		if separator = ","; json.NewEncoder(w).Encode(item) != nil {
			return // the client has gone
		}
	}
	if separator == "[" {
		writeJSON(w, http.StatusOK, []any{})
		return
	}
	_, _ = io.WriteString(w, "]\n")
}
