package api

import (
	"net/http"

	"github.com/cdckeep/cdckeep/internal/change"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/service"
)

// A planRequest names a file by its upload, never by a path.
type planRequest struct {
	service.ChangeRequest
	Upload string `json:"upload"`
}

func (s server) withUpload(request planRequest) (_ service.ChangeRequest, err error) {
	switch {
	case request.Upload == "":
	case request.Action != change.ActionRestore:
		err = problem.Misuse("bad-request", "only a restore takes an upload").Then("see docs/openapi.yaml")
	default:
		request.File, err = s.uploadPath(request.Upload)
	}
	return request.ChangeRequest, err
}

// A changeRequest repeats the request for its plan, so the daemon holds nothing between the two calls.
type changeRequest struct {
	planRequest
	service.Approval
}

func (s server) planChange(r *http.Request, f *flow.Flow) (any, error) {
	var request planRequest
	if err := readBody(r, &request); err != nil {
		return nil, err
	}
	wanted, err := s.withUpload(request)
	if err != nil {
		return nil, err
	}
	plan, err := s.service.Plan(r.Context(), f, wanted)
	if err != nil {
		return nil, err
	}
	rewordRemarks(plan.Warnings)
	rewordRemarks(plan.Notes)
	return plan, plan.Close()
}

func (s server) applyChange(r *http.Request, f *flow.Flow) (any, error) {
	var request changeRequest
	if err := readBody(r, &request); err != nil {
		return nil, err
	}
	updateJob(r, func(j *job) { j.Action = string(request.Action) })
	if err := s.service.Admit(r.Context(), f, request.Approval); err != nil {
		return nil, err
	}
	if request.PlanID == "" {
		return nil, problem.Misuse("bad-request", "a change needs the plan_id of its plan").Then("post the same request to .../plans first")
	}
	wanted, err := s.withUpload(request.planRequest)
	if err != nil {
		return nil, err
	}
	result, err := s.service.Apply(r.Context(), f, wanted, request.Approval, actor(r))
	log := s.log.With("flow", f.Name, "action", request.Action, "client", r.RemoteAddr, "who", actor(r).Name)
	if err != nil {
		log.Warn("change failed", "code", problem.From(err).Code, "error", err, "evidence", problem.From(err).Evidence)
	}
	if !result.Applied {
		return nil, err
	}
	log.Info("changed", "standard_backup", result.Standard)
	rewordRemarks(result.Plan.Warnings)
	rewordRemarks(result.Plan.Notes)
	if rewordRemarks(result.Warnings); err != nil {
		return partial{result, err}, nil
	}
	return result, nil
}

func (s server) readLog(r *http.Request, f *flow.Flow) (any, error) {
	return s.service.Log(r.Context(), f)
}
