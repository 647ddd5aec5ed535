package validate

import (
	"archive/zip"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"maps"
	"slices"
	"strings"
)

const hintOtherBackup = "use another copy of this backup, or an earlier one"

// Archive is an opened backup. It is safe for concurrent use if its reader is.
type Archive struct {
	Manifest Manifest

	members map[string]opener
	listed  map[string]int // by name, where in the manifest a file was when the backup was opened
}

func (a *Archive) indexed() *Archive {
	a.listed = make(map[string]int, len(a.Manifest.Files))
	for i, file := range a.Manifest.Files {
		a.listed[file.Name] = i
	}
	return a
}

type opener interface {
	Open() (io.ReadCloser, error)
}

// OpenArchive reads a backup's directory and manifest, and nothing else; use
// [Archive.Check] to learn whether its files are sound. The error is a [Finding].
func OpenArchive(r io.ReaderAt, size int64) (*Archive, error) {
	files, err := readDirectory(r, size)
	if err != nil {
		return nil, err
	}
	return openListed(files)
}

func openListed(files map[string]*zip.File) (*Archive, error) {
	data, err := readManifest(files[ManifestName])
	if err != nil {
		return nil, err
	}
	manifest, err := parseManifest(data)
	if err != nil {
		return nil, err
	}
	matchManifestNames(files, manifest.Files)
	members := make(map[string]opener, len(files))
	for name, file := range files {
		members[name] = file
	}
	return (&Archive{Manifest: manifest, members: members}).indexed(), nil
}

func readManifest(member *zip.File) ([]byte, error) {
	if member == nil {
		return nil, failure(codeManifestMissing, "the zip has no "+ManifestName+", so cdckeep did not write it",
			"unpack it and check the files that it holds")
	}
	if member.UncompressedSize64 > maxManifestSize {
		return nil, overLimit("the manifest is larger than %d MiB", maxManifestSize>>20)
	}
	r, err := member.Open()
	if err != nil {
		return nil, zipFailure(ManifestName, err)
	}
	defer r.Close()
	data, err := io.ReadAll(r)
	if err != nil {
		return nil, zipFailure(ManifestName, err)
	}
	return data, nil
}

// Open returns the content of a file that the manifest lists. Unless its size
// and SHA-256 match the manifest, reading ends in an error instead of io.EOF,
// so trust nothing before the end. Every error is a [Finding].
func (a *Archive) Open(name string) (io.ReadCloser, error) {
	i := a.listed[name]
	if i >= len(a.Manifest.Files) || a.Manifest.Files[i].Name != name { // the caller may have changed the manifest
		i = slices.IndexFunc(a.Manifest.Files, func(file ManifestFile) bool { return file.Name == name })
	}
	if i < 0 {
		return nil, memberFailure(name, codeMemberMissing, "the manifest lists no such file")
	}
	member := a.members[slashed(name)]
	if member == nil {
		return nil, memberFailure(name, codeMemberMissing, "the manifest lists this file, but the zip does not hold it")
	}
	r, err := member.Open()
	if err != nil {
		return nil, zipFailure(name, err)
	}
	return &verifiedReader{ReadCloser: r, want: a.Manifest.Files[i], hash: sha256.New()}, nil
}

type verifiedReader struct {
	io.ReadCloser
	want ManifestFile
	hash hash.Hash
	size int64
	err  error
}

func (v *verifiedReader) Read(p []byte) (int, error) {
	if v.err != nil {
		return 0, v.err
	}
	n, err := v.ReadCloser.Read(p)
	v.hash.Write(p[:n])
	v.size += int64(n)
	switch {
	case v.size > v.want.Size:
		v.err = v.mismatch(fmt.Sprintf("the file is longer than the %d bytes that the manifest gives", v.want.Size))
	case err == nil:
	case !errors.Is(err, io.EOF):
		v.err = zipFailure(v.want.Name, err)
	case v.size < v.want.Size:
		v.err = v.mismatch(fmt.Sprintf("the file has %d bytes, but the manifest gives %d", v.size, v.want.Size))
	case !strings.EqualFold(hex.EncodeToString(v.hash.Sum(nil)), v.want.SHA256):
		v.err = v.mismatch("the file's SHA-256 differs from the manifest's")
	default:
		v.err = io.EOF
	}
	return n, v.err
}

func (v *verifiedReader) mismatch(evidence string) Finding {
	return memberFailure(v.want.Name, codeChecksum, evidence+", so it changed after the backup was taken")
}

