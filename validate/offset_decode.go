package validate

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"

	"github.com/cdckeep/cdckeep/internal/words"
)

// DecodeOffset returns the entries of an offset file, sorted by key. It is
// stricter than Kafka, which silently ignores some damage: data must be
// one whole map with distinct keys and nothing after it. It does not look
// inside keys and values; [Offset] does.
//
// The error is a [Finding] that names the cause and what Debezium would do.
func DecodeOffset(data []byte) ([]Entry, error) {
	if len(data) > maxOffsetSize {
		return nil, offsetTooLarge()
	}
	d := decoder{data: bytes.Clone(data)}
	entries := d.hashMap()
	if d.err != nil {
		return nil, d.err
	}
	sortBy(entries, compareKeys)
	for i := 1; i < len(entries); i++ {
		if compareKeys(entries[i-1], entries[i]) == 0 {
			return nil, failure(codeDuplicateKey,
				fmt.Sprintf("two entries have the key %s; Debezium would pick one of their positions at random", describeKey(entries[i].Key)),
				hintRestore)
		}
	}
	return entries, nil
}

// compareKeys orders by bytes, with a null key before an empty one.
func compareKeys(a, b Entry) int {
	switch {
	case a.Key == nil && b.Key != nil:
		return -1
	case a.Key != nil && b.Key == nil:
		return 1
	}
	return bytes.Compare(a.Key, b.Key)
}

func describeKey(key []byte) string {
	if key == nil {
		return "null"
	}
	return excerpt(string(key))
}

// A decoder keeps its first error. After that, every read returns zero.
type decoder struct {
	data []byte
	at   int
	err  error
	// handles holds each array read so far, and nil for each class.
	handles [][]byte
	// expanded counts array bytes, repeats included, since each is checked and printed.
	expanded int
	// lastAt and lastLength are where the latest array begins, and the length that it declares.
	lastAt, lastLength int
}

func (d *decoder) hashMap() []Entry {
	if !bytes.HasPrefix(d.data, []byte(mapHeader)) {
		d.fail(headerDamage(d.data))
		return nil
	}
	count := d.entryCount()
	entries := []Entry{}
	for d.err == nil && len(entries) < count {
		if d.at < len(d.data) && d.data[d.at] == tagEnd {
			d.fail(failure(codeOffsetCount,
				fmt.Sprintf("the offset file declares %s but holds %d; %s", words.Count(count, "entry"), len(entries), wouldRefuse), hintRestore))
		}
		if len(entries) == maxEntries {
			d.fail(overLimit("the offset file holds more than %d entries", maxEntries))
		}
		entries = append(entries, Entry{Key: d.element(), Value: d.element()})
	}
	d.end(count)
	return entries
}

// entryCount reads the map's fields. Java ignores the threshold and the bucket count.
func (d *decoder) entryCount() int {
	d.at = len(mapHeader)
	if loadFactor := math.Float32frombits(uint32(d.javaInt())); loadFactor <= 0 || math.IsNaN(float64(loadFactor)) {
		d.corrupt(d.at-4, "the map's load factor is not positive")
	}
	d.javaInt()
	d.expect(sizeBlock, "the map's size is missing")
	d.javaInt()
	count := d.javaInt()
	if count < 0 {
		d.corrupt(d.at-4, "the number of entries is negative")
	}
	return count
}

func (d *decoder) end(count int) {
	switch tag := d.tag(); {
	case d.err != nil:
	case tag == tagArray || tag == tagNull || tag == tagReference:
		d.fail(failure(codeOffsetCount,
			fmt.Sprintf("the offset file declares %s but holds more; Debezium would silently drop the rest", words.Count(count, "entry")), hintRestore))
	case tag != tagEnd:
		d.unexpected(tag, "the end of the map")
	case d.at < len(d.data):
		d.fail(trailingBytes(d.data, d.at))
	}
}

// element reads a key or a value.
func (d *decoder) element() []byte {
	var array []byte
	switch tag := d.tag(); tag {
	case tagNull:
	case tagArray:
		array = d.array()
	case tagReference:
		if array = d.reference(); array == nil {
			d.corrupt(d.at-4, "a key or value refers to a class")
		}
	default:
		d.unexpected(tag, "a byte array")
	}
	if d.expanded += len(array); d.expanded > maxOffsetSize {
		d.fail(offsetTooLarge())
	}
	return array
}

func (d *decoder) array() []byte {
	switch tag := d.tag(); tag {
	case tagClass:
		d.expect(arrayClass, "an array is not a byte array")
		d.handles = append(d.handles, nil)
	case tagReference:
		if d.reference() != nil {
			d.corrupt(d.at-4, "an array's class refers to another array")
		}
	default:
		d.unexpected(tag, "the class of an array")
	}
	length := d.javaInt()
	if length < 0 {
		d.corrupt(d.at-4, "an array's length is negative")
	}
	if d.err == nil {
		d.lastAt, d.lastLength = d.at, length
	}
	array := d.take(length)
	d.handles = append(d.handles, array)
	return array
}

func (d *decoder) reference() []byte {
	handle := d.javaInt()
	if handle < firstFreeHandle || handle-firstFreeHandle >= len(d.handles) {
		d.corrupt(d.at-4, "a reference points to no earlier array")
		return nil
	}
	return d.handles[handle-firstFreeHandle]
}

func (d *decoder) take(n int) []byte {
	if n > len(d.data)-d.at {
		d.fail(truncated(len(d.data)))
	}
	if d.err != nil {
		return nil
	}
	d.at += n
	return d.data[d.at-n : d.at : d.at]
}

func (d *decoder) tag() byte {
	if b := d.take(1); b != nil {
		return b[0]
	}
	return 0
}

func (d *decoder) javaInt() int {
	if b := d.take(4); b != nil {
		return int(int32(binary.BigEndian.Uint32(b)))
	}
	return 0
}

func (d *decoder) expect(want, problem string) {
	for i := range len(want) {
		if d.tag() != want[i] {
			d.corrupt(d.at-1, problem)
		}
	}
}

func (d *decoder) unexpected(tag byte, wanted string) {
	if tag == tagException {
		d.fail(abortedWrite(d.data[d.at:]))
	}
	d.corrupt(d.at-1, fmt.Sprintf("expected %s, found 0x%02X", wanted, tag))
}

func (d *decoder) corrupt(at int, problem string) {
	if d.err == nil {
		d.fail(corruption(d.data, at, problem))
	}
}

func (d *decoder) fail(f Finding) {
	if d.err != nil {
		return
	}
	if d.lastAt > 0 {
		f = explainResizing(f, d.data[d.lastAt:], d.lastLength)
	}
	d.err = f
}
