package change

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/validate"
)

// restoreSidecars makes the flow's sidecars those of the origin.
func (p *Plan) restoreSidecars(from origin) {
	claimed := p.target.byLocation()
	for _, file := range from.manifest.Files {
		if file.Role != validate.RoleSidecar {
			continue
		}
		if p.flow.Sidecars != nil {
			if store, ok := p.flow.Sidecars.Place(file.Path); ok && claimed[store.Location()].store == nil {
				p.write(file.Role, store, from.content(file))
				claimed[store.Location()] = p.target[len(p.target)-1]
				continue
			}
		}
		p.warn("sidecar-skipped", "the backup's %s is not restored, because the flow's sidecars have no place for it", file.Name)
	}
	if from.manifest.SidecarsLeftOut { // so one that it lacks may well have been there
		p.warn("sidecar-skipped", "%s does not hold all the sidecars of its time, so no other sidecar is removed", from.name)
		return
	}
	for _, part := range p.present.OtherParts {
		if part.Role == validate.RoleSidecar && claimed[part.Location()].store == nil {
			p.remove(part)
		}
	}
}

// fitSidecars drops from the target each sidecar that the standard backup would
// not hold or that cannot be replaced, so that none can stop the rest of the change.
func (p *Plan) fitSidecars(ctx context.Context) {
	left := p.present.Omissions
	for _, warning := range left.Warnings() {
		p.warn("sidecar-skipped", "%s", warning)
	}
	if left.Problem != nil {
		p.warn("sidecar-skipped", "%s; what the standard backup cannot hold is left as it is", left.Problem.Message)
	}
	wanted, skipped := p.target.byLocation(), 0
	p.target = slices.DeleteFunc(p.target, func(g partTarget) bool {
		if g.role != validate.RoleSidecar {
			return false
		}
		location := g.store.Location()
		now, reason := p.present.At(location), left.Reason(location)
		if reason == "" && g.SHA256 != now.SHA256 {
			if linkServes(ctx, now, g, wanted) {
				return true
			}
			if err := p.flow.Sidecars.CheckReplace(location, g.Content); err != nil {
				reason = err.Error()
			}
		}
		if reason == "" {
			return false
		}
		if skipped++; skipped <= state.MaxNamed {
			p.warn("sidecar-skipped", "sidecar %s is left as it is: %s", location, reason)
		}
		return true
	})
	if skipped > state.MaxNamed {
		p.warn("sidecar-skipped", "%d more sidecars are left as they are", skipped-state.MaxNamed)
	}
}

// SkippedSidecars returns the warnings about the sidecars that the plan does not bring to their target.
func (p *Plan) SkippedSidecars() []Remark {
	return slices.DeleteFunc(slices.Clone(p.Warnings), func(r Remark) bool { return r.Code != "sidecar-skipped" })
}

// Unreachable says that the mount of a sidecar is absent, or is nil.
func (p *Plan) Unreachable() *problem.Error { return p.present.Omissions.Unreachable }

// linkServes reports whether a link will lead to the bytes that are wanted in its place. Older backups hold a link as a copy.
func linkServes(ctx context.Context, now state.Part, g partTarget, wanted map[string]partTarget) bool {
	if now.Mode.Type() != fs.ModeSymlink || g.SHA256 == "" || g.Mode.Type() == fs.ModeSymlink {
		return false
	}
	var text []byte
	_, err := now.Open(ctx, func(_ state.Part, r io.Reader) (err error) {
		text, err = io.ReadAll(r)
		return err
	})
	other := string(text)
	if !filepath.IsAbs(other) {
		other = filepath.Join(filepath.Dir(now.Location()), other)
	}
	return err == nil && other != now.Location() && wanted[other].SHA256 == g.SHA256
}

// shrinkingFirst orders sidecars so that no half-made state is past a limit that both ends are within: an undo would have to leave it alone.
func shrinkingFirst(parts target, present state.State) {
	growth := func(g partTarget) (files, bytes int64) {
		now := present.At(g.store.Location())
		switch {
		case g.role != validate.RoleSidecar:
			return -2, 0
		case g.SHA256 == "":
			return -1, 0
		}
		return 0, g.Size - now.Size
	}
	slices.SortStableFunc(parts, func(a, b partTarget) int {
		filesA, bytesA := growth(a)
		filesB, bytesB := growth(b)
		return cmp.Or(cmp.Compare(filesA, filesB), cmp.Compare(bytesA, bytesB))
	})
}
