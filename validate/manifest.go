package validate

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

const (
	// ManifestName is the name of the manifest inside a backup.
	ManifestName = "manifest.json"
	// ManifestFormat is the format that this version writes, and the newest that it reads.
	ManifestFormat = 1
)

// Role is the part that a file plays in a flow's state.
type Role string

// The roles of a backup's files.
const (
	RoleOffset  Role = "offset"
	RoleHistory Role = "history"
	RoleSidecar Role = "sidecar"
)

// Manifest describes a backup. docs/reference/formats.md is its specification.
type Manifest struct {
	// Format is 0 in a manifest that [OpenForeignArchive] made up.
	Format int    `json:"format"`
	Flow   string `json:"flow"`
	Host   string `json:"host"`
	// Name is the file name that the backup was stored under.
	Name string `json:"name"`
	// Installation identifies the state directory that wrote the backup.
	Installation string `json:"installation"`
	// Created is in UTC, to the nanosecond. It orders only the backups that have no Lineage.
	Created time.Time `json:"created"`
	// Kind is "automatic" or "standard".
	Kind   string `json:"kind"`
	Reason string `json:"reason"`
	// Offset is the flow's resolved offset location, even if nothing was there.
	Offset string `json:"offset"`
	// OffsetsOnly says that the position needs a history that was not captured.
	OffsetsOnly bool `json:"offsets_only,omitempty"`
	// Damaged says that the state was invalid, and was stored as it was.
	Damaged bool `json:"damaged,omitempty"`
	// Suspect says that the backup was taken during an open break.
	Suspect bool `json:"suspect,omitempty"`
	// SidecarsLeftOut says that some sidecars could not be read, or were past a limit.
	SidecarsLeftOut bool `json:"sidecars_left_out,omitempty"`
	// Stale lists the keys of the offset that no connector used any more.
	Stale []string `json:"stale,omitempty"`
	// Lineage is nil in the backups of release 1.
	Lineage *Lineage       `json:"lineage,omitempty"`
	Files   []ManifestFile `json:"files"`
}

// ManifestFile describes one file of a backup.
type ManifestFile struct {
	// Name is the file's name in the zip.
	Name string `json:"name"`
	Role Role   `json:"role"`
	// Path is where the file came from. A restore never takes its target from it.
	Path string `json:"path"`
	Size int64  `json:"size"`
	// SHA256 is in hexadecimal.
	SHA256 string `json:"sha256"`
	// Mode holds the permissions in octal, such as "0644".
	Mode     string    `json:"mode"`
	Modified time.Time `json:"modified"`
	UID      *int      `json:"uid,omitempty"`
	GID      *int      `json:"gid,omitempty"`
	// Link marks a sidecar that is a symbolic link to another. Its bytes say where it leads.
	Link bool `json:"link,omitempty"`
}

func parseManifest(data []byte) (Manifest, error) {
	text := decodeText(data)
	root, fault := parseJSON(text)
	if fault != nil {
		f := invalidManifest(fault.problem)
		f.Line, f.Column = locate(text, fault.at)
		return Manifest{}, f
	}
	// The format comes first, since a newer one may give other members other types.
	switch format, _ := root.get("format").integer(); {
	case format > ManifestFormat:
		return Manifest{}, failure(codeManifestNewer,
			fmt.Sprintf("the backup has format %d, and this cdckeep reads formats up to %d", format, ManifestFormat),
			"upgrade cdckeep, or take the files out with unzip")
	case format < 1:
		return Manifest{}, invalidManifest(`it has no "format" number`)
	}
	var m Manifest
	if err := json.Unmarshal(text, &m); err != nil {
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return Manifest{}, invalidManifest(quoted(mismatch.Field) + " has the wrong type")
		}
		return Manifest{}, invalidManifest(excerpt(err.Error()))
	}
	return m, m.check()
}

func (m Manifest) check() error {
	if m.Created.IsZero() {
		return invalidManifest(`it has no "created" time`)
	}
	names := map[string]bool{ManifestName: true}
	offsets := 0
	for _, file := range m.Files {
		name := slashed(file.Name)
		if file.Role == RoleOffset {
			offsets++
		}
		switch {
		case !isConfined(name):
			return unsafeName(file.Name)
		case names[name]:
			return invalidManifest("the name " + quoted(file.Name) + " is used twice")
		case file.Size < 0 || len(file.SHA256) != 2*sha256.Size || !isHex(file.SHA256):
			return invalidManifest(quoted(file.Name) + " has no proper size or SHA-256")
		case offsets > 1:
			return invalidManifest("it lists more than one offset file")
		}
		names[name] = true
	}
	return nil
}

func invalidManifest(problem string) Finding {
	f := failure(codeManifestInvalid, "the manifest is not valid: "+problem, hintOtherBackup)
	f.File = ManifestName
	return f
}
