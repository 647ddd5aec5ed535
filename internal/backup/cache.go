package backup

import (
	"cmp"
	"os"
	"strings"

	"github.com/cdckeep/cdckeep/internal/backup/chain"
	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/disk"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/internal/statedir"
	"github.com/cdckeep/cdckeep/layout"
	"github.com/cdckeep/cdckeep/validate"
)

// cacheFormat goes up when objectInfo, or a check behind it, changes. Any other format is dropped.
const cacheFormat = 3

// A cache spares rereading the unchanged objects of one folder. Losing it costs only time.
type cache struct {
	Format  int                   `json:"format"`
	Objects map[string]objectInfo `json:"cards"`

	dir     statedir.Dir
	folder  string
	path    string
	version string          // of the file when it was loaded
	altered map[string]bool // the names put or dropped since the last save
}

func loadCache(dir statedir.Dir, folder string) *cache {
	path := dir.BinaryCache(folder)
	c := &cache{dir: dir, folder: folder, path: path, version: disk.Versions(path), altered: map[string]bool{}}
	if !disk.LoadCBOR(path, c) || c.Format != cacheFormat || c.Objects == nil {
		c.Format, c.Objects = cacheFormat, map[string]objectInfo{}
	}
	return c
}

func (c *cache) put(name string, known objectInfo) { c.Objects[name], c.altered[name] = known, true }

func (c *cache) drop(name string) {
	if _, ok := c.Objects[name]; ok {
		delete(c.Objects, name)
		c.altered[name] = true
	}
}

// keepOnly drops what is known of all but these versions, given by name.
func (c *cache) keepOnly(versions map[string]string) {
	for name, known := range c.Objects {
		if version, ok := versions[name]; !ok || version != known.Version {
			c.drop(name)
		}
	}
}

// markUnchecked has every object read again. It keeps whose each is, which an archived one can no longer tell.
func (c *cache) markUnchecked() {
	for name, known := range c.Objects {
		if known.Checked = false; known.Identity.Offset == "" {
			c.drop(name)
		} else {
			c.put(name, known)
		}
	}
}

// save keeps what others have stored meanwhile, which may be that a backup is damaged.
// It may fail: listing must work on a full disk, and for a user who can only read.
func (c *cache) save() {
	if len(c.altered) == 0 {
		return
	}
	merged := c
	if disk.Versions(c.path) != c.version {
		merged = loadCache(c.dir, c.folder)
		for name := range c.altered {
			if known, ok := c.Objects[name]; ok {
				merged.put(name, known)
			} else {
				merged.drop(name)
			}
		}
	}
	if disk.SaveCBOR(c.path, merged) == nil {
		clear(c.altered)
	}
	if strings.TrimSpace(c.version) == "" {
		_ = os.Remove(c.dir.Cache(c.folder)) // an earlier release's, as JSON
	}
}

// An objectInfo is all that is known of one stored object, as cached.
type objectInfo struct {
	Version  string   `json:"version"`
	Checked  bool     `json:"checked,omitempty"` // read in full, not just its manifest
	Summary  Summary  `json:"summary,omitzero"`
	Identity Identity `json:"identity,omitzero"`
	Label    string   `json:"label,omitempty"` // of a pin

	unread *problem.Error // why this reading could not open it; never cached
}

// neverRead reports whether the object has never been read.
func (info objectInfo) neverRead() bool { return !info.Checked && info.Identity.Offset == "" }

func (info objectInfo) write(name string) chain.Write {
	id := info.Identity
	return chain.Write{Lineage: id.Lineage, Name: name, Flow: id.Flow, Host: info.Summary.Host, Offset: id.Offset, Created: info.Summary.Created}
}

// infoFromListing has only the name and the file's time to go by.
func infoFromListing(object flow.Object) objectInfo {
	known := objectInfo{Version: object.Version, Summary: Summary{Kind: KindAutomatic, Created: object.Modified}}
	if layout.IsStandard(object.Name) {
		known.Summary.Kind = KindStandard
	}
	return known
}

func infoFromManifest(object flow.Object, m validate.Manifest) objectInfo {
	var others []audit.File
	sizes := map[validate.Role]int64{}
	for _, file := range m.Files {
		if sizes[file.Role] += file.Size; file.Role != validate.RoleOffset {
			others = append(others, audit.File{Role: file.Role, Path: file.Path, SHA256: file.SHA256})
		}
	}
	lineage := *cmp.Or(m.Lineage, &validate.Lineage{Writer: chain.WriterID(m.Installation, "", m.Offset)})
	return objectInfo{
		Version: object.Version,
		Summary: Summary{
			Writer: lineage.Writer, Sequence: lineage.Sequence,
			Kind: m.Kind, Created: m.Created, Host: m.Host, Reason: m.Reason, OffsetsOnly: m.OffsetsOnly, LeftOut: m.SidecarsLeftOut, Suspect: m.Suspect,
			History: sizes[validate.RoleHistory] > 0,
		},
		Identity: Identity{
			Flow: m.Flow, Lineage: lineage,
			Offset: m.Offset, GivenName: m.Name, Installation: m.Installation, FilesSum: sumFiles(others), Stale: m.Stale,
			OffsetSize: sizes[validate.RoleOffset], HistorySize: sizes[validate.RoleHistory],
		},
	}
}

func (info objectInfo) withVerdict(entries []validate.Entry, failure error) objectInfo {
	info.Checked = true
	info.Summary.Valid = failure == nil
	if failure != nil {
		info.Summary.Problem = failure.Error()
	}
	info.Summary.Entries = len(entries)
	info.Identity.Positions, info.Identity.EntriesSum = entries, sumEntries(entries)
	live := info.Identity.Live()
	if failure == nil || len(entries) > 0 {
		info.Summary.Position = state.Preview(live)
	}
	info.Identity.HasPosition = state.HoldsPosition(live)
	return info
}
