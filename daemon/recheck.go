package daemon

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/internal/status"
)

// recheckGap keeps an offset that is written many times a second from costing as many reviews.
const recheckGap = 15 * time.Second

// A throttle passes on the first request at once, and all later ones as one in each gap.
type throttle struct {
	mu   sync.Mutex
	next time.Time // when the last one was, or will be, passed on
}

func (t *throttle) request(gap time.Duration, pass func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if now := time.Now(); !t.next.After(now) {
		wait := max(0, gap-now.Sub(t.next))
		t.next = now.Add(wait)
		time.AfterFunc(wait, pass)
	}
}

// reviewVerdict follows a write to the offset, after which the source's last verdict may be of another position.
func (t *runner) reviewVerdict(ctx context.Context, f *flow.Flow, _ *slog.Logger) error {
	if f.Source == nil {
		return nil // a reload has taken it away
	}
	t.refresh(f.Name)
	offset, err := state.CurrentOffset(ctx, f)
	// Status tells of a failure.
	if err == nil && !f.CheckSchedule.Next(time.Now()).IsZero() && status.KnownSourceStatus(f, offset.Report.Entries).NeedsAsking() {
		t.checks.request()
	}
	return nil
}
