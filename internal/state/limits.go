package state

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"slices"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/words"
	"github.com/cdckeep/cdckeep/validate"
)

const (
	// maxOtherParts is what a zip can hold beside the largest offset and manifest.
	maxOtherParts = validate.MaxBackupSize - MaxOffsetRead - validate.MaxManifestSize
	// A manifest spends up to manifestItem bytes on a file besides its path and name, and manifestRest on all else.
	manifestItem, manifestRest = 380, 512 << 10
)

// CheckSize refuses histories that no backup could hold, before any time goes into reading them.
func CheckSize(ctx context.Context, f *flow.Flow) error {
	if size := historySize(ctx, f); size > maxOtherParts {
		return problem.Fail("limit-exceeded", "the history is %s, and the limit for a backup is %d GiB", words.Size(size), validate.MaxBackupSize>>30).
			Then("check the flow's history key; if it is right, stop the connector, move the history away, and start once with snapshot.mode=recovery")
	}
	return nil
}

// historySize leaves out a remote history, whose size would cost a download, and one that whoever reads it will fail on.
func historySize(ctx context.Context, f *flow.Flow) (size int64) {
	for _, store := range f.Histories {
		if store.Properties().File != nil {
			part, _ := Part{Role: validate.RoleHistory, Store: store}.Stat(ctx)
			size += part.Size
		}
	}
	return size
}

// withinLimits leaves out what would make a backup too large to open: all if there are too many, else the largest.
func (o *Omissions) withinLimits(ctx context.Context, f *flow.Flow, files []flow.Sidecar) []flow.Sidecar {
	if len(files) == 0 {
		return nil
	}
	tooMuch := func(format string, args ...any) *problem.Error {
		return problem.Fail("limit-exceeded", format, args...).Then("remove the sidecars that the connector does not need, or narrow the flow's sidecars key")
	}
	size, manifest := historySize(ctx, f), manifestRest
	for _, file := range files {
		names, _ := json.Marshal(file.Location() + filepath.Base(file.Location())) // any string encodes
		size, manifest = size+file.Size, manifest+manifestItem+len(names)
	}
	switch others := len(f.Stores()) + 1; { // with the manifest
	case len(files)+others > validate.MaxBackupFiles:
		o.failAll(tooMuch("there are %d sidecars, and the limit for a backup is %d files in all", len(files), validate.MaxBackupFiles))
		return nil
	case manifest > validate.MaxManifestSize:
		o.failAll(tooMuch("the paths of %d sidecars are too long to list: the limit for a backup's manifest is %d MiB", len(files), validate.MaxManifestSize>>20))
		return nil
	case size <= maxOtherParts:
		return files
	}
	for _, file := range slices.SortedStableFunc(slices.Values(files), func(a, b flow.Sidecar) int { return cmp.Compare(b.Size, a.Size) }) {
		if size > maxOtherParts {
			size -= file.Size
			o.fail(file.Location(), tooMuch("sidecar %s is %s, and the limit for a backup is %d GiB in all", file.Location(), words.Size(file.Size), validate.MaxBackupSize>>30))
		}
	}
	return slices.DeleteFunc(files, func(file flow.Sidecar) bool { return o.Reason(file.Location()) != "" })
}
