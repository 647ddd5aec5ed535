//go:build e2e

package offhost

import (
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/test/harness"
)

func output(t *testing.T, program string, args ...string) string {
	t.Helper()
	out, err := exec.Command(program, args...).Output()
	require.NoError(t, err, "%s %v", program, args)
	return string(out)
}

func TestEncrypted(t *testing.T) {
	s, keys, nas := newSite(t).anew(t), t.TempDir(), t.TempDir()
	own, spare, wrong := filepath.Join(keys, "own"), filepath.Join(keys, "spare"), filepath.Join(keys, "wrong")
	for _, key := range []string{own, spare, wrong} {
		output(t, "age-keygen", "-o", key)
	}
	recipient := strings.TrimSpace(output(t, "age-keygen", "-y", spare))
	host := func(t *testing.T, key string, destinations ...string) *harness.Cdckeep {
		config := fmt.Sprintf("[destinations.nas]\nurl = %q\n%s", nas, s.config(destinations...))
		return harness.NewCdckeep(t, strings.ReplaceAll(config, "\nurl =", fmt.Sprintf("\nencrypt = { identity_file = %q, recipients = [%q] }\nurl =", key, recipient)))
	}

	keep := host(t, own, "nas", "bucket", "vault")
	first := s.save(t, 1)
	keep.Must("backup", "--pin", "private-label")
	pinned := keep.Backups("orders", "automatic")[0].Name
	s.save(t, 2)
	keep.Must("backup")
	keep.Must("edit", "orders", "--set", "lsn=7000", "--reason", "private-reason", "--yes", "--assume-stopped")
	keep.Must("prune")
	last := harness.ReadFile(t, s.offset)

	bucket := t.TempDir()
	for object := range s.minio.Client.ListObjectsIter(t.Context(), s.minio.Bucket, minio.ListObjectsOptions{Recursive: true}) {
		require.NoError(t, s.minio.Client.FGetObject(t.Context(), s.minio.Bucket, object.Key, filepath.Join(bucket, "orders", path.Base(object.Key)), minio.GetObjectOptions{}))
	}

	for destination, folder := range map[string]string{"nas": nas, "bucket": bucket, "vault": s.vault} {
		t.Run(destination, func(t *testing.T) {
			objects, err := filepath.Glob(folder + "/orders/*")
			require.NoError(t, err)
			require.Len(t, objects, 4, "two backups, a pin and a record")
			var decrypted string
			for _, object := range objects {
				assert.Equal(t, ".age", filepath.Ext(object))
				assert.NotRegexp(t, `"lsn"|private-|offset\.dat`, string(harness.ReadFile(t, object)))
				decrypted += output(t, "age", "-d", "-i", own, object)
			}
			assert.Contains(t, decrypted, "private-label")
			assert.Contains(t, decrypted, "private-reason")

			zip := filepath.Join(t.TempDir(), "backup.zip")
			output(t, "age", "-d", "-i", spare, "-o", zip, filepath.Join(folder, "orders", pinned+".age"))
			assert.Equal(t, string(first), output(t, "unzip", "-p", zip, "offset.dat"))
			output(t, "age", "-e", "-r", recipient, "-o", zip+".age", zip)
			keep.Must("validate", "--identity", spare, zip+".age")

			require.NoError(t, os.Remove(s.offset))
			assert.Contains(t, host(t, wrong, destination).Expect(3, "gate", "orders", "--first-start", "--restore").String(), "wrong key")
			successor := host(t, own, destination)
			successor.Must("gate", "orders", "--restore")
			assert.Equal(t, last, harness.ReadFile(t, s.offset))
			successor.Must("verify")
		})
	}

	t.Run("one damaged object does not fail a remote destination", func(t *testing.T) {
		require.NoError(t, os.Truncate(filepath.Join(s.vault, "orders", pinned+".age"), 700))
		verified := host(t, own, "vault").Expect(1, "verify").String()
		assert.Contains(t, verified, "damaged or cut short")
		assert.NotContains(t, verified, "cannot ask")
	})
}
