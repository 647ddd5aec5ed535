//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/test/harness"
)

// TestPoisonEventAndBadEditOnMySQL follows docs/runbooks/poison-event.md and docs/runbooks/bad-edit.md.
func TestPoisonEventAndBadEditOnMySQL(t *testing.T) {
	t.Parallel()
	db := mysqlGTIDs.start(t)
	connector := harness.NewConnector(t, "orders", db)
	p := pipeline{db, connector, harness.NewCdckeep(t, connector.Flow(connector.PIDFileGuard())+mysqlSource(db))}
	run := streaming(t, db, connector)

	t.Log("Listing the log leaves a running connector alone.")
	run.Await("all to be delivered and saved", func() error {
		if left := p.keep.NextContents("orders"); len(left) > 0 {
			return fmt.Errorf("left to deliver: %s", left)
		}
		return nil
	})

	t.Log("A row of a table that was made outside the binlog stops the connector.")
	db.SetMaxOpenConns(1) // sql_log_bin holds for one connection
	db.Must("SET sql_log_bin = 0", "CREATE TABLE stray (id INT PRIMARY KEY)", "SET sql_log_bin = 1")
	db.Must("INSERT INTO stray VALUES (1)")
	between := db.Insert(1)
	db.Must("INSERT INTO stray VALUES (2), (3)")
	after := db.Insert(1)
	require.Equal(t, 1, run.Wait())
	assert.Contains(t, run.Log(), "schema isn't known")
	assert.NotContains(t, run.Log(), "same server_uuid/server_id")
	stuck := connector.State()

	t.Log("An edit skips too much, and is undone after the connector has run from it.")
	p.keep.Must("edit", "orders", "--to", "latest", "--yes")
	later := db.Insert(1)
	resume(t, connector, later).Stop()
	assert.Contains(t, p.keep.Must("undo", "orders", "--yes", "--json").Stdout, `"moved-since"`)
	require.Equal(t, stuck, connector.State())

	t.Log("The next transaction is skipped, and a later one is left out by its GTID. Every other row arrives.")
	assert.Contains(t, p.skipNext(t, "shop.stray (1 insert)"), "the schema history does not name shop.stray")
	var gtids string
	require.NoError(t, json.Unmarshal(p.position(t)["gtids"], &gtids))
	p.move(t, "forward", map[string]string{"gtids": gtids + "," + p.keep.Next("orders", 2)[1].Position})
	resume(t, connector, slices.Concat(between, after, later))
}

// TestPoisonEventOnMySQLWithoutGTIDs follows docs/runbooks/poison-event.md.
func TestPoisonEventOnMySQLWithoutGTIDs(t *testing.T) {
	t.Parallel()
	db := mysql.start(t)
	db.Must("CREATE TABLE stray (id INT PRIMARY KEY)")
	connector := harness.NewConnector(t, "orders", db)
	maps.Copy(connector.Properties, rejectStray)
	p := pipeline{db, connector, harness.NewCdckeep(t, connector.Flow(connector.PIDFileGuard())+mysqlSource(db))}
	run := streaming(t, db, connector)
	db.RotateBinlog()
	p.skipPoisonWithinATransaction(t, run, "shop")
}

// skipPoisonWithinATransaction has the connector deliver the first row of a transaction, and fail on the second.
func (p pipeline) skipPoisonWithinATransaction(t *testing.T, run *harness.Run, schema string) {
	t.Helper()
	tx, err := p.db.BeginTx(t.Context(), nil)
	require.NoError(t, err)
	for _, statement := range []string{"INSERT INTO orders (id) VALUES (901)", "INSERT INTO stray VALUES (1)", "INSERT INTO orders (id) VALUES (902)"} {
		_, err := tx.ExecContext(t.Context(), statement)
		require.NoError(t, err)
	}
	before := p.db.Insert(1)
	require.NoError(t, tx.Commit())
	after := p.db.Insert(2)
	require.Equal(t, 1, run.Wait())
	assert.Subset(t, run.Streamed(), append(before, 901))

	p.skipNext(t, fmt.Sprintf("%s.orders (1 insert), %[1]s.stray (1 insert), after 1 row already delivered", schema))
	resume(t, p.connector, after).Stop()
}

// skipNext returns the plan.
func (p pipeline) skipNext(t *testing.T, contents string) string {
	t.Helper()
	require.Equal(t, contents, p.keep.NextContents("orders")[0])
	plan := p.keep.Must("edit", "orders", "--to", "next", "--yes").Stdout
	t.Log(plan)
	assert.Contains(t, plan, "FORWARD")
	assert.Contains(t, plan, "is permanently skipped: "+contents)
	return plan
}

// rejectStray has a transform fail on each row of one table.
var rejectStray = harness.Properties{
	"max.batch.size":              "1", // or the rows before it in its batch would fail with it
	"transforms":                  "reject",
	"transforms.reject.type":      "org.apache.kafka.connect.transforms.ExtractField$Value",
	"transforms.reject.field":     "absent",
	"transforms.reject.predicate": "stray",
	"predicates":                  "stray",
	"predicates.stray.type":       "org.apache.kafka.connect.transforms.predicates.TopicNameMatches",
	"predicates.stray.pattern":    ".*stray",
}

// TestPoisonEventAndLostHostOnPostgres follows docs/runbooks/poison-event.md and docs/runbooks/host-lost.md.
func TestPoisonEventAndLostHostOnPostgres(t *testing.T) {
	t.Parallel()
	db := postgres.start(t)
	db.Must("CREATE TABLE stray (id INT PRIMARY KEY)")
	connector := harness.NewConnector(t, "orders", db)
	maps.Copy(connector.Properties, rejectStray)
	config := connector.Flow(connector.PIDFileGuard()) + fmt.Sprintf(`source = "postgres://postgres@127.0.0.1:%d/shop"
destinations = ["nas"]
[destinations.nas]
url = %q
`, db.Port, t.TempDir())
	p := pipeline{db, connector, harness.NewCdckeep(t, config)}
	run := streaming(t, db, connector)
	p.keep.Must("backup")

	assert.Contains(t, p.keep.Expect(refused, "check", "orders", "--next", "1").Stderr, "stop the connector yourself")
	p.skipPoisonWithinATransaction(t, run, "public")
	assert.Contains(t, p.keep.Must("undo", "orders", "--dry-run").Stdout, "BACKWARD, but the source does not replay")

	t.Log("A new host has only the config and a backup that the slot has passed. The slot knows the rest.")
	destroy(t, connector.Files()...)
	missed := db.Insert(2)
	keep := harness.NewCdckeep(t, config)
	keep.Must("verify", "orders")
	assert.Contains(t, keep.Must("restore", "orders", "--last-good", "--yes").Stdout, "no-replay")
	keep.Must("edit", "orders", "--to", "earliest", "--yes")
	run = connector.Start()
	run.AwaitOrders(missed)
	assert.Empty(t, run.Snapshotted())
	keep.Must("backup")
	keep.Must("status")
}
