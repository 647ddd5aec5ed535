package timeline_test

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/flow/flowtest"
	"github.com/cdckeep/cdckeep/internal/timeline"
)

const (
	newPrefix = `["shop",{"server":"shop2"}]`
	unrelated = `["billing",{"server":"billing"}]`
	snapshot  = `{"file":"bin.000001","pos":900,"snapshot":"INITIAL"}`
)

func at(pos int) string { return fmt.Sprintf(`{"file":"bin.000001","pos":%d}`, pos) }

// write replaces the offset with alternating keys and values, and observes it.
func write(t *testing.T, f *flow.Flow, pairs ...string) timeline.Observation {
	t.Helper()
	flowtest.Write(t, f.Offset, flowtest.Entries(pairs...))
	return observe(t, f)
}

func TestWhichNewKeyIsABreak(t *testing.T) {
	const (
		sqlServer = `{"commit_lsn":"00000031:00000a48:0005"}`
		sqlAnew   = `{"commit_lsn":"00000039:00000a48:0005","snapshot":"INITIAL"}`
		sqlOld    = `["shop",{"server":"shop"}]`
		database  = `["shop",{"server":"shop","database":"a"}]`
	)
	for name, tc := range map[string]struct{ oldKey, old, newKey, value, want string }{
		"another topic.prefix":             {flowtest.Key, at(100), newPrefix, snapshot, "key-changed"},
		"with no snapshot":                 {flowtest.Key, at(100), newPrefix, at(900), "key-changed"},
		"another name":                     {flowtest.Key, at(100), `["http",{"server":"shop"}]`, snapshot, "key-changed"},
		"another name and prefix":          {flowtest.Key, at(100), unrelated, snapshot, "key-changed"},
		"an upgrade from a wrapped key":    {`{"schema":null,"payload":` + flowtest.Key + `}`, at(100), flowtest.Key, snapshot, "key-changed"},
		"Informix's prefix":                {`["i",{"databaseName":"a"}]`, `{"commit_lsn":"5"}`, `["i",{"databaseName":"b"}]`, `{"commit_lsn":"9"}`, "key-changed"},
		"a renamed file connector":         {`["a",{"filename":"f"}]`, `{"position":5}`, `["b",{"filename":"f"}]`, `{"position":1}`, "key-changed"},
		"an upgrade that began anew":       {sqlOld, sqlServer, database, sqlAnew, "key-changed"},
		"an upgrade of SQL Server's key":   {sqlOld, sqlServer, database, sqlServer, ""},
		"an upgrade of MongoDB's key":      {`["m",{"rs":"rs0","server_id":"m"}]`, `{"sec":5,"ord":1}`, `["m",{"server_id":"m"}]`, `{"sec":9,"ord":1}`, ""},
		"a second database":                {database, sqlServer, `["shop",{"server":"shop","database":"b"}]`, sqlAnew, ""},
		"another kind of connector":        {flowtest.Key, at(100), unrelated, `{"lsn":9,"snapshot":true}`, ""},
		"a second file":                    {`["a",{"filename":"f"}]`, `{"position":5}`, `["a",{"filename":"g"}]`, `{"position":1}`, ""},
		"a second partition of a consumer": {`["g",{"kafka_partition":0,"kafka_topic":"t"}]`, `{"kafka_offset":5}`, `["g",{"kafka_partition":1,"kafka_topic":"t"}]`, `{"kafka_offset":1}`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			f := flowtest.New(t)
			write(t, f, tc.oldKey, tc.old)
			assert.Equal(t, tc.want, raised(write(t, f, tc.oldKey, tc.old, tc.newKey, tc.value)))
		})
	}
}

func TestASecondConnectorIsNoBreakWhileTheFirstMovesOn(t *testing.T) {
	f := flowtest.New(t)
	observe(t, f)
	assert.Empty(t, raised(write(t, f, flowtest.Key, at(200), unrelated, snapshot)))
	assert.Empty(t, raised(write(t, f, flowtest.Key, at(200), unrelated, at(950))))

	f = flowtest.New(t)
	observe(t, f)
	write(t, f, flowtest.Key, at(100), unrelated, snapshot)
	seen := write(t, f, flowtest.Key, at(200), unrelated, snapshot)
	assert.Empty(t, seen.Breaks.Open(), "one that was idle for a while")
	assert.False(t, seen.Point.Suspect)
	assert.Empty(t, seen.Stale)
}

func TestAKeyChangeIsFoundThoughTheOldKeyMovedJustBefore(t *testing.T) {
	f := flowtest.New(t)
	observe(t, f)
	assert.Empty(t, raised(write(t, f, flowtest.Key, at(200), newPrefix, snapshot)))
	seen := write(t, f, flowtest.Key, at(200), newPrefix, at(950))
	require.Equal(t, "key-changed", raised(seen))
	assert.Equal(t, []string{flowtest.Key}, timeline.Keys(seen.Raised[0].Before.Entries))

	_, err := timeline.Ack(t.Context(), f, "tester", "", time.Time{})
	require.NoError(t, err)
	assert.Equal(t, []string{flowtest.Key}, timeline.Keys(observe(t, f).Stale))
}

