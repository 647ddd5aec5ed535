package change

import (
	"context"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/state"
)

func unfinishedTopics(ctx context.Context, present state.State) (unfinished map[string]bool, err error) {
	unfinished = map[string]bool{}
	for _, part := range present.OtherParts {
		if topic := part.Store.Properties().Topic; topic != nil && part.Found {
			if unfinished[part.Location()], err = topic.Unfinished(ctx); err != nil {
				return nil, err
			}
		}
	}
	return unfinished, nil
}

// fitTopic reports false for a part target that is met by leaving its topic alone.
func (p *Plan) fitTopic(ctx context.Context, g partTarget, topic flow.Topic) (stands bool, err error) {
	switch present := p.present.At(g.store.Location()); {
	case g.SHA256 == "":
		p.warn("topic-removed", "%s", topic.Removal())
		return true, nil
	case !present.Found:
		return true, nil
	case p.unfinished[present.Location()]:
		p.note("topic-unfinished", "%s holds the remains of a write that was cut short, so it is deleted and written anew", present.Location())
		return true, nil
	case p.rewritesTopics || p.crossesCompaction(ctx, g):
		p.warn("topic-rewritten", "a topic cannot be changed in place, so %s; it is then written anew", topic.Removal())
		return true, nil
	default:
		return false, p.leaveTopic(ctx, present, g.Content)
	}
}

// leaveTopic allows a topic to stay as it is, if it begins with the records that are wanted.
func (p *Plan) leaveTopic(ctx context.Context, present state.Part, wanted flow.Content) error {
	begins, err := present.BeginsWith(ctx, wanted.Size, wanted.SHA256)
	if err != nil {
		return err
	}
	if !begins {
		return problem.Fail("topic-differs", "%s has records, but does not begin with those to be restored, and a topic cannot be rewritten", present.Location()).
			Then("to give it up for them, remove it, with a standard backup, by: %s; then restore the backup by its name", p.flow.Step("reset"))
	}
	if present.Size > wanted.Size {
		p.note("topic-kept", "%s already begins with these records, so it is left as it is, with its later ones", present.Location())
	}
	return nil
}
