package backup

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"github.com/cdckeep/cdckeep/internal/archive"
	"github.com/cdckeep/cdckeep/internal/backup/chain"
	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/work"
	"github.com/cdckeep/cdckeep/validate"
)

// The kinds of backup, as a manifest names them.
const (
	KindAutomatic = "automatic"
	KindStandard  = "standard"
)

// A Copy is one copy of a backup, in one destination.
type Copy struct {
	Name        string `json:"name"`
	Location    string `json:"location"`
	Destination string `json:"destination"`
	Size        int64  `json:"size"`
	Summary
	Good       bool   `json:"good"`        // valid, with a position and any history that it needs; not suspect, undone or of another chain
	Undone     bool   `json:"undone"`      // it follows a change that has been taken back
	OtherChain bool   `json:"other_chain"` // another host or installation wrote it, and the flow has not taken that over
	Foreign    bool   `json:"foreign"`     // of another chain, so that a pin or a plain restore is refused
	Pinned     bool   `json:"pinned"`
	Pin        string `json:"pin,omitempty"` // the pin's label

	// A copy that cannot be read is neither valid nor damaged. Its Summary has what was known before, if anything.
	Unread   *problem.Error `json:"unread,omitempty"`
	Archived bool           `json:"archived"` // it is unread because it lies in cold storage

	Source *flow.Assessment `json:"source,omitempty"` // on its position, from the last check

	Identity    `json:"-"`
	Version     string `json:"-"`
	destination flow.NamedDestination
	chain       *chain.Chain

	archivable bool  // as in flow.Object
	pinUnread  bool  // its label is not known
	after      int64 // for one that has no Sequence, that of the backup before it in time
}

// A Summary is what a backup holds.
type Summary struct {
	Kind        string    `json:"kind"`
	Created     time.Time `json:"created"`
	Host        string    `json:"host,omitempty"`
	Writer      string    `json:"writer,omitempty"`
	Sequence    int64     `json:"sequence,omitempty"`
	Reason      string    `json:"reason,omitempty"`
	Valid       bool      `json:"valid"`
	Problem     string    `json:"problem,omitempty"` // why it is not valid
	AsFound     bool      `json:"as_found"`          // invalid only because the state that it faithfully copies was damaged
	History     bool      `json:"history"`
	OffsetsOnly bool      `json:"offsets_only"`
	LeftOut     bool      `json:"sidecars_left_out,omitempty"`
	Suspect     bool      `json:"suspect"`
	Entries     int       `json:"entries"`
	Position    string    `json:"position"`
}

// An Identity is what backing up and pruning need to know of a backup.
type Identity struct {
	Offset       string           `json:"offset,omitempty"`     // whose it is; empty if the manifest is unreadable
	GivenName    string           `json:"given_name,omitempty"` // the name that we stored it under
	Installation string           `json:"installation,omitempty"`
	Flow         string           `json:"flow,omitempty"`
	Lineage      validate.Lineage `json:"lineage,omitzero"`
	HasPosition  bool             `json:"has_position,omitempty"`
	OffsetSize   int64            `json:"offset_size,omitempty"`
	HistorySize  int64            `json:"history_size,omitempty"`
	EntriesSum   string           `json:"entries_sum,omitempty"`
	Positions    []validate.Entry `json:"positions,omitempty"`
	Stale        []string         `json:"stale,omitempty"` // as in the manifest
	FilesSum     string           `json:"files_sum,omitempty"`
}

// Live returns the Positions that a connector used when the backup was taken.
func (id Identity) Live() []validate.Entry {
	return slices.DeleteFunc(slices.Clone(id.Positions), func(e validate.Entry) bool { return slices.Contains(id.Stale, string(e.Key)) })
}

// Restorable reports whether the backup is the best that this flow can have:
// good, or short only of a history that the flow does not name.
func (b Copy) Restorable(f *flow.Flow) bool { return b.resumable(f) && !b.Undone && !b.OtherChain }

func (b Copy) resumable(f *flow.Flow) bool {
	return b.Valid && b.HasPosition && !b.Suspect && (!b.OffsetsOnly || len(f.Histories) == 0)
}

