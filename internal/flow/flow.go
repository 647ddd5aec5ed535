// Package flow describes one CDC pipeline to the operations that protect it:
// where its state lives, where its backups go, and how to tell that it runs.
package flow

import (
	"path/filepath"
	"slices"
	"time"

	"github.com/cdckeep/cdckeep/internal/keyring"
	"github.com/cdckeep/cdckeep/internal/statedir"
	"github.com/cdckeep/cdckeep/layout"
)

// A Flow is one pipeline. It is not modified once built, so it may be shared.
type Flow struct {
	Name          string
	Address       Address // how a command names it, if not by Name
	Offset        Store
	Histories     []Store
	Sidecars      Sidecars // nil when the flow names none
	Guard         Guard
	GuardID       string        // equal for guards that ask the same; empty when none is configured
	Controller    Controller    // nil unless the connector can be stopped from here
	ObserveResume time.Duration // how long to wait for a new position after starting it
	SnapshotMode  string
	ExpectRunning bool // a stopped connector is a problem

	Source        Source // nil when the flow names none
	SourceEntry   string // if set, the one connector of a shared offset that reads it
	SourceSlot    string // PostgreSQL's replication slot; empty with no Source
	CheckSchedule Schedule
	MaxLag        Lag // above which status warns

	Destinations []NamedDestination // for automatic backups
	Standard     NamedDestination   // for the backup taken before each change; shared with other flows
	Keys         []*keyring.Source  // of all the config's destinations, for a backup that is given as a file
	Names        layout.Names
	Retention    Retention
	KeepStandard int // negative keeps all

	Schedule Schedule
	Zone     *time.Location
	Timeout  time.Duration // the longest that one backup or prune may take

	Watch        bool // record each position as it is written, not only at each backup
	TimelineKeep time.Duration
	StallAfter   time.Duration // zero for never

	Host string // the name of this machine
	Home statedir.Home
	// Retired, if set, returns the names that have a home but are no longer in the config.
	Retired func() []string
	// Whole is set if this flow leaves out destinations that the config gives it, and is the flow with them all.
	Whole *Flow
	// FormerHomes may hold the log of changes that were made to the offset while the config named it otherwise, or not at all.
	FormerHomes []statedir.Home
}

// A Schedule says when work is due.
type Schedule interface {
	// Next returns the first run after the given time, or zero if there is none.
	Next(after time.Time) time.Time
	String() string
}

// A Retention has restic's meaning. A negative count is unlimited.
type Retention struct {
	Last, Hourly, Daily, Weekly, Monthly int
	Within                               time.Duration
}

// IsConsumer reports whether the flow is a consumer group, whose Source has a Rewind.
func (f *Flow) IsConsumer() bool { return f.Source != nil && f.Source.Properties().Rewind != nil }

// RetiredNames is Retired, for any flow.
func (f *Flow) RetiredNames() []string {
	if f.Retired == nil {
		return nil
	}
	return f.Retired()
}

// PlaceHistory finds the place of a history that was at path: by that path, by its name, or else, if it
// was alone, as the only one. It passes over the locations that are taken, and returns nil if it cannot tell.
func (f *Flow) PlaceHistory(path string, alone bool, taken []string) Store {
	for _, fits := range []func(location string) bool{
		func(location string) bool { return location == path },
		func(location string) bool { return filepath.Base(location) == filepath.Base(path) },
		func(string) bool { return alone },
	} {
		places := slices.DeleteFunc(slices.Clone(f.Histories), func(s Store) bool { return slices.Contains(taken, s.Location()) || !fits(s.Location()) })
		if len(places) == 1 {
			return places[0]
		}
	}
	return nil
}

// IsLocal reports whether the offset and the histories are all files.
func (f *Flow) IsLocal() bool {
	return !slices.ContainsFunc(f.Stores(), func(s Store) bool { return s.Properties().File == nil })
}

// Stores returns the offset, then the histories.
func (f *Flow) Stores() []Store { return append([]Store{f.Offset}, f.Histories...) }
