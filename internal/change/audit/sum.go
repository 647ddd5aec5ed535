package audit

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
)

// A Sum identifies a list of changes or breaks. The zero Sum is that of none.
type Sum [sha256.Size]byte

// AddChange takes the next change.
func (s *Sum) AddChange(c Change) { s.Add(&c, &c.Before, &c.After) }

// Add takes the next value, and empties the entries of the snapshots in it. Those count by their bytes:
// their JSON describes them too, which a later version may do differently from the one that has cached the Sum.
func (s *Sum) Add(value any, snapshots ...*Snapshot) {
	hash := sha256.New()
	hash.Write(s[:])
	for _, snapshot := range snapshots {
		for _, e := range snapshot.Entries {
			fmt.Fprintf(hash, "%d %d %s%s", len(e.Key), len(e.Value), e.Key, e.Value)
		}
		snapshot.Entries = nil
	}
	_ = json.NewEncoder(hash).Encode(value) // a hash takes all
	hash.Sum(s[:0])
}

// String is empty for the zero Sum.
func (s *Sum) String() string {
	if *s == (Sum{}) {
		return ""
	}
	return hex.EncodeToString(s[:16])
}
