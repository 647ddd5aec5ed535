// Package status reports the status of flows, which needs no daemon and changes nothing.
// Its Monitor does so for the daemon, as metrics, webhooks and a heartbeat.
package status

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cdckeep/cdckeep/internal/backup"
	"github.com/cdckeep/cdckeep/internal/backup/chain"
	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/timeline"
	"github.com/cdckeep/cdckeep/internal/words"
	"github.com/cdckeep/cdckeep/validate"
)

const (
	// grace is how long after its time a run may still be queued or working.
	grace = 5 * time.Minute
	// statusTimeout is for each flow. Those on a dead mount wait in parallel.
	statusTimeout = 5 * time.Second
)

// A Flow is the status of one flow.
type Flow struct {
	Flow          string               `json:"flow"`
	OK            bool                 `json:"ok"`
	Problems      []*problem.Error     `json:"problems"` // worst first
	Warnings      []string             `json:"warnings"`
	Steps         []problem.Step       `json:"steps,omitempty"`     // those that the warnings name
	Lost          bool                 `json:"lost"`                // its state is lost, damaged or half-changed, or has an open break
	LastBreak     time.Time            `json:"last_break,omitzero"` // of those that are open
	Position      string               `json:"position,omitempty"`
	Stale         []string             `json:"stale,omitempty"`  // the keys that no connector uses any more
	Checked       time.Time            `json:"checked,omitzero"` // when a run last succeeded
	Backup        string               `json:"backup,omitempty"` // its newest good backup
	BackedUp      time.Time            `json:"backed_up,omitzero"`
	Moved         time.Time            `json:"moved,omitzero"`   // when its position was last seen to change
	Stalled       bool                 `json:"stalled"`          // for longer than its stall_after
	Source        *flow.Assessment     `json:"source,omitempty"` // on its present position
	HasSource     bool                 `json:"has_source"`
	SourceChecked time.Time            `json:"source_checked,omitzero"` // when the source last judged this position, or one that it has moved on from
	Lag           string               `json:"lag,omitempty"`           // as of then
	Behind        flow.Lag             `json:"behind,omitempty"`        // the same in numbers
	Lagging       bool                 `json:"lagging"`                 // by more than its max_lag
	Guard         *flow.GuardStatus    `json:"guard,omitempty"`         // asked only with expect_running
	Changing      bool                 `json:"changing"`                // a change is under way, so not all could be judged
	Sizes         backup.Sizes         `json:"sizes"`
	Failures      int                  `json:"failures"`
	DaemonRunning bool                 `json:"daemon_running"`
	NextRun       time.Time            `json:"next_run,omitzero"`
	Gate          *Gate                `json:"gate,omitempty"` // its last decision
	OtherWriters  []backup.OtherWriter `json:"other_writers,omitempty"`

	gateCounts   map[Decision]int
	entries      []validate.Entry // of its offset
	awaitsSource bool             // the source's last verdict was a problem, and it has yet to be asked about the position that followed
	levels       []urgency        // of Problems
	folded       []string         // the codes of problems that another tells of
}

// Codes returns the code of each problem, once. They include those that Problems tells as part of a break.
func (s *Flow) Codes() []string {
	codes := slices.Clone(s.folded)
	for _, p := range s.Problems {
		codes = append(codes, p.Code)
	}
	slices.Sort(codes)
	return slices.Compact(codes)
}

// urgency orders problems by how much is at stake.
type urgency int

const (
	unchecked urgency = iota
	undelivered
	unprotected
	stopped
	damaged
	broken
	hidden // explains any damage that the daemon reports
	halfChanged
)

// OfAll returns the status of each flow, worst first. It first looks for the chain of one that this state_dir does not know.
func OfAll(ctx context.Context, flows []*flow.Flow) []Flow {
	all := make([]Flow, len(flows))
	var group sync.WaitGroup
	for i, f := range flows {
		group.Go(func() {
			all[i] = of(ctx, f, backup.Compare(ctx, f, backup.CompareOptions{Once: true, Brief: true, IfFound: true}))
		})
	}
	group.Wait()
	slices.SortFunc(all, func(a, b Flow) int {
		return cmp.Or(slices.Compare(b.levels, a.levels), words.CompareNames(a.Flow, b.Flow))
	})
	return all
}

