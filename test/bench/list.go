package main

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/cdckeep/cdckeep/validate"
)

const (
	sharedFlows    = 20
	backupsPerFlow = 1000 // of each flow
)

// sharedFolder lists one flow's backups in the standard backup folder, which all flows share.
func (b *bench) sharedFolder(dir string) error {
	s, err := newSite(dir, sharedFlows, smallSize)
	if err != nil {
		return err
	}
	for _, flow := range s.flows {
		if _, _, err := s.run(b.cdckeep, "edit", flow, "--set", "pos=4", "--yes"); err != nil {
			return err
		}
	}
	originals, _, err := s.zips("state/standard")
	if err != nil {
		return err
	}
	for _, original := range originals {
		if err := s.multiply(original); err != nil {
			return err
		}
	}

	list := []string{b.cdckeep, "list", s.flows[0]}
	costs, err := b.compare("List of 1,000 backups with 200 KB histories, in a folder of 20,000",
		timedCommand{"cdckeep list, its cache deleted", s, func() error { return s.clear("state/cache") }, list},
		timedCommand{"cdckeep list", s, nil, list})
	if err != nil {
		return err
	}
	atMost("seconds", costs[1].wall.Seconds(), 1)

	_, output, err := s.run(append(list, "--json")...)
	var listed []struct {
		Kind  string
		Valid bool
	}
	if err := errors.Join(err, json.Unmarshal(output, &listed)); err != nil {
		return err
	}
	valid := 0
	for _, backup := range listed {
		if backup.Valid && backup.Kind == "standard" { // the edit has left an automatic one too
			valid++
		}
	}
	if valid != backupsPerFlow {
		return fmt.Errorf("%d valid backups are listed, not %d", valid, backupsPerFlow)
	}
	return nil
}

// multiply gives a real backup its older copies, which differ in name and date.
func (s *site) multiply(path string) error {
	original, manifest, err := readBackup(path)
	if err != nil {
		return err
	}
	for range backupsPerFlow - 1 {
		manifest.Created = manifest.Created.Add(-time.Hour)
		manifest.Name = fmt.Sprintf("%s_offset_%s_standard.zip", manifest.Flow, manifest.Created.Format("20060102T150405Z"))
		if err := writeCopy(s.path("state/standard", manifest.Name), original, manifest); err != nil {
			return err
		}
	}
	return nil
}

func readBackup(path string) (members []*zip.File, manifest validate.Manifest, err error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, manifest, err
	}
	backup, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, manifest, err
	}
	text, err := fs.ReadFile(backup, validate.ManifestName)
	err = cmp.Or(err, json.Unmarshal(text, &manifest))
	return backup.File, manifest, err
}

func writeCopy(path string, members []*zip.File, manifest validate.Manifest) (err error) {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	w := zip.NewWriter(file)
	for _, member := range members {
		if member.Name != validate.ManifestName {
			if err := w.Copy(member); err != nil {
				return err
			}
		}
	}
	member, err := w.Create(validate.ManifestName)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(member).Encode(manifest), w.Close())
}
