//go:build e2e

package offhost

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/test/harness"
)

// A site is one flow's state and both servers. Any number of hosts can be set up for it.
type site struct {
	minio   *harness.MinIO
	ssh     *harness.OpenSSH
	offset  string
	vault   string // the folder behind the SFTP destination
	secrets []string
}

func newSite(t *testing.T) *site {
	s := &site{minio: harness.StartMinIO(t), ssh: harness.StartOpenSSH(t)}
	s.secrets = []string{s.minio.AccessKey, s.minio.SecretKey, s.ssh.Passphrase, "hunter2"}
	credentials := t.TempDir()
	harness.WriteFile(t, filepath.Join(credentials, "passphrase"), []byte(s.ssh.Passphrase+"\n"))
	t.Setenv("CREDENTIALS_DIRECTORY", credentials)
	t.Setenv("BUCKET_KEY", s.minio.AccessKey)
	t.Setenv("BUCKET_SECRET", s.minio.SecretKey)
	return s
}

// anew gives the site a flow with no backups.
func (s site) anew(t *testing.T) *site {
	s.offset, s.vault = filepath.Join(t.TempDir(), "offset.dat"), t.TempDir()
	s.save(t, 1)
	return &s
}

// save writes a real offset, at a position that grows with n, and returns it.
func (s *site) save(t *testing.T, n int) []byte {
	sample := string(harness.ReadFile(t, filepath.Join(harness.Root(t), "test/testdata/postgres/offset.dat")))
	before, after, found := strings.Cut(sample, `"lsn":`)
	require.True(t, found)
	offset := fmt.Appendf(nil, `%s"lsn":%d%s`, before, 90+n, after[2:])
	harness.WriteFile(t, s.offset, offset)
	return offset
}

func (s *site) config(destinations ...string) string {
	return fmt.Sprintf(`
[destinations.bucket]
url = "s3://%s%s"
endpoint = %q
access_key = "{env.BUCKET_KEY}"
secret_key = "{env.BUCKET_SECRET}"

[destinations.vault]
url = "sftp://%s@%s%s"
key_file = %q
passphrase = "{credential.passphrase}"
host_key = %q

[flows.orders]
offset = %q
destinations = ["%s"]
retention = { keep_last = 1 }
`, s.minio.Bucket, s.vault, s.minio.Endpoint, s.ssh.User, s.ssh.Address, s.vault, s.ssh.KeyFile, s.ssh.HostKeys["ed25519"],
		s.offset, strings.Join(destinations, `", "`))
}

// host returns an installation that has nothing but the config.
func (s *site) host(t *testing.T, destinations ...string) *harness.Cdckeep {
	return harness.NewCdckeep(t, s.config(destinations...))
}

func (s *site) holds(t *testing.T, destination string) (names []string) {
	for _, backup := range s.host(t, destination).Backups("orders", "automatic") {
		assert.True(t, backup.Valid)
		names = append(names, backup.Name)
	}
	return names
}

func (s *site) assertNoSecret(t *testing.T, where, text string) {
	t.Helper()
	for _, secret := range s.secrets {
		assert.NotContains(t, text, secret, where)
	}
}

func TestBinary(t *testing.T) {
	shared := newSite(t)
	for name, test := range map[string]func(*testing.T, *site){
		"a new host restores from either": restoresOnNewHost,
		"each is pruned by itself":        prunesEach,
		"a wrong host key":                refusesWrongHostKey,
		"a moved offset costs little":     costsLittleTraffic,
		"a change costs little":           sendsLittleOfALongLog,
		"encrypted, it is sent once":      isSentOnceIfEncrypted,
		"an idle flow asks little":        asksLittleWhenIdle,
		"secrets stay secret":             keepsSecrets,
	} {
		t.Run(name, func(t *testing.T) { test(t, shared.anew(t)) })
	}
}

func restoresOnNewHost(t *testing.T, s *site) {
	want := s.save(t, 1)
	name := s.host(t, "bucket", "vault").BackUp("orders").Name
	for destination, scheme := range map[string]string{"bucket": "s3://", "vault": "sftp://"} {
		require.NoError(t, os.Remove(s.offset))
		keep := s.host(t, destination)
		keep.Must("verify")
		keep.Must("pin", "orders", name, "--label", "rescue")

		backups := s.host(t, destination).Backups("orders", "automatic")
		require.Len(t, backups, 1)
		assert.True(t, backups[0].Valid && backups[0].Pinned)
		assert.True(t, strings.HasPrefix(backups[0].Location, scheme), backups[0].Location)

		s.host(t, destination).Must("restore", "orders", "--last-good", "--yes", "--assume-stopped")
		assert.Equal(t, want, harness.ReadFile(t, s.offset), destination)
	}
}

