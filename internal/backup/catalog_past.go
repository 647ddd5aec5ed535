package backup

import (
	"sync"
	"time"

	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/timeline"
	"github.com/cdckeep/cdckeep/validate"
)

// A flowPast judges backups by a flow's changes and breaks. It reads the old ones only for a backup that is older than the last.
// Every change reports an unreadable log, and without the breaks, suspect backups stay suspect.
type flowPast struct {
	recent  func() timeline.Recent
	breaks  func() timeline.Breaks
	outline func() audit.Outline
	times   func() audit.Times
}

func newFlowPast(f *flow.Flow) flowPast {
	return flowPast{
		recent:  sync.OnceValue(func() timeline.Recent { r, _ := timeline.ReadRecent(f); return r }),
		breaks:  sync.OnceValue(func() timeline.Breaks { l, _ := timeline.ReadBreaks(f); return l }),
		outline: sync.OnceValue(func() audit.Outline { o, _ := audit.ReadOutline(f.Home); return o }),
		times:   sync.OnceValue(func() audit.Times { t, _ := audit.ReadTimes(f.Home); return t }),
	}
}

func (p flowPast) undone(change string) bool {
	last, _ := p.recent().Changes.Last()
	return change != "" && change != last.ID && p.outline().Undone[change]
}

func (p flowPast) suspect(marked bool, lineage validate.Lineage, created time.Time) bool {
	known := p.recent().Breaks
	if n := len(known); lineage.Sequence > 0 && len(lineage.OpenBreaks) == 0 && n > 0 && known[n-1].Time.Equal(lineage.LastBreak) {
		return marked // no break was open then, and none has followed
	}
	return p.breaks().Suspect(marked, lineage, created)
}
