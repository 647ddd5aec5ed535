package timeline

import (
	"strings"

	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/disk"
	"github.com/cdckeep/cdckeep/internal/flow"
)

// derivedFormat goes up when what is cached of the breaks, or a rule behind it, changes.
const derivedFormat = "2 "

// derived caches what build makes of a flow's breaks and audit log, until either is written to.
func derived[T any](f *flow.Flow, name string, build func() (T, error)) (T, error) {
	version := disk.Versions(breaksPath(f), audit.Path(f.Home))
	if strings.TrimSpace(version) == "" { // most flows have neither, and so need no cache
		return build()
	}
	return disk.Derived(f.Home.Dir.Cache(breaksPath(f)+" "+name), derivedFormat+version+f.Offset.Location(), build)
}

// A judgedBreak is a Break with all that applyRepairs has worked out.
type judgedBreak struct {
	Break
	Left     []string `json:"unrepaired"`
	ClosedAt int      `json:"closed_at,omitempty"`
}

type judgedBreaks []judgedBreak

func judged(l Breaks) (all judgedBreaks) {
	for _, b := range l {
		all = append(all, judgedBreak{b, b.Unrepaired, b.closedBy})
	}
	return all
}

// split sorts them into those of the flow's present offset, and the others.
func (l judgedBreaks) split(f *flow.Flow) (present, former Breaks) {
	present = Breaks{}
	for _, j := range l {
		b := j.Break
		if b.Unrepaired, b.closedBy = j.Left, j.ClosedAt; b.Offset == f.Offset.Location() {
			present = append(present, b)
		} else {
			former = append(former, b)
		}
	}
	return present, former
}
