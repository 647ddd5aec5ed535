package backup

import (
	"maps"
	"slices"

	"github.com/cdckeep/cdckeep/internal/flow"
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

// keysInUse returns those of each destination that can encrypt, by its name.
func keysInUse(f *flow.Flow) map[string]string {
	all := map[string]string{}
	for _, destination := range f.Destinations {
		if keys := destination.Properties().Keys; keys != nil {
			if inUse := keys(); inUse != "" {
				all[destination.Name] = inUse
			}
		}
	}
	return all
}

// noteKeys keeps what it knew of a destination whose key is missing just now.
func (r *LastRun) noteKeys(f *flow.Flow) {
	if r.Keys == nil {
		r.Keys = map[string]string{}
	}
	maps.Copy(r.Keys, keysInUse(f))
}

// hasNewKeys reports whether encryption was turned on, or a key replaced, since the last backup. Even an idle flow then needs a new one.
func (r LastRun) hasNewKeys(f *flow.Flow) bool {
	if r.Backup == "" {
		return false
	}
	for name, keys := range keysInUse(f) {
		if r.Keys[name] != keys {
			return true
		}
	}
	return false
}

// checkNewestDecrypts refuses to prune by older backups. If the key is lost, they are the best that is left.
func (c *Catalog) checkNewestDecrypts() error {
	i := slices.IndexFunc(c.Backups, func(b Copy) bool { return b.NeedsKey() || b.current() })
	if i < 0 || !c.Backups[i].NeedsKey() {
		return nil
	}
	return problem.From(problem.Join(c.Backups[i].Unread)).With("nothing is pruned in destination %s while its newest backup cannot be read", c.Name)
}
