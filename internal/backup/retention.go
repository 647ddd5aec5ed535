package backup

import (
	"path"
	"slices"
	"time"

	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/flow"
)

// A pruner applies a flow's retention policy, and the promises that outrank it.
type pruner struct {
	flow       *flow.Flow
	failedPins map[string]string
	// shared reports whether an earlier writer's backups are part of another chain too.
	shared func(writer string) bool
	adopt  bool
	log    audit.Log
}

// decide takes backups of one kind, newest first, and returns the decisions in that order.
func (p pruner) decide(backups []Copy, kind string, duePins map[string]string) []PruneDecision {
	limits := p.flow.Retention
	if kind == KindStandard {
		limits = flow.Retention{Last: p.flow.KeepStandard}
	}
	newestGood := newest(backups, func(b Copy) bool { return b.Good })
	newestRestorable := p.newestRestorable(backups)

	decisions := make([]PruneDecision, len(backups))
	var items []item
	var owners []*PruneDecision
	for i, backup := range backups {
		decisions[i].Copy = backup
		if reason := p.exemption(backup); reason != "" {
			decisions[i].Keep, decisions[i].Reasons = true, []string{reason}
			continue
		}
		it := item{Sequence: backup.link().Sequence, Created: backup.Created, Class: p.class(backup), KeepReason: p.keepReason(backup)}
		if _, due := duePins[backup.Name]; due && it.KeepReason == "" {
			it.KeepReason = "its pin has yet to be made"
		}
		// The policy itself keeps only the newest of classGood, which may be undone, or one without a history.
		outranked := it.Class != classGood || slices.ContainsFunc(items, func(newer item) bool { return newer.Class == classGood })
		if (i == newestGood || i == newestRestorable) && it.KeepReason == "" && outranked {
			it.KeepReason = "newest good backup"
		}
		items, owners = append(items, it), append(owners, &decisions[i])
	}
	for i, decision := range policy(limits).apply(items, time.Now(), p.flow.Zone) {
		owners[i].Decision = decision
	}
	return decisions
}

// exemption says why retention may neither delete nor count a backup.
func (p pruner) exemption(b Copy) string {
	switch {
	case b.Archived:
		return "archived, so left to the bucket's lifecycle rules"
	case b.NeedsKey():
		return "encrypted, and its key is missing or wrong"
	case b.Unread != nil:
		return "cannot be read, so left for you to examine"
	case b.Corrupt():
		return "invalid, so left for you to examine"
	case b.GivenName != b.Name:
		return "renamed or copied by hand"
	case p.adopt:
	case b.OtherChain:
		return "written by another installation (only a prune with --adopt considers it)"
	case p.shared(b.Writer):
		return "another host's chain builds on it too"
	}
	return ""
}

func (p pruner) class(b Copy) class {
	switch {
	case b.Kind == KindStandard:
		return classStandard
	case b.resumable(p.flow):
		return classGood
	case b.Suspect:
		return classSuspect
	}
	return classOffsetsOnly
}

func (p pruner) keepReason(b Copy) string {
	takenFor := func(c audit.Change) bool { return path.Base(c.Standard) == b.Name } // its folder may have moved
	last, _ := p.log.Undoable()
	switch {
	case b.Pinned:
		return "pinned"
	case slices.ContainsFunc(p.log.Open(), takenFor):
		return "an interrupted change needs it"
	case takenFor(last):
		return "undo needs it"
	case slices.ContainsFunc(p.log, func(c audit.Change) bool { return takenFor(c) && p.endsTimelineHistory(c) }):
		return "the timeline needs it, from before a compaction"
	}
	return ""
}

// endsTimelineHistory reports whether a change has taken from the live history what points that are still kept may need.
// Points go a file at a time, so some outlast timeline_keep by a little.
func (p pruner) endsTimelineHistory(c audit.Change) bool {
	return c.Action == "compact" && c.Made() && time.Since(c.Time) <= p.flow.TimelineKeep+time.Hour
}

func (p pruner) newestRestorable(backups []Copy) int {
	return newest(backups, func(b Copy) bool { return b.Restorable(p.flow) && p.exemption(b) == "" })
}

func newest(backups []Copy, wanted func(Copy) bool) int {
	return slices.IndexFunc(backups, func(b Copy) bool { return wanted(b) && !b.misdated() })
}
