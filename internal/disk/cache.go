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

// SaveCache stores a value that can be rebuilt and changes often, without syncing it: a line of JSON,
// then a line with its checksum. Unless it is large, it is rewritten in place, which costs far less
// than a new file. The checksum tells of a write in progress, or of one that a power cut ended.
func SaveCache(path string, value any) error {
	line, err := json.Marshal(value)
	if err != nil {
		return err
	}
	content := append(append(line, '\n'), checksumLine(line)...)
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

// LoadCache fills value, and reports whether the cache was there and whole. It may lack the checksum.
func LoadCache(path string, value any) bool {
	for range cacheReads {
		content, err := ReadFile(path)
		if err != nil || len(content) == 0 {
			return false
		}
		line, rest, ended := bytes.Cut(content, []byte{'\n'})
		whole := bytes.HasPrefix(rest, checksumLine(line))
		if plain := len(rest) == 0 && (ended || json.Valid(line)); whole || plain {
			return json.Unmarshal(line, value) == nil
		}
		time.Sleep(cachePause)
	}
	return false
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
