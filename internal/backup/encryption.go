package backup

import (
	"slices"

	"github.com/cdckeep/cdckeep/internal/keyring"
	"github.com/cdckeep/cdckeep/internal/problem"
)

// NeedsKey reports whether the copy is unread because its encryption key is missing or wrong.
func (b Copy) NeedsKey() bool { return keyring.IsKeyProblem(b.Unread) }

// KeyProblem says why some of the catalog's objects cannot be decrypted, or is nil.
func (c *Catalog) KeyProblem() error {
	if !keyring.IsKeyProblem(c.unread) {
		return nil
	}
	return new(*c.unread)
}

// checkNewestDecrypts refuses to prune by older backups. If the key is lost, they are the best that is left.
func (c *Catalog) checkNewestDecrypts() error {
	i := slices.IndexFunc(c.Backups, func(b Copy) bool { return b.NeedsKey() || b.current() })
	if i < 0 || !c.Backups[i].NeedsKey() {
		return nil
	}
	return problem.From(problem.Join(c.Backups[i].Unread)).With("nothing is pruned in destination %s while its newest backup cannot be read", c.Name)
}
