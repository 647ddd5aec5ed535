package audit

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"iter"
	"math"
	"os"
	"slices"

	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/statedir"
)

// Read returns a flow's whole log. Work that is repeated should use ReadRecent or ReadOutline, whose cost does not grow with it.
func Read(home statedir.Home) (Log, error) {
	log := Log{}
	for change, err := range Forward(home) {
		if err != nil {
			return nil, err
		}
		log = append(log, change)
	}
	return log, nil
}

// ReadRecent returns the end of a flow's log, from the last change that was made. That is enough for Last and Open.
func ReadRecent(home statedir.Home) (Log, error) { return ReadLast(home, 1) }

// ReadLast returns the end of a flow's log that holds so many changes that were made.
func ReadLast(home statedir.Home, made int) (Log, error) {
	log := Log{}
	for change, err := range Backward(home) {
		if err != nil {
			return nil, err
		}
		if log = append(log, change); change.Made() {
			if made--; made == 0 {
				break
			}
		}
	}
	slices.Reverse(log)
	return log, nil
}

// Forward returns a flow's changes, oldest first.
func Forward(home statedir.Home) iter.Seq2[Change, error] {
	return func(yield func(Change, error) bool) {
		for c, err := range Locate(home) {
			if !yield(c.Change, err) {
				return
			}
		}
	}
}

// A Located is a change with its place in the file, by which ReadAt finds it again.
type Located struct {
	Change
	At int64
}

// Locate is Forward with places. It holds each change back until a later one is made, after which it gets no other outcome.
func Locate(home statedir.Home) iter.Seq2[Located, error] {
	return func(yield func(Located, error) bool) {
		var held []Located
		release := func(n int) bool {
			stopped := slices.ContainsFunc(held[:n], func(c Located) bool { return !yield(c, nil) })
			held = slices.Delete(held, 0, n)
			return !stopped
		}
		for l, err := range lines(Path(home), onwardFrom(0)) {
			switch {
			case err != nil:
				yield(Located{}, err)
				return
			case l.Intent != nil:
				held = append(held, Located{Change{Intent: *l.Intent, Outcome: Interrupted}, l.at})
			case l.Outcome != nil:
				i := len(held) - 1
				for i >= 0 && held[i].ID != l.Outcome.ID {
					i--
				}
				if i < 0 {
					continue
				}
				if held[i].end(l.Outcome); held[i].Made() && !release(i) {
					return
				}
			}
		}
		release(len(held))
	}
}

// ReadAt returns the intent that Locate has found at a place.
func ReadAt(home statedir.Home, at int64) (Intent, error) {
	for l, err := range lines(Path(home), onwardFrom(at)) {
		if err != nil {
			return Intent{}, err
		}
		if l.at == at && l.Intent != nil {
			return *l.Intent, nil
		}
		break
	}
	return Intent{}, problem.Fail("audit-unreadable", "the audit log was replaced while it was being read").Then("try again")
}

// Backward returns a flow's changes, newest first. It reads no more of the file than its caller takes.
func Backward(home statedir.Home) iter.Seq2[Change, error] {
	return func(yield func(Change, error) bool) {
		endings := map[string]*ending{}
		for l, err := range lines(Path(home), lastToFirst) {
			switch {
			case err != nil:
				yield(Change{}, err)
				return
			case l.Intent != nil:
				change := Change{Intent: *l.Intent, Outcome: Interrupted}
				if e := endings[change.ID]; e != nil {
					change.end(e)
					delete(endings, change.ID)
				}
				if !yield(change, nil) {
					return
				}
			case l.Outcome != nil && endings[l.Outcome.ID] == nil:
				endings[l.Outcome.ID] = l.Outcome
			}
		}
	}
}

func (c *Change) end(e *ending) { c.Outcome, c.Finished, c.Detail = e.Result, e.Time, e.Detail }

// lines passes over one that a crash has torn: a torn intent was never acted on, and a torn outcome leaves its change open.
func lines(path string, read func(*os.File, func(text []byte, at int64) bool) error) iter.Seq2[line, error] {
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

func onwardFrom(at int64) func(*os.File, func(text []byte, at int64) bool) error {
	return func(file *os.File, visit func(text []byte, at int64) bool) error {
		for r := bufio.NewReaderSize(io.NewSectionReader(file, at, math.MaxInt64-at), 16<<10); ; {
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
