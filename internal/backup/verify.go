package backup

import (
	"context"
	"slices"
	"time"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
)

// Verify rereads all of a flow's backups. The error names each that is corrupt or out of reach.
func Verify(ctx context.Context, f *flow.Flow) ([]Copy, error) {
	listing := List(ctx, f, AllUncached)
	listing.Backups = slices.Concat(listing.Backups, listing.Others)
	corrupt := slices.DeleteFunc(slices.Clone(listing.Backups), func(b Copy) bool { return !b.Corrupt() })
	var failures []error
	for _, b := range corrupt {
		failures = append(failures, problem.Fail("backup-invalid", "%s is invalid: %s", b.Location, b.Problem).
			Then("if its bytes are damaged, check that disk; remove the file when you have seen enough, and run: %s", f.Step("backup")))
	}
	for _, b := range listing.Backups {
		if b.Unread != nil && !b.Archived {
			failures = append(failures, b.Unread)
		}
	}
	if !slices.ContainsFunc(listing.Backups, Copy.NeedsKey) {
		for _, record := range listing.keyProblems {
			failures = append(failures, record)
		}
	}
	for _, record := range listing.damagedRecords {
		failures = append(failures, problem.Fail("record-invalid", "the record of changes %s is invalid: %s", record.location, record.cause).
			Then("check that disk, and store a new one with: %s; if this stays, no host knows what it held, so remove the file", f.Step("backup")))
	}
	for _, unreached := range listing.Problems {
		failures = append(failures, unreached)
	}
	if ctx.Err() == nil && (len(corrupt) > 0 || len(ReadLastRun(f).Corrupt) > 0) {
		failures = append(failures, recordCorrupt(ctx, f, listing, corrupt))
	}
	return listing.Backups, problem.Join(failures...)
}

// recordCorrupt tells status of the damage, which may have left no trace in the files' metadata.
func recordCorrupt(ctx context.Context, f *flow.Flow, listing Listing, corrupt []Copy) error {
	unlock, err := f.Home.LockBackups(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	record := ReadLastRun(f)
	record.Corrupt = slices.DeleteFunc(record.Corrupt, listing.searched) // damage that could not be looked at is still there
	record.Fingerprint, record.Verified = nil, time.Now().UTC()
	for _, b := range corrupt {
		record.Corrupt = append(record.Corrupt, b.Location)
		if b.Name == record.Backup {
			delete(record.Copies, b.Destination)
		}
	}
	return record.Save(f)
}
