package backup

import (
	"cmp"
	"context"
	"reflect"
	"time"

	"github.com/cdckeep/cdckeep/internal/backup/chain"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/timeline"
	"github.com/cdckeep/cdckeep/internal/work"
)

// The codes of a flow that has not found its chain.
const (
	NotCompared  = "not-compared"
	ChainUnclear = "chain-unclear"
	chainMoved   = "chain-not-adopted"
)

// BriefWait is how long the destinations may hold up work that does not need them.
const BriefWait = 5 * time.Second

// CompareOptions say how hard to look for a flow's chain.
type CompareOptions struct {
	Brief   bool // give up on destinations that are silent for BriefWait
	Partial bool // take what the destinations that answer hold, as a restore must
	IfFound bool // write nothing unless there is something to take over
	Again   bool // for a flow that has its chain, see whether the destinations know more of it than the state_dir
	Once    bool // leave a search that has failed to the next backup

	last *LastRun // if the caller has read it
}

// Compare finds the chain of a flow that this state_dir does not know yet: under its former name or path, or in its
// destinations. It takes over that chain's changes and breaks, and raises a break if the live state is behind it.
// What stood in the way is the result's Obstacle.
func Compare(ctx context.Context, f *flow.Flow, options CompareOptions) chain.Chain {
	f = cmp.Or(f.Whole, f)
	reading := ctx
	if options.Brief {
		var cancel context.CancelFunc
		reading, cancel = work.WhileProgressing(ctx, BriefWait)
		defer cancel()
	}
	return compare(ctx, f, chain.Read(f), options, func(c chain.Chain) catalogs { return readEach(reading, f, c, f.Destinations, Manifests) })
}

func withBriefWait(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, BriefWait, problem.Fail("not-answering", "no answer within %s", BriefWait))
}

func compare(ctx context.Context, f *flow.Flow, stored chain.Chain, options CompareOptions, read func(chain.Chain) catalogs) chain.Chain {
	if len(f.Destinations) == 0 || options.Once && stored.Stored && !stored.Searched {
		return stored
	}
	s := search{flow: f, options: options, read: read, chain: stored, begun: options.last.leftTimeline(f) || timeline.Begun(f)}
	switch {
	case stored.New && s.begun:
		s.chain.New = false
		return saveSearch(ctx, f, stored, s.chain)
	case stored.Searched && (s.begun || stored.New):
		if options.Again {
			_ = catchUpWith(ctx, f, stored, options.last, read(stored)) // the flow has a timeline to go by
		}
		return stored
	}
	err := s.run(ctx)
	if s.chain.Obstacle = nil; err != nil && s.chain.Uncompared {
		s.chain.Obstacle = problem.From(err)
	}
	if (s.found || !options.IfFound) && !reflect.DeepEqual(stored, s.chain) {
		s.chain = saveSearch(ctx, f, stored, s.chain)
	}
	return s.chain
}

// saveSearch may fail: the search is then made again.
func saveSearch(ctx context.Context, f *flow.Flow, was, found chain.Chain) chain.Chain {
	_ = chain.Update(ctx, f, func(now chain.Chain) chain.Chain {
		if now.Searched && !was.Searched { // another process was quicker
			found = now
		}
		return found
	})
	return found
}
