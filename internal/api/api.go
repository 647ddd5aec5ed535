// Package api turns HTTP requests into calls of the service, and says who may make them.
// docs/openapi.yaml describes it.
package api

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/service"
	"github.com/cdckeep/cdckeep/internal/token"
)

// Prefix is the path under which every route lies.
const Prefix = "/api/v1"

type server struct {
	service *service.Service
	fleet   func() *flow.Fleet
	touched func(flowName string)
	log     *slog.Logger
	jobs    *jobs
}

// An endpoint returns what to send: a download, or else any value as JSON.
type endpoint func(*http.Request) (any, error)

// A route is for operators, unless it says otherwise.
type route struct {
	endpoint
	viewers bool
	upload  bool // its body is a file
}

func (s server) routes() map[string]route {
	const target = "/{kind}/{name}"
	anyone := func(e endpoint) route { return route{endpoint: e, viewers: true} }
	operator := func(e endpoint) route { return route{endpoint: e} }
	job := func(action string, handle func(*http.Request, *flow.Flow) (any, error)) route {
		return operator(s.on(s.jobs.track(action, handle)))
	}
	return map[string]route{
		"GET /me":          anyone(showCaller),
		"GET /flows":       anyone(s.listFlows),
		"GET /connections": anyone(func(*http.Request) (any, error) { return s.fleet().Resolver.ListConnections(), nil }),
		"GET /folders":     anyone(func(*http.Request) (any, error) { return s.fleet().Resolver.ListFolders(), nil }),
		"GET /files":       anyone(s.listFiles),
		"GET /jobs":        anyone(s.jobs.list),
		"GET /jobs/{id}":   anyone(s.jobs.show),

		"POST /uploads":     {endpoint: s.receiveUpload, upload: true},
		"POST /batch/plans": operator(s.planBatch),
		"POST /batch/runs":  operator(s.runBatch),

		"GET " + target:                              anyone(s.on(s.show)),
		"GET " + target + "/status":                  anyone(s.on(s.readStatus)),
		"GET " + target + "/log":                     anyone(s.on(s.readLog)),
		"GET " + target + "/timeline":                anyone(s.on(s.readTimeline)),
		"GET " + target + "/query":                   anyone(s.on(s.readQuery)),
		"GET " + target + "/backups":                 anyone(s.on(s.listBackups)),
		"GET " + target + "/backups/{backup}":        operator(s.on(s.downloadBackup)),
		"POST " + target + "/backups":                job("backup", s.backUp),
		"PUT " + target + "/backups/{backup}/pin":    job("pin", s.pin),
		"DELETE " + target + "/backups/{backup}/pin": job("unpin", s.unpin),
		"POST " + target + "/verify":                 job("verify", s.verify),
		"POST " + target + "/prune":                  job("prune", s.prune),
		"POST " + target + "/ack":                    job("ack", s.ack),
		"POST " + target + "/adopt":                  job("adopt", s.adopt),
		"POST " + target + "/check":                  job("check", s.askSource),
		"POST " + target + "/changes":                job("change", s.applyChange),
		"POST " + target + "/next":                   operator(s.on(s.listNext)),
		"POST " + target + "/plans":                  operator(s.on(s.planChange)),
	}
}

// New returns the handler of everything under Prefix. Work outlives its request, but not ctx.
// fleet gives the config now in force, and touched is told of each flow that a request may have changed.
func New(ctx context.Context, operations *service.Service, fleet func() *flow.Fleet, touched func(flowName string), log *slog.Logger) http.Handler {
	s := server{operations, fleet, touched, log, &jobs{lifetime: ctx}}
	s.removeUploads()
	mux := http.NewServeMux()
	for pattern, r := range s.routes() {
		mux.Handle(pattern, r)
	}
	mux.Handle("/", route{endpoint: noRoute, viewers: true})
	return sameOrigin(requireToken(&token.Checker{Dir: fleet().StateDir}, http.StripPrefix(Prefix, mux)))
}

func noRoute(r *http.Request) (any, error) {
	return nil, problem.Misuse("route-not-found", "there is no route %s %s", r.Method, Prefix+r.URL.Path).Then("see docs/openapi.yaml")
}

// on resolves a request's target through the same checks as the command line's.
func (s server) on(handle func(*http.Request, *flow.Flow) (any, error)) endpoint {
	return func(r *http.Request) (any, error) {
		var address flow.Address
		switch name := r.PathValue("name"); r.PathValue("kind") {
		case "flows":
			address.Flow = name
		case "connections":
			address.Connection = name
		case "files":
			address = folderAddress(r)
			address.File = name
		default:
			return noRoute(r)
		}
		f, err := s.fleet().Resolve(r.Context(), address)
		if err != nil {
			return nil, err
		}
		if r.Method != http.MethodGet {
			defer s.touched(f.Name)
		}
		return handle(r, f)
	}
}

func folderAddress(r *http.Request) flow.Address {
	return flow.Address{Dir: r.URL.Query().Get("dir"), AppData: r.URL.Query().Get("app_data")}
}

func (s server) listFlows(r *http.Request) (any, error) {
	query := r.URL.Query()
	flows, err := s.service.Select(r.Context(), s.fleet().Flows, service.Selection{Match: query["match"], Problem: query["problem"], Search: query.Get("search")})
	return s.service.Status(r.Context(), flows), err
}

func (s server) listFiles(r *http.Request) (any, error) {
	return s.fleet().Resolver.ListFiles(r.Context(), folderAddress(r))
}

func (s server) show(r *http.Request, f *flow.Flow) (any, error) {
	return s.service.Show(r.Context(), f)
}

// readStatus gives that of the flow whose state the target is.
func (s server) readStatus(r *http.Request, f *flow.Flow) (any, error) {
	if f.Address != (flow.Address{}) {
		return nil, problem.Misuse("flow-not-found", "no flow of the config names this offset, so it has no status").Then("add a flow for it")
	}
	return s.service.Status(r.Context(), []*flow.Flow{cmp.Or(f.Whole, f)})[0], nil
}
