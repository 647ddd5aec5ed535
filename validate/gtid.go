package validate

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A gtidSet holds sorted, disjoint intervals for each source of transactions:
// a MySQL server and tag, or a MariaDB domain.
type gtidSet map[string][]interval

// An interval runs from start up to, but not including, end.
type interval struct{ start, end uint64 }

// parseGTIDSet reads what Debezium does: line breaks may stand anywhere, and commas at the end.
func parseGTIDSet(text string) (gtidSet, bool) {
	set := gtidSet{}
	add := set.addMySQL
	if isMariaDBGTIDSet(text) {
		add = set.addMariaDB
	}
	for _, item := range gtidItems(text) {
		if !add(item) {
			return nil, false
		}
	}
	for source, intervals := range set {
		set[source] = merged(intervals)
	}
	return set, true
}

func gtidItems(text string) []string {
	if text = strings.TrimRight(replaced(text, "\n", "", "\r", ""), ","); strings.TrimSpace(text) == "" {
		return nil
	}
	return strings.Split(text, ",")
}

// printedGTIDSet drops the space that a client puts between servers, and the \n that it prints in batch mode.
func printedGTIDSet(text string) (string, bool) {
	text = strings.Join(strings.Fields(strings.ReplaceAll(text, `\n`, "")), "")
	return text, isGTIDSet(text)
}

// addMySQL adds uuid[:tag]:a-b[:c-d].
func (s gtidSet) addMySQL(item string) bool {
	uuid, parts, _ := strings.Cut(strings.ToLower(item), ":")
	source, hasRange := uuid+":", true
	for part := range strings.SplitSeq(parts, ":") {
		first, last, ranged := strings.Cut(part, "-")
		if !ranged {
			last = first
		}
		start, errFirst := strconv.ParseUint(first, 10, 63)
		end, errLast := strconv.ParseUint(last, 10, 63)
		switch {
		case errFirst == nil && errLast == nil && start <= end:
			s[source], hasRange = append(s[source], interval{start, end + 1}), true
		case hasRange && !isDecimal(part) && consistsOf(part, "abcdefghijklmnopqrstuvwxyz_0123456789"):
			source, hasRange = uuid+":"+part, false
		default:
			return false
		}
	}
	return hasRange && consistsOf(uuid, hexDigits+"-")
}

// isGTIDSet also wants whole UUIDs: Java fails on a short one, or pads it into that of another server.
func isGTIDSet(text string) bool {
	set, ok := parseGTIDSet(text)
	for source := range set {
		uuid, _, ofMySQL := strings.Cut(source, ":")
		ok = ok && (!ofMySQL || slices.EqualFunc(strings.Split(uuid, "-"), []int{8, 4, 4, 4, 12}, func(group string, size int) bool { return len(group) == size }))
	}
	return ok
}

// repeatsServer reports whether two items of a MySQL set are of one server and tag.
func repeatsServer(text string) bool {
	whole, _ := parseGTIDSet(text)
	sources := 0
	for _, item := range gtidItems(text) {
		one, _ := parseGTIDSet(item)
		sources += len(one)
	}
	return whole != nil && !isMariaDBGTIDSet(text) && sources > len(whole)
}

// addMariaDB adds domain-server-sequence, which stands for the domain's transactions up to that one.
func (s gtidSet) addMariaDB(item string) bool {
	parts := strings.Split(item, "-")
	sequence, err := strconv.ParseUint(parts[2], 10, 63)
	s[parts[0]] = append(s[parts[0]], interval{1, sequence + 1})
	return err == nil
}

func merged(intervals []interval) []interval {
	sortBy(intervals, func(a, b interval) int { return cmp.Compare(a.start, b.start) })
	out := intervals[:1]
	for _, next := range intervals[1:] {
		if last := &out[len(out)-1]; next.start <= last.end {
			last.end = max(last.end, next.end)
		} else {
			out = append(out, next)
		}
	}
	return out
}

// countWithout counts the transactions of s that other lacks.
func (s gtidSet) countWithout(other gtidSet) (count uint64) {
	for source, intervals := range s {
		theirs := other[source]
		for _, ours := range intervals {
			missing := ours.end - ours.start
			for len(theirs) > 0 && theirs[0].end <= ours.start {
				theirs = theirs[1:]
			}
			for i := 0; i < len(theirs) && theirs[i].start < ours.end; i++ {
				missing -= min(ours.end, theirs[i].end) - max(ours.start, theirs[i].start)
			}
			count = saturatingAdd(count, missing)
		}
	}
	return count
}

// ofSourcesIn leaves out the sources of which other has no transaction.
func (s gtidSet) ofSourcesIn(other gtidSet) gtidSet {
	shared := maps.Clone(s)
	maps.DeleteFunc(shared, func(source string, _ []interval) bool { return other[source] == nil })
	return shared
}

// countGTIDs compares two GTID sets, each of which lists what is already done.
func countGTIDs(from, to string) (transactionCounts, bool) {
	a, okFrom := parseGTIDSet(from)
	b, okTo := parseGTIDSet(to)
	return transactionCounts{skipped: b.countWithout(a), replayed: a.countWithout(b)}, okFrom && okTo
}

func isMariaDBGTIDSet(text string) bool {
	items := gtidItems(text)
	return len(items) > 0 && !slices.ContainsFunc(items, func(item string) bool {
		parts := strings.Split(item, "-")
		return len(parts) != 3 || !isDecimal(parts[0]) || !isDecimal(parts[1]) || !isDecimal(parts[2])
	})
}

// sameMariaDBServers is false for MariaDB sets that reach the same sequence numbers on different servers.
func sameMariaDBServers(a, b string) bool {
	return !isMariaDBGTIDSet(b) || slices.Equal(slices.Sorted(slices.Values(gtidItems(a))), slices.Sorted(slices.Values(gtidItems(b))))
}
