package api

import (
	"net/http"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/service"
)

func (s server) askSource(r *http.Request, f *flow.Flow) (any, error) {
	var answer service.Answer
	if err := readBody(r, &answer); err != nil {
		return nil, err
	}
	var result service.CheckResult
	var err error
	if answer == (service.Answer{}) {
		result, err = s.service.Check(r.Context(), f, nil)
	} else {
		result, err = s.service.CheckAnswer(r.Context(), f, s.fleet().DBA, answer)
	}
	result.Problem = forClient(result.Problem)
	return result, err
}

func (s server) readQuery(r *http.Request, f *flow.Flow) (any, error) {
	return s.service.Question(r.Context(), f, s.fleet().DBA, r.URL.Query().Get("entry"))
}

func (s server) listNext(r *http.Request, f *flow.Flow) (any, error) {
	request := service.NextRequest{Count: 1}
	if err := readBody(r, &request); err != nil {
		return nil, err
	}
	result, err := s.service.Next(r.Context(), f, request)
	result.Problem = forClient(result.Problem)
	return result, err
}
