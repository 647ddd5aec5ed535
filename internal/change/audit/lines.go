package audit

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"

	"github.com/cdckeep/cdckeep/internal/problem"
)

// A reading gives some of a file's lines to visit, with where each begins, until that returns false.
type reading func(file *os.File, visit func(text []byte, at int64) bool) error

// lines passes over one that a crash has torn: a torn intent was never acted on, and a torn outcome leaves its change open.
func lines(path string, read reading) iter.Seq2[line, error] {
	return func(yield func(line, error) bool) {
		file, err := os.Open(path)
		if err == nil {
			defer file.Close()
			err = read(file, func(text []byte, at int64) bool {
				l := line{at: at}
				err := json.Unmarshal(text, &l)
				if l.Format > format {
					yield(line{}, problem.Fail("audit-too-new", "%s has format %d; this version reads up to %d", path, l.Format, format).Then("upgrade cdckeep"))
					return false
				}
				return err != nil || yield(l, nil)
			})
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			yield(line{}, problem.Fail("audit-unreadable", "cannot read the audit log: %w", err).Then("run as root or as the owner of state_dir"))
		}
	}
}

func onward(at, end int64) reading {
	return func(file *os.File, visit func(text []byte, at int64) bool) error {
		for r := bufio.NewReaderSize(io.NewSectionReader(file, at, end-at), 16<<10); ; {
			text, err := r.ReadBytes('\n')
			if err != nil && !errors.Is(err, io.EOF) {
				return err
			}
			if len(text) == 0 || !visit(text, at) || err != nil {
				return nil
			}
			at += int64(len(text))
		}
	}
}

func lastToFirst(file *os.File, visit func(text []byte, at int64) bool) error {
	const block = 4 << 10
	info, err := file.Stat()
	if err != nil {
		return err
	}
	var rest []byte // the end of a line whose start is yet to be read
	for at := info.Size(); at > 0; {
		n := min(at, int64(max(block, len(rest))))
		at -= n
		text := make([]byte, n, int(n)+len(rest))
		// A failed write may have been cut off meanwhile. The zeros in its place read as a torn line.
		if _, err := file.ReadAt(text, at); err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		rest = append(text, rest...)
		for i := bytes.LastIndexByte(rest, '\n'); i >= 0; i = bytes.LastIndexByte(rest, '\n') {
			if i+1 < len(rest) && !visit(rest[i+1:], at+int64(i+1)) {
				return nil
			}
			rest = rest[:i]
		}
	}
	visit(rest, 0)
	return nil
}