// sumEntries identifies decoded, sorted entries. Equal maps serialize differently, so file checksums will not do.
func sumEntries(entries []validate.Entry) string {
	sum := sha256.Sum256(validate.EncodeOffset(entries))
	return hex.EncodeToString(sum[:16])
}

// Holds reports whether the backup is of exactly this state, given without its offset file.
func (b Copy) Holds(s audit.Snapshot) bool {
	return b.EntriesSum == sumEntries(s.Entries) && b.FilesSum == sumFiles(s.Files)
}

func sumFiles(files []audit.File) string {
	sum := sha256.New()
	for _, file := range files {
		fmt.Fprintf(sum, "%s %q %s\n", file.Role, file.Path, file.SHA256)
	}
	return hex.EncodeToString(sum.Sum(nil)[:16])
}

func newestFirst(a, b Copy) int {
	return cmp.Or(chain.Compare(b.link(), a.link()), cmp.Compare(b.Name, a.Name))
}

func (b Copy) link() validate.Link {
	return validate.Link{Sequence: max(b.Sequence, b.after), Created: b.Created}
}

// sortCopies puts the newest first. One whose manifest gives it no place goes by its time, except an
// automatic backup with no lineage: that is older than any with one.
func sortCopies(copies []Copy) {
	for i := range copies {
		b := &copies[i]
		if b.Sequence > 0 || b.Kind == KindAutomatic && b.Writer != "" {
			continue
		}
		for j := range copies {
			if before := &copies[j]; !before.Created.After(b.Created) {
				b.after = max(b.after, before.Sequence)
			}
		}
	}
	// A Copy is large, so it is moved only once.
	order := make([]*Copy, len(copies))
	for i, unsorted := 0, slices.Clone(copies); i < len(order); i++ {
		order[i] = &unsorted[i]
	}
	slices.SortStableFunc(order, func(a, b *Copy) int { return newestFirst(*a, *b) })
	for i, b := range order {
		copies[i] = *b
	}
}

// Corrupt reports whether the backup is damaged, as opposed to being a true copy of a damaged state.
func (b Copy) Corrupt() bool { return !b.Valid && !b.AsFound && b.Unread == nil }

// Open opens the backup's zip.
func (b Copy) Open(ctx context.Context) (archive.Stored, error) {
	return archive.Open(ctx, b.destination, b.Name)
}

// OpenRaw opens the backup as plain bytes, however damaged.
func (b Copy) OpenRaw(ctx context.Context) (flow.Blob, error) { return b.destination.Open(ctx, b.Name) }

// readSnapshot returns the backup's manifest, its entries and its list of files, without reading any but the offset.
func (b Copy) readSnapshot(ctx context.Context) (m validate.Manifest, snapshot audit.Snapshot, err error) {
	zip, err := b.Open(ctx)
	if err != nil {
		return m, snapshot, err
	}
	defer zip.Close()
	snapshot.SidecarsLeftOut = zip.Manifest.SidecarsLeftOut
	for _, file := range zip.Manifest.Files {
		snapshot.Files = append(snapshot.Files, audit.File{Role: file.Role, Path: file.Path, Size: file.Size, SHA256: file.SHA256})
		if file.Role == validate.RoleOffset {
			snapshot.Entries, err = zip.Entries(file.Name)
		}
	}
	return zip.Manifest, snapshot, err
}

// recheck reads one of the flow's backups in full, whatever was known of it.
func (b Copy) recheck(ctx context.Context, f *flow.Flow) (Copy, error) {
	return work.Call(ctx, b.destination.Location(""), readTimeout, func(ctx context.Context) (Copy, error) {
		s := &Catalog{NamedDestination: b.destination, flow: f, chain: *b.chain}
		s.load()
		defer s.cache.save()
		return s.checkUncached(ctx, b)
	})
}

// findDamage reads a backup in full, and returns a damageError if it is no longer valid. It is then listed so.
func (b Copy) findDamage(ctx context.Context, f *flow.Flow) error {
	if checked, err := b.recheck(ctx, f); err == nil && !checked.Valid {
		return damageError{checked}
	}
	return nil
}
