package validate

import (
	"archive/zip"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"
)

// OpenForeignArchive opens a backup as [OpenArchive] does, and also a zip with
// no manifest or a bare offset file. For those it reads every byte, recognises
// the files by content, and makes up a manifest of Format 0. A bare file is
// named offsets.dat and has no time. The error is a [Finding]; its code is
// "offset-is-dump" for a dump of Kafka Connect's offsets topic, which [File] reads.
func OpenForeignArchive(r io.ReaderAt, size int64) (*Archive, error) {
	kind, head, err := recognizeStream("", io.NewSectionReader(r, 0, min(size, 16*headSize)))
	if err != nil {
		return nil, unreadable(err)
	}
	if kind != KindBackup {
		return openBareOffset(r, size, kind, head)
	}
	return openAnyZip(r, size)
}

func openAnyZip(r io.ReaderAt, size int64) (*Archive, error) {
	files, err := readDirectory(r, size)
	switch {
	case err != nil:
		return nil, err
	case files[ManifestName] != nil:
		return openListed(files)
	}
	return openUnlisted(files)
}

func openUnlisted(files map[string]*zip.File) (*Archive, error) {
	a := &Archive{members: map[string]opener{}}
	var offsets []string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if isDesktopFile(name) {
			continue
		}
		member := files[name]
		file, err := describeMember(name, member, int64(member.UncompressedSize64))
		if err != nil {
			return nil, zipFailure(name, err)
		}
		// A zip from Windows makes every file writable by all.
		file.Mode = fmt.Sprintf("%04o", cmp.Or(member.Mode().Perm()&^0o022, 0o644))
		file.Link = file.Role == RoleSidecar && member.Mode().Type() == fs.ModeSymlink
		if file.Modified = member.Modified.UTC(); file.Modified.After(a.Manifest.Created) {
			a.Manifest.Created = file.Modified
		}
		if file.Role == RoleOffset {
			offsets = append(offsets, name)
		}
		a.members[name] = member
		a.Manifest.Files = append(a.Manifest.Files, file)
	}
	switch len(offsets) {
	case 0:
		hint := "check that this is the right zip"
		if slices.ContainsFunc(a.Manifest.Files, func(file ManifestFile) bool { return kindByName(file.Name) == KindBackup }) {
			hint = "it holds another zip; unpack that one and use it"
		}
		return nil, failure(codeManifestMissing, "the zip holds neither a "+ManifestName+" nor a binary offset file", hint)
	case 1:
		if folder, found := backupFolder(files, offsets[0]); found {
			return openListed(relativeTo(folder, files))
		}
		return a.indexed(), nil
	}
	return nil, failure(codeOffsetAmbiguous,
		fmt.Sprintf("the zip has no %s to choose among its %d offset files: %s", ManifestName, len(offsets), excerpt(strings.Join(offsets, ", "))),
		"zip one offset file with its own history")
}

func openBareOffset(r io.ReaderAt, size int64, kind Kind, head []byte) (*Archive, error) {
	switch {
	case kind == KindDump:
		return nil, failure(codeOffsetIsDump, "this is a dump of a topic, not an offset file", hintRestoreDump)
	case kind == KindHistory:
		return nil, failure(codeUnrecognized, "this is a schema history, and it is of no use without its offset file", "zip the two together")
	case kind == KindJSON:
		return nil, failure(codeOffsetIsJSON, "this is JSON text, but the connector needs the binary form, a serialized Java map; as an offset file, "+wouldRefuse,
			"to set a position from JSON or from Kafka Connect's reply, make an edit with it as the position")
	case kind == KindUnknown:
		return nil, unrecognized(head)
	case size > maxOffsetSize:
		return nil, offsetTooLarge()
	}
	const name = "offsets.dat"
	member := bareFile{r, size}
	file, err := describeMember(name, member, size)
	if err != nil {
		return nil, unreadable(err)
	}
	// Check says what is wrong with it, if it is damaged.
	file.Role, file.Mode = RoleOffset, "0644"
	return &Archive{Manifest: Manifest{Files: []ManifestFile{file}}, members: map[string]opener{name: member}}, nil
}

type bareFile struct {
	r    io.ReaderAt
	size int64
}

func (f bareFile) Open() (io.ReadCloser, error) {
	return io.NopCloser(io.NewSectionReader(&zipSource{r: f.r}, 0, f.size)), nil
}

func describeMember(name string, member opener, size int64) (ManifestFile, error) {
	r, err := member.Open()
	if err != nil {
		return ManifestFile{}, err
	}
	defer r.Close()
	hash := sha256.New()
	head, err := io.ReadAll(io.TeeReader(io.LimitReader(r, headSize), hash))
	if err != nil {
		return ManifestFile{}, err
	}
	role := roleOf(name, head)
	if role == RoleOffset && size > maxOffsetSize {
		return ManifestFile{}, offsetTooLarge()
	}
	_, err = io.Copy(hash, r)
	return ManifestFile{Name: name, Path: name, Role: role, Size: size, SHA256: hex.EncodeToString(hash.Sum(nil))}, err
}

// roleOf is stricter than sniff about offsets, since a sidecar may be another Java object.
func roleOf(name string, head []byte) Role {
	if len(head) == 0 || allZero(head) {
		switch kindByName(name) {
		case KindOffset:
			return RoleOffset
		case KindHistory:
			return RoleHistory
		default:
			return RoleSidecar
		}
	}
	switch {
	case isZip(head), isOtherFormat(head): // whose files may show through
	case bytes.HasPrefix([]byte(mapHeader), head[:min(len(head), len(mapHeader))]), isFence(head), isTextModeCopy(head):
		return RoleOffset
	case looksLikeHistory(head):
		return RoleHistory
	}
	return RoleSidecar
}