// Of returns the status of one flow.
func Of(ctx context.Context, f *flow.Flow) Flow { return of(ctx, f, chain.Read(f)) }

func of(ctx context.Context, f *flow.Flow, own chain.Chain) Flow {
	now, record := time.Now(), backup.ReadLastRun(f)
	s := Flow{
		Flow: f.Name, Problems: []*problem.Error{}, Warnings: append([]string{}, record.Warnings...),
		Checked: record.Checked, Backup: record.Backup, BackedUp: record.BackedUp, Failures: record.Failures,
		Moved: record.Moved, Sizes: record.Sizes,
		NextRun: f.Schedule.Next(now),
	}
	s.addConnector(ctx, f) // first: a guard can take seconds, in which the rest may change
	log, err := audit.ReadRecent(f.Home)
	if err != nil {
		s.add(halfChanged, problem.From(err))
		return s
	}
	last, _ := log.Last()
	if last.Finished.After(record.Attempted) {
		s.Warnings = []string{} // they were of the state that it replaced
	}
	if len(s.Warnings) > 0 {
		s.OtherWriters = record.OtherWriters
	}
	for _, other := range s.OtherWriters {
		s.Steps = append(s.Steps, other.Warning(f).Steps...)
	}
	if record.Change == last.ID {
		s.suggestCompaction(f, record)
	}
	midChange := len(log.Open()) > 0 && f.Home.Changing()
	s.Changing = s.Changing || midChange
	// A silent store must not use up the time of the backups' folders, and so make those look silent too.
	ofState, cancel := context.WithTimeoutCause(ctx, statusTimeout, errNotAnswering(f.IsLocal()))
	defer cancel()
	if s.Changing {
		s.Warnings = append(s.Warnings, "a change is under way")
	}
	if !midChange {
		s.Lost = len(log.Open()) > 0
		s.add(halfChanged, Interrupted(f, log))
		s.addState(ofState, f, record, own, log)
	}
	if f.IsLocal() {
		ctx = ofState
	} else {
		ctx, cancel = context.WithTimeoutCause(ctx, statusTimeout, errNotAnswering(true))
		defer cancel()
	}
	s.add(unprotected, s.lostBackup(ctx, f, record))
	s.addOnce(undelivered, record.DeliveryProblem)
	s.addOnce(broken, own.Obstacle)
	for _, warning := range own.Warnings(f) {
		s.warn("%s", warning)
	}
	s.Warnings = append(s.Warnings, backup.PinWarnings(f)...)
	s.addBreaks(f, own)
	s.addTimeline(f, now)
	s.addGate(f, last.Finished)
	s.addSource(f, now)
	s.addCorrupt(f, record)
	s.addDaemon(ctx, f)
	s.add(unchecked, overdue(f, record, own, now))
	s.OK = len(s.Problems) == 0
	return s
}

func errNotAnswering(local bool) error {
	silent, suspects := "files", "mounts of the paths"
	if !local {
		silent, suspects = "stores", "servers and mounts"
	}
	return problem.Fail("not-answering", "its %s did not answer within %s", silent, statusTimeout).Then("check the %s in: %s", suspects, flow.CheckConfig)
}

func (s *Flow) add(level urgency, p *problem.Error) {
	if p == nil {
		return
	}
	at := 0
	for at < len(s.levels) && s.levels[at] >= level {
		at++
	}
	s.Problems, s.levels = slices.Insert(s.Problems, at, p), slices.Insert(s.levels, at, level)
}

func (s *Flow) warn(format string, args ...any) {
	s.Warnings, s.Steps = append(s.Warnings, fmt.Sprintf(format, args...)), append(s.Steps, problem.StepsIn(args)...)
}

