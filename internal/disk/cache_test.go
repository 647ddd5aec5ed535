package disk_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/internal/disk"
)

func TestACacheHoldsWhatWasLastSaved(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new folder", "cache.json")
	var loaded string
	require.False(t, disk.LoadCache(path, &loaded))
	for _, size := range []int{10, 3000, 5, 9000, 0, 200_000, 10} {
		saved := strings.Repeat("x", size)
		require.NoError(t, disk.SaveCache(path, saved))
		require.True(t, disk.LoadCache(path, &loaded))
		require.Equal(t, saved, loaded)
		info, err := os.Stat(path)
		require.NoError(t, err)
		require.Less(t, info.Size(), int64(max(size+20, 128<<10)))
		require.Equal(t, os.FileMode(0o600), info.Mode())
	}
}

func TestATornCacheIsLostRatherThanMisread(t *testing.T) {
	path := filepath.Join(t.TempDir(), "cache.json")
	require.NoError(t, disk.SaveCache(path, []int{111, 111}))
	whole, err := os.ReadFile(path)
	require.NoError(t, err)
	for content, usable := range map[string]bool{
		string(bytes.Replace(whole, []byte("111"), []byte("222"), 1)): false,
		string(whole[:6]): false,
		"":                false,
		string(whole) + "the end of a longer one": true,
		"[111,111]":   true,
		"[111,111]\n": true,
	} {
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		var loaded []int
		require.Equal(t, usable, disk.LoadCache(path, &loaded), content)
	}
}

func TestACBORCacheComesBackExactlyOrNotAtAll(t *testing.T) {
	type value struct {
		Text       string `json:"text"`
		Null, None []byte
		Time       time.Time `json:"time,omitzero"`
	}
	path := filepath.Join(t.TempDir(), "cache.cbor")
	saved := value{Text: "caf\xe9\n", None: []byte{}, Time: time.Date(2026, 1, 2, 3, 4, 5, 6, time.UTC)}
	require.NoError(t, disk.SaveCBOR(path, saved))
	whole, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, disk.SaveCBOR(path, value{Text: strings.Repeat("longer", 100)}))
	require.NoError(t, disk.SaveCBOR(path, saved))
	var loaded value
	require.True(t, disk.LoadCBOR(path, &loaded))
	assert.Equal(t, saved, loaded)

	for _, content := range [][]byte{nil, whole[:5], whole[:len(whole)-1], make([]byte, len(whole)), bytes.Replace(whole, []byte("caf"), []byte("tea"), 1), []byte(`{"text":"json"}`)} {
		require.NoError(t, os.WriteFile(path, content, 0o600))
		assert.False(t, disk.LoadCBOR(path, new(value)), "%q", content)
	}
}

func TestAReaderNeverSeesHalfARewrite(t *testing.T) {
	path := filepath.Join(t.TempDir(), "cache.json")
	versions := []string{strings.Repeat("a", 3000), strings.Repeat("b", 3000), strings.Repeat("c", 900)}
	require.NoError(t, disk.SaveCache(path, versions[0]))
	var writer sync.WaitGroup
	defer writer.Wait()
	writer.Go(func() {
		for i := range 3000 {
			assert.NoError(t, disk.SaveCache(path, versions[i%len(versions)]))
		}
	})
	for range 1000 {
		var loaded string
		if disk.LoadCache(path, &loaded) {
			require.Contains(t, versions, loaded)
		}
	}
}