func memberFailure(name, code, message string) Finding {
	f := failure(code, message, hintOtherBackup)
	f.File = name
	return f
}

// Check reads the whole backup. It compares every file with the manifest, and
// checks the offset file and the histories as [Offset], [History] and [Judge] do.
//
// A backup of a flow that had no position, or no history, is a true record of
// that: it is valid, with a warning.
func (a *Archive) Check() Report {
	var (
		c         collector
		entries   []Entry
		hasOffset bool
	)
	if a.Manifest.Format == 0 {
		c.add(warning(codeNoManifest, "there is no "+ManifestName+", so nothing shows which flow this state is from, or that it is complete and unchanged",
			"check the keys and the position before you restore it"))
	}
	histories := historyCheck{findings: &c}
	for _, file := range a.Manifest.Files {
		c.file = file.Name
		switch {
		case file.Role == RoleOffset:
			hasOffset = true
			entries = a.checkOffsetMember(&c, file)
		case file.Role == RoleHistory && file.Size > 0:
			records, sources := histories.records, maps.Clone(histories.sources)
			if a.checkMember(&c, file, histories.read) {
				histories = historyCheck{findings: &c, records: records, sources: sources}
			}
		default:
			a.checkMember(&c, file, func(io.Reader) error { return nil })
		}
	}
	c.file = ""
	a.checkUnlisted(&c)

	if !hasOffset {
		c.add(warning(codeNoPosition, "the backup holds no offset file; from this state Debezium would make a first start",
			"to bring a position back, choose another backup"))
	}
	if c.errors == 0 {
		a.judge(&c, entries)
	}
	if a.Manifest.Suspect {
		c.add(warning(codeSuspect, "the backup was taken after the state had got worse by itself",
			"compare its position with that of an earlier backup before you restore it"))
	}
	return c.finish(Report{
		Kind: KindBackup, Entries: entries, Manifest: new(a.Manifest),
		Records: histories.records, Sources: histories.sortedSources(),
	})
}

// judge adds what the offset and the histories, each sound by itself, show together.
func (a *Archive) judge(c *collector, entries []Entry) {
	var histories []io.Reader
	for _, file := range a.Manifest.Files {
		if file.Role == RoleHistory {
			r, err := a.Open(file.Name)
			if err != nil {
				c.add(asFinding(err))
				return
			}
			defer r.Close()
			histories = append(histories, r)
		}
	}
	if a.Manifest.OffsetsOnly { // a history that was missing has no member
		histories = append(histories, strings.NewReader(""))
	}
	for _, f := range Judge(WithoutStale(entries, a.Manifest.Stale), histories...).Beyond(c.kept) {
		c.add(f)
	}
}

func (a *Archive) checkOffsetMember(c *collector, file ManifestFile) (entries []Entry) {
	if file.Size > maxOffsetSize {
		c.add(offsetTooLarge())
		return nil
	}
	a.checkMember(c, file, func(r io.Reader) error {
		data, err := io.ReadAll(r)
		if err == nil {
			entries = checkOffset(c, data)
		}
		return err
	})
	return entries
}

// checkMember lets parse read a file, then reads the rest, where the checksum is compared.
// If the zip is damaged, what parse saw was never the file, so its findings are dropped.
func (a *Archive) checkMember(c *collector, file ManifestFile, parse func(io.Reader) error) (garbled bool) {
	before := *c
	r, err := a.Open(file.Name)
	if err == nil {
		defer r.Close()
		if err = parse(r); err == nil && !c.pastLimit {
			_, err = io.Copy(io.Discard, r)
		}
	}
	if err == nil {
		return false
	}
	f := asFinding(err)
	f.File = file.Name
	if garbled = f.Code == codeZipDamaged; garbled {
		*c = before
	}
	c.addCause(f)
	return garbled
}

func (a *Archive) checkUnlisted(c *collector) {
	unlisted := maps.Clone(a.members)
	delete(unlisted, ManifestName)
	for _, file := range a.Manifest.Files {
		delete(unlisted, slashed(file.Name))
	}
	for _, name := range slices.Sorted(maps.Keys(unlisted)) {
		if !isDesktopFile(name) {
			f := warning(codeMemberUnlisted, "the manifest does not list this file, so it was added after the backup was taken",
				"cdckeep will not restore it; leave it out if you unpack the zip by hand")
			f.File = name
			c.add(f)
		}
	}
}
