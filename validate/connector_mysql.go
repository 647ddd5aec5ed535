package validate

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// MySQL and MariaDB share a loader, and differ only in how they spell GTIDs.
var (
	mySQL = binlogConnector("mysql", func(position, _ *node) bool {
		return position.has("gtids") || position.has("file") && position.has("pos") ||
			position.has("file", "pos") && binlogFields.areHalfOf(position)
	})
	mariaDB = binlogConnector("mariadb", func(position, _ *node) bool {
		return isMariaDBGTIDSet(position.get("gtids").text())
	})
)

var binlogFields = withDebeziumFields(
	stringField("file"),
	binlogCounter("pos", 64),
	binlogCounter("event", 64).asCounter(),
	binlogCounter("row", 32).asCounter(),
	stringField("gtids").mustBe("a GTID set: uuid:1-77 for MySQL or 0-7-981 for MariaDB, with a comma and no space between servers",
		isGTIDSet).alsoWritten(printedGTIDSet),
	// These two are written but never read back.
	numericField("ts_sec").asHarmless(),
	numericField("server_id").asHarmless(),
)

func binlogCounter(name string, bits int) field {
	return numericField(name).mustBe(fmt.Sprintf("a whole number, 0 or more, that fits in %d bits", bits), countOfBits(bits))
}

func binlogConnector(name string, matches func(position, partition *node) bool) connector {
	return connector{
		name:                    name,
		loader:                  "binlog",
		applies:                 appliesBinlog,
		appliesLater:            func(offset *node) bool { return !hasGTIDs(offset) },
		appliesIf:               appliesIfFiltered,
		explainSkip:             explainGTIDSkip,
		repeatsSnapshotPosition: repeatsBinlogSnapshot,
		checkRecovery:           checkBinlogRecovery,
		matches:                 matches,
		fields:                  binlogFields,
		describe:                describeBinlog,
		order:                   orderBinlog,
		fellBack:                binlogFellBack,
		// A first start has read no event, and so names no server.
		keptStream:    func(_, to *node) bool { return to.get("server_id").set() && to.get("server_id").text() != "0" },
		locate:        locateBinlog,
		review:        reviewBinlog,
		recordedAfter: recordedAfterBinlog,
		check:         checkBinlog,
		snapshotting:  inInitialSnapshot,
		clock:         func(position *node) (time.Time, bool) { return epochTime(position.get("ts_sec"), time.Second) },
	}
}

// withoutBinlogLabels drops what SHOW BINARY LOG STATUS, in any layout, and mysqldump print around a position.
func withoutBinlogLabels(text string) []string {
	text, _, _ = strings.Cut(text, "1 row in set")
	for _, label := range []string{
		"* 1. row *", "CHANGE MASTER TO", "CHANGE REPLICATION SOURCE TO", "MASTER_LOG_FILE=", "MASTER_LOG_POS=", "SOURCE_LOG_FILE=", "SOURCE_LOG_POS=", "|", "'", ";",
	} {
		text = strings.ReplaceAll(text, label, " ")
	}
	labels := []string{"File", "Position", "Binlog_Do_DB", "Binlog_Ignore_DB", "Executed_Gtid_Set", "Gtid_Binlog_Pos"}
	return slices.DeleteFunc(strings.Fields(text), func(word string) bool {
		return strings.Trim(word, "*+-") == "" || slices.Contains(labels, strings.TrimSuffix(word, ":"))
	})
}