func prunesEach(t *testing.T, s *site) {
	keep := s.host(t, "bucket", "vault")
	first := keep.BackUp("orders").Name
	s.host(t, "vault").Must("pin", "orders", first)
	s.save(t, 2)
	second := keep.BackUp("orders").Name

	s.ssh.Stop()
	s.save(t, 3)
	assert.Contains(t, keep.Expect(1, "backup").String(), "destination vault")
	keep.Expect(1, "prune")
	s.ssh.Start()
	bucket := s.holds(t, "bucket")
	require.Len(t, bucket, 1)
	assert.NotContains(t, []string{first, second}, bucket[0])
	assert.Equal(t, []string{second, first}, s.holds(t, "vault"))

	keep.Must("backup")
	keep.Must("prune")
	assert.Equal(t, []string{bucket[0], first}, s.holds(t, "vault"))
}

func refusesWrongHostKey(t *testing.T, s *site) {
	stranger := harness.NewSSHKey(t, filepath.Join(t.TempDir(), "stranger"), "ed25519", "")
	keep := harness.NewCdckeep(t, strings.Replace(s.config("bucket", "vault"), s.ssh.HostKeys["ed25519"], stranger, 1))
	assert.Contains(t, keep.Expect(1, "backup").String(), "not the one in host_key")
	assert.NoDirExists(t, filepath.Join(s.vault, "orders"))
	assert.Len(t, s.holds(t, "bucket"), 1)
}

func keepsSecrets(t *testing.T, s *site) {
	keep := s.host(t, "bucket", "vault")
	for _, test := range []struct{ secret, failure string }{
		{s.minio.SecretKey, ""}, {"hunter2", "check access_key and secret_key"}, {"", "BUCKET_SECRET is empty or not set"},
	} {
		t.Setenv("BUCKET_SECRET", test.secret)
		assert.Contains(t, keep.Run("backup").String(), test.failure)
		for _, command := range []string{"config check --json", "backup --json", "list orders --json", "status --json", "verify"} {
			s.assertNoSecret(t, command, keep.Run(strings.Fields(command)...).String())
		}
	}

	// With the bucket's secret still missing, the daemon starts and serves the vault.
	address, stateDir := fmt.Sprintf("127.0.0.1:%d", harness.FreePort(t)), filepath.Join(filepath.Dir(keep.Config), "state")
	config := strings.Replace(string(harness.ReadFile(t, keep.Config)), `listen = ""`, fmt.Sprintf("listen = %q", address), 1)
	harness.WriteFile(t, keep.Config, []byte(config+`schedule = "@every 1s"`))
	s.save(t, 2)
	daemon := keep.Daemon()
	daemon.Await("a second backup in the vault", func() error {
		if zips, _ := filepath.Glob(s.vault + "/orders/*.zip"); len(zips) < 2 {
			return errors.New("there is none")
		}
		return nil
	})
	for _, path := range []string{"/api/v1/flows", "/api/v1/flows/orders/backups", "/metrics"} {
		request, err := http.NewRequest(http.MethodGet, "http://"+address+path, nil)
		require.NoError(t, err)
		request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(string(harness.ReadFile(t, stateDir+"/token"))))
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		body, err := io.ReadAll(response.Body)
		require.NoError(t, errors.Join(err, response.Body.Close()))
		assert.Contains(t, string(body), "orders", path)
		s.assertNoSecret(t, path, string(body))
	}
	daemon.Stop()
	s.assertNoSecret(t, "the log", daemon.Log())

	require.NoError(t, filepath.WalkDir(stateDir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			s.assertNoSecret(t, path, string(harness.ReadFile(t, path)))
		}
		return err
	}))
	for _, name := range s.holds(t, "vault") {
		archive, err := zip.OpenReader(filepath.Join(s.vault, "orders", name))
		require.NoError(t, err)
		manifest, err := fs.ReadFile(archive, "manifest.json")
		require.NoError(t, errors.Join(err, archive.Close()))
		s.assertNoSecret(t, name, string(manifest))
	}
}
