package change

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"slices"

	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/internal/timeline"
	"github.com/cdckeep/cdckeep/validate"
)

// A partTarget is what one part should come to hold. Without a checksum, it should be absent.
type partTarget struct {
	role  validate.Role
	store flow.Store
	flow.Content
}

// A target is the part targets of a change. A part that has none is left alone.
type target []partTarget

func (t target) find(location string) (partTarget, bool) {
	i := slices.IndexFunc(t, func(g partTarget) bool { return g.store.Location() == location })
	if i < 0 {
		return partTarget{}, false
	}
	return t[i], true
}

// byLocation is find for a caller that looks up thousands of sidecars.
func (t target) byLocation() map[string]partTarget {
	index := make(map[string]partTarget, len(t))
	for _, g := range t {
		index[g.store.Location()] = g
	}
	return index
}

func (p *Plan) write(role validate.Role, store flow.Store, content flow.Content) {
	p.target = append(p.target, partTarget{role, store, content})
}

func (p *Plan) remove(part state.Part) { p.write(part.Role, part.Store, flow.Content{}) }

// keepOffset is for a change of the history alone. The offset is a part target even so, since it may have to be fenced.
func (p *Plan) keepOffset() {
	offset := p.present.Offset
	p.entries, p.scope = offset.Report.Entries, []string{}
	p.write(validate.RoleOffset, p.flow.Offset, literal(offset.Raw, offset.Info))
}

// liveEntries returns the present entries that a connector uses.
func (p *Plan) liveEntries() []validate.Entry {
	live, _ := timeline.SplitLive(p.flow, p.present.Offset.Report.Entries)
	return live
}

// writeEntries makes an offset file of the given entries the target. like serves if there is none now.
func (p *Plan) writeEntries(entries []validate.Entry, like flow.Info) (err error) {
	normalize := p.flow.Offset.Properties().Normalize
	if normalize != nil {
		if entries, err = normalize(entries); err != nil {
			return err
		}
	}
	p.entries = slices.SortedFunc(slices.Values(entries), func(a, b validate.Entry) int { return bytes.Compare(a.Key, b.Key) })
	if normalize != nil && len(entries) == 0 {
		p.remove(p.present.Offset.Part)
	} else {
		p.write(validate.RoleOffset, p.flow.Offset, literal(validate.EncodeOffset(p.entries), like))
	}
	return nil
}

func literal(data []byte, like flow.Info) flow.Content {
	sum := sha256.Sum256(data)
	like.Size = int64(len(data))
	return flow.Content{
		Info: like, SHA256: hex.EncodeToString(sum[:]),
		Open: func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil },
	}
}

// makePlaces recreates the lost folders that the target has files in.
func (t target) makePlaces() error {
	for _, g := range t {
		if file := g.store.Properties().File; file != nil && g.SHA256 != "" {
			if err := file.MakeFolder(g.Info); err != nil {
				return err
			}
		}
	}
	return nil
}

func snapshot(s state.State) audit.Snapshot {
	shot := audit.Snapshot{Entries: append([]validate.Entry{}, s.Offset.Report.Entries...), SidecarsLeftOut: s.Omissions.Problem != nil}
	for _, part := range s.Parts() {
		shot.Files = append(shot.Files, audit.File{Role: part.Role, Path: part.Location(), Size: part.Size, SHA256: part.SHA256})
	}
	return shot
}

// outcome is the state that the plan leads to.
func (p *Plan) outcome() audit.Snapshot {
	shot := snapshot(p.present)
	shot.Entries = append([]validate.Entry{}, p.entries...)
	index := make(map[string]int, len(shot.Files))
	for i, file := range shot.Files {
		index[file.Path] = i
	}
	for _, g := range p.target {
		file := audit.File{Role: g.role, Path: g.store.Location(), Size: g.Size, SHA256: g.SHA256}
		if i, listed := index[file.Path]; listed {
			shot.Files[i] = file
		} else {
			shot.Files = append(shot.Files, file)
		}
	}
	return shot
}
