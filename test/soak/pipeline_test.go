//go:build e2e && soak

package soak

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/cdckeep/cdckeep/test/harness"
)

// A pipeline is a connector that starts only through the gate, and whose state is lost or changed whenever it has stopped.
type pipeline struct {
	*writer
	keep         *harness.Cdckeep
	dir, pidFile string
	destinations []string

	lives     int
	snapshots int
	safe      state           // the last that a backup has vouched for
	since     map[string]bool // the offsets from that one on
}

// A state has each file's content, or "-> " and where it leads, by name.
type state map[string]string

func (p *pipeline) state() state {
	found := state{}
	entries, _ := os.ReadDir(p.dir) // a lost folder holds nothing
	for _, entry := range entries {
		path := filepath.Join(p.dir, entry.Name())
		if to, err := os.Readlink(path); err == nil {
			found[entry.Name()] = "-> " + to
		} else if content, err := os.ReadFile(path); err == nil {
			found[entry.Name()] = string(content)
		}
	}
	return found
}

func (p *pipeline) offsetIn(s state) string { return s[filepath.Base(p.offsetPath)] }

func (p *pipeline) expect(code int, command string, args ...string) (harness.Result, error) {
	result := p.keep.Run(append([]string{command, p.name}, args...)...)
	if result.Code != code {
		return result, fmt.Errorf("%s: %s %v exits %d, not %d:\n%s", p.name, command, args, result.Code, code, result)
	}
	return result, nil
}

// A step is one thing done to a pipeline, or one check of it.
type step func() error

func inOrder(steps ...step) error {
	for _, do := range steps {
		if err := do(); err != nil {
			return err
		}
	}
	return nil
}

func (p *pipeline) exits(code int, command string, args ...string) step {
	return func() error {
		_, err := p.expect(code, command, args...)
		return err
	}
}

func (p *pipeline) gate(decision string, flags ...string) step {
	return func() error {
		result, err := p.expect(map[string]int{"blocked": 3}[decision], "gate", append(flags, "--json")...)
		var answer struct{ Decision string }
		if err == nil && (json.Unmarshal([]byte(result.Stdout), &answer) != nil || answer.Decision != decision) {
			err = fmt.Errorf("%s: the gate should say %s:\n%s", p.name, decision, result)
		}
		p.tally.add("gate: "+decision, 1)
		return err
	}
}

func (p *pipeline) holds(want state, when string) step {
	return func() error {
		if got := p.state(); !maps.Equal(got, want) {
			return fmt.Errorf("%s: %s, the state is\n%.300q\nand not\n%.300q", p.name, when, got, want)
		}
		return nil
	}
}

// live is one run of the connector, and what happens before the next.
func (p *pipeline) live() error {
	events := []step{p.editAndUndo, p.loseState, p.resetAndUndo, p.loseState, p.rewind}
	p.lives++
	p.tally.add(refusals, 1)
	run := p.running(p.stream, p.backUp, p.exits(3, "reset", "--yes", "--assume-stopped"), p.stream)
	return inOrder(p.gate("start"), run, events[p.lives%len(events)])
}

// running takes the steps while the guard says that the connector runs.
func (p *pipeline) running(steps ...step) step {
	return func() error {
		return errors.Join(os.WriteFile(p.pidFile, fmt.Append(nil, os.Getpid()), 0o600), inOrder(steps...), os.Remove(p.pidFile))
	}
}

func (p *pipeline) stream() (err error) {
	for range 1 + rand.N(4) {
		if oneIn(3) {
			err = errors.Join(err, write(p.historyPath, os.O_APPEND, p.nextLine(), 0, 0))
		}
		offset := p.nextOffset()
		p.since[string(offset)] = true
		err = errors.Join(err, write(p.offsetPath, os.O_TRUNC, offset, rand.N(len(offset)), 0))
		time.Sleep(about(500 * time.Millisecond))
	}
	return err
}

