package backup

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/cdckeep/cdckeep/internal/archive"
	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/state"
)

// recordEnd is the last member, with the SHA-256 of all that comes before it. A record of an earlier release has none.
const recordEnd = `,"sha256":"%64s"}` + "\n"

// encode puts the changes first, so that each record begins with the bytes of the one before. It returns how many those should be.
func (r record) encode(to *archive.Spool, f *flow.Flow) (shared int64, err error) {
	const opening = `{"changes":[`
	text, err := json.Marshal(struct {
		First audit.Log `json:"changes"` // in the place of the record's own member
		record
	}{append(audit.Log{}, r.recent.Changes...), r})
	w := bufio.NewWriterSize(to, 64<<10) // it keeps its first error
	_, _ = w.WriteString(opening)
	if err := cmp.Or(err, r.recent.WriteEarlier(w, f), w.Flush()); err != nil {
		return 0, err
	}
	shared = to.Content().Size() - 1 // the list ended at that comma
	if _, err = to.Write(text[len(opening) : len(text)-1]); err == nil {
		_, err = fmt.Fprintf(to, recordEnd, to.SHA256())
	}
	return shared, err
}

// decodeRecord hands each change to visit, and returns the rest.
func decodeRecord(source io.ReaderAt, size int64, visit func(audit.Change)) (r record, err error) {
	const readSize = 1 << 20 // each read may be a request
	text, hasher := bufio.NewReaderSize(io.NewSectionReader(source, 0, min(size, maxRecordSize)), int(min(size, readSize))), state.NewHasher()
	summed := io.LimitReader(text, size-int64(len(fmt.Sprintf(recordEnd, ""))))
	d := json.NewDecoder(io.MultiReader(io.TeeReader(summed, hasher), text))
	members := map[string]json.RawMessage{}
	err = decodeEach(d, '{', func() error {
		token, err := d.Token()
		if err != nil {
			return err
		}
		name, _ := token.(string)
		if name != "changes" {
			var value json.RawMessage
			err = d.Decode(&value)
			members[name] = value
			return err
		}
		return decodeEach(d, '[', func() error {
			var change audit.Change
			err := d.Decode(&change)
			visit(change)
			return err
		})
	})
	sum, has := members["sha256"]
	if r.noChecksum = !has; has && err == nil && string(sum) != strconv.Quote(hasher.Sum()) {
		err = errors.New("it does not have the checksum that it was written with")
	}
	rest, _ := json.Marshal(members) // they have just been decoded
	err = cmp.Or(err, json.Unmarshal(rest, &r))
	return r, cmp.Or(r.checkFormat(), err)
}

// decodeEach calls next for each element of an array or an object. A null has none.
func decodeEach(d *json.Decoder, opening json.Delim, next func() error) error {
	token, err := d.Token()
	if err != nil || token == nil {
		return err
	}
	if token != opening {
		return errors.New("it is not a record")
	}
	for d.More() {
		if err := next(); err != nil {
			return err
		}
	}
	_, err = d.Token()
	return err
}
