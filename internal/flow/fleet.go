package flow

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/statedir"
)

// A Fleet is everything that one config file describes.
type Fleet struct {
	Flows          []*Flow // sorted by name
	Resolver       Resolver
	StandardFolder func(path string) NamedDestination // opens a local folder for standard backups
	DBA            DBA
	StateDir       statedir.Dir
	PruneSchedule  Schedule
	VerifySchedule Schedule
	Webhooks       []string // URLs that may hold secrets
	Heartbeat      string   // the same; empty when off
	ConfigPath     string   // empty for the environment
	ConfigVersion  string   // the file's disk.Versions, from before it was read
	Concurrency    int
	HTTP           HTTP
}

// HTTP says where and how the daemon serves.
type HTTP struct {
	Listen          string // empty when HTTP is off
	ProbeListen     string // serves only the liveness and readiness routes; empty when off
	TLSCert, TLSKey string
	AllowedHosts    []string
}

// Resolve returns the target at an address.
func (f *Fleet) Resolve(ctx context.Context, address Address) (*Flow, error) {
	if address.Flow == "" {
		return f.Resolver.Resolve(ctx, address)
	}
	found, err := f.Find(address.Flow)
	if err != nil {
		return nil, err
	}
	return f.Resolver.Guarded(ctx)(found)
}

// Find returns the flow of the given name.
func (f *Fleet) Find(name string) (*Flow, error) {
	names := make([]string, len(f.Flows))
	for i, flow := range f.Flows {
		if names[i] = flow.Name; flow.Name == name {
			return flow, nil
		}
	}
	return nil, NotFound("flow", name, names)
}

// NotFound says that the config has nothing of that kind and name, and offers the near miss.
func NotFound(kind, name string, known []string) error {
	failure := problem.Misuse(kind+"-not-found", "the config has no %s %q", kind, name)
	distance := func(other string) int {
		return levenshtein.ComputeDistance(strings.ToLower(other), strings.ToLower(name))
	}
	if len(known) > 0 {
		nearest := slices.MinFunc(known, func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
		if distance(nearest) <= max(2, len(name)/3) {
			failure = failure.With("did you mean %q?", nearest)
		}
	}
	return failure.Then("see what there is with: %s", CheckConfig)
}