// readBinlog takes a file and pos, a GTID set, or the one and then the other.
func readBinlog(text string) (string, bool) {
	text = strings.Join(withoutBinlogLabels(text), " ")
	cutWord := func(text string) (word, rest string) {
		end := strings.IndexAny(text+" ", " :,")
		return text[:end], strings.TrimLeft(text[end:], " :,")
	}
	file, rest := cutWord(text)
	pos, rest := cutWord(rest)
	if base, _, isName := splitBinlogName(file); isName && base != "" && !strings.Contains(file, `"`) && countOfBits(64)(pos) {
		text = rest
		for range 2 { // the columns Binlog_Do_DB and Binlog_Ignore_DB
			if names, after, _ := strings.Cut(text, " "); !strings.ContainsAny(names, ":-") && !isDecimal(names) {
				text = after
			}
		}
	} else {
		file, pos = "", "4" // the loader needs a file, though GTIDs decide
	}
	position := `{"file":` + quote(file) + `,"pos":` + pos
	gtids, ok := printedGTIDSet(text)
	if len(gtidItems(gtids)) == 0 {
		return position + "}", file != ""
	}
	return position + `,"gtids":` + quote(gtids) + "}", ok
}

func checkFirstBinlog(in inspection, name string) {
	if name == "mysql" && !hasGTIDs(in.fields) {
		in.report(in.fields, warning(codeEditRisky, `the position has no GTIDs; if the server has gtid_mode=ON, Debezium before 3.7 streams from its oldest transaction, not from "file" and "pos"`,
			"for such a server, give its GTID set too"))
	}
}

func describeBinlog(position *node) string {
	if file := position.get("file").text(); file != "" {
		return file + ":" + cmp.Or(position.get("pos").text(), "0")
	}
	return position.get("gtids").text()
}

func checkBinlog(in inspection) {
	in.require(wouldRefuse, "file")
	if gtids := in.fields.get("gtids"); repeatsServer(gtids.text()) {
		in.report(gtids, warning(codeReleaseDiffers, `"gtids" names a server twice; Debezium 2.7 would keep only its last part, and send the rest again`,
			"write its ranges together, as in uuid:1-9:14"))
	}
	file := in.fields.get("file")
	if !file.is(typeString) || hasGTIDs(in.fields) {
		return // GTIDs decide, and file and pos are ignored
	}
	if _, _, ok := splitBinlogName(file.text()); !ok {
		in.report(file, failure(codeFieldValue, quoted(file.text())+" is not a binlog's name, such as mysql-bin.000042; the connector would fail as it recovers its history",
			"take it from SHOW BINARY LOGS"))
	}
	in.require("the connector would resume at 0, and send the whole binlog file again", "pos")
	if pos, _ := in.fields.get("pos").integer(); pos > math.MaxInt32 {
		in.report(in.fields.get("pos"), warning(codeReleaseDiffers,
			`"pos" is past 2 GiB; without GTIDs, Debezium up to 3.6 fails to recover the history that was recorded in this binlog file by a snapshot`,
			"use Debezium 3.7 or later, or let the connector reach the next binlog file before it restarts"))
	}
}

func hasGTIDs(position *node) bool { return strings.TrimSpace(position.get("gtids").text()) != "" }

func splitBinlogName(name string) (base, number string, ok bool) {
	dot := strings.LastIndexByte(name, '.')
	return name[:max(dot, 0)], name[dot+1:], dot >= 0 && countOfBits(64)(name[dot+1:])
}

func orderBinlog(from, to *node) step {
	return orderBinlogTransactions(from, to).then(counterStep(from, to, "event", "event")).then(counterStep(from, to, "row", "row"))
}

func orderBinlogTransactions(from, to *node) step {
	switch {
	case hasGTIDs(from) != hasGTIDs(to):
		return unordered("only one position has GTIDs")
	case !hasGTIDs(from):
		return orderBinlogFiles(from, to)
	}
	transactions, ok := countGTIDs(from.get("gtids").text(), to.get("gtids").text())
	if !ok {
		return unreadableField("gtids")
	}
	s := transactions.step()
	// A set leaves out the transaction that "event" points into, though that may be wholly sent.
	if s.moves() && (from.get("event").set() || to.get("event").set()) {
		s.distance += ", give or take one"
	}
	return s
}

