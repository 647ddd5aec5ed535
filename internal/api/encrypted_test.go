package api

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"filippo.io/age"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/internal/destination/encrypted"
	"github.com/cdckeep/cdckeep/internal/flow/flowtest"
	"github.com/cdckeep/cdckeep/internal/keyring"
	"github.com/cdckeep/cdckeep/validate"
)

func TestAnEncryptedBackupIsDownloadedAsAZipAndCanBeUploadedAsItIs(t *testing.T) {
	identity, err := age.GenerateHybridIdentity()
	require.NoError(t, err)
	keyFile := filepath.Join(t.TempDir(), "age.key")
	require.NoError(t, os.WriteFile(keyFile, []byte(identity.String()), 0o600))
	f := flowtest.New(t)
	f.Keys = []*keyring.Source{{Current: keyring.Identity{Name: keyFile}}}
	f.Destinations[0].Destination = encrypted.New(f.Destinations[0].Destination, f.Keys[0])
	c, before := newClient(t, f), flowtest.Files(t, f)["offset.dat"]
	name := c.member("name", "POST /flows/orders/backups", "")

	reply := c.call("GET /flows/orders/backups/"+name+".age", "")
	assert.Equal(t, "attachment; filename="+name, reply.Header().Get("Content-Disposition"))
	assert.True(t, validate.File(name, strings.NewReader(reply.Body.String()), int64(reply.Body.Len())).Valid)

	stored, err := os.ReadFile(f.Destinations[0].Location(name))
	require.NoError(t, err)
	require.True(t, strings.HasPrefix(string(stored), "age-encryption.org/"))
	flowtest.Write(t, f.Offset, flowtest.Offset(90000))
	restore := fmt.Sprintf(`"action":"restore","upload":%q`, c.member("id", "POST /uploads?name=rescued.zip.age", string(stored)))
	c.member("id", "POST /flows/orders/changes", c.planned(restore))
	assert.Equal(t, before, flowtest.Files(t, f)["offset.dat"])

	require.NoError(t, os.Remove(keyFile))
	assert.Contains(t, c.call("GET /flows/orders/backups/"+name, "").Body.String(), "encryption-key-missing")
	assert.Contains(t, c.call("POST /flows/orders/plans", "{"+restore+"}").Body.String(), "encryption-key-missing")
}
