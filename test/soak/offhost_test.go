//go:build e2e && soak

package soak

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/minio/minio-go/v7"
)

// secretReason is given with changes, and so is in the records that the destinations hold.
const secretReason = "nobody else may read this"

// The destinations of the pipelines. All but bucket are encrypted.
const (
	bucket       = "bucket"
	secretBucket = "secret_bucket"
	secretFolder = "secret_folder"
)

// objects returns what a destination holds of a flow, by name, but for what goes meanwhile.
func (h *host) objects(destination, flow string) (map[string][]byte, error) {
	all := map[string][]byte{}
	if destination == secretFolder {
		paths, err := filepath.Glob(filepath.Join(h.folder, flow, "[^.]*"))
		for _, path := range paths {
			if content, readErr := os.ReadFile(path); !errors.Is(readErr, fs.ErrNotExist) {
				all[filepath.Base(path)], err = content, errors.Join(err, readErr)
			}
		}
		return all, err
	}
	ctx, s3 := h.t.Context(), h.minio
	for listed := range s3.Client.ListObjects(ctx, s3.Bucket, minio.ListObjectsOptions{Prefix: destination + "/" + flow + "/"}) {
		object, err := s3.Client.GetObject(ctx, s3.Bucket, listed.Key, minio.GetObjectOptions{})
		if err := errors.Join(listed.Err, err); err != nil {
			return nil, err
		}
		content, err := io.ReadAll(object)
		if _ = object.Close(); err == nil {
			all[filepath.Base(listed.Key)] = content
		} else if minio.ToErrorResponse(err).Code != "NoSuchKey" {
			return nil, err
		}
	}
	return all, nil
}

// auditDestination opens every backup of a pipeline there, with the age command if need be, and wants its present state among them.
func (h *host) auditDestination(p *pipeline, destination string) error {
	objects, err := h.objects(destination, p.name)
	if err != nil {
		return err
	}
	var held bool
	var unpinned int
	for name, content := range objects {
		if destination != bucket {
			if !strings.HasSuffix(name, ".age") && !strings.Contains(name, ".pin") || bytes.Contains(content, []byte(secretReason)) || bytes.Contains(content, []byte("binlog.")) {
				return fmt.Errorf("%s holds %s in the clear", destination, name)
			}
			if !strings.HasSuffix(name, ".zip.age") {
				continue
			}
			decrypt := exec.Command(h.age, "-d", "-i", h.identity)
			decrypt.Stdin = bytes.NewReader(content)
			if content, err = decrypt.Output(); err != nil {
				return fmt.Errorf("age cannot open %s of %s: %w", name, destination, err)
			}
			h.tally.add(decrypted, 1)
		} else if !strings.HasSuffix(name, ".zip") {
			continue
		}
		if err := os.WriteFile(h.scratch, content, 0o600); err != nil {
			return err
		}
		b := openBackup(h.scratch, p.writer)
		if b.offsetsOnly { // the history was lost during that run, and the backup says so
			continue
		}
		if h.tally.add(opened, 1); b.flaw != nil && !b.suspect {
			return fmt.Errorf("bad backup counted good: %s of %s: %w", name, destination, b.flaw)
		}
		held = held || b.last && !b.suspect
		if pin := strings.TrimSuffix(name, ".age") + ".pin"; objects[pin] == nil && objects[pin+".age"] == nil && !b.suspect {
			unpinned++
		}
	}
	switch {
	case !held:
		return fmt.Errorf("%s has no good backup of the last state of %s", destination, p.name)
	case unpinned > keepLast:
		return fmt.Errorf("%s has %d backups of %s after a prune", destination, unpinned, p.name)
	}
	return nil
}
