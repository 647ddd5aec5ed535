package change

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/validate"
)

// A swap is the steps from one state to a target, with all their content staged.
//
// The invariant: a connector can start only from the old set or the new one.
// One part can be replaced atomically. For more, the offset first gives way to
// a fence, which the connector refuses to load, and comes back last. Each step is
// durable before the next begins, so a power cut keeps a prefix of them.
//
// A cluster's offsets cannot hold a fence. There the lack of a history is one,
// since a connector with an offset will not start without: the history goes first, and comes back last.
type swap []flow.Commit

func fence(f *flow.Flow) flow.Content {
	return literal(validate.Fence(problem.Quote(f.Args()...)), flow.Info{})
}

// fenceless reports whether the flow's offset is a cluster's.
func fenceless(f *flow.Flow) bool {
	return !f.Offset.Properties().Fenceable
}

// prepare does all that needs room on disk, and alters nothing that a connector reads.
func prepare(ctx context.Context, f *flow.Flow, present state.State, to target) (swap, error) {
	var parts target
	for _, g := range to {
		if g.role != validate.RoleOffset && g.SHA256 != present.At(g.store.Location()).SHA256 {
			parts = append(parts, g)
		}
	}
	shrinkingFirst(parts, present)
	offset, _ := to.find(f.Offset.Location())
	moves := offset.SHA256 != present.Offset.SHA256
	if fenceless(f) && moves {
		return prepareFenceless(ctx, present, offset, parts)
	}
	several := len(parts) > 1 || len(parts) == 1 && (moves || takesTwoSteps(parts[0], present.At(parts[0].store.Location())))
	fenced := several && !present.Offset.Fenced() && !fenceless(f)
	if fenced || moves {
		parts = append(parts, offset)
	}

	var steps swap
	if fenced {
		step, err := stageFence(ctx, f, offset.Info)
		if err != nil {
			return nil, err
		}
		steps = append(steps, step)
	}
	for _, g := range parts {
		step, err := stage(ctx, g, present.At(g.store.Location()))
		if err != nil {
			return nil, err
		}
		steps = append(steps, step)
	}
	return steps, nil
}

func prepareFenceless(ctx context.Context, present state.State, offset partTarget, companions target) (swap, error) {
	var removals, writes swap
	for _, g := range append(target{offset}, companions...) {
		now := present.At(g.store.Location())
		step, err := stage(ctx, g, now)
		if err != nil {
			return nil, err
		}
		if g.role != validate.RoleOffset && now.Found {
			removals = append(removals, g.store.Remove)
		}
		if g.role == validate.RoleOffset || g.SHA256 != "" {
			writes = append(writes, step)
		}
	}
	return append(removals, writes...), nil
}

func stage(ctx context.Context, g partTarget, now state.Part) (flow.Commit, error) {
	if err := keep(ctx, g.store, now.SHA256); err != nil {
		return nil, err
	}
	if g.SHA256 == "" {
		return g.store.Remove, nil
	}
	commit, err := g.store.Stage(ctx, g.Content)
	if !takesTwoSteps(g, now) {
		return commit, err
	}
	return func(ctx context.Context) error {
		if err := g.store.Remove(ctx); err != nil {
			return err
		}
		return commit(ctx)
	}, err
}

// takesTwoSteps reports whether a part must be removed before it can be written.
func takesTwoSteps(g partTarget, now state.Part) bool {
	return g.store.Properties().Topic != nil && now.Found && g.SHA256 != ""
}

func stageFence(ctx context.Context, f *flow.Flow, like flow.Info) (flow.Commit, error) {
	content := fence(f)
	content.Mode, content.Owner = like.Mode, like.Owner
	commit, err := f.Offset.Stage(ctx, content)
	return func(ctx context.Context) error {
		if err := commit(ctx); err != nil {
			return err
		}
		// Going back from the new set needs the fence once more, perhaps on a full disk.
		return keep(ctx, f.Offset, content.SHA256)
	}, err
}

func keep(ctx context.Context, store flow.Store, sha256 string) error {
	if file := store.Properties().File; file != nil && sha256 != "" {
		return file.Keep(ctx, sha256)
	}
	return nil
}

// commit runs the steps and reads the result back. begun is false only if it is sure that nothing was written.
func (s swap) commit(ctx context.Context, to target) (begun bool, err error) {
	for i, step := range s {
		if err := step(ctx); err != nil {
			return i > 0 || !errors.Is(err, flow.ErrWritten), err
		}
	}
	for _, g := range slices.Backward(to) {
		now, readErr := state.Part{Role: g.role, Store: g.store}.Read(ctx, nil)
		if readErr == nil && now.SHA256 != g.SHA256 {
			readErr = fmt.Errorf("%s does not read back as it was written", now.Location())
		}
		err = errors.Join(err, readErr)
	}
	return true, err
}
