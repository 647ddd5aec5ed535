package state_test

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/internal/flow/flowtest"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/internal/work"
)

func TestAnyStartOfAPartIsKnownByItsChecksum(t *testing.T) {
	const mib = 1 << 20
	content := make([]byte, 9*mib+5)
	_, _ = rand.Read(content)
	f := flowtest.New(t)
	flowtest.Write(t, f.Histories[0], content)
	part, err := state.Part{Store: f.Histories[0]}.Read(t.Context(), nil)
	require.NoError(t, err)
	for _, size := range []int{0, 1, 4*mib - 64<<10, 4*mib - 1, 4 * mib, 4*mib + 1, 9 * mib, len(content)} {
		sum := fmt.Sprintf("%x", sha256.Sum256(content[:size]))
		var read int64
		ctx := work.OnProgress(t.Context(), func(bytes int64) { read += bytes })
		begins, err := part.BeginsWith(ctx, int64(size), sum)
		require.NoError(t, err)
		assert.True(t, begins, size)
		assert.LessOrEqual(t, read, int64(4*mib), size)
		if size < len(content) {
			begins, err = part.BeginsWith(t.Context(), int64(size+1), sum)
			require.NoError(t, err)
			assert.False(t, begins, size)
		}
	}
}
