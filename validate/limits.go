package validate

import "fmt"

// The limits bound memory and time on input that is not what it claims to be.
// Each lies far above real use. docs/reference/limits.md says by how much.
const (
	maxOffsetSize   = 16 << 20
	maxEntries      = 100_000
	maxJSONSize     = 16 << 20
	maxJSONDepth    = 128
	maxJSONValues   = 250_000
	maxLineSize     = 16 << 20
	maxBadLines     = 1000
	maxSources      = 1000
	maxSourceSize   = 4 << 10
	maxZipEntries   = 10_000
	maxZipDirectory = 8 << 20
	maxManifestSize = 8 << 20
	maxInflatedSize = 16 << 30
	maxZipSize      = maxInflatedSize + 1<<30 // stored, with room for its headers
	maxFindings     = 50                      // of each severity
)

// The limits of a backup that can be opened.
const (
	// MaxBackupFiles counts the manifest too.
	MaxBackupFiles = maxZipEntries
	// MaxBackupSize is in bytes, unpacked.
	MaxBackupSize = maxInflatedSize
	// MaxManifestSize is in bytes.
	MaxManifestSize = maxManifestSize
)

const hintLimit = "real state is far smaller; check that this is the right file"

func overLimit(format string, args ...any) Finding {
	return failure(codeLimit, fmt.Sprintf(format, args...), hintLimit)
}
