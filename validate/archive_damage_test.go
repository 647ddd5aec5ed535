package validate

import (
	"archive/zip"
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func deflatedBackupOf(t *testing.T, members ...member) []byte {
	t.Helper()
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, file := range append(members, listing(t, manifestOf(members...))) {
		content, err := w.Create(file.name)
		require.NoError(t, err)
		_, err = io.WriteString(content, file.data)
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	return out.Bytes()
}

func TestAFlippedByteIsHarmlessOrReportedFirstAsDamage(t *testing.T) {
	data := deflatedBackupOf(t, binlogOffset, member{"history.dat", RoleHistory, strings.Repeat(soundHistory.data, 3*maxFindings)}, sidecar)
	sound := checkBytes("", data)
	require.Empty(t, sound.Findings)
	for at := range data {
		for _, bits := range []byte{0x01, 0xff} {
			flipped := bytes.Clone(data)
			flipped[at] ^= bits
			if report := checkBytes("", flipped); len(report.Findings) == 0 {
				assert.Equal(t, sound, report, "byte %d", at)
			} else {
				assert.Equal(t, "zip-damaged", report.Findings[0].Code, "byte %d of %d, bits %#x: %v", at, len(data), bits, report.Findings[0])
			}
		}
	}
}

func TestDamageReplacesTheFindingsOfTheGarbledFile(t *testing.T) {
	history := member{"h", RoleHistory, strings.Repeat(soundHistory.data, 4*maxBadLines)}
	garbled := strings.Repeat("x"+soundHistory.data[1:], 2*maxBadLines)
	data := bytes.Replace(backupOf(t, binlogOffset, history), []byte(history.data[:len(garbled)]), []byte(garbled), 1)
	assert.Equal(t, "h", only(t, checkBytes("", data), "error zip-damaged").File)
}

func TestAChangedFileIsNamedBeforeWhatIsWrongInIt(t *testing.T) {
	history := member{"h", RoleHistory, strings.Repeat(soundHistory.data, 2*maxFindings)}
	changed := member{name: "h", data: strings.ReplaceAll(history.data, "}\n", "x\n")}
	report := checkBytes("", zipOf(t, binlogOffset, changed, listing(t, manifestOf(binlogOffset, history))))
	assert.Equal(t, []string{"error checksum-mismatch", "error history-line"}, verdicts(report)[:2])
}
