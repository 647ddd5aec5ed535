package api

import (
	"net/http"

	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/service"
)

type batchPlanRequest struct {
	service.BatchRequest
	Flows []string `json:"flows"`
}

type batchRunRequest struct {
	service.BatchRequest
	Items []plannedItem `json:"items"`
}

type plannedItem struct {
	Flow   string `json:"flow"`
	PlanID string `json:"plan_id"`
}

func errNoFlows() error {
	return problem.Misuse("bad-request", "a batch needs at least one flow").Then("name the flows; GET /flows can select them")
}

func (s server) planBatch(r *http.Request) (any, error) {
	var request batchPlanRequest
	if err := readBody(r, &request); err != nil {
		return nil, err
	}
	if len(request.Flows) == 0 {
		return nil, errNoFlows()
	}
	items, err := s.service.PlanBatch(r.Context(), s.fleet(), request.Flows, request.BatchRequest)
	return itemsForClient(items), err
}

func (s server) runBatch(r *http.Request) (any, error) {
	var request batchRunRequest
	if err := readBody(r, &request); err != nil {
		return nil, err
	}
	var planned []service.BatchItem
	for _, item := range request.Items {
		planned = append(planned, service.BatchItem{Flow: item.Flow, PlanID: item.PlanID})
	}
	if len(planned) == 0 {
		return nil, errNoFlows()
	}
	return s.jobs.run(r, &job{Action: request.Action, Total: len(planned)}, func(r *http.Request) (any, error) {
		results, err := s.service.RunBatch(r.Context(), s.fleet(), planned, request.BatchRequest, actor(r), func(item service.BatchItem) {
			s.touched(item.Flow)
			updateJob(r, func(j *job) {
				if j.Ended++; item.State == service.Failed {
					j.Failed++
				}
			})
		})
		results = itemsForClient(results)
		updateJob(r, func(j *job) { j.Results = results })
		s.log.Info("batch ended", "action", request.Action, "flows", len(planned), "who", actor(r).Name)
		return results, err
	})
}

func itemsForClient(items []service.BatchItem) []service.BatchItem {
	for i := range items {
		items[i].Error = forClient(items[i].Error)
		rewordRemarks(items[i].Warnings)
	}
	return items
}
