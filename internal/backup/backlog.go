package backup

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/cdckeep/cdckeep/internal/backup/chain"
	"github.com/cdckeep/cdckeep/internal/disk"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/internal/timeline"
	"github.com/cdckeep/cdckeep/internal/work"
	"github.com/cdckeep/cdckeep/validate"
)

// A Backlog is what a flow's destinations may lack.
type Backlog int

// The backlogs, the most urgent first.
const (
	NewOffset Backlog = iota // no backup is known to hold the offset
	Unsent                   // another part, a change or a break may be new, or a destination has missed a run
	UpToDate
)

// A delivery is what a run has stored.
type delivery struct {
	Offset     string `json:"offset"`                // its SHA-256; empty if there was none
	Rest       string `json:"rest,omitempty"`        // as restSum gives it; empty unless every destination has it all
	NoPosition bool   `json:"no_position,omitempty"` // so the other parts do not count
}

// ReadBacklog compares the flow with its last run. It asks no destination, and reads
// no part but the offset: it trusts the others if they have not been written to. Any doubt is a backlog.
func ReadBacklog(ctx context.Context, f *flow.Flow) Backlog {
	backlog, err := work.Call(ctx, f.Offset.Location(), state.Timeout, func(ctx context.Context) (Backlog, error) {
		last := ReadLastRun(f).Delivered
		if last == nil {
			return NewOffset, nil
		}
		offset, err := state.Part{Role: validate.RoleOffset, Store: f.Offset}.Read(ctx, nil)
		if err != nil || offset.SHA256 != last.Offset {
			return NewOffset, err
		}
		versions := map[string]string{}
		if !last.NoPosition {
			if versions, err = otherVersions(ctx, f); err != nil {
				return Unsent, err
			}
		}
		if restSum(f, timeline.Version(f), versions) != last.Rest {
			return Unsent, nil
		}
		return UpToDate, nil
	})
	if err != nil {
		return Unsent // a store that fails must not go ahead of those that work
	}
	return backlog
}

// otherVersions returns the version of each history and sidecar, by location.
func otherVersions(ctx context.Context, f *flow.Flow) (map[string]string, error) {
	versions := map[string]string{}
	for _, part := range state.OtherParts(ctx, f) {
		part, err := part.Stat(ctx)
		if err != nil {
			return nil, err
		}
		if versions[part.Location()] = part.Version; !part.Found {
			versions[part.Location()] = state.Absent.Version
		}
	}
	return versions, nil
}

// setDelivered notes a run that has left these copies of the state that it saw.
func (r *run) setDelivered(seen timeline.Observation, copies []Copy, deliveryErr error) {
	d := delivery{Offset: seen.Offset.SHA256, NoPosition: seen.Fingerprints == nil}
	if r.past.Offset == "" || len(copies) == 0 && !d.NoPosition {
		return
	}
	complete, versions := deliveryErr == nil && seen.WriteErr == nil && !r.chain.Uncompared, map[string]string{}
	for location, fingerprint := range seen.Fingerprints {
		if location != r.flow.Offset.Location() {
			complete, versions[location] = complete && fingerprint.Version != "", fingerprint.Version
		}
	}
	if complete {
		d.Rest = restSum(r.flow, seen.Version, versions)
	}
	r.record.Delivered = &d
}

// restSum sums up all but the offset that a run may have to send, and where to.
func restSum(f *flow.Flow, timelineVersion string, versions map[string]string) string {
	sum := sha256.New()
	fmt.Fprintln(sum, timelineVersion, versions, disk.Versions(chain.Path(f), f.Home.Path(failedPinsFile)))
	for _, destination := range f.Destinations {
		fmt.Fprintln(sum, destination.Location(""))
	}
	return hex.EncodeToString(sum.Sum(nil)[:16])
}
