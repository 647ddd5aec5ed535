package backup

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cdckeep/cdckeep/internal/backup/chain"
	"github.com/cdckeep/cdckeep/internal/disk"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/internal/timeline"
	"github.com/cdckeep/cdckeep/internal/work"
)

// rulesVersion goes up when a state that counted as good may no longer, so that no earlier result is repeated.
const rulesVersion = 4

// A fingerprint is what a run's result depended on, and the part of that result which the LastRun lacks.
type fingerprint struct {
	Parts       map[string]state.Fingerprint `json:"stamps"`
	Context     string                       `json:"setting"`
	Position    string                       `json:"position"`
	Pinned      bool                         `json:"pinned,omitempty"`
	FormerFlows []string                     `json:"former_flows,omitempty"`
}

// setFingerprint records what this run's result depends on, if there is nothing else to say of the run.
func (r *run) setFingerprint(seen timeline.Observation, copies []Copy) {
	flawed := func(b Copy) bool { return !b.Good || !b.Holds(seen.Point.Snapshot) }
	if len(r.result.Warnings) > 0 || !r.chain.Searched || r.result.Break != nil || len(copies) < len(r.catalogs) || slices.ContainsFunc(copies, flawed) {
		return
	}
	var versions []string
	for _, read := range r.catalogs {
		catalog := read()
		if slices.ContainsFunc(catalog.Backups, Copy.misdated) {
			return // it is dated in the future, and will in time pass for the latest
		}
		versions = append(versions, catalogVersion(r.flow, catalog, catalog.objects))
	}
	r.record.Fingerprint = &fingerprint{Parts: seen.Fingerprints, Context: contextSum(r.flow, seen.Version, versions), Position: r.result.Position, Pinned: r.result.Pinned, FormerFlows: r.chain.FormerFlows}
}

// repeatLastResult gives the last run's result again if all that it depended on is as it was.
// Every byte of the state's files is still read, and every destination listed. Any doubt means a full run.
func (r *run) repeatLastResult(ctx context.Context) bool {
	f, last := r.flow, r.record.Fingerprint
	if last == nil || r.options.Pin != "" || len(r.options.Down) > 0 || r.record.BackupSequence == 0 && inFuture(r.record.BackedUp, time.Now()) || r.record.hasNewKeys(f) {
		return false
	}
	if r.stateDiffers = !state.Unchanged(ctx, f, last.Parts); r.stateDiffers {
		return false
	}
	var versions []string
	for _, destination := range f.Destinations {
		objects, err := work.Call(ctx, destination.Location(""), readTimeout, withFormerFolders(destination, last.FormerFlows).List)
		// A listing does not show when an object is archived.
		if err != nil || slices.ContainsFunc(objects, func(o flow.Object) bool { return o.Archivable }) {
			return false
		}
		versions = append(versions, catalogVersion(f, destination, objects))
	}
	if contextSum(f, timeline.Version(f), versions) != last.Context {
		return false
	}

	r.result.Unchanged, r.result.Name, r.result.Size = true, r.record.Backup, r.record.Sizes.Backup
	r.result.Position, r.result.Pinned = last.Position, last.Pinned
	for _, destination := range f.Destinations {
		r.result.Locations = append(r.result.Locations, destination.Location(r.record.Backup))
		r.result.Deliveries[destination.Name] = nil
	}
	return true
}

// FoundSound reports whether the run had nothing to say against the state, and that is still as it was.
func (r LastRun) FoundSound(ctx context.Context, f *flow.Flow) bool {
	return r.Fingerprint != nil && r.CaptureProblem == nil && state.Unchanged(ctx, f, r.Fingerprint.Parts)
}

// contextSum sums up the flow's config, as far as it affects a run, and the versions of its timeline and of each destination.
func contextSum(f *flow.Flow, timelineVersion string, versions []string) string {
	sum := sha256.New()
	fmt.Fprintln(sum, rulesVersion, timelineVersion, f.Host, disk.Versions(chain.Path(f), f.Home.Path(failedPinsFile)))
	for _, history := range f.Histories {
		fmt.Fprintln(sum, history.Location())
	}
	for i, destination := range f.Destinations {
		fmt.Fprintln(sum, destination.Name, destination.Location(""), versions[i])
	}
	return hex.EncodeToString(sum.Sum(nil)[:16])
}

// catalogVersion stays the same for as long as a reading of the destination would.
// It includes the cache, which alone knows of damage that has left a backup's metadata as it was.
func catalogVersion(f *flow.Flow, destination flow.Destination, objects []flow.Object) string {
	lines := make([]string, 0, len(objects)+1)
	for _, object := range objects {
		lines = append(lines, object.Name+" "+object.Version)
	}
	slices.Sort(lines)
	return strings.Join(append(lines, disk.Versions(f.Home.Dir.BinaryCache(destination.Location("")))), "\n")
}
