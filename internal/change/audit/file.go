package audit

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/cdckeep/cdckeep/internal/disk"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/statedir"
	"github.com/cdckeep/cdckeep/validate"
)

const (
	fileName = "audit.jsonl"
	format   = 1
	// outcomeRoom is enough for a few outcomes.
	outcomeRoom = 4 << 10
)

// A line holds an intent, an outcome or a pin.
type line struct {
	Format  int     `json:"format"`
	Intent  *Intent `json:"intent,omitempty"`
	Outcome *ending `json:"outcome,omitempty"`
	Pin     *Pin    `json:"pin,omitempty"`

	at int64 // where it begins in the file
}

type ending struct {
	ID     string    `json:"id"`
	Time   time.Time `json:"time"`
	Result Outcome   `json:"result"`
	Detail string    `json:"detail,omitempty"`
}

// Path returns where a flow's log is.
func Path(home statedir.Home) string { return home.Path(fileName) }

// readAll is Read with the changes to the flow's offset that its former homes hold. Each log keeps its own order, whatever the clock did.
func readAll(f *flow.Flow) (Log, error) {
	log, err := Read(f.Home)
	for _, home := range f.FormerHomes {
		former, _ := Read(home) // what another has left behind must not stand in the way of an undo
		at := 0
		for _, change := range former {
			if log.Index(change.ID) >= 0 { // a crash has cut a rename short
				continue
			}
			if slices.ContainsFunc(change.Before.Files, func(file File) bool { return file.Role == validate.RoleOffset && flow.IsAt(f.Offset, file.Path) }) {
				for at < len(log) && !log[at].Time.After(change.Time) {
					at++
				}
				log = slices.Insert(log, at, change)
				at++
			}
		}
	}
	return log, err
}

// BackwardAll is Backward with the changes of the flow's former homes. If one of those has a log, it reads all first.
func BackwardAll(f *flow.Flow) iter.Seq2[Change, error] {
	if !slices.ContainsFunc(f.FormerHomes, func(home statedir.Home) bool { _, err := os.Stat(Path(home)); return err == nil }) {
		return Backward(f.Home)
	}
	return func(yield func(Change, error) bool) {
		log, err := readAll(f)
		if err != nil {
			yield(Change{}, err)
			return
		}
		for _, change := range slices.Backward(log) {
			if !yield(change, nil) {
				return
			}
		}
	}
}

// ReadForUndo returns as much of the end of BackwardAll as Open and Undoable need, and Original for the latter.
func ReadForUndo(f *flow.Flow) (log Log, _ error) {
	var source string // of the oldest undo so far
	for change, err := range BackwardAll(f) {
		if err != nil {
			return nil, err
		}
		log = append(log, change)
		if source == "" && change.Made() && !change.MayRepeat() || source != "" && change.ID == source {
			if source = change.Source; change.Action != "undo" {
				break
			}
		}
	}
	slices.Reverse(log)
	return log, nil
}

// Begin durably records an intent. The caller holds the flow's lock.
func Begin(home statedir.Home, intent Intent) error {
	return appendLine(Path(home), line{Format: format, Intent: &intent})
}

// End durably records an outcome. A later outcome of the same change replaces it.
func End(home statedir.Home, id string, outcome Outcome, detail string) error {
	return appendLine(Path(home), line{Format: format, Outcome: &ending{id, time.Now().UTC(), outcome, detail}})
}

// Replace durably writes a whole log. The caller keeps changes out.
func Replace(home statedir.Home, log Log) error {
	text, to := io.Pipe()
	defer text.Close()
	go func() { to.CloseWithError(writeLog(to, log)) }()
	return disk.Overwrite(Path(home), text)
}

func writeLog(to io.Writer, log Log) error {
	text := bufio.NewWriterSize(to, 32<<10)
	for _, c := range log {
		lines := []line{{Format: format, Intent: &c.Intent}}
		if !c.Finished.IsZero() {
			lines = append(lines, line{Format: format, Outcome: &ending{c.ID, c.Finished, c.Outcome, c.Detail}})
		}
		for _, l := range lines {
			if err := json.NewEncoder(text).Encode(l); err != nil {
				return err
			}
		}
	}
	return text.Flush()
}

func appendLine(path string, l line) (err error) {
	text, err := json.Marshal(l)
	if err != nil {
		return err
	}
	file, err := disk.OpenPrivate(path, os.O_APPEND)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if last := []byte{'\n'}; info.Size() > 0 {
		if _, err := file.ReadAt(last, info.Size()-1); err != nil {
			return err
		}
		if last[0] != '\n' {
			text = append([]byte{'\n'}, text...)
		}
	}
	// Should the disk fill up, the outcome and an undo must still fit. More would take room from the staged files.
	room := info.Size() + 2*int64(len(text)) + outcomeRoom
	if l.Intent != nil {
		disk.Reserve(file, room)
	}
	if err = writeDurably(file, append(text, '\n')); err != nil {
		// The caller acts as if the line were not there. A "done" that stayed would hide a crash in the rollback.
		if file.Truncate(info.Size()) == nil {
			disk.Reserve(file, room)
			_ = file.Sync()
		}
	}
	return err
}

func writeDurably(file *os.File, text []byte) error {
	if _, err := file.Write(text); err != nil {
		return err
	}
	if err := file.Sync(); err != nil {
		return err
	}
	// The file may be new, and a journal that a power cut can unlink is none.
	return disk.Sync(filepath.Dir(file.Name()))
}
