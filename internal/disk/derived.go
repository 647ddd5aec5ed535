package disk

import "sync"

// building has a mutex for each cache. Built by several goroutines at once, one would take several times the memory.
var building sync.Map

// Derived returns what build makes of some files, from a cache if that was made of the same version of them.
// The caller takes the version first, so a result that a write has overtaken is never used again.
func Derived[T any](cache, version string, build func() (T, error)) (T, error) {
	var stored struct {
		Version string `json:"version"`
		Value   T      `json:"value"`
	}
	lock, _ := building.LoadOrStore(cache, new(sync.Mutex))
	lock.(*sync.Mutex).Lock()
	defer lock.(*sync.Mutex).Unlock()
	if LoadCache(cache, &stored) && stored.Version == version {
		return stored.Value, nil
	}
	value, err := build()
	if err == nil {
		stored.Version, stored.Value = version, value
		_ = SaveCache(cache, stored) // reading must work on a full disk, and for a user who cannot write
	}
	return value, err
}
