package state

import (
	"context"
	"errors"
	"time"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/work"
)

// Timeout is how long a store may make no progress before it counts as hung.
const Timeout = 30 * time.Second

// A State is every part of a flow, measured byte for byte, however damaged.
type State struct {
	Offset     Offset
	OtherParts []Part
	Omissions  Omissions

	index map[string]int // of OtherParts, by location
}

// CurrentOffset returns the flow's offset as it is now, or gives up on a store that hangs.
func CurrentOffset(ctx context.Context, f *flow.Flow) (Offset, error) {
	return work.Call(ctx, f.Offset.Location(), Timeout, func(ctx context.Context) (Offset, error) {
		return PeekOffset(ctx, f.Offset)
	})
}

// Read measures the flow's present state.
func Read(ctx context.Context, f *flow.Flow) (State, error) {
	return work.Call(ctx, f.Offset.Location(), Timeout, func(ctx context.Context) (s State, err error) {
		if s.Offset, err = PeekOffset(ctx, f.Offset); err != nil {
			return State{}, err
		}
		var parts []Part
		parts, s.Omissions = ListParts(ctx, f)
		s.index = make(map[string]int, len(parts))
		for _, part := range parts {
			if part, err = part.Read(ctx, nil); err == nil {
				s.index[part.Location()], s.OtherParts = len(s.OtherParts), append(s.OtherParts, part)
			} else if !s.Omissions.Unreadable(ctx, part, err) {
				return State{}, err
			}
		}
		return s, nil
	})
}

// Parts returns the offset, then its other parts.
func (s State) Parts() []Part { return append([]Part{s.Offset.Part}, s.OtherParts...) }

// At returns the part at a location. One that the state does not list is absent.
func (s State) At(location string) Part {
	if i, listed := s.index[location]; listed {
		return s.OtherParts[i]
	}
	if location == s.Offset.Location() {
		return s.Offset.Part
	}
	return Part{}
}

// RemoveTempFiles removes the working files beside a flow's state. The caller holds the
// flow's lock, and has seen that no interrupted change still needs them.
func RemoveTempFiles(ctx context.Context, f *flow.Flow) error {
	var err error
	for _, store := range append([]flow.Store{f.Offset}, f.Histories...) {
		if file := store.Properties().File; file != nil {
			err = errors.Join(err, file.RemoveTempFiles(ctx))
		}
	}
	if f.Sidecars != nil {
		err = errors.Join(err, f.Sidecars.RemoveTempFiles(ctx))
	}
	return err
}
