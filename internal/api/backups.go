package api

import (
	"net/http"

	"github.com/cdckeep/cdckeep/internal/backup"
	"github.com/cdckeep/cdckeep/internal/flow"
)

type backupRequest struct {
	Pin    string `json:"pin"`
	Reason string `json:"reason"`
}

type pinRequest struct {
	Label string `json:"label"`
}

type pruneRequest struct {
	DryRun bool `json:"dry_run"`
	Adopt  bool `json:"adopt"`
}

type verifyReply struct {
	Backups []backup.Copy `json:"backups"`
}

func (s server) listBackups(r *http.Request, f *flow.Flow) (any, error) {
	limit, err := limitOf(r)
	if err != nil {
		return nil, err
	}
	listing := s.service.List(r.Context(), f)
	listing.Backups = newestBackups(listing.Backups, limit)
	return listing, nil
}

// newestBackups returns all the copies of the first few backups.
func newestBackups(copies []backup.Copy, limit int) []backup.Copy {
	names := map[string]bool{}
	for i, b := range copies {
		if names[b.Name] = true; len(names) > limit {
			return copies[:i]
		}
	}
	return copies
}

func (s server) backUp(r *http.Request, f *flow.Flow) (any, error) {
	var request backupRequest
	if err := readBody(r, &request); err != nil {
		return nil, err
	}
	result, err := s.service.Backup(r.Context(), f, backup.Options{Reason: request.Reason, Pin: request.Pin}, actor(r))
	result.Break = forClient(result.Break)
	if err != nil && len(result.Locations) > 0 {
		return partial{result, err}, nil
	}
	return result, err
}

func (s server) verify(r *http.Request, f *flow.Flow) (any, error) {
	copies, err := s.service.Verify(r.Context(), f)
	reply := verifyReply{append([]backup.Copy{}, copies...)}
	if err != nil && len(copies) > 0 {
		return partial{reply, err}, nil
	}
	return reply, err
}

func (s server) prune(r *http.Request, f *flow.Flow) (any, error) {
	var request pruneRequest
	if err := readBody(r, &request); err != nil {
		return nil, err
	}
	if request.DryRun {
		updateJob(r, func(j *job) { j.Action = "plan of a prune" })
	}
	pruned, err := s.service.Prune(r.Context(), f, backup.PruneOptions{DryRun: request.DryRun, Adopt: request.Adopt})
	if err != nil && len(pruned.Decisions) > 0 {
		return partial{pruned, err}, nil
	}
	return pruned, err
}

func (s server) downloadBackup(r *http.Request, f *flow.Flow) (any, error) {
	blob, err := s.service.Download(r.Context(), f, r.PathValue("backup"), r.URL.Query().Get("destination"))
	return download{blob}, err
}

func (s server) pin(r *http.Request, f *flow.Flow) (any, error) {
	var request pinRequest
	if err := readBody(r, &request); err != nil {
		return nil, err
	}
	return pinReply(s.service.Pin(r.Context(), f, r.PathValue("backup"), request.Label, actor(r)))
}

func (s server) unpin(r *http.Request, f *flow.Flow) (any, error) {
	return pinReply(s.service.Unpin(r.Context(), f, r.PathValue("backup"), actor(r)))
}

func (s server) adopt(r *http.Request, f *flow.Flow) (any, error) {
	var request backup.AdoptRequest
	if err := readBody(r, &request); err != nil {
		return nil, err
	}
	adopted, err := s.service.Adopt(r.Context(), f, request, actor(r))
	adopted.Break = forClient(adopted.Break)
	return adopted, err
}

func pinReply(copies []backup.Copy, err error) (any, error) {
	if err != nil && len(copies) > 0 {
		return partial{map[string]any{"backups": copies}, err}, nil
	}
	return copies, err
}
