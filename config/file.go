package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
	"unicode/utf8"

	"github.com/cdckeep/cdckeep/validate"
)

const (
	pathVariable = "CDCKEEP_CONFIG"
	localPath    = "cdckeep.toml"
	systemPath   = "/etc/cdckeep/cdckeep.toml"
)

var errNoFile = errors.New("no config file")

// Find returns the config file to load: flag, $CDCKEEP_CONFIG, ./cdckeep.toml
// or /etc/cdckeep/cdckeep.toml. A file that is named but missing is an error,
// never a reason to act on the flows of the next one.
func Find(flag string) (string, error) {
	for _, named := range []struct{ path, by string }{{flag, "--config"}, {os.Getenv(pathVariable), "$" + pathVariable}} {
		if named.path == "" {
			continue
		}
		if scheme := URLScheme(named.path); scheme != "" {
			return "", fmt.Errorf("%s is a %s: URL, but the config must be a file on this host", named.by, scheme)
		}
		if isMissing(named.path) {
			return "", fmt.Errorf("config file %s, named by %s, does not exist", named.path, named.by)
		}
		return named.path, nil
	}
	for _, path := range []string{localPath, systemPath} {
		if !isMissing(path) {
			return path, nil
		}
	}
	return "", fmt.Errorf("%w at ./%s or %s\n  hint: name one with --config FILE or $%s, or set $%s to configure one flow by variables",
		errNoFile, localPath, systemPath, pathVariable, flowVariable)
}

// isMissing is false for a dangling link or a forbidden path, which Load explains.
func isMissing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// The limits bound memory; docs/reference/limits.md compares them with real use.
const (
	maxFileSize = 4 << 20
	maxValues   = 250_000
	maxKeySize  = 1 << 10 // with the names of the tables around it
	hintLimit   = "a config for thousands of flows is smaller; check that this is the right file"
)

// readText returns the file as UTF-8 with LF line ends, whichever editor saved it.
func readText(path string) ([]byte, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the config file: %w", err)
	}
	// What a shell appends would decode as Chinese, and pass unseen at the end of a comment.
	if bytes.HasPrefix(data, []byte("\xff\xfe")) && bytes.HasSuffix(data, []byte("\n")) {
		return nil, fmt.Errorf("%s: the file begins as UTF-16 but ends as UTF-8, as after appending with >>\n  hint: save it as UTF-8, and retype its end", path)
	}
	// Guessing at an encoding could turn a path into another one.
	const hint = "\n  hint: if this is the config file, save it as UTF-8"
	text, number := validate.DecodeText(data), 0
	for line := range bytes.Lines(text) {
		if number++; !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			cause := cmp.Or(validate.CheckText(data), errors.New("it has a zero byte"))
			return nil, fmt.Errorf("%s:%d: not UTF-8 text: %w"+hint, path, number, cause)
		}
	}
	return text, nil
}

// readFile takes a pipe too, as from -c <(command), but does not wait for it to get a writer.
func readFile(path string) ([]byte, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if err := syscall.SetNonblock(int(file.Fd()), false); err != nil {
		return nil, err
	}
	data, readErr := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	info, statErr := file.Stat()
	switch err := errors.Join(readErr, statErr); {
	case err != nil:
		return nil, err
	case len(data) > maxFileSize:
		return nil, fmt.Errorf("%s is larger than %d MiB\n  hint: %s", path, maxFileSize>>20, hintLimit)
	case len(data) == 0 && info.Mode().Type() == fs.ModeNamedPipe:
		return nil, fmt.Errorf("%s is a pipe that nothing writes to", path)
	}
	return data, nil
}