// Interrupted explains a change that did not finish, or returns nil.
func Interrupted(f *flow.Flow, log audit.Log) *problem.Error {
	open := log.Open()
	if len(open) == 0 {
		return nil
	}
	return problem.Fail("interrupted", "the %s of %s by %s was interrupted", open[0].Action, open[0].Time.Format(time.RFC3339), open[0].Who).
		With("standard backup: %s", open[0].Standard).
		Then("run: %s", f.Step("undo"))
}

// addOnce leaves out a problem whose cause has been told already.
func (s *Flow) addOnce(level urgency, p *problem.Error) {
	if p != nil && !slices.ContainsFunc(s.Problems, func(told *problem.Error) bool { return told.Message == p.Message }) {
		s.add(level, p)
	}
}

func (s *Flow) addTimeline(f *flow.Flow, now time.Time) {
	s.add(unprotected, timeline.GuardProblem(f))
	if moved := timeline.Moved(f); !moved.IsZero() {
		s.Moved = moved
	}
	if still := now.Sub(s.Moved); f.StallAfter > 0 && !s.Moved.IsZero() && still > f.StallAfter {
		s.Stalled = true
		s.Warnings = append(s.Warnings, "stalled: the position has not moved since "+s.Moved.Format(time.RFC3339))
	}
}

// suggestCompaction goes by what a backup has measured, so it reads nothing.
func (s *Flow) suggestCompaction(f *flow.Flow, record backup.LastRun) {
	for _, history := range record.Surplus {
		if history.Dead > history.Size/2 {
			s.warn("the connector no longer needs %s of %s, but reads it at each start; see: %s", words.Size(history.Dead), history.Path, f.Step("compact", "dry_run"))
		}
	}
}

// addCorrupt stays red only until a backup run has made sure of the present state again.
func (s *Flow) addCorrupt(f *flow.Flow, record backup.LastRun) {
	if len(record.Corrupt) == 0 {
		return
	}
	message := "verify found damaged backups: " + strings.Join(record.Corrupt, ", ")
	if record.Checked.After(record.Verified) {
		s.warn("%s; remove them, then run: %s", message, f.Step("verify"))
		return
	}
	s.add(undelivered, problem.Fail("backup-invalid", "%s", message).Then("check that disk, then run: %s", f.Step("backup")))
}

func overdue(f *flow.Flow, record backup.LastRun, own chain.Chain, now time.Time) *problem.Error {
	const next = "make sure that the daemon runs, or run: %s"
	if known := record.LastGood(own); record.Attempted.IsZero() && (known.TakenOver || known.Incomplete) {
		return problem.Fail("never-checked", "no backup has run since the flow came to this host, name or path").Then(next, f.Step("backup"))
	}
	if record.Attempted.IsZero() {
		return problem.Fail("never-checked", "no backup run is on record").Then(next, f.Step("backup"))
	}
	if due := f.Schedule.Next(record.Attempted); !due.IsZero() && now.Sub(due) > grace {
		return problem.Fail("overdue", "the backup due at %s has not run", due.UTC().Format(time.RFC3339)).Then(next, f.Step("backup"))
	}
	return nil
}

// addConnector asks the guard of a flow whose connector should be running.
func (s *Flow) addConnector(ctx context.Context, f *flow.Flow) {
	if !f.ExpectRunning {
		return
	}
	guard := f.Guard.Status(ctx)
	if s.Guard = &guard; guard.State == flow.Running && !guard.Down {
		return
	}
	if s.Changing = f.Home.Changing() || f.Home.Paused(); s.Changing {
		return
	}
	const ifMeant = "if it is meant to be stopped, set expect_running = false"
	switch guard.State {
	case flow.Stopped:
		s.add(stopped, problem.Fail("connector-stopped", "the connector is stopped: %s", guard.Evidence).
			With(ifMeant).Then("see its log for why, then start it"))
	case flow.Running:
		s.add(stopped, problem.Fail("connector-stopped", "the connector is not at work: %s", guard.Evidence).
			With(ifMeant).Then("see its log for why, then restart it"))
	case flow.Unknown:
		s.add(unchecked, problem.Fail("guard-unknown", "the connector should be running, but it is unknown whether it is: %s", guard.Evidence).
			Then("check the connector, and the flow's guard in the config"))
	}
}
