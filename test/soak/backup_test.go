//go:build e2e && soak

package soak

import (
	"archive/zip"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// A backup is one zip, as the standard library and its flow's writer find it.
type backup struct {
	path        string
	created     time.Time
	suspect     bool  // by its manifest
	offsetsOnly bool  // likewise
	flaw        error // why a connector could not resume from it
	last        bool  // it held the last state written when it was opened
	written

	good, pinned, rotted bool // at any time: called good by the daemon; pinned; damaged by us
}

func openBackup(path string, w *writer) *backup {
	b := &backup{path: path}
	archive, err := zip.OpenReader(path)
	if b.flaw = err; err != nil {
		return b
	}
	defer archive.Close()
	read := func(name string) []byte {
		content, err := fs.ReadFile(archive, filepath.Base(name))
		if err != nil && b.flaw == nil {
			b.flaw = errors.New(err.Error()) // a missing member must not pass for a missing zip
		}
		return content
	}
	var manifest struct {
		Created     time.Time
		Suspect     bool
		OffsetsOnly bool `json:"offsets_only"`
	}
	malformed := json.Unmarshal(read("manifest.json"), &manifest)
	b.created, b.suspect, b.offsetsOnly = manifest.Created, manifest.Suspect, manifest.OffsetsOnly
	b.written, b.last, err = w.recognise(sha256.Sum256(read(w.offsetPath)), sha256.Sum256(read(w.historyPath)))
	b.flaw = errors.Join(b.flaw, malformed, err)
	return b
}

// rot overwrites the first bytes of the backup's first member, as a failing disk might.
func (b *backup) rot() error {
	file, err := os.OpenFile(b.path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(file, info.Size())
	if err != nil {
		return err
	}
	start, err := archive.File[0].DataOffset()
	if err != nil {
		return err
	}
	b.rotted, b.flaw = true, errors.New("it was damaged on disk")
	_, err = file.WriteAt([]byte("damage"), start)
	return err
}
