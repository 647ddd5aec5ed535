package audit

import (
	"hash/crc32"
	"io"
	"math"
	"os"

	"github.com/cdckeep/cdckeep/internal/disk"
	"github.com/cdckeep/cdckeep/internal/statedir"
)

// A prefix identifies the bytes that have been written to it.
type prefix struct {
	Size int64
	CRC  uint32
}

func (p *prefix) Write(b []byte) (int, error) {
	p.Size, p.CRC = p.Size+int64(len(b)), crc32.Update(p.CRC, crc32.IEEETable, b)
	return len(b), nil
}

func (p *prefix) begins(file io.ReaderAt) bool {
	var found prefix
	_, err := io.Copy(&found, io.NewSectionReader(file, 0, p.Size))
	return err == nil && found == *p
}

// A folded is what fold has made of the settled changes of a log.
type folded[T any] struct {
	Format string
	Log    prefix // all that there was of it
	Next   int64  // where the first change begins that was not settled
	Value  T
}

// fold returns what add makes of every change, oldest first. If the log has only grown since an earlier
// call of that name, and resume accepts what that call made, it parses only the changes that are new or were not settled.
func fold[T any](home statedir.Home, name string, resume func(T) bool, add func(*T, located)) (T, error) {
	var f folded[T]
	var grown bool
	cache := home.Dir.BinaryCache(Path(home) + " " + name)
	for change, err := range locate(home, func(file *os.File, visit func([]byte, int64) bool) error {
		if !disk.LoadCBOR(cache, &f) || f.Format != cacheFormat || !f.Log.begins(file) || !resume(f.Value) {
			f = folded[T]{Format: cacheFormat}
		}
		// Summing before parsing, a line that is taken back meanwhile can only spoil the cache.
		added, err := io.Copy(&f.Log, io.NewSectionReader(file, f.Log.Size, math.MaxInt64-f.Log.Size))
		if grown = added > 0; err != nil {
			return err
		}
		return onward(f.Next, f.Log.Size)(file, visit)
	}) {
		if err != nil {
			return *new(T), err
		}
		if grown && !change.settled {
			f.Next, grown = change.at, false
			_ = disk.SaveCBOR(cache, f) // reading must work on a full disk, and for a user who cannot write
		}
		add(&f.Value, change)
	}
	return f.Value, nil
}