func orderBinlogFiles(from, to *node) step {
	s := orderInBinlogSeries(from, to)
	// A snapshot writes no server_id, or 0.
	fromServer, _ := from.get("server_id").integer()
	toServer, _ := to.get("server_id").integer()
	if s.moves() && fromServer != 0 && toServer != 0 && fromServer != toServer {
		return unordered("the positions come from different servers, and have no GTIDs")
	}
	return s
}

func orderInBinlogSeries(from, to *node) step {
	a, _ := from.get("pos").integer()
	b, _ := to.get("pos").integer()
	s := byteStep(uint64(a), uint64(b), "binlog")
	fromFile, toFile := from.get("file").text(), to.get("file").text()
	if fromFile == toFile {
		return s
	}
	fromBase, fromNumber, okFrom := splitBinlogName(fromFile)
	toBase, toNumber, okTo := splitBinlogName(toFile)
	if !okFrom || !okTo || fromBase != toBase {
		return unordered(quoted(fromFile) + " and " + quoted(toFile) + " are not of one series of binlogs")
	}
	return decimalStep(fromNumber, toNumber, "binlog file").then(s)
}

// binlogFellBack ignores server_id, which names where an event began: a replica's binlog holds several.
func binlogFellBack(from, to *node) bool {
	earlier := orderInBinlogSeries(from, to).direction == Backward
	if !hasGTIDs(from) || !hasGTIDs(to) {
		return earlier
	}
	was, okFrom := parseGTIDSet(from.get("gtids").text())
	is, okTo := parseGTIDSet(to.get("gtids").text())
	switch kept := was.ofSourcesIn(is); {
	case !okFrom || !okTo || was.countWithout(is) == 0:
		return false
	case len(kept) == 0 || kept.countWithout(is) > 0:
		return true
	}
	// Whole servers are gone from the set, as gtid.source.includes drops them. So they are from an old copy of the file.
	return earlier && is.countWithout(was) == 0
}

func reviewBinlog(r *revision) {
	switch {
	case r.dropped("gtids"):
		r.reportOn("gtids", warning(codeEditRisky,
			`without "gtids", recovery skips every history record that has GTIDs, so the connector would not know its tables; `+
				`before Debezium 3.7, MySQL also streams from its oldest transaction, not from "file" and "pos"`,
			`edit "gtids" instead, or set gtid.ignore.on.recovery=true (Debezium 3.6 and later)`))
	case hasGTIDs(r.fields):
		r.overridden("gtids", `change "gtids", which lists the transactions that are done`, "pos", "file", "ts_sec", "server_id")
	case !r.changed("file"):
		r.overridden("pos", `change "file" and "pos"`, "ts_sec", "server_id")
	default:
		r.partlyChanged("file", "pos", "that offset is unlikely to start a transaction in another file", `set "pos" too; the first event of a binlog is at 4`)
	}
}

func locateBinlog(position *node) (Coordinate, bool) {
	if hasGTIDs(position) {
		// GTIDs outlive a failover, and when a server has been given them, they follow its files.
		set, ok := parseGTIDSet(position.get("gtids").text())
		return Coordinate{Segment: math.MaxUint64, Offset: set.countWithout(nil)}, ok
	}
	_, number, _ := splitBinlogName(position.get("file").text())
	file, err := strconv.ParseUint(number, 10, 64)
	pos, _ := position.get("pos").integer()
	return Coordinate{Segment: file, Offset: uint64(pos)}, err == nil
}

// repeatsBinlogSnapshot knows that as a blocking snapshot starts, the connector records its first DDL again, and may save its position for a moment.
func repeatsBinlogSnapshot(from, to *node) bool {
	s := orderInBinlogSeries(from, to)
	return s.direction == Backward || s.direction == Same && to.has("ts_sec") && counterStep(from, to, "ts_sec", "second").direction != Forward
}

// asRecorded leaves out the fields of a history record that recovery does not read, because of their type.
func asRecorded(record *node) *node {
	return &node{typ: typeObject, children: slices.DeleteFunc(slices.Clone(record.children), func(member *node) bool {
		switch member.name {
		case "file", "gtids":
			return !member.is(typeString)
		case "pos", "event", "row":
			return !member.is(typeInteger)
		}
		return false
	})}
}

