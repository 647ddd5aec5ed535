//go:build e2e && linux

package crash

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/require"
)

// Only this suite runs as a user whom permissions can stop.
func TestStrangersSidecarStopsNothingElse(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		sidecar file
		backup  int // the exit code
		warning string
	}{
		"unreadable": {file{"theirs", 0o600, stranger, stranger}, 1, "permission denied"},
		"readable":   {file{"theirs", 0o644, stranger, stranger}, 0, "it is user 4343's"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			const path = dataDir + "/first.snapshot"
			s.put(earlier)
			s.must("backup")
			first := s.backups()[0].Name
			s.put(live)
			s.write(path, c.sidecar)
			now := s.state()
			require.Equal(t, c.backup, s.run(owner, "backup").code)
			require.Len(t, s.backups(), 2)

			require.Contains(t, s.must("restore", "orders", first, "--yes").stdout, c.warning)
			want := maps.Clone(earlier)
			want[path] = c.sidecar
			require.Equal(t, want, s.state())
			s.must(undo...)
			require.Equal(t, now, s.state())
		})
	}
}
