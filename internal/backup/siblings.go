package backup

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/keyring"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/internal/timeline"
	"github.com/cdckeep/cdckeep/internal/work"
)

// siblingReaders is how many folders are read at once.
const siblingReaders = 8

// siblingsLifetime lets many flows share one reading, but not one that an outage has left empty.
const siblingsLifetime = 10 * time.Second

// Siblings returns a function that says what a destination holds under flow names that are not configured.
func Siblings(d flow.NamedDestination, configured func(name string) bool) func() []flow.Sibling {
	var (
		reading  sync.Mutex
		siblings []flow.Sibling
		read     time.Time
	)
	return func() []flow.Sibling {
		reading.Lock()
		defer reading.Unlock()
		if time.Since(read) > siblingsLifetime {
			siblings = readSiblings(d, configured)
			read = time.Now()
		}
		return siblings
	}
}

// readSiblings gives what it has found within BriefWait, since it only serves to recognise a renamed flow.
func readSiblings(d flow.NamedDestination, configured func(name string) bool) (siblings []flow.Sibling) {
	ctx, cancel := withBriefWait(context.Background()) // its result serves every flow
	defer cancel()
	names, _ := work.Call(ctx, d.Location(""), readTimeout, d.Properties().Siblings)
	var adding sync.Mutex
	turns := make(chan struct{}, siblingReaders)
	work.Parallel(slices.DeleteFunc(names, configured), func(_ int, name string) error {
		turns <- struct{}{}
		defer func() { <-turns }()
		folder := flow.NamedDestination{Destination: d.OfFlow(name)}
		sibling, err := work.Call(ctx, folder.Location(""), readTimeout, func(ctx context.Context) (flow.Sibling, error) { return readSibling(ctx, folder) })
		if keyring.IsKeyProblem(problem.From(err)) {
			sibling, err = flow.Sibling{Flow: name, Backup: sibling.Backup, KeyProblem: err}, nil
		}
		if err == nil && sibling.Flow == name {
			adding.Lock()
			defer adding.Unlock()
			siblings = append(siblings, sibling)
		}
		return nil
	})
	slices.SortFunc(siblings, func(a, b flow.Sibling) int { return strings.Compare(a.Flow, b.Flow) })
	return siblings
}

// readSibling goes by the zip that was stored last.
func readSibling(ctx context.Context, folder flow.NamedDestination) (flow.Sibling, error) {
	objects, err := folder.List(ctx)
	if objects = slices.DeleteFunc(objects, func(o flow.Object) bool { return !isZip(o.Name) }); len(objects) == 0 {
		return flow.Sibling{}, err
	}
	last := Copy{Name: slices.MaxFunc(objects, func(a, b flow.Object) int { return a.Modified.Compare(b.Modified) }).Name, destination: folder}
	m, snapshot, err := last.readSnapshot(ctx)
	return flow.Sibling{Flow: m.Flow, Host: m.Host, Offset: m.Offset, Keys: timeline.Keys(snapshot.Entries), Backup: last.Name}, err
}

// formerNames looks for the flow under other names, as after a rename with an empty state_dir. The same offset on
// the same host is proof. On another host, it may be another pipeline with the same keys, so that is only a suggestion.
func (s *search) formerNames(ctx context.Context) (proven, similar []string, err error) {
	f := s.flow
	var unread error
	for _, d := range f.Destinations {
		if d.Siblings == nil {
			continue
		}
		for _, sibling := range d.Siblings() {
			mayBeOurs := sibling.KeyProblem != nil && f.Names.For(sibling.Flow, f.Offset.Location()).Matches(sibling.Backup)
			if sibling.Offset != f.Offset.Location() && !mayBeOurs {
				continue
			}
			if err := s.prepare(ctx); err != nil {
				return nil, nil, err
			}
			sharesKey := slices.ContainsFunc(timeline.Keys(s.live), func(key string) bool { return slices.Contains(sibling.Keys, key) })
			switch {
			case mayBeOurs && !state.HoldsPosition(s.live): // a first start must not follow from a missing key
				unread = problem.From(problem.Join(sibling.KeyProblem)).
					With("there is no state, and this flow may have been named %s; if it is new, run: %s", sibling.Flow, f.Step("adopt", "none"))
			case mayBeOurs:
			case sibling.Host == f.Host && (sharesKey || !state.HoldsPosition(s.live)):
				proven = append(proven, sibling.Flow)
			case sharesKey && !slices.Contains(similar, sibling.Flow):
				similar = append(similar, sibling.Flow)
			}
		}
	}
	if len(proven) == 0 && unread != nil {
		return nil, nil, unread
	}
	return proven, similar, nil
}
