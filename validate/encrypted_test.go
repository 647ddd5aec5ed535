package validate_test

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"filippo.io/age"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/validate"
)

func TestAnAgeFileIsNamedWithTheWayToOpenIt(t *testing.T) {
	identity, err := age.GenerateHybridIdentity()
	require.NoError(t, err)
	sealed, err := age.EncryptReader(strings.NewReader("PK"), identity.Recipient())
	require.NoError(t, err)
	file, err := io.ReadAll(sealed)
	require.NoError(t, err)

	report := validate.File("a.zip.age", bytes.NewReader(file), int64(len(file)))
	require.Len(t, report.Findings, 1)
	assert.Equal(t, "encrypted", report.Findings[0].Code)
	assert.Contains(t, report.Findings[0].Hint, "age -d")
}
