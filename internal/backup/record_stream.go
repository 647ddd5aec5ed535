package backup

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"iter"

	"github.com/cdckeep/cdckeep/internal/change/audit"
)

// encode writes the record with these changes, one at a time, in place of its own.
func (r record) encode(to io.Writer, changes iter.Seq2[audit.Change, error]) error {
	r.Changes = audit.Log{}
	text, err := json.Marshal(r)
	if err != nil {
		return err
	}
	const opening = `"changes":[` // within a string, its quotes would be escaped
	head, tail, _ := bytes.Cut(text, []byte(opening))
	w := bufio.NewWriterSize(to, 64<<10) // it keeps its first error
	_, _ = w.WriteString(string(head) + opening)
	separator := ""
	for change, err := range changes {
		text, encodeErr := json.Marshal(change)
		_, _ = w.WriteString(separator)
		_, writeErr := w.Write(text)
		if err := cmp.Or(err, encodeErr, writeErr); err != nil {
			return err
		}
		separator = ","
	}
	_, _ = w.WriteString(string(tail) + "\n")
	return w.Flush()
}

// decodeRecord hands each change to visit, and returns the rest.
func decodeRecord(source io.ReaderAt, size int64, visit func(audit.Change)) (r record, err error) {
	const readSize = 1 << 20 // each read may be a request
	d := json.NewDecoder(bufio.NewReaderSize(io.NewSectionReader(source, 0, min(size, maxRecordSize)), int(min(size, readSize))))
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
