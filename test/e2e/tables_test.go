//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/test/harness"
)

// TestChangedTableList follows docs/runbooks/changed-table-list.md.
func TestChangedTableList(t *testing.T) {
	t.Parallel()
	db := mysql.start(t)
	db.Must("CREATE TABLE customers (id INT PRIMARY KEY)", "INSERT INTO customers VALUES (1)")
	connector := harness.NewConnector(t, "orders", db)
	connector.Properties["table.include.list"] = "shop.orders"
	p := pipeline{db, connector, harness.NewCdckeep(t, connector.Flow(connector.PIDFileGuard())+mysqlSource(db))}
	streaming(t, db, connector).Stop()

	t.Log("A second connector loads the new table, with state of its own.")
	loader := harness.NewConnector(t, "load", db)
	loader.Properties["topic.prefix"] = "orders"
	loader.Properties["table.include.list"] = "shop.customers"
	loader.Properties["snapshot.mode"] = "initial_only"
	run := loader.Start()
	awaitCustomers(run, "r1")
	run.Stop()

	t.Log("The first one does not snapshot a table that is added, and sends its changes since the stop.")
	db.Must("INSERT INTO customers VALUES (2)")
	connector.Properties["table.include.list"] = "shop.orders,shop.customers"
	run = resume(t, connector, db.Insert(1))
	assert.Equal(t, []string{"c2"}, customers(run))
	run.Stop()

	t.Log("With its busy table removed, it runs but saves no position, and the log is purged past it.")
	connector.Properties["table.include.list"] = "shop.customers"
	db.Must("INSERT INTO customers VALUES (3)")
	run = connector.Start()
	awaitCustomers(run, "c3")
	p.outliveTheLog()
	assert.Contains(t, p.keep.Expect(failed, "check", "orders").Stdout, "orders: gone")

	t.Log("While it still runs, one captured change mends that.")
	db.Must("INSERT INTO customers VALUES (4)")
	p.awaitAvailable(run, func() {})
	run.Stop()

	t.Log("A reset snapshots the added table, and a heartbeat keeps the position moving.")
	p.keep.Must("reset", "orders", "--yes")
	connector.Properties["heartbeat.interval.ms"] = "100"
	run = connector.Start()
	awaitCustomers(run, "r1", "r2", "r3", "r4")
	db.Must("INSERT INTO customers VALUES (5)")
	awaitCustomers(run, "r1", "r2", "r3", "r4", "c5")
	p.outliveTheLog()
	p.awaitAvailable(run, func() { db.Insert(1) })
	require.Empty(t, run.Streamed())
}

// outliveTheLog fills a binlog with orders, and purges it once the connector has read it.
func (p pipeline) outliveTheLog() {
	p.db.Insert(3)
	p.db.PurgeBinlogs(p.db.RotateBinlog())
}

func (p pipeline) awaitAvailable(run *harness.Run, meanwhile func()) {
	run.Await("a position that the source has", func() error {
		meanwhile()
		if result := p.keep.Run("check", "orders"); result.Code != 0 {
			return fmt.Errorf("check says %s", result)
		}
		return nil
	})
}

func mysqlSource(db *harness.Database) string {
	return fmt.Sprintf("source = \"mysql://root@127.0.0.1:%d/\"\n", db.Port)
}

// customers returns the run's events of that table, as the operation and the id: "r1" is row 1 in a snapshot.
func customers(run *harness.Run) (events []string) {
	for _, event := range run.Events() {
		if event.Op != "" && event.Source["table"] == "customers" {
			events = append(events, fmt.Sprintf("%s%v", event.Op, event.After["id"]))
		}
	}
	return events
}

func awaitCustomers(run *harness.Run, want ...string) {
	run.Await(fmt.Sprintf("customers %v", want), func() error {
		if got := customers(run); !slices.Equal(got, want) {
			return fmt.Errorf("got %v", got)
		}
		return nil
	})
}
