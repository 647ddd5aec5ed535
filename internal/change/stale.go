package change

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/internal/work"
)

// fingerprint counts the log too: two changes can lead back to the same bytes, yet alter what an undo means.
func fingerprint(changes int, recent audit.Log, shot audit.Snapshot) string {
	sum := sha256.New()
	fmt.Fprintln(sum, changes, len(recent.Open()), shot.Files)
	return hex.EncodeToString(sum.Sum(nil)[:12])
}

// readLog returns how many changes the flow's log has, and its end.
func readLog(f *flow.Flow) (changes int, recent audit.Log, err error) {
	outline, err := audit.ReadOutline(f.Home)
	if err == nil {
		recent, err = audit.ReadRecent(f.Home)
	}
	return outline.Count, recent, err
}

// ErrStale is the refusal of a plan for a state that is no longer there.
func ErrStale() *problem.Error {
	return problem.Refuse("changed-meanwhile", "the state has changed since the plan was made").
		Then("make sure that the connector is stopped and that nobody else is at work, then plan the change again")
}

// AlreadyMade refuses a request whose plan has been applied, as when its answer was lost. It is nil for any other.
func AlreadyMade(f *flow.Flow, planID string) error {
	if planID == "" {
		return nil
	}
	briefs, _ := audit.ReadBriefs(f.Home) // the plan reports an unreadable log
	i := slices.IndexFunc(briefs, func(c audit.Brief) bool { return c.PlanID == planID && c.Made })
	if i < 0 {
		return nil
	}
	made, err := audit.ReadAt(f.Home, briefs[i].At)
	if err != nil {
		return err
	}
	return problem.Refuse("already-made", "this plan has been applied already, as %s", describeChange(audit.Change{Intent: made})).
		Then("nothing more is needed; see it with: %s", f.Step("log"))
}

// Continues reports whether this is the plan with that ID, or the same but for where the end of the source's log is now.
func (p *Plan) Continues(id string) bool {
	start, _, _ := strings.Cut(p.ID, "-")
	return strings.HasPrefix(id, p.ID[:strings.LastIndex(p.ID, "-")+1]) || p.toEnd && strings.HasPrefix(id, start+"-")
}

// Stale reports whether the flow has left the state that the plan with this ID was made for.
func Stale(ctx context.Context, f *flow.Flow, planID string) (bool, error) {
	now, err := state.Read(ctx, f)
	if err != nil {
		return false, err
	}
	return staleAt(now, f, planID)
}

func staleAt(now state.State, f *flow.Flow, planID string) (bool, error) {
	changes, recent, err := readLog(f)
	return !strings.HasPrefix(planID, fingerprint(changes, recent, snapshot(now))+"-"), err
}

// stillCurrent need not read parts that show no write: the standard backup holds each against its checksum.
func (p *Plan) stillCurrent(ctx context.Context) (err error) {
	now := p.present
	if !p.unwritten(ctx) {
		if now, err = state.Read(ctx, p.flow); err != nil {
			return err
		}
	}
	switch stale, err := staleAt(now, p.flow, p.ID); {
	case err != nil:
		return err
	case stale:
		return ErrStale()
	case !now.Offset.Modified.Equal(p.present.Offset.Modified):
		return errBeingWritten()
	}
	return nil
}

// unwritten reports whether the flow has the parts that were surveyed, in the same versions. In doubt, it has not.
func (p *Plan) unwritten(ctx context.Context) bool {
	same, _ := work.Call(ctx, p.flow.Offset.Location(), state.Timeout, func(ctx context.Context) (bool, error) {
		parts := append([]state.Part{p.present.Offset.Part}, state.OtherParts(ctx, p.flow)...)
		return slices.EqualFunc(parts, p.present.Parts(), func(part, then state.Part) bool {
			now, err := part.Stat(ctx)
			return err == nil && now.Location() == then.Location() && now.Version == then.Version && (now.Version != "" || !now.Found && !then.Found)
		}), nil
	})
	return same
}
