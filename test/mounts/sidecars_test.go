//go:build e2e && linux

package mounts

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/cdckeep/cdckeep/internal/flow/flowtest"
	"github.com/cdckeep/cdckeep/test/harness"
)

const sidecarFlow = `
[flows.far]
offset = "far_offset.dat"
history = "far_history.dat"
sidecars = ["PATTERN"]
guard = { pid_file = "ROOT/absent.pid" }
`

func TestNoSidecarStopsTheOffset(t *testing.T) {
	unmount := func(s *site, _ string) { require.NoError(s.t, unix.Unmount(s.path("other"), unix.MNT_DETACH)) }
	readOnly := func(s *site, _ string) {
		require.NoError(s.t, unix.Mount("", s.path("other"), "", unix.MS_REMOUNT|unix.MS_RDONLY, ""))
	}
	for name, c := range map[string]struct {
		linked     bool // the pattern takes a link to it
		hinder     func(s *site, path string)
		backupExit int
		gateExit   int
		says       string
	}{
		"immutable":                    {false, makeImmutable, 0, 0, "immutable"},
		"in an immutable folder":       {false, func(s *site, path string) { makeImmutable(s, filepath.Dir(path)) }, 0, 0, "not permitted"},
		"in a read-only folder":        {false, readOnly, 0, 0, "read-only"},
		"a link to a read-only folder": {true, readOnly, 0, 0, "read-only"},
		"on an absent mount":           {false, unmount, 1, 3, "no longer mounted"},
		"a link into an absent mount":  {true, unmount, 1, 3, "no longer mounted"},
	} {
		t.Run(name, func(t *testing.T) {
			pattern := "ROOT/other/*.cache"
			if c.linked {
				pattern = "*.link"
			}
			s := newSite(t, layout{}, strings.Replace(sidecarFlow, "PATTERN", pattern, 1))
			require.NoError(t, os.Mkdir(s.path("other"), 0o755))
			s.mountTmpfs(s.path("other"))
			sidecar := s.path("other/a.cache")
			harness.WriteFile(t, sidecar, []byte("then"))
			require.NoError(t, os.Symlink(sidecar, s.data("a.link")))
			s.write("far_history.dat", flowtest.Record(4, "CREATE TABLE a (id INT)"))
			s.write("far_offset.dat", flowtest.Offset(100))
			first := s.BackUp("far")
			harness.WriteFile(t, sidecar, []byte("now"))
			c.hinder(s, sidecar)

			s.write("far_offset.dat", flowtest.Offset(200))
			s.Expect(c.backupExit, "backup", "far")
			require.NoError(t, os.Remove(s.data("far_offset.dat")))
			s.Expect(c.gateExit, "gate", "far", "--restore")
			if c.gateExit != 0 { // the connector would miss the sidecar, so only a person may go on without it
				assert.NoFileExists(t, s.data("far_offset.dat"))
				assert.Contains(t, s.Run("list", "far").Stdout, "sidecars left out")
				s.Must("restore", "far", "--last-good", "--yes")
				assert.Contains(t, s.Expect(1, "status", "far", "--json").Stdout, `"not-mounted"`)
				assert.Contains(t, s.Run("show", "far").String(), c.says)
				s.Expect(c.gateExit, "gate", "far")
			}
			assert.Equal(t, flowtest.Offset(200), harness.ReadFile(t, s.data("far_offset.dat")))

			assert.Contains(t, s.Must("restore", "far", first.Name, "--yes").String(), c.says)
			assert.Equal(t, flowtest.Offset(100), harness.ReadFile(t, s.data("far_offset.dat")))
			assert.NotContains(t, s.Must("undo", "far", "--yes").String(), "working files")
			assert.Equal(t, flowtest.Offset(200), harness.ReadFile(t, s.data("far_offset.dat")))
			if c.backupExit == 0 {
				assert.Equal(t, "now", string(harness.ReadFile(t, sidecar)))
			} else {
				beneath, err := filepath.Glob(s.path("other/*"))
				require.NoError(t, err)
				assert.Empty(t, beneath)
			}
		})
	}
}

func TestTheGateWarnsOfASidecarThatItLeaves(t *testing.T) {
	s := newSite(t, layout{})
	s.BackUp("shop")
	s.write("a.snapshot", []byte("later"))
	makeImmutable(s, s.data("a.snapshot"))
	require.NoError(t, os.Remove(s.data("shop_offset.dat")))
	assert.Contains(t, s.Must("gate", "shop", "--restore").Stderr, "a.snapshot is left as it is: it is immutable")
}

func makeImmutable(s *site, path string) {
	const immutable = 0x10 // FS_IMMUTABLE_FL
	file, err := os.Open(path)
	require.NoError(s.t, err)
	defer file.Close()
	require.NoError(s.t, unix.IoctlSetPointerInt(int(file.Fd()), unix.FS_IOC_SETFLAGS, immutable), "tmpfs has immutable files from Linux 6.0 on")
}
