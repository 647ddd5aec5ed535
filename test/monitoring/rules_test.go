//go:build e2e

// Package monitoring tests the alert rules with promtool, and the metrics, webhook and heartbeat of the real binary.
package monitoring

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/test/harness"
)

const (
	rules     = "../../docs/alerts.yml"
	ruleTests = "testdata/alerts_test.yml"
	manual    = "../../docs/guides/monitoring.md"
)

func promtool(t *testing.T, stdin string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), harness.Program(t, "prometheus", "promtool"), args...)
	cmd.Stdin = strings.NewReader(stdin)
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
}

// matches returns the first group of each match of a pattern, which must match.
func matches(t *testing.T, pattern, text string) (found []string) {
	t.Helper()
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	require.NotEmpty(t, found, pattern)
	return found
}

func read(t *testing.T, path string) string { return string(harness.ReadFile(t, path)) }

func TestEveryRuleIsValidAndFires(t *testing.T) {
	t.Parallel()
	promtool(t, "", "check", "rules", "--lint-fatal", rules)
	promtool(t, "", "test", "rules", ruleTests)
	assert.ElementsMatch(t, matches(t, `- alert: (\w+)`, read(t, rules)), matches(t, `- name: (\w+)`, read(t, ruleTests)))
}