func appliesBinlog(record, offset *node) bool {
	record = asRecorded(record)
	// Recovery reads a counter as 32 bits, and the loader leaves out one that is 0.
	counters := func(name string, absent int64) int {
		recorded, ok := record.get(name).integer()
		if !ok || recorded > math.MaxInt32 {
			recorded = absent
		}
		reached, _ := offset.get(name).integer()
		if reached == 0 || reached > math.MaxInt32 {
			reached = absent
		}
		return cmp.Compare(recorded, reached)
	}
	switch {
	case !record.has("gtids") && hasGTIDs(offset):
		return true
	case !record.has("gtids"):
		if !sameBinlogSeries(record, offset) {
			return true
		}
		if s := orderInBinlogSeries(record, offset); s.moves() || !record.has("pos") {
			return s.direction != Backward
		}
		return cmp.Or(counters("event", 0), counters("row", -1)) <= 0
	case !hasGTIDs(offset):
		return false
	}
	recorded, reached := record.get("gtids").text(), offset.get("gtids").text()
	transactions, ok := countGTIDs(recorded, reached)
	if !ok || transactions != (transactionCounts{}) || !sameMariaDBServers(recorded, reached) {
		return ok && transactions.replayed == 0
	}
	return (record.has("snapshot") || !inSnapshot(offset)) && counters("event", 0) <= 0
}

func sameBinlogSeries(a, b *node) bool {
	baseA, _, _ := splitBinlogName(a.get("file").text())
	baseB, _, _ := splitBinlogName(b.get("file").text())
	return baseA == baseB
}

func checkBinlogRecovery(record, offset *node) (Finding, bool) {
	return warning(codeReleaseDiffers,
			fmt.Sprintf("the position is in %s, but the history was recorded in %s; without GTIDs, Debezium up to 3.6 fails to recover a history from binlogs of another name",
				quoted(offset.get("file").text()), quoted(record.get("file").text())),
			"use Debezium 3.7 or later; or, after a failover, rebase the history; or remove it, and start once with snapshot.mode=recovery"),
		!hasGTIDs(offset) && !sameBinlogSeries(record, offset)
}

// recordedAfterBinlog is false when only the record has GTIDs. Recovery skips
// such a record, but it may well lie before the offset. It is never true of one that recovery applies.
func recordedAfterBinlog(record, offset *node) bool {
	record = asRecorded(record)
	if hasGTIDs(offset) {
		return orderBinlogTransactions(offset, record).then(counterStep(offset, record, "event", "event")).direction == Forward && !appliesBinlog(record, offset)
	}
	return orderBinlog(offset, record).direction == Forward
}

// appliesIfFiltered follows recovery under gtid.source.includes or excludes, which drop the same servers from both sets.
func appliesIfFiltered(record, offset *node) string {
	recorded, okRecord := parseGTIDSet(record.get("gtids").text())
	reached, okOffset := parseGTIDSet(offset.get("gtids").text())
	kept := recorded.ofSourcesIn(reached)
	if okRecord && okOffset && len(kept) > 0 && len(kept) < len(recorded) && kept.countWithout(reached) == 0 {
		return "gtid.source.includes or gtid.source.excludes leaves out the servers that it lacks"
	}
	return ""
}

func explainGTIDSkip(record, offset *node) (skipReason, bool) {
	gtids := record.get("gtids").text()
	return skipReason{
		offset: "with GTIDs " + excerpt(cmp.Or(offset.get("gtids").text(), "removed")),
		record: "GTIDs " + excerpt(gtids),
		hint:   `make "gtids" contain that record's set`,
	}, gtids != ""
}

func printedBinlog(name string) printedForm {
	return printedForm{example: "mysql-bin.000042:1547", read: readBinlog, check: func(in inspection) { checkFirstBinlog(in, name) }}
}