func TestAKeyIsStaleOnceOthersMoveWithoutIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const a, b = `["s",{"server":"s","database":"a"}]`, `["s",{"server":"s","database":"b"}]`
		f := flowtest.New(t)
		stale := func(shop, first int) []string {
			lsn := func(n int) string { return fmt.Sprintf(`{"commit_lsn":"00000031:00000a48:%04d"}`, n) }
			return timeline.Keys(write(t, f, a, lsn(first), b, lsn(1), flowtest.Key, at(shop), newPrefix, at(5)).Stale)
		}
		assert.Empty(t, stale(100, 1), "nothing has moved yet")
		assert.Equal(t, []string{a, b, newPrefix}, stale(200, 1))
		assert.Equal(t, []string{newPrefix}, stale(200, 2), "an idle database of a live connector is live")
		time.Sleep(f.TimelineKeep + time.Hour)
		assert.Equal(t, []string{newPrefix}, stale(200, 2), "a pipeline may rest")
		assert.Equal(t, []string{a, b, newPrefix}, stale(300, 2))
	})
}

func TestEachEntryHasItsOwnBreak(t *testing.T) {
	f := flowtest.New(t)
	write(t, f, flowtest.Key, at(500), unrelated, at(500))
	assert.Equal(t, "went-backward", raised(write(t, f, flowtest.Key, at(400), unrelated, at(500))))
	assert.Equal(t, "went-backward", raised(write(t, f, flowtest.Key, at(400), unrelated, at(400))))
	assert.Empty(t, raised(write(t, f, flowtest.Key, at(300), unrelated, at(400))))
}

func TestABlockingSnapshotHidesNoFall(t *testing.T) {
	for pos, want := range map[int]string{100: "", 50: "went-backward"} {
		f := flowtest.New(t)
		observe(t, f)
		assert.Empty(t, raised(write(t, f, flowtest.Key, `{"file":"bin.000001","pos":900,"snapshot":"BLOCKING"}`)))
		assert.Empty(t, raised(write(t, f, flowtest.Key, `{"file":"bin.000001","pos":900,"snapshot":"BLOCKING","ts_sec":2}`)))
		assert.Equal(t, want, raised(moveTo(t, f, pos)))
	}
}

func TestASnapshotThatOnlyTheHistoryShows(t *testing.T) {
	for position, want := range map[string]string{
		snapshot: "new-snapshot",
		`{"file":"bin.000001","pos":900,"snapshot":"BLOCKING"}`:         "",
		`{"file":"bin.000001","pos":900,"server_id":1,"snapshot":true}`: "",
	} {
		f := flowtest.New(t)
		observe(t, f)
		record := `{"source":{"server":"shop"},"position":` + position + `,"ddl":"CREATE TABLE orders (id INT)"}` + "\n"
		flowtest.Write(t, f.Histories[0], slices.Concat([]byte(flowtest.Files(t, f)["history.dat"]), []byte(record)))
		assert.Equal(t, want, raised(moveTo(t, f, 950)), position)
	}
}

func TestAnOffsetThatIsWrittenAnewWhileItIsAwaited(t *testing.T) {
	for want, damage := range map[string]func(path string) error{
		"offset-vanished": os.Remove,
		"offset-damaged": func(path string) error {
			return cmp.Or(os.Truncate(path, 0), os.Chtimes(path, time.Time{}, time.Now().Add(-time.Minute)))
		},
		"": func(path string) error {
			return cmp.Or(os.Truncate(path, 0), os.Chtimes(path, time.Time{}, time.Now()))
		}, // a slow writer
	} {
		synctest.Test(t, func(t *testing.T) {
			f := flowtest.New(t)
			observe(t, f)
			require.NoError(t, damage(f.Offset.Location()))
			time.AfterFunc(time.Second, func() { flowtest.Write(t, f.Offset, flowtest.Offset(90000)) })
			assert.Equal(t, want, raised(observe(t, f)))
		})
	}
}

// Debezium 3.7.1 wrote these positions.
func TestABlockingSnapshotThatEchoesTheInitialOneIsNoBreak(t *testing.T) {
	const (
		streamed = `{"ts_sec":1798576996,"file":"bin.000001","pos":5552,"row":1,"server_id":1,"event":2}`
		echo     = `{"ts_sec":1798576996,"file":"bin.000001","pos":2223,"snapshot":"INITIAL"}`
		blocking = `{"ts_sec":1798576996,"file":"bin.000001","pos":5552,"server_id":1,"event":3,"snapshot":"BLOCKING"}`
	)
	for passes, want := range map[bool]string{true: "", false: "new-snapshot"} {
		synctest.Test(t, func(t *testing.T) {
			f := flowtest.New(t)
			write(t, f, flowtest.Key, streamed)
			history, err := os.ReadFile(f.Histories[0].Location())
			require.NoError(t, err)
			flowtest.Write(t, f.Histories[0], fmt.Appendf(history, `{"source":{"server":"shop"},"position":%s,"ddl":"DROP TABLE IF EXISTS orders"}`+"\n", echo))
			assert.Empty(t, raised(observe(t, f)))

			if passes {
				time.AfterFunc(time.Second, func() { flowtest.Write(t, f.Offset, flowtest.Entries(flowtest.Key, blocking)) })
			}
			assert.Equal(t, want, raised(write(t, f, flowtest.Key, echo)))
		})
	}
}
