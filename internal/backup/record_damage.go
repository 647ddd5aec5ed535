package backup

import (
	"slices"
	"strconv"
	"strings"

	"github.com/cdckeep/cdckeep/internal/backup/chain"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/validate"
)

// recordLink returns the writer and the sequence in the name of a record.
func recordLink(name string) (link validate.Link, ok bool) {
	writer, sequence, _ := strings.Cut(strings.TrimSuffix(name, recordSuffix), "_")
	number, err := strconv.ParseInt(sequence, 10, 64)
	return validate.Link{Writer: writer, Sequence: number}, isRecord(name) && err == nil
}

// isLastRecord reports whether the name is that of a record, and its writer has stored no later one here.
func (c *Catalog) isLastRecord(name string) bool {
	link, ok := recordLink(name)
	return ok && !slices.ContainsFunc(c.objects, func(o flow.Object) bool {
		other, ok := recordLink(o.Name)
		return ok && other.Writer == link.Writer && other.Sequence > link.Sequence
	})
}

// A damagedRecord has only its name to tell whose it is.
type damagedRecord struct {
	validate.Link
	location, cause string
}

// replacedBy reports whether a write holds all that the record did.
func (d damagedRecord) replacedBy(w chain.Write) bool {
	return isRecord(w.Name) && w.Sequence >= d.Sequence && (chain.Chain{Lineage: w.Lineage}).Has(d.Writer)
}

// damagedRecords returns those that no other replaces.
func (all catalogs) damagedRecords() (damaged []damagedRecord) {
	for _, c := range all {
		damaged = append(damaged, c.damaged...)
	}
	return slices.DeleteFunc(damaged, func(d damagedRecord) bool { return slices.ContainsFunc(all.writes(), d.replacedBy) })
}
