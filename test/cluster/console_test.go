//go:build e2e

package cluster

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/cdckeep/cdckeep/test/harness"
)

func TestConsoleRewindsARunningConnector(t *testing.T) {
	t.Parallel()
	p := newPipeline(t, "rewound", "rewound")
	p.begin()
	back := p.db.LogEnd()
	replayed := p.stream(4)
	keep := harness.NewCdckeep(t, p.Flow())
	console := keep.OpenConsole("grace", p.Name)

	t.Log("One save stops the connector, moves it back and resumes it.")
	console.Shows("page", "Connector running")
	console.PlanEdit(back)
	assert.Contains(t, console.Shows("dialog", "Backward"), back["file"]+":"+back["pos"])
	console.SaveWithRestart()
	assert.Equal(t, "RUNNING", p.State())

	t.Log("Its topic gets exactly the rows since that position again, and then new ones.")
	p.expect("c", replayed)
	p.stream(1)
	console.Shows("Audit log", "grace")
	assert.Equal(t, []string{"edit"}, keep.ChangesByToken(p.Name, "grace"))
}
