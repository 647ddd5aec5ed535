package token

import (
	"crypto/subtle"
	"sync"
	"time"

	"github.com/cdckeep/cdckeep/internal/statedir"
)

// rereadAfter is how long a token that has been removed may still work.
const rereadAfter = time.Second

// A Checker says whose a token is, as the state_dir has it now.
type Checker struct {
	Dir statedir.Dir

	mu    sync.Mutex
	known []stored
	read  time.Time
}

// Check compares the token with every one that is known, in constant time.
func (c *Checker) Check(token string) (holder Holder, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	// An unknown token may be a new one, which must work at once.
	if holder, ok = c.find(token); !ok || time.Since(c.read) >= rereadAfter {
		c.reread()
		holder, ok = c.find(token)
	}
	return holder, ok
}

func (c *Checker) find(token string) (holder Holder, ok bool) {
	given := []byte(hash(token))
	for _, s := range c.known {
		if subtle.ConstantTimeCompare(given, []byte(s.SHA256)) == 1 {
			holder, ok = s.Holder, true
		}
	}
	return holder, ok
}

// reread leaves out what it cannot read, so a fault never admits anyone.
func (c *Checker) reread() {
	c.known, _ = readAll(c.Dir)
	if shared, err := c.Dir.ExistingToken(); err == nil {
		c.known = append(c.known, stored{Holder: Holder{Role: Operator}, SHA256: hash(shared)})
	}
	c.read = time.Now()
}
