package api

import (
	"context"
	"crypto/rand"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/service"
	"github.com/cdckeep/cdckeep/internal/work"
)

const keptJobs = 50 // of those that have ended

// A job is the work of one request, which goes on if its client goes away.
type job struct {
	ID       string         `json:"id"`
	Action   string         `json:"action"`
	Flow     string         `json:"flow,omitempty"`
	Target   *flow.Address  `json:"target,omitempty"` // unless it is a flow of the config
	Who      string         `json:"who"`
	Started  time.Time      `json:"started"`
	Finished time.Time      `json:"finished,omitzero"`
	Bytes    int64          `json:"bytes"`          // read and written so far
	Step     string         `json:"step,omitempty"` // the last that it has reported
	Error    *problem.Error `json:"error,omitempty"`

	// Of a batch: how many flows it has, how many have ended, and how many of those have failed.
	Total   int                 `json:"total,omitempty"`
	Ended   int                 `json:"ended,omitempty"`
	Failed  int                 `json:"failed,omitempty"`
	Results []service.BatchItem `json:"results,omitempty"`
}

type jobs struct {
	lifetime context.Context

	mu  sync.Mutex
	all []*job // oldest first
}

type updateKey struct{}

// updateJob alters the job of a request, if it has one.
func updateJob(r *http.Request, alter func(*job)) {
	if update, ok := r.Context().Value(updateKey{}).(func(func(*job))); ok {
		update(alter)
	}
}

func (js *jobs) track(action string, handle func(*http.Request, *flow.Flow) (any, error)) func(*http.Request, *flow.Flow) (any, error) {
	return func(r *http.Request, f *flow.Flow) (any, error) {
		j := &job{Action: action, Flow: f.Name}
		if f.Address != (flow.Address{}) {
			j.Target = &f.Address
		}
		return js.run(r, j, func(r *http.Request) (any, error) { return handle(r, f) })
	}
}

func (js *jobs) run(r *http.Request, j *job, handle endpoint) (result any, err error) {
	update := func(alter func(*job)) {
		js.mu.Lock()
		defer js.mu.Unlock()
		alter(j)
	}
	j.ID, j.Who, j.Started = strings.ToLower(rand.Text()[:10]), actor(r).Name, time.Now().UTC()
	update(func(j *job) { js.all = append(js.all, j) })
	defer update(func(j *job) {
		if j.Finished, j.Error = time.Now().UTC(), forClient(problem.From(err)); err == nil {
			if reply, ok := result.(partial); ok {
				j.Error = forClient(problem.From(reply.err))
			}
		}
		js.forgetOld()
	})
	defer work.Recover(&err)

	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), workLimit)
	defer cancel()
	defer context.AfterFunc(js.lifetime, cancel)()
	ctx = work.OnProgress(ctx, func(bytes int64) { update(func(j *job) { j.Bytes += bytes }) })
	return handle(r.WithContext(context.WithValue(ctx, updateKey{}, update)))
}

func (js *jobs) forgetOld() {
	surplus := len(js.all) - keptJobs
	js.all = slices.DeleteFunc(js.all, func(j *job) bool {
		surplus--
		return surplus >= 0 && !j.Finished.IsZero()
	})
}

// list leaves out the results of batches, since a page asks for it every few seconds.
func (js *jobs) list(*http.Request) (any, error) {
	js.mu.Lock()
	defer js.mu.Unlock()
	listed := []job{}
	for _, j := range slices.Backward(js.all) {
		listed = append(listed, *j)
		listed[len(listed)-1].Results = nil
	}
	return listed, nil
}

func (js *jobs) show(r *http.Request) (any, error) {
	js.mu.Lock()
	defer js.mu.Unlock()
	for _, j := range js.all {
		if j.ID == r.PathValue("id") {
			return *j, nil
		}
	}
	return nil, problem.Misuse("job-not-found", "the daemon no longer knows this work: it keeps the last %d, until it restarts", keptJobs).
		Then("see each flow's log and status")
}
