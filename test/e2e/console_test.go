//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/cdckeep/cdckeep/test/harness"
)

func TestConsoleSkipsAndRewinds(t *testing.T) {
	t.Parallel()
	db := mysqlGTIDs.start(t)
	connector := harness.NewConnector(t, "orders", db)
	streaming(t, db, connector).Stop()
	poison := db.Transaction(4)
	afterPoison := db.LogEnd()
	waiting := db.Insert(2)
	control, started := connector.Control("1m")
	keep := harness.NewCdckeep(t, connector.Flow(connector.PIDFileGuard())+mysqlSource(db)+"check_schedule = \"off\"\ncontrol = "+control)
	console := keep.OpenConsole("ada", "orders")

	t.Log("The source lists what the stopped connector has yet to deliver.")
	console.Click("Source", "Next transactions")
	skipped := fmt.Sprintf("shop.orders (%d inserts)", len(poison))
	assert.Regexp(t, `(?s)\n3 transactions after .*\(4 inserts\).*\(1 insert\).*\(1 insert\)`, console.Shows("dialog", skipped))

	t.Log("The first of them is skipped. The others are the lag, and the connector delivers them.")
	console.Click("dialog", "Skip the next transaction")
	console.Shows("Skipped transaction", skipped)
	console.Click("dialog", "Save")
	console.Shows("Outcome", "The position was saved")
	console.Shows("Entry 1", afterPoison["gtids"])
	console.Click("Source", "Ask the source")
	answer := console.Shows("Source", db.LogEnd()["gtids"])
	assert.Contains(t, answer, "available")
	assert.Contains(t, answer, fmt.Sprintf("Lag: %d transactions", len(waiting)))
	running := resume(t, connector, waiting)

	t.Log("One save stops the running connector, moves it back and starts it.")
	back := db.LogEnd()
	replayed := slices.Concat(db.Transaction(3), db.Insert(1))
	beforeLast := db.LogEnd()
	replayed = append(replayed, db.Insert(1)...)
	running.AwaitOrders(replayed)
	console.Shows("Entry 1", beforeLast["gtids"])
	console.PlanEdit(back)
	assert.Contains(t, console.Shows("dialog", "Backward"), back["gtids"])
	console.SaveWithRestart()
	console.Shows("Outcome", "the position moved on from "+back["file"]+":"+back["pos"])
	running.Wait()

	t.Log("It delivers exactly the rows since that position again, and goes on.")
	restarted, next := started(), db.Insert(1)
	restarted.AwaitOrders(next)
	assert.Empty(t, restarted.Snapshotted())
	assert.Equal(t, slices.Concat(replayed, next), restarted.Streamed())
	console.Shows("Audit log", "ada")
	assert.Equal(t, []string{"edit", "edit"}, keep.ChangesByToken("orders", "ada"))
	keep.Must("status")
}
