package file

import (
	"net/url"
	"path/filepath"
	"strings"
	"unicode/utf8"
)

// locationOf spells a path so that it survives JSON, which holds only UTF-8. Any other name is
// percent-encoded, after a second slash that no clean path has: /data//caf%E9.snapshot.
func locationOf(path string) string {
	dir, name := filepath.Split(path)
	if utf8.ValidString(name) {
		return path
	}
	return dir + "/" + url.PathEscape(name)
}

// pathOf undoes locationOf.
func pathOf(location string) string {
	dir, encoded := filepath.Split(location)
	name, err := url.PathUnescape(encoded)
	if err != nil || !strings.HasSuffix(dir, "//") || utf8.ValidString(name) {
		return location
	}
	return filepath.Join(dir, name)
}
