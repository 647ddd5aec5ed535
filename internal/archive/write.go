package archive

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/cdckeep/cdckeep/internal/archive/deflate"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/validate"
)

// A Writer writes one backup: the parts under their own names, then the manifest.
// The histories go first, so that two backups of one history begin with the same bytes.
type Writer struct {
	Manifest  validate.Manifest // gains a file for each part, and may be amended until Close
	Histories []History         // those that were added with no finding
	Quick     bool              // set while time matters more than the size of what is added

	zip      *zip.Writer
	deflater *deflate.Writer // of the member being written
	previous Previous
	names    map[string]int    // how many files have wanted each, in one case
	offset   func() error      // writes it, until that is done
	leading  []*zip.FileHeader // of the histories
}

// NewWriter returns a Writer that reuses what it can of previous, which may be nil.
func NewWriter(to io.Writer, manifest validate.Manifest, previous Previous) *Writer {
	w := &Writer{Manifest: manifest, zip: zip.NewWriter(to), previous: previous, names: map[string]int{validate.ManifestName: 1}}
	w.zip.RegisterCompressor(zip.Deflate, func(to io.Writer) (io.WriteCloser, error) {
		if w.deflater = deflate.NewWriter(to); w.Quick {
			w.deflater.PreferSpeed()
		}
		return w.deflater, nil
	})
	return w
}

// Add stores what r holds as the given part.
func (w *Writer) Add(part state.Part, r io.Reader) error {
	if part.Role != validate.RoleOffset {
		return w.add(part, r, prefix{}, nil)
	}
	var content bytes.Buffer
	size, sum, err := state.Digest(io.LimitReader(r, state.MaxOffsetRead), func(r io.Reader) error {
		_, err := content.ReadFrom(r)
		return err
	})
	if err != nil || size == state.MaxOffsetRead { // a file so large is no offset, and must not be held
		if err == nil {
			err = w.add(part, io.MultiReader(&content, r), prefix{}, nil)
		}
		return err
	}
	header := w.header(w.freeName(part), part.Mode, part.Modified)
	w.list(part, header.Name, size, sum)
	w.offset = func() error {
		member, err := w.zip.CreateHeader(header)
		if err == nil {
			_, err = content.WriteTo(member)
		}
		return err
	}
	return nil
}

// HistoryBytes returns how much of the start of a closed zip, at least, is its histories.
func (w *Writer) HistoryBytes() (size int64) {
	for _, header := range w.leading {
		size += int64(header.CompressedSize64)
	}
	return size
}

// AddHistory is Add that also parses the very bytes that it stores and hashes: there is no second read to differ.
func (w *Writer) AddHistory(part state.Part, r io.Reader) (report validate.Report, err error) {
	known := w.previous[part.Location()]
	err = w.add(part, r, known, func(r io.Reader) (err error) {
		report, err = validate.History(r)
		return err
	})
	if err != nil {
		return report, err
	}
	file := w.File(part.Location())
	if known.member != nil {
		report, err = known.extend(report, file.Size)
	}
	if report.Records > 0 && len(report.Findings) == 0 {
		w.Histories = append(w.Histories, History{file.Path, file.Name, file.Size, file.SHA256, report.Records, report.Sources})
	}
	return report, err
}

// File returns what the manifest says of the part at a location. It is zero for one that was not added.
func (w *Writer) File(location string) validate.ManifestFile {
	for _, file := range slices.Backward(w.Manifest.Files) {
		if file.Path == location {
			return file
		}
	}
	return validate.ManifestFile{}
}

// Close writes the manifest, and ends the zip.
func (w *Writer) Close() error {
	if w.offset != nil {
		if err := w.offset(); err != nil {
			return err
		}
	}
	member, err := w.zip.CreateHeader(w.header(validate.ManifestName, 0o600, w.Manifest.Created))
	if err != nil {
		return err
	}
	encoder := json.NewEncoder(member)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(w.Manifest); err != nil {
		return err
	}
	return w.zip.Close()
}

// add stores a part that may begin with a known prefix. inspect reads only what follows that, if anything.
func (w *Writer) add(part state.Part, r io.Reader, known prefix, inspect func(io.Reader) error) error {
	header := w.header(w.freeName(part), part.Mode, part.Modified)
	if part.Role == validate.RoleHistory {
		w.leading = append(w.leading, header)
	}
	if known.canCopy() {
		w.list(part, header.Name, known.Size, known.SHA256)
		return known.copyAs(w.zip, header)
	}
	member, err := w.zip.CreateHeader(header)
	if err != nil {
		return err
	}
	hasher := state.NewHasher()
	if known.member != nil {
		if err := known.resume(w.deflater, member, hasher, r); err != nil {
			return err
		}
	}
	err = state.Stream(io.MultiWriter(member, hasher), r, inspect)
	w.list(part, header.Name, hasher.Size, hasher.Sum())
	return err
}

func (w *Writer) header(name string, mode fs.FileMode, modified time.Time) *zip.FileHeader {
	header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: cmp.Or(modified, w.Manifest.Created)}
	header.SetMode(cmp.Or(mode, 0o600))
	return header
}

func (w *Writer) list(part state.Part, name string, size int64, sum string) {
	file := validate.ManifestFile{
		Name: name, Role: part.Role, Path: part.Location(), Size: size, SHA256: sum,
		Mode: fmt.Sprintf("%04o", part.Mode.Perm()), Modified: part.Modified, Link: part.Mode.Type() == fs.ModeSymlink,
	}
	if part.Owner != nil {
		file.UID, file.GID = &part.Owner.UID, &part.Owner.GID
	}
	w.Manifest.Files = append(w.Manifest.Files, file)
}

// freeName ignores case, so that the zip also unpacks whole on Windows and macOS.
func (w *Writer) freeName(part state.Part) string {
	base := strings.NewReplacer(`\`, "_", ":", "_").Replace(strings.ToValidUTF8(path.Base(part.Location()), "_"))
	if !path.IsAbs(part.Location()) {
		base = string(part.Role) + ".dat" // a connector and its topic may well share a name
	}
	fold := func(name string) string { return strings.ToLower(strings.ToUpper(name)) }
	w.names[fold(base)]++
	switch n := w.names[fold(base)]; n {
	case 1:
		return base
	case 2:
		return path.Join(string(part.Role), base)
	default:
		return fmt.Sprintf("%s/%d/%s", part.Role, n-1, base)
	}
}
