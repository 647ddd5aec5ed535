package backup

import (
	"time"

	"github.com/cdckeep/cdckeep/internal/backup/chain"
	"github.com/cdckeep/cdckeep/internal/disk"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/internal/timeline"
	"github.com/cdckeep/cdckeep/validate"
)

const (
	lastRunFile   = "health.json"
	lastRunFormat = 1
)

// A LastRun is how the last backup run of a flow went. The zero LastRun is a flow that was never checked.
type LastRun struct {
	Format    int       `json:"format"`
	Offset    string    `json:"offset"`
	Attempted time.Time `json:"attempted,omitzero"` // the start of the last run
	Checked   time.Time `json:"checked,omitzero"`   // the start of the last run that succeeded
	Failures  int       `json:"failures"`           // runs that have failed since then

	Sequence int64 `json:"sequence,omitempty"` // of its last write

	Backup         string    `json:"backup,omitempty"` // the newest good backup
	BackupSequence int64     `json:"backup_sequence,omitempty"`
	Change         string    `json:"change,omitempty"` // as in its lineage
	LastBreak      time.Time `json:"last_break,omitzero"`
	BackedUp       time.Time `json:"backed_up,omitzero"`
	Sizes          Sizes     `json:"sizes"`
	EntriesSum     string    `json:"entries_sum,omitempty"`
	Moved          time.Time `json:"moved,omitzero"` // when a backup first held those entries
	// Copies has the version that each copy of Backup had when it was last seen whole, by destination.
	Copies map[string]string `json:"copies,omitempty"`
	// Keys are those that each encrypted destination had when a backup last held the state.
	Keys map[string]string `json:"keys,omitempty"`
	// CaptureWarnings are the warnings that came of reading Backup's files, which an unchanged run does not parse again.
	CaptureWarnings []string     `json:"remarks,omitempty"`
	Capture         lastZip      `json:"capture,omitzero"`
	Fingerprint     *fingerprint `json:"receipt,omitempty"`   // of the last run, if it had nothing to warn of
	Delivered       *delivery    `json:"delivered,omitempty"` // by the last run, unless that has failed to store the state
	Surplus         []Surplus    `json:"surplus,omitempty"`   // of the large histories in the last capture

	Timeline string `json:"timeline,omitempty"` // its version when a run had last recorded a position in it

	Corrupt  []string  `json:"corrupt,omitempty"` // the backups that the last verify found damaged
	Verified time.Time `json:"verified,omitzero"` // when it found them

	CaptureProblem  *problem.Error `json:"capture_problem,omitempty"`  // the state was bad or unreadable
	DeliveryProblem *problem.Error `json:"delivery_problem,omitempty"` // a destination failed
	Warnings        []string       `json:"warnings,omitempty"`
	OtherWriters    []OtherWriter  `json:"other_writers,omitempty"`
}

// Sizes are in bytes.
type Sizes struct {
	Backup  int64 `json:"backup"`
	Offset  int64 `json:"offset"`
	History int64 `json:"history"`
}

// ReadLastRun returns the flow's record. One that is lost, damaged or about another
// offset reads as never checked, which is never green and which the next run corrects.
func ReadLastRun(f *flow.Flow) LastRun {
	var record LastRun
	if !disk.LoadCache(f.Home.Path(lastRunFile), &record) || record.Offset != f.Offset.Location() {
		return LastRun{}
	}
	return record
}

// LastGood returns what is needed to judge the live state of a flow, which may not have found its earlier backups yet.
func (r LastRun) LastGood(own chain.Chain) state.LastGood {
	return state.LastGood{
		Backup: r.Backup, Checked: r.Checked,
		Incomplete: own.Obstacle != nil && own.Obstacle.Code == NotCompared, TakenOver: len(own.EarlierWriters)+len(own.FormerFlows) > 0,
	}
}

// leftTimeline reports whether a run has recorded a position in the flow's timeline, and that is as it was. r may be nil.
func (r *LastRun) leftTimeline(f *flow.Flow) bool {
	return r != nil && r.Timeline == timeline.Version(f)
}

// Follows reports whether the newest good backup comes after the change and the break that a lineage names.
func (r LastRun) Follows(l validate.Lineage) bool {
	return r.Change == l.Change && r.LastBreak.Equal(l.LastBreak)
}

// StandsFor reports whether a backup is the newest good one, or a later one.
func (r LastRun) StandsFor(b Copy) bool {
	return chain.Compare(b.link(), validate.Link{Sequence: r.BackupSequence, Created: r.BackedUp}) >= 0
}

// setBackup notes a copy of the newest backup, if that is a good one.
func (r *LastRun) setBackup(f *flow.Flow, backup Copy) {
	if !backup.Restorable(f) {
		return
	}
	if r.Backup != backup.Name || r.Copies == nil {
		r.Copies = map[string]string{}
	}
	r.Backup, r.BackedUp, r.Copies[backup.Destination] = backup.Name, backup.Created, backup.Version
	r.BackupSequence, r.Change, r.LastBreak = backup.Sequence, backup.Lineage.Change, backup.Lineage.LastBreak
	r.Sizes = Sizes{backup.Size, backup.OffsetSize, backup.HistorySize}
	if r.EntriesSum != backup.EntriesSum {
		r.EntriesSum, r.Moved = backup.EntriesSum, backup.Created
	}
}

// setOutcome notes a run that began at the given time.
func (r *LastRun) setOutcome(started time.Time, capture, delivery *problem.Error, warnings []string) {
	r.Attempted, r.CaptureProblem, r.DeliveryProblem, r.Warnings = started, capture, delivery, warnings
	r.Failures++
	if capture == nil && delivery == nil {
		r.Checked, r.Failures = started, 0
	}
}

// Save replaces the flow's record. The caller holds the backups lock.
func (r LastRun) Save(f *flow.Flow) error {
	r.Format, r.Offset = lastRunFormat, f.Offset.Location()
	return disk.SaveCache(f.Home.Path(lastRunFile), r)
}
