package disk

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"time"
)

const (
	inPlaceSize = 128 << 10
	// A rewrite takes microseconds, so a cache that stays torn for this long is lost.
	cacheReads = 5
	cachePause = 2 * time.Millisecond
)

// SaveCache stores a value that can be rebuilt and changes often: a line of JSON, then a line with its checksum.
// The checksum tells of a write in progress, or of one that a power cut ended.
func SaveCache(path string, value any) error {
	line, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return rewrite(path, append(append(line, '\n'), checksumLine(line)...))
}

// LoadCache fills value, and reports whether the cache was there and whole. It may lack the checksum.
func LoadCache(path string, value any) bool {
	line := readWhole(path, func(content []byte) ([]byte, bool) {
		line, rest, ended := bytes.Cut(content, []byte{'\n'})
		return line, bytes.HasPrefix(rest, checksumLine(line)) || len(rest) == 0 && (ended || json.Valid(line))
	})
	return line != nil && json.Unmarshal(line, value) == nil
}

// rewrite does not sync. Unless the file is large, it is rewritten in place, which costs far less than a new one.
func rewrite(path string, content []byte) error {
	if len(content) > inPlaceSize {
		return Replace(path, content)
	}
	file, err := OpenPrivate(path, 0)
	if err != nil {
		return Replace(path, content)
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil || size > inPlaceSize {
		return Replace(path, content)
	}
	_, err = file.WriteAt(append(content, bytes.Repeat([]byte{' '}, max(0, int(size)-len(content)))...), 0)
	return err
}

// readWhole returns what unwrap finds in a file that may be being rewritten, or nil if that is never whole.
func readWhole(path string, unwrap func(content []byte) (value []byte, whole bool)) []byte {
	for range cacheReads {
		content, err := ReadFile(path)
		if err != nil || len(content) == 0 {
			return nil
		}
		if value, whole := unwrap(content); whole {
			return value
		}
		time.Sleep(cachePause)
	}
	return nil
}

func checksumLine(line []byte) []byte { return fmt.Appendf(nil, "%d\n", crc32.ChecksumIEEE(line)) }

// ReplaceJSON is Replace with a value, as one line of JSON.
func ReplaceJSON(path string, value any) error {
	line, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return Replace(path, append(line, '\n'))
}

// ReadJSON fills value, and reports whether the file was there and valid.
func ReadJSON(path string, value any) bool {
	content, err := ReadFile(path)
	return err == nil && json.Unmarshal(content, value) == nil
}
