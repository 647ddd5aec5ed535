package backup

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/cdckeep/cdckeep/internal/archive"
	"github.com/cdckeep/cdckeep/internal/backup/chain"
	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/timeline"
	"github.com/cdckeep/cdckeep/internal/work"
	"github.com/cdckeep/cdckeep/validate"
)

const (
	kindRecord    = "record"
	recordSuffix  = ".record.json"
	recordFormat  = 1
	maxRecordSize = 1 << 30
)

// A record is a flow's changes and breaks as a destination holds them. Each replaces those before it in its chain.
type record struct {
	Format  int              `json:"format"`
	Flow    string           `json:"flow"`
	Host    string           `json:"host"`
	Created time.Time        `json:"created"`
	Lineage validate.Lineage `json:"lineage"`
	Keys    string           `json:"keys,omitempty"` // so that a new key brings a new record, and the old key can go
	timeline.Past

	// A record is sent and listed without holding all its changes and breaks. These stand for them.
	recent                timeline.Recent // only of one that is to be sent
	changesSum, breaksSum string
	noChecksum            bool // as one of an earlier release, which is then replaced
}

func isRecord(name string) bool { return strings.HasSuffix(name, recordSuffix) }

func (r record) name() string {
	return fmt.Sprintf("%s_%d%s", r.Lineage.Writer, r.Lineage.Sequence, recordSuffix)
}

// digest leaves out the last point, so that a position which moves needs no new record.
func (r record) digest() string {
	sum := sha256.New()
	_ = json.NewEncoder(sum).Encode([]any{r.Flow, r.Offset, r.Lineage.Uncompared, r.Keys, r.noChecksum, r.changesSum, r.breaksSum}) // a hash takes all
	return hex.EncodeToString(sum.Sum(nil)[:16])
}

func (r record) info(object flow.Object) objectInfo {
	return objectInfo{
		Version: object.Version, Checked: true,
		Summary:  Summary{Kind: kindRecord, Created: r.Created, Host: r.Host, Valid: true},
		Identity: Identity{Offset: r.Offset, GivenName: r.name(), Flow: r.Flow, Lineage: r.Lineage, FilesSum: r.digest()},
	}
}

// recordInfo reads a stored record for what a catalog keeps of it.
func recordInfo(source io.ReaderAt, object flow.Object) objectInfo {
	var changes audit.Sum
	r, err := decodeRecord(source, object.Size, changes.AddChange)
	if err != nil {
		return infoFromListing(object).withVerdict(nil, err)
	}
	r.changesSum, r.breaksSum = changes.String(), r.Breaks.Sum()
	return r.info(object)
}

func (r record) checkFormat() error {
	if r.Format > recordFormat {
		return problem.Fail("record-too-new", "it has format %d; this version reads up to %d", r.Format, recordFormat).Then("upgrade cdckeep")
	}
	return nil
}

func (c *Catalog) readRecord(ctx context.Context, name string) (record, error) {
	return work.Call(ctx, c.Location(""), readTimeout, func(ctx context.Context) (record, error) {
		blob, err := c.Open(ctx, name)
		if err != nil {
			return record{}, err
		}
		defer blob.Close()
		var changes audit.Log
		r, err := decodeRecord(work.ReaderAt(ctx, blob), blob.Stat().Size, func(c audit.Change) { changes = append(changes, c) })
		r.Changes = changes
		return r, err
	})
}

// ownRecords returns the chain's records in the catalog, newest first.
func (c *Catalog) ownRecords() chain.Writes {
	return c.writes.Where(func(w chain.Write) bool { return isRecord(w.Name) && c.chain.Has(w.Writer) })
}

// lacks reports whether the record would tell the destination's readers anything new.
func (c *Catalog) lacks(r record) bool {
	own := c.ownRecords()
	switch {
	case c.writes.TakenOver(c.chain): // any write shows that this host is alive
		return true
	case len(own) == 0:
		return !r.recent.Empty()
	}
	return c.cache.Objects[own[0].Name].Identity.FilesSum != r.digest()
}

// send stores the record, unless the destination has one that says the same.
func (c *Catalog) send(ctx context.Context, r record) (err error) {
	if keys := c.Properties().Keys; keys != nil {
		r.Keys = keys()
	}
	if !c.lacks(r) {
		return nil
	}
	if r.Breaks, err = r.recent.AllBreaks(c.flow); err != nil {
		return err
	}
	text := archive.NewSpool(c.flow.Home)
	defer text.Discard()
	var before alike
	if before.size, err = r.encode(text, c.flow); err != nil {
		return err
	}
	if own := c.ownRecords(); len(own) > 0 {
		before.name = own[0].Name
	}
	stored, err := work.Call(ctx, c.Location(""), writeTimeout, func(ctx context.Context) (flow.Object, error) {
		return c.put(ctx, r.name(), text, before)
	})
	if err != nil {
		return err
	}
	known := r.info(stored)
	c.objects, c.writes = append(c.objects, stored), chain.Sorted(c.writes, chain.Writes{known.write(r.name())})
	c.cache.put(r.name(), known)
	c.cache.save()
	return nil
}

// newRecord returns the flow's past as the chain's next write.
func (r *run) newRecord(past timeline.Recent) record {
	if past.BreaksSum == "" {
		all, _ := past.AllBreaks(r.flow) // sending them reports the error
		past.BreaksSum = all.Sum()
	}
	return record{
		Format: recordFormat, Flow: r.flow.Name, Host: r.flow.Host, Created: time.Now().UTC(), Lineage: r.nextLineage(past),
		Past: timeline.Past{Offset: past.Offset, Last: past.Last}, recent: past, changesSum: past.ChangesSum, breaksSum: past.BreaksSum,
	}
}

// deleteOldRecords keeps the newest of the chain, and any that another chain builds on.
func (c *Catalog) deleteOldRecords(ctx context.Context, shared func(writer string) bool) error {
	own := c.ownRecords()
	for _, old := range slices.Backward(own[min(1, len(own)):]) {
		if shared(old.Writer) {
			continue
		}
		if err := c.delete(ctx, old.Name); err != nil {
			return err
		}
	}
	return nil
}
