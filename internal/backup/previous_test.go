package backup_test

import (
	"archive/zip"
	"bytes"
	"context"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/internal/backup"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/flow/flowtest"
	"github.com/cdckeep/cdckeep/internal/state"
)

func records(from, to int) (history []byte) {
	for pos := from; pos < to; pos++ {
		history = append(history, flowtest.Record(pos, strings.Repeat("ALTER TABLE orders ", pos%40))...)
	}
	return history
}

// deflatedHistory returns where the compressed history lies in a zip, and its bytes but for the final block.
func deflatedHistory(t *testing.T, result backup.Result) (offset int64, deflated []byte) {
	t.Helper()
	archive, err := zip.OpenReader(result.Locations[0])
	require.NoError(t, err)
	defer archive.Close()
	member := archive.File[0]
	offset, err = member.DataOffset()
	require.NoError(t, err)
	raw, err := member.OpenRaw()
	require.NoError(t, err)
	deflated, err = io.ReadAll(raw)
	require.NoError(t, err)
	return offset, deflated[:len(deflated)-2]
}

func requireHolds(t *testing.T, f *flow.Flow, result backup.Result, history []byte) {
	t.Helper()
	require.True(t, bytes.Equal(history, unzip(t, result, "history.dat")))
	copies, err := backup.List(t.Context(), f, backup.AllUncached).Find(result.Name)
	require.NoError(t, err)
	require.True(t, copies[0].Valid, copies[0].Problem)
}

func TestAGrowingHistoryIsCompressedOnce(t *testing.T) {
	f := flowtest.New(t)
	var before []byte
	for i, lines := range []int{3000, 3000, 3001, 3001, 3001, 3001, 6000} {
		if i%2 == 0 { // and in between it is left alone
			flowtest.Write(t, f.Histories[0], records(0, lines))
		}
		if i == 5 {
			require.NoError(t, os.Chmod(f.Histories[0].Location(), 0o640))
		}
		result := takeAt(t, f, 100+i)
		assert.Empty(t, result.Warnings)
		assert.False(t, result.OffsetsOnly)
		requireHolds(t, f, result, records(0, lines))
		_, deflated := deflatedHistory(t, result)
		require.True(t, bytes.HasPrefix(deflated, before), "at %d lines", lines)
		before = deflated
	}
}

func TestACopiedHistoryHasTheTimeAndModeOfTheLiveOne(t *testing.T) {
	f := flowtest.New(t)
	flowtest.Write(t, f.Histories[0], records(0, 3000))
	takeAt(t, f, 100)
	restored := time.Date(2025, 3, 4, 5, 6, 7, 0, time.UTC)
	require.NoError(t, os.Chtimes(f.Histories[0].Location(), restored, restored))
	require.NoError(t, os.Chmod(f.Histories[0].Location(), 0o640))
	result := takeAt(t, f, 101)
	requireHolds(t, f, result, records(0, 3000))
	archive, err := zip.OpenReader(result.Locations[0])
	require.NoError(t, err)
	defer archive.Close()
	assert.True(t, restored.Equal(archive.File[0].Modified), archive.File[0].Modified)
	assert.Equal(t, os.FileMode(0o640), archive.File[0].Mode())
}

func TestAHistoryThatDidNotJustGrowIsReadAnew(t *testing.T) {
	first := records(0, 50)
	altered := bytes.Replace(first, []byte("orders"), []byte("ORDERS"), 1)
	for name, next := range map[string][]byte{
		"altered":           altered,
		"altered and grown": slices.Concat(altered, records(50, 60)),
		"shorter":           records(0, 49),
		"a blank line":      append(slices.Clone(first), '\n'),
		"no last newline":   bytes.TrimSpace(records(0, 51)),
	} {
		t.Run(name, func(t *testing.T) {
			f := flowtest.New(t)
			flowtest.Write(t, f.Histories[0], first)
			take(t, f)
			flowtest.Write(t, f.Histories[0], next)
			requireHolds(t, f, takeAt(t, f, 101), next)
			requireHolds(t, f, takeAt(t, f, 102), next)
		})
	}
}

func TestAnAppendedFaultIsFoundOnItsLine(t *testing.T) {
	for name, parts := range map[string][2][]byte{
		"line 53": {records(0, 50), append(records(50, 52), "{oops}\n"...)},
		// Each half is sound by itself.
		"line 50": {bytes.TrimSpace(records(0, 50)), records(50, 51)},
	} {
		f := flowtest.New(t)
		flowtest.Write(t, f.Histories[0], parts[0])
		take(t, f)
		flowtest.Write(t, f.Histories[0], slices.Concat(parts[0], parts[1]))
		assert.Contains(t, failToTake(t, f).Message, name)
		assert.Len(t, list(t, f), 1)
	}
}

func TestDamageIsNeverCopiedForward(t *testing.T) {
	f := flowtest.New(t)
	f.Destinations[0].Destination = unversioned{f.Destinations[0].Destination}
	history := records(0, 200)
	flowtest.Write(t, f.Histories[0], history)
	previous := take(t, f)
	for i := range 20 {
		offset, deflated := deflatedHistory(t, previous)
		content, err := os.ReadFile(previous.Locations[0])
		require.NoError(t, err)
		content[int(offset)+i*len(deflated)/20] ^= 0xff
		require.NoError(t, os.WriteFile(previous.Locations[0], content, 0o600))

		next := takeAt(t, f, 101+i)
		assert.Contains(t, strings.Join(next.Warnings, ""), previous.Name+" is damaged")
		assert.False(t, list(t, f)[1].Valid)
		requireHolds(t, f, next, history)
		previous = next
	}
}

type hangingOpen struct {
	flow.Destination
	name     string
	repaired <-chan struct{}
}

func (d hangingOpen) Open(ctx context.Context, name string) (flow.Blob, error) {
	if name == d.name {
		<-d.repaired
	}
	return d.Destination.Open(ctx, name)
}

func TestALastBackupThatHangsCostsOnlyTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, repaired := flowtest.New(t), make(chan struct{})
		defer close(repaired)
		flowtest.Write(t, f.Histories[0], records(0, 50))
		f.Destinations[0].Destination = hangingOpen{f.Destinations[0].Destination, take(t, f).Name, repaired}
		assert.Equal(t, records(0, 50), unzip(t, takeAt(t, f, 101), "history.dat"))
	})
}

func TestAStandardBackupIsListedAsAFullReadingWouldFindIt(t *testing.T) {
	for tail, valid := range map[string]bool{"": true, `{"source":`: false} {
		f := flowtest.New(t)
		takeAt(t, f, 9000)
		flowtest.Write(t, f.Histories[0], append(records(0, 4000), tail...))
		present, err := state.Read(t.Context(), f)
		require.NoError(t, err)
		require.Greater(t, present.OtherParts[0].Size, int64(1<<20))
		name, err := backup.TakeStandard(t.Context(), f, f.Standard, present, "test")
		require.NoError(t, err)

		noted, err := backup.List(t.Context(), f, backup.All).Find(name)
		require.NoError(t, err)
		read, err := backup.List(t.Context(), f, backup.AllUncached).Find(name)
		require.NoError(t, err)
		assert.Equal(t, valid, read[0].Valid, read[0].Problem)
		assert.Equal(t, read[0].Summary, noted[0].Summary)
		assert.Equal(t, read[0].Identity, noted[0].Identity)
	}
}
