//go:build e2e

package stores

import (
	"github.com/stretchr/testify/assert"

	"github.com/cdckeep/cdckeep/internal/flow/flowtest"
)

// testConsole edits, undoes, and repairs a loss in the browser. Unless the store tells that no connector
// runs, the operator has to state it.
func testConsole(p *pipeline, storeIsGuard bool) {
	p.write(flowtest.Offset(300), both)
	p.BackUp(name)
	console := p.OpenConsole("ada", name)
	confirm := func(button string) {
		p.t.Helper()
		if !storeIsGuard {
			console.Tick("I have checked that the connector is stopped")
		}
		console.Click("dialog", button)
	}

	console.PlanEdit(map[string]string{"pos": "150"})
	console.Tick("Trim the history")
	confirm("Save")
	console.Shows("Outcome", "The position was saved")
	p.requireState(flowtest.Offset(150), first)

	console.Click("Outcome", "Undo")
	confirm("Undo")
	console.Shows("Outcome", "The change was undone")
	p.requireState(flowtest.Offset(300), both)

	p.offset.Wipe()
	console.Shows("Open break", "the offset vanished")
	console.Click("Open break", "Restore last good")
	confirm("Continue")
	console.Fill("to confirm", name)
	console.Click("dialog", "Restore")
	console.Shows("Outcome", "The state was restored")
	p.requireState(flowtest.Offset(300), both)

	assert.NotContains(p.t, console.Shows("page", "bin.000001:300"), "s3cret")
	assert.Equal(p.t, []string{"restore", "undo", "edit"}, p.ChangesByToken(name, "ada"))
	p.says(0, "status")
}
