package words_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/cdckeep/cdckeep/internal/words"
)

func TestSize(t *testing.T) {
	for bytes, want := range map[int64]string{
		-5: "0 B", 1: "1 B", 1023: "1023 B", 1024: "1.0 KiB", 4300: "4.2 KiB", 1<<20 - 1: "1.0 MiB", 10 << 30: "10.0 GiB",
	} {
		assert.Equal(t, want, words.Size(bytes))
	}
	assert.Equal(t, "16.0 EiB", words.Size(uint64(math.MaxUint64)))
}

func TestCount(t *testing.T) {
	assert.Equal(t, "1 entry", words.Count(1, "entry"))
	assert.Equal(t, "0 entries", words.Count(0, "entry"))
	assert.Equal(t, "12 days", words.Count(12, "day"))
	assert.Equal(t, "2 binlog files", words.Count(2, "binlog file"))
	assert.Equal(t, "1 needs", words.CountAs(1, "needs", "need"))
	assert.Equal(t, "2 need", words.CountAs(2, "needs", "need"))
}

func TestPrintable(t *testing.T) {
	assert.Equal(t, `café \x1b[2J\n\u00a0"`, words.Printable("café \x1b[2J\n\u00a0\""))
}

func TestNamesSortAsPeopleReadThem(t *testing.T) {
	want := []string{"Billing", "billing", "billing_old", "pipe-02", "pipe-2", "pipe-2a", "Pipe-10", "pipe-99999999999999999999", "pipe-a"}
	got := slices.Clone(want)
	slices.Reverse(got)
	slices.SortFunc(got, words.CompareNames)
	assert.Equal(t, want, got)
}
