package audit

import (
	"cmp"
	"encoding/json"
	"io"
	"syscall"

	"github.com/cdckeep/cdckeep/internal/disk"
	"github.com/cdckeep/cdckeep/internal/statedir"
)

// An encoded says which changes lie, as JSON, in a file of the cache.
type encoded struct {
	Count int
	Text  prefix
}

// WriteBefore writes as JSON, each followed by a comma, the changes that come before the one with this id. That one had
// the given place, or an import has put others before it since. What has been encoded once is copied from a cache.
func WriteBefore(to io.Writer, home statedir.Home, id string, place int) (failure error) {
	// Without the file, or with a write to it that fails, all is encoded again the next time.
	cache, err := disk.OpenPrivate(home.Dir.Cache(Path(home)+" text"), 0)
	if err == nil {
		defer cache.Close()
		_ = syscall.Flock(int(cache.Fd()), syscall.LOCK_EX) // the destinations are served at once
	}
	resume := func(known encoded) bool {
		if known.Count > place || !known.Text.begins(cache) {
			return false
		}
		_, failure = io.Copy(to, io.NewSectionReader(cache, 0, known.Text.Size))
		return true
	}
	var reached bool
	_, err = fold(home, "encoded", resume, func(e *encoded, c located) {
		text, err := json.Marshal(c.Change)
		text = append(text, ',')
		if c.settled {
			_, _ = cache.WriteAt(text, e.Text.Size)
			_, _ = e.Text.Write(text)
		}
		if reached = reached || e.Count >= place && c.ID == id; !reached && err == nil {
			_, err = to.Write(text)
		}
		e.Count, failure = e.Count+1, cmp.Or(failure, err)
	})
	return cmp.Or(failure, err)
}
