//go:build e2e

package harness

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// A Console is a flow's page in Chromium, driven by test/browser/driver.ts. Each step waits for what it needs, and
// fails on any error in the browser's log. A part of the page is "page", "dialog", or the name of a region.
type Console struct {
	t       testing.TB
	driver  *Process
	steps   io.Writer
	replies int
}

// OpenConsole starts the daemon, signs in with a new operator's token of that name, and opens the flow from the list.
func (k *Cdckeep) OpenConsole(operator, flow string) *Console {
	k.t.Helper()
	address := freeAddress(k.t)
	WriteFile(k.t, k.Config, bytes.Replace(ReadFile(k.t, k.Config), []byte(`listen = ""`), fmt.Appendf(nil, "listen = %q", address), 1))
	token := strings.TrimSpace(k.Must("token", "add", operator, "--role", "operator").Stdout)
	k.Daemon().awaitLine("daemon started")

	c := startDriver(k.t)
	c.step("open", "http://"+address)
	c.Fill("API token", token)
	c.Click("page", "Continue")
	c.step("follow", flow)
	return c
}

func startDriver(t testing.TB) *Console {
	t.Helper()
	// Node 20 cannot load TypeScript. Beside the link, the bundle finds playwright-core.
	dir, modules := t.TempDir(), filepath.Join(Root(t), "wasm", "page", "node_modules")
	require.NoError(t, os.Symlink(modules, filepath.Join(dir, "node_modules")))
	script := filepath.Join(dir, "driver.mjs")
	output, err := exec.Command(filepath.Join(modules, ".bin", "esbuild"), filepath.Join(Root(t), "test", "browser", "driver.ts"),
		"--bundle", "--packages=external", "--platform=node", "--format=esm", "--outfile="+script).CombinedOutput()
	require.NoError(t, err, "run test/install\n%s", output)

	cmd := exec.Command("node", script)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGINT} // on which it closes Chromium and exits
	steps, err := cmd.StdinPipe()
	require.NoError(t, err)
	return &Console{t: t, driver: Start(t, "the browser", cmd), steps: steps}
}

// Click presses a button in a part of the page.
func (c *Console) Click(part, button string) {
	c.t.Helper()
	c.step("click", part, button)
}

// Fill types into the field whose label has this text.
func (c *Console) Fill(label, text string) {
	c.t.Helper()
	c.step("fill", label, text)
}

// Tick ticks the box whose label has this text.
func (c *Console) Tick(label string) {
	c.t.Helper()
	c.step("tick", label)
}

// Shows waits for a text in a part of the page, and returns all the text of that part.
func (c *Console) Shows(part, text string) string {
	c.t.Helper()
	return c.step("shows", part, text)
}

// PlanEdit sets fields of the first entry in the editor, and opens the plan.
func (c *Console) PlanEdit(fields map[string]string) {
	c.t.Helper()
	var position map[string]json.RawMessage
	require.NoError(c.t, json.Unmarshal([]byte(c.step("position")), &position))
	for name, value := range fields {
		if !json.Valid([]byte(value)) {
			value = strconv.Quote(value)
		}
		position[name] = json.RawMessage(value)
	}
	text, err := json.Marshal(position)
	require.NoError(c.t, err)
	c.step("retype", string(text))
	c.Click("Entry 1", "Save")
}

// SaveWithRestart applies the open plan to a running connector. One tick must ask for both the stop and the start.
func (c *Console) SaveWithRestart() {
	c.t.Helper()
	c.Tick("Stop the connector for this change")
	require.Equal(c.t, "true", c.step("isTicked", "Start the connector afterwards"))
	c.Click("dialog", "Save")
	c.Shows("Outcome", "The position was saved")
}

func (c *Console) step(words ...string) string {
	c.t.Helper()
	require.NoError(c.t, json.NewEncoder(c.steps).Encode(words))
	var reply struct {
		Value  string   `json:"value"`
		Faults []string `json:"faults"`
	}
	c.driver.Await(fmt.Sprintf("the step %q", words), func() error {
		lines := strings.Split(c.driver.Log(), "\n")
		if len(lines) <= c.replies+1 {
			return errors.New("it has not ended")
		}
		return json.Unmarshal([]byte(lines[c.replies]), &reply)
	})
	c.replies++
	if len(reply.Faults) > 0 {
		c.t.Fatalf("the step %q: %s", words, strings.Join(reply.Faults, "\n"))
	}
	return reply.Value
}
