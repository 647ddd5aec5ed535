package layout

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"
	"unicode"
)

const (
	automaticSuffix = ".zip"
	standardMark    = "_standard"
	standardSuffix  = standardMark + automaticSuffix

	// With a counter and a suffix, these keep a name under 200 bytes.
	maxPrefix    = 108
	maxTimestamp = 64
)

// Names makes and recognises the backup names of one flow.
type Names struct {
	prefix string
	format TimestampFormat
	zone   *time.Location
}

// NewNames returns the names of a flow's backups. Timestamps are in zone, or in
// UTC when zone is nil or the format ends in a literal Z.
func NewNames(flow, offsetPath string, format TimestampFormat, zone *time.Location) Names {
	return Names{format: format, zone: zone}.For(flow, offsetPath)
}

// For returns the names of another target, in the same format and zone.
func (n Names) For(name, offsetPath string) Names {
	stem := filepath.Base(offsetPath)
	if ext := filepath.Ext(stem); ext != stem {
		stem = strings.TrimSuffix(stem, ext)
	}
	prefix := strings.Map(func(r rune) rune {
		if breaksName(r) {
			return '-'
		}
		return r
	}, name+"_"+stem)
	if len(prefix) >= maxPrefix {
		// The digest keeps two long names apart after the cut.
		sum := sha256.Sum256([]byte(prefix))
		digest := fmt.Sprintf("-%x", sum[:4])
		prefix = strings.ToValidUTF8(prefix[:maxPrefix-len(digest)-1], "") + digest
	}
	n.prefix = prefix + "_"
	return n
}

// Automatic returns FLOW_OFFSETSTEM_TIMESTAMP.zip. If taken holds that name in
// any letter case, with or without a counter, the result gets a counter (_2,
// _3, ...) one above the highest, so the gaps that pruning leaves stay empty.
func (n Names) Automatic(t time.Time, taken []string) string {
	return n.free(t, automaticSuffix, taken)
}

// Standard is like Automatic, but the name ends in _standard.zip.
func (n Names) Standard(t time.Time, taken []string) string {
	return n.free(t, standardSuffix, taken)
}

// Matches reports whether name is a .zip with this flow's FLOW_OFFSETSTEM_ prefix.
// That is a clue and no proof: only a manifest says whose a backup is.
func (n Names) Matches(name string) bool {
	return strings.HasPrefix(name, n.prefix) && strings.EqualFold(filepath.Ext(name), automaticSuffix)
}

// Time returns the time that a name of this flow shows. It returns guess if the name agrees with that, or shows none.
func (n Names) Time(name string, guess time.Time) time.Time {
	rest, ok := strings.CutPrefix(name, n.prefix)
	if !ok || strings.HasPrefix(rest, n.format.render(guess, n.zone)) {
		return guess
	}
	stamp := strings.TrimSuffix(strings.TrimSuffix(rest, automaticSuffix), standardMark)
	if at, ok := n.format.parse(stamp, n.zone); ok {
		return at
	}
	if at, ok := n.format.parse(stamp[:max(0, strings.LastIndex(stamp, "_"))], n.zone); ok { // it has a counter
		return at
	}
	return guess
}

// Bears is the former name of [Names.Matches].
//
// Deprecated: Use [Names.Matches].
func (n Names) Bears(name string) bool { return n.Matches(name) }

// IsStandard reports whether name is that of a standard backup.
func IsStandard(name string) bool {
	return strings.HasSuffix(strings.ToLower(name), standardSuffix)
}

func (n Names) free(t time.Time, suffix string, taken []string) string {
	base := n.prefix + n.format.render(t, n.zone)
	lowerBase := strings.ToLower(base)
	used := map[string]bool{}
	var highest uint64
	for _, name := range taken {
		rest, hasBase := strings.CutPrefix(strings.ToLower(name), lowerBase)
		counter, hasSuffix := strings.CutSuffix(rest, suffix)
		if !hasBase || !hasSuffix {
			continue
		}
		used[counter] = true
		if counter == "" {
			highest = max(highest, 1)
		} else if digits, ok := strings.CutPrefix(counter, "_"); ok {
			if value, err := strconv.ParseUint(digits, 10, 32); err == nil {
				highest = max(highest, value)
			}
		}
	}
	if highest == 0 {
		return base + suffix
	}
	for next := highest + 1; ; next++ {
		// A counter too large to parse above is still taken.
		if counter := "_" + strconv.FormatUint(next, 10); !used[counter] {
			return base + counter + suffix
		}
	}
}

func breaksName(r rune) bool {
	return r == '/' || r == '\\' || unicode.IsControl(r)
}
