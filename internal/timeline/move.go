package timeline

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/disk"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/statedir"
	"github.com/cdckeep/cdckeep/validate"
)

// A pathMap gives the paths of another host, or of an earlier config, their places in a flow.
type pathMap struct {
	flow  *flow.Flow
	known map[string]string
}

func newPathMap(f *flow.Flow, formerOffset string) pathMap {
	return pathMap{f, map[string]string{formerOffset: f.Offset.Location()}}
}

func (m pathMap) path(former string) string {
	if path, ok := m.known[former]; ok {
		return path
	}
	return former
}

func (m pathMap) files(former []audit.File) []audit.File {
	files := slices.Clone(former)
	for i, file := range files {
		switch file.Role {
		case validate.RoleHistory:
			alone := !slices.ContainsFunc(former, func(other audit.File) bool { return other.Role == file.Role && other.Path != file.Path })
			if store := m.flow.PlaceHistory(file.Path, alone, nil); store != nil {
				m.known[file.Path] = store.Location()
			}
		case validate.RoleSidecar:
			if m.flow.Sidecars != nil {
				if store, ok := m.flow.Sidecars.Place(file.Path); ok {
					m.known[file.Path] = store.Location()
				}
			}
		}
		files[i].Path = m.path(file.Path)
	}
	return files
}

// subjects takes paths and keys, and follows a call of files.
func (m pathMap) subjects(former []string) (subjects []string) {
	for _, subject := range former {
		subjects = append(subjects, m.path(subject))
	}
	return subjects
}

func (m pathMap) past(p Past) Past {
	p.Changes, p.Breaks, p.Last.Files = slices.Clone(p.Changes), slices.Clone(p.Breaks), m.files(otherFiles(p.Last.Snapshot))
	for i := range p.Changes {
		c := &p.Changes[i]
		if c.IsOf(p.Offset) && p.Offset != m.flow.Offset.Location() {
			c.MadeTo = cmp.Or(c.MadeTo, p.Offset)
		}
		c.Before.Files, c.After.Files = m.files(c.Before.Files), m.files(c.After.Files)
		c.Scope = m.subjects(c.Scope)
	}
	for i := range p.Breaks {
		b := &p.Breaks[i]
		b.Before.Files = m.files(b.Before.Files)
		b.Offset, b.Subjects = m.path(b.Offset), m.subjects(b.Subjects)
	}
	return p
}

// copyLog gives a flow the points of its former name or offset, ahead of its own.
func copyLog(from, to *flow.Flow, paths pathMap) error {
	starts, err := segments(from)
	if err != nil {
		return err
	}
	for _, start := range starts {
		former, err := os.ReadFile(segmentPath(from, start))
		if err != nil {
			return err
		}
		var text []byte
		for old := range bytes.Lines(former) {
			text = append(text, paths.line(old)...)
		}
		if from.Home != to.Home {
			own, err := os.ReadFile(segmentPath(to, start))
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			text = append(text, bytes.TrimPrefix(own, text)...) // an earlier try may have come this far
		}
		if err := disk.Overwrite(segmentPath(to, start), bytes.NewReader(text)); err != nil {
			return err
		}
	}
	return nil
}

// line leaves a torn line torn, since the lines after it build on it.
func (m pathMap) line(text []byte) []byte {
	var l line
	if json.Unmarshal(text, &l) == nil && l.Format == logFormat {
		if l.Offset = m.path(l.Offset); l.Files != nil {
			l.Files = new(m.files(*l.Files))
		}
		text, _ = json.Marshal(l) // it has just been decoded
	}
	return append(slices.Clip(bytes.TrimSuffix(text, []byte{'\n'})), '\n')
}

// moveCursor keeps what the log does not tell: the stale keys, and which point is the last if the clock has stepped back.
func moveCursor(from, to *flow.Flow, paths pathMap) {
	c, ok := readCursor(from)
	if info, err := os.Stat(segmentPath(to, c.Segment)); ok && err == nil {
		c.Offset, c.Length, c.Last.Files, c.Checkpoints = to.Offset.Location(), info.Size(), paths.files(c.Last.Files), nil
		_ = c.save(to) // it is a cache
	}
}

// LastOffset returns the last offset, other than except, that a home's timeline is of.
func LastOffset(home statedir.Home, except string) (offset string) {
	f := &flow.Flow{Home: home}
	starts, _ := segments(f) // what cannot be read cannot be taken over either
	for _, start := range slices.Backward(starts) {
		text, _ := os.ReadFile(segmentPath(f, start))
		for encoded := range bytes.Lines(text) {
			var l struct{ Offset string }
			if bytes.Contains(encoded, []byte(`"offset":`)) && json.Unmarshal(encoded, &l) == nil && l.Offset != "" && l.Offset != except {
				offset = l.Offset
			}
		}
		if offset != "" {
			break
		}
	}
	return offset
}

// RemoveTempFiles removes what a crash has left of a copy of a timeline.
func RemoveTempFiles(f *flow.Flow) error { return disk.RemoveTempFiles(f.Home.Path(folderName)) }

// Remove deletes a flow's past and its timeline, once another flow has imported them.
func Remove(f *flow.Flow) error {
	folder := f.Home.Path(folderName)
	return errors.Join(os.RemoveAll(folder), disk.Sync(filepath.Dir(folder)),
		disk.Remove(f.Home.Path(cursorName)), disk.Remove(breaksPath(f)), disk.Remove(audit.Path(f.Home)))
}
