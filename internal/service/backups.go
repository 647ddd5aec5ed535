package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/cdckeep/cdckeep/internal/backup"
	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/status"
)

// Backup makes sure that every destination has a checked backup of the flow's present state.
func (s *Service) Backup(ctx context.Context, f *flow.Flow, options backup.Options, actor Actor) (backup.Result, error) {
	if len(f.Destinations) == 0 {
		return backup.Result{}, errStandardOnly()
	}
	options.Reason = cmp.Or(options.Reason, "manual")
	return queued(ctx, s, Backups, f, func(ctx context.Context) (backup.Result, error) {
		defer f.Home.Dir.KeepReserve()
		result, err := backup.Take(ctx, f, options)
		if options.Pin != "" && len(result.Locations) > 0 {
			err = problem.Join(err, logPin(f, audit.Pin{Action: "pin", Backup: result.Name, Label: options.Pin}, actor))
		}
		return result, err
	})
}

// CatchUp gives a destination the backups that it missed while it was down.
func (s *Service) CatchUp(ctx context.Context, f *flow.Flow, destination flow.NamedDestination) error {
	return s.Do(ctx, Remote, f, func(ctx context.Context) error { return backup.CatchUp(ctx, f, destination) })
}

// Verify reads every backup in full.
func (s *Service) Verify(ctx context.Context, f *flow.Flow) ([]backup.Copy, error) {
	return queued(ctx, s, Maintenance, f, func(ctx context.Context) ([]backup.Copy, error) {
		recoverPast(ctx, f)
		return backup.Verify(ctx, f)
	})
}

// Prune deletes the backups that retention no longer keeps.
func (s *Service) Prune(ctx context.Context, f *flow.Flow, options backup.PruneOptions) (backup.Pruned, error) {
	return queued(ctx, s, Maintenance, f, func(ctx context.Context) (backup.Pruned, error) { return backup.Prune(ctx, f, options) })
}

// UnnamedTargets returns the offsets that no flow names, but that have standard backups to prune.
func (s *Service) UnnamedTargets(ctx context.Context, fleet *flow.Fleet) ([]*flow.Flow, error) {
	targets, err := backup.UnnamedTargets(ctx, fleet)
	if err != nil {
		return targets, fleet.StateDir.Unusable(err)
	}
	return targets, nil
}

// A Listing is a flow's backups, newest first, and then those of other chains.
type Listing struct {
	Backups  []backup.Copy    `json:"backups"`
	Problems []*problem.Error `json:"problems"` // of the destinations that could not be asked
	Warnings []string         `json:"warnings"`
	Steps    []problem.Step   `json:"steps,omitempty"` // those that the warnings name
	// Unknown is set if an empty list does not mean that there are none.
	Unknown error `json:"-"`
}

// List returns a flow's backups, with what its source last said of each.
func (s *Service) List(ctx context.Context, f *flow.Flow) Listing {
	obstacle := recoverPast(ctx, f).Obstacle
	found := backup.List(ctx, f, backup.All)
	status.AddVerdicts(f, found.Backups)
	listing := Listing{
		Backups: append(found.Backups, found.Others...), Problems: append([]*problem.Error{}, found.Problems...),
		Warnings: []string{},
	}
	for _, other := range found.OtherWriters {
		listing.warn("%s", other.Warning(f))
	}
	if obstacle != nil && len(found.Problems) == 0 {
		listing.warn("%s; see: %s", obstacle.Message, f.Step("status"))
	}
	if len(listing.Backups) == 0 && len(found.Problems) > 0 {
		listing.Unknown = found.Incomplete("the flow's backups", time.Time{})
	}
	for _, offset := range found.OtherOffsets {
		listing.warn("its folder also holds backups of %s, which is not its offset; they are neither listed nor pruned; if the offset has moved, take them over with: %s", offset, f.Step("adopt"))
	}
	return listing
}

func (l *Listing) warn(format string, args ...any) {
	l.Warnings, l.Steps = append(l.Warnings, fmt.Sprintf(format, args...)), append(l.Steps, problem.StepsIn(args)...)
}

// Pin keeps every copy of a backup from retention, and returns those that it reached.
func (s *Service) Pin(ctx context.Context, f *flow.Flow, name, label string, actor Actor) ([]backup.Copy, error) {
	recoverPast(ctx, f)
	copies, err := backup.Pin(ctx, f, name, label)
	if len(copies) > 0 {
		err = problem.Join(err, logPin(f, audit.Pin{Action: "pin", Backup: copies[0].Name, Label: label}, actor))
	}
	return copies, err
}

// Unpin reverses Pin.
func (s *Service) Unpin(ctx context.Context, f *flow.Flow, name string, actor Actor) ([]backup.Copy, error) {
	recoverPast(ctx, f)
	copies, err := backup.Unpin(ctx, f, name)
	if len(copies) > 0 {
		err = problem.Join(err, logPin(f, audit.Pin{Action: "unpin", Backup: copies[0].Name}, actor))
	}
	return copies, err
}

func logPin(f *flow.Flow, pin audit.Pin, actor Actor) error {
	pin.Time, pin.Who = time.Now().UTC(), actor.Name
	if err := audit.AddPin(f.Home, pin); err != nil {
		return problem.Fail("audit-failed", "the %s is made, but the log will not show it: %w", pin.Action, err).Then("make room or give access in %s", f.Home.Path(""))
	}
	return nil
}

// Download opens a backup's zip: the copy in the named destination, or else the first that
// answers, a valid one if there is any. Only what the flow lists can be named.
func (s *Service) Download(ctx context.Context, f *flow.Flow, name, destination string) (flow.Blob, error) {
	found := backup.List(ctx, f, backup.All)
	copies, err := found.Find(name)
	if destination != "" {
		var only backup.Copy
		if only, err = found.FindIn(destination, name); err != nil {
			return nil, err
		}
		copies = []backup.Copy{only}
	} else if valid := slices.DeleteFunc(slices.Clone(copies), func(c backup.Copy) bool { return !c.Valid }); len(valid) > 0 {
		copies = valid
	}
	for _, c := range copies {
		blob, failure := openReadable(ctx, c)
		if failure == nil {
			return blob, nil
		}
		err = problem.Join(err, failure)
	}
	return nil, err
}

// openReadable reads the first byte, since a refusal cannot be reported once a reply has begun.
func openReadable(ctx context.Context, c backup.Copy) (flow.Blob, error) {
	blob, err := c.OpenRaw(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := blob.ReadAt(make([]byte, 1), 0); err != nil && !errors.Is(err, io.EOF) {
		return nil, errors.Join(err, blob.Close())
	}
	return blob, nil
}
