//go:build e2e && soak

package soak

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	flushEvery = 3 * time.Second
	// A blink is within the time that cdckeep gives a rewrite. A lapse is beyond it, and so is a break.
	blink, lapse = 400 * time.Millisecond, 6 * time.Second
	firstBinlog  = 900_000
)

type digest = [sha256.Size]byte

// A writer treats one flow's files as Debezium does, and records every state that they were meant to hold.
type writer struct {
	name, offsetPath, historyPath string
	tally                         *tally

	mu        sync.Mutex
	falls     int // each takes the position below all before it
	pos       int
	history   []byte
	latest    digest
	offsets   map[digest]written
	histories map[digest]int // the length of the history at the end of each record
}

// A written is what held when an offset was written.
type written struct{ falls, historyLength int }

func newWriter(dir, name string, tally *tally) (*writer, error) {
	w := &writer{
		name: name, offsetPath: filepath.Join(dir, name+"_offset.dat"), historyPath: filepath.Join(dir, name+"_history.dat"),
		tally: tally, offsets: map[digest]written{}, histories: map[digest]int{},
	}
	return w, errors.Join(os.MkdirAll(dir, 0o750), write(w.historyPath, os.O_APPEND, w.nextLine(), 0, 0), write(w.offsetPath, os.O_TRUNC, w.nextOffset(), 0, 0))
}

func (w *writer) flush() error {
	if oneIn(8) {
		line, pause := w.nextLine(), time.Duration(0)
		if oneIn(4) {
			pause = about(2 * time.Second)
			w.tally.add(halfLines, 1)
		}
		cut := 1 + rand.N(len(line)-1)
		if oneIn(10) {
			cut = len(line) - 1
		}
		if err := write(w.historyPath, os.O_APPEND, line, cut, pause); err != nil {
			return err
		}
	}
	offset, cut, pause := w.nextOffset(), 0, time.Duration(0)
	if oneIn(2) {
		cut = rand.N(len(offset))
	}
	if oneIn(15) {
		if pause = about(blink); oneIn(15) {
			pause = about(lapse)
		}
		w.tally.add(stalls, 1)
	}
	w.tally.add(flushes, 1)
	return write(w.offsetPath, os.O_TRUNC, offset, cut, pause)
}

// write puts data in a file in two pieces, with a pause between them.
func write(path string, flag int, data []byte, cut int, pause time.Duration) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|flag, 0o600)
	if err != nil {
		return err
	}
	_, first := file.Write(data[:cut])
	time.Sleep(pause)
	_, second := file.Write(data[cut:])
	return errors.Join(first, second, file.Close())
}

// position moves on. The caller holds mu.
func (w *writer) position() string {
	w.pos += 1 + rand.N(5000)
	return fmt.Sprintf(`{"ts_sec":%d,"file":"binlog.%06d","pos":%d,"row":1,"server_id":1,"event":2}`, time.Now().Unix(), firstBinlog-w.falls, w.pos)
}

func (w *writer) nextLine() []byte {
	w.mu.Lock()
	defer w.mu.Unlock()
	position := w.position()
	if len(w.history) == 0 { // so that the connector knows a table however far it falls
		position = `{"file":"binlog.000001","pos":4}`
	}
	line := fmt.Appendf(nil, `{"source":{"server":%q},"position":%s,"databaseName":"shop","ddl":"ALTER TABLE orders%s"}`+"\n",
		w.name, position, strings.Repeat(fmt.Sprintf(" ADD note_%x VARCHAR(80),", rand.Uint32()), 1+rand.N(100)))
	w.history = append(w.history, line...)
	// Debezium loads a record that lacks only its newline, so a backup may end there too.
	for _, end := range []int{len(w.history) - 1, len(w.history)} {
		w.histories[sha256.Sum256(w.history[:end])] = end
	}
	return line
}

func (w *writer) nextOffset() []byte {
	w.mu.Lock()
	defer w.mu.Unlock()
	offset := javaHashMap(fmt.Sprintf(`[%[1]q,{"server":%[1]q}]`, w.name), w.position())
	w.latest = sha256.Sum256(offset)
	w.offsets[w.latest] = written{w.falls, len(w.history)}
	return offset
}

// javaHashMap serializes a map of one byte array to another, as Kafka's FileOffsetBackingStore does.
func javaHashMap(key, value string) []byte {
	const (
		mapOfOne = "\xac\xed\x00\x05sr\x00\x11java.util.HashMap\x05\x07\xda\xc1\xc3\x16\x60\xd1\x03\x00\x02" +
			"F\x00\x0aloadFactorI\x00\x09thresholdxp\x3f\x40\x00\x00\x00\x00\x00\x0cw\x08\x00\x00\x00\x10\x00\x00\x00\x01"
		firstArray = "ur\x00\x02[B\xac\xf3\x17\xf8\x06\x08\x54\xe0\x02\x00\x00xp"
		laterArray = "uq\x00\x7e\x00\x02"
	)
	sized := func(s string) []byte { return append(binary.BigEndian.AppendUint32(nil, uint32(len(s))), s...) }
	return slices.Concat([]byte(mapOfOne+firstArray), sized(key), []byte(laterArray), sized(value), []byte("x"))
}

// fall makes later positions lie before all earlier ones, as when a connector starts from the wrong file.
func (w *writer) fall() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.falls++
	w.tally.add(falls, 1)
}

func (w *writer) fallsSoFar() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.falls
}

// recognise says whether a connector could resume from these files, and whether they are the last that were written.
func (w *writer) recognise(offset, history digest) (state written, last bool, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	state, existed := w.offsets[offset]
	length, whole := w.histories[history]
	switch {
	case !existed:
		err = errors.New("its offset is none that was ever written whole")
	case !whole:
		err = errors.New("its history is not the real one up to the end of a record")
	case length < state.historyLength:
		err = errors.New("its history is behind its offset")
	}
	return state, offset == w.latest && length == len(w.history), err
}
