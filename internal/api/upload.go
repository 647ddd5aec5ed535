package api

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/cdckeep/cdckeep/internal/disk"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/words"
)

const (
	maxUpload  = 4 << 30
	uploadLife = 2 * time.Hour
	// keptFree is the room that an upload leaves on the disk of the state_dir, for the change that follows it.
	keptFree = 64 << 20
)

type uploadReply struct {
	ID      string    `json:"id"`
	Size    int64     `json:"size"`
	Expires time.Time `json:"expires"`
}

// receiveUpload streams a file to the state_dir, where a restore can name it by its id. It keeps its name, for the plan and the log.
func (s server) receiveUpload(r *http.Request) (any, error) {
	name := cmp.Or(r.URL.Query().Get("name"), "upload")
	if name != filepath.Base(name) || !filepath.IsLocal(name) || name == "." || len(name) > 255 {
		return nil, problem.Misuse("bad-request", "%q is not the name of a file", name).Then("give the name alone, with no folder")
	}
	dir := s.fleet().StateDir
	_, free, err := disk.Measure(string(dir))
	if err != nil {
		return nil, dir.Unusable(err)
	}
	limit := max(0, min(maxUpload, free.Bytes-keptFree))
	tooLarge := problem.Misuse("request-too-large", "the file is larger than %s, which is the limit of an upload", words.Size(limit))
	if limit < maxUpload {
		tooLarge = problem.Misuse("request-too-large", "the file is larger than %s, which is all that the disk of %s can spare", words.Size(limit), string(dir))
	}
	tooLarge = tooLarge.Then("copy it to the daemon's host, and restore it from there")
	if r.ContentLength > limit {
		return nil, tooLarge
	}

	id := strings.ToLower(rand.Text())
	folder, body := filepath.Join(dir.Uploads(), id), &countingReader{Reader: http.MaxBytesReader(nil, r.Body, limit)}
	remove := func() { _ = os.RemoveAll(folder) } // else the next start does
	if err := disk.Create(filepath.Join(folder, name), body); err != nil {
		remove()
		if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
			return nil, tooLarge
		}
		return nil, problem.Fail("upload-failed", "the file did not arrive whole: %w", err).Then("send it again")
	}
	time.AfterFunc(uploadLife, remove)
	return uploadReply{id, body.count, time.Now().Add(uploadLife).UTC()}, nil
}

type countingReader struct {
	io.Reader
	count int64
}

func (c *countingReader) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.count += int64(n)
	return n, err
}

// uploadPath returns the file that has this id.
func (s server) uploadPath(id string) (string, error) {
	folder := filepath.Join(s.fleet().StateDir.Uploads(), id)
	if strings.Trim(id, "abcdefghijklmnopqrstuvwxyz234567") == "" {
		if names, _ := disk.Names(folder); len(names) == 1 && !disk.IsTemp(names[0]) {
			return filepath.Join(folder, names[0]), nil
		}
	}
	return "", problem.Misuse("upload-not-found", "the daemon no longer has this upload: one lasts for %.0f hours, or until a restart", uploadLife.Hours()).Then("upload the file again")
}

// removeUploads removes those of an earlier daemon, whose timers have gone with it.
func (s server) removeUploads() {
	if err := os.RemoveAll(s.fleet().StateDir.Uploads()); err != nil {
		s.log.Warn("old uploads cannot be removed", "error", err)
	}
}
