//go:build e2e && linux

package crash

import (
	"io/fs"
	"maps"
	"path/filepath"
	"testing"
)

func (s set) withLink(to string) set {
	linked := maps.Clone(s)
	linked[dataDir+"/latest.snapshot"] = file{to, fs.ModeSymlink | 0o777, owner, owner}
	return linked
}

// inDataDir spares the steps that are the same with links as without.
func inDataDir(f fault) fault {
	first := f.first
	f.first = func(s step) verdict {
		if s.path != dataDir && filepath.Dir(s.path) != dataDir {
			return verdict{}
		}
		return first(s)
	}
	return f
}

// A restore takes the link from a sidecar that it removes to one that it adds.
func TestLinkedSidecarsAtEveryStep(t *testing.T) {
	t.Parallel()
	then, now := earlier.withLink("first.snapshot"), live.withLink("second.snapshot")
	arrange := func(s *site) {
		s.put(then)
		s.must("backup")
		s.put(now)
	}
	restoring := scenario{arrange: arrange, args: restore, after: then}
	for _, f := range faults {
		t.Run("restore/"+f.name, restoring.survives(inDataDir(f)))
	}
	t.Run("reset/kill", scenario{arrange: arrange, args: reset, after: set{}}.survives(inDataDir(killed)))
}