// backUp first replaces the sidecar, and the link to it.
func (p *pipeline) backUp() error {
	at := func(name any) string { return filepath.Join(p.dir, fmt.Sprint(name, ".snapshot")) }
	p.snapshots++
	err := errors.Join(
		os.WriteFile(at(p.snapshots), fmt.Append(nil, rand.Uint64()), 0o600),
		os.RemoveAll(at("latest")), os.Symlink(filepath.Base(at(p.snapshots)), at("latest")), os.RemoveAll(at(p.snapshots-1)),
		p.exits(0, "backup")(),
	)
	p.safe = p.state()
	p.since = map[string]bool{p.offsetIn(p.safe): true}
	return err
}

func (p *pipeline) editAndUndo() error {
	before, from, to := p.state(), fmt.Sprintf(`"pos":%d`, p.pos), fmt.Sprintf(`"pos":%d`, p.pos+1)
	p.tally.add(edits, 1)
	return inOrder(
		p.exits(0, "edit", "--set", fmt.Sprint("pos=", p.pos+1), "--yes", "--reason", secretReason),
		func() error {
			offset := p.offsetIn(p.state())
			if !strings.Contains(offset, to) || strings.Contains(offset, from) {
				return fmt.Errorf("%s: the edit to %s has left %q", p.name, to, offset)
			}
			p.accept(offset)
			return nil
		},
		p.gate("start", "--restore"),
		p.exits(0, "undo", "--yes"), p.holds(before, "after the undo of an edit"),
	)
}

func (p *pipeline) resetAndUndo() error {
	before := p.state()
	p.tally.add(resets, 1)
	return inOrder(
		p.exits(0, "reset", "--yes", "--reason", secretReason), p.gate("first-start", "--restore"), p.holds(state{}, "after a reset"),
		p.exits(0, "undo", "--yes"), p.holds(before, "after the undo of a reset"),
	)
}

// rewind goes back on purpose, which the gate must not take for a loss.
func (p *pipeline) rewind() error {
	result, err := p.expect(0, "backup", "--json")
	var taken []struct{ Name string }
	if err := errors.Join(err, json.Unmarshal([]byte(result.Stdout), &taken)); err != nil {
		return err
	}
	then := p.state()
	p.tally.add(rewinds, 1)
	return inOrder(
		p.exits(0, "pin", taken[0].Name), p.running(p.stream, p.exits(0, "backup")),
		p.exits(0, "restore", taken[0].Name, "--yes"), p.gate("start", "--restore"), p.holds(then, "after a rewind"),
		p.exits(0, "unpin", taken[0].Name), p.resume,
	)
}

func (p *pipeline) loseState() error {
	losses := []step{
		func() error { return os.Remove(p.offsetPath) },
		func() error { return os.Truncate(p.offsetPath, 0) },
		func() error { return os.Remove(p.historyPath) },
		p.loseFolder,
	}
	p.tally.add(statesLost, 1)
	return inOrder(losses[rand.N(len(losses))], p.gate("blocked"), p.recover)
}

// loseFolder is one rename, as a lost volume goes at once.
func (p *pipeline) loseFolder() error {
	return errors.Join(os.Rename(p.dir, p.dir+".lost"), os.RemoveAll(p.dir+".lost"))
}

// recover allows any state from the last backup on.
func (p *pipeline) recover() error {
	return inOrder(p.gate("restored", "--restore"), func() error {
		got := p.state()
		if !p.since[p.offsetIn(got)] {
			return fmt.Errorf("%s: the gate has restored %q, which is not from the last backup on", p.name, p.offsetIn(got))
		}
		want := maps.Clone(p.safe)
		for _, name := range []string{filepath.Base(p.offsetPath), filepath.Base(p.historyPath)} {
			want[name] = got[name]
		}
		return p.holds(want, "after the gate's restore")()
	}, p.resume)
}

// resume requires a state that the connector wrote, and goes on from it.
func (p *pipeline) resume() error {
	history, err := fs.ReadFile(os.DirFS(p.dir), filepath.Base(p.historyPath))
	if err == nil {
		_, _, err = p.recognise(sha256.Sum256([]byte(p.offsetIn(p.state()))), sha256.Sum256(history))
	}
	if err != nil {
		return fmt.Errorf("%s could not resume: %w", p.name, err)
	}
	p.history = history
	return nil
}

// accept counts an edited offset as written.
func (p *pipeline) accept(offset string) {
	p.offsets[sha256.Sum256([]byte(offset))] = written{historyLength: len(p.history)}
}
