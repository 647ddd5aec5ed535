package keyring_test

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"filippo.io/age"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/cdckeep/cdckeep/internal/keyring"
	"github.com/cdckeep/cdckeep/internal/problem"
)

func newKey(t *testing.T) (secret, public string) {
	identity, err := age.GenerateX25519Identity() //nolint:staticcheck // as age-keygen makes
	require.NoError(t, err)
	return identity.String(), identity.Recipient().String()
}

func text(keys string) keyring.Identity { return keyring.Identity{Name: "the key", Text: keys} }

func encrypt(t *testing.T, source *keyring.Source) *bytes.Reader {
	sealed, err := source.Load().Encrypt(strings.NewReader("content"))
	require.NoError(t, err)
	file, err := io.ReadAll(sealed)
	require.NoError(t, err)
	return bytes.NewReader(file)
}

func decrypt(source *keyring.Source, file *bytes.Reader) error {
	_, err := source.Load().Decrypt("a.zip.age", file, file.Size())
	return err
}

func TestIdentityFilesAsEditorsSaveThem(t *testing.T) {
	secret, _ := newKey(t)
	other, _ := newKey(t)
	file := encrypt(t, &keyring.Source{Current: text(secret)})
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("# key\r\n" + secret + "\r\n")
	require.NoError(t, err)
	for i, saved := range []string{"\ufeff" + secret, "# é\r\n\r\n" + secret + "\r\n", "  " + secret + " \t\n", other + "\n  # next\n" + secret, utf16} {
		assert.NoError(t, decrypt(&keyring.Source{Current: text(saved)}, file), i)
	}
}

func TestABadIdentityIsNamedAndNeverQuoted(t *testing.T) {
	secret, public := newKey(t)
	for saved, want := range map[string]string{
		"# only a comment":                    "has no line that begins with",
		public:                                "line 1 of the key is a public key",
		"\n" + secret[:60]:                    "line 2 of the key is a secret key that is cut short",
		"KEY=" + secret:                       "neither a comment nor a secret key",
		"age-encryption.org/v1\n":             "asks for no passphrase",
		"-----BEGIN OPENSSH PRIVATE KEY-----": "for SSH",
	} {
		_, err := (&keyring.Source{Current: text(saved)}).Load().Encrypt(strings.NewReader(""))
		require.ErrorContains(t, err, want)
		assert.NotContains(t, problem.From(err).Explain(), secret[20:30])
	}
}

func TestWhoCanDecrypt(t *testing.T) {
	first, _ := newKey(t)
	second, _ := newKey(t)
	old, _ := newKey(t)
	spare, sparePublic := newKey(t)
	file := encrypt(t, &keyring.Source{Current: text(first + "\n" + second), Old: text(old), Recipients: []string{sparePublic}})
	for _, key := range []string{first, second, spare} {
		assert.NoError(t, decrypt(&keyring.Source{Current: text(key)}, file))
	}
	assert.Equal(t, "encryption-key-wrong", problem.From(decrypt(&keyring.Source{Current: text(old)}, file)).Code)
}

func TestAFileIsReadAtEachUse(t *testing.T) {
	secret, _ := newKey(t)
	other, _ := newKey(t)
	file := encrypt(t, &keyring.Source{Current: text(secret)})
	source := &keyring.Source{Current: keyring.Identity{Name: filepath.Join(t.TempDir(), "age.key")}}
	err := decrypt(source, file)
	assert.Equal(t, "encryption-key-missing", problem.From(err).Code)
	assert.NotErrorIs(t, err, fs.ErrNotExist, "it would pass for a backup that was pruned")

	require.NoError(t, os.WriteFile(source.Current.Name, []byte(other), 0o600))
	assert.Equal(t, "encryption-key-wrong", problem.From(decrypt(source, file)).Code)
	wrong := source.Load().Fingerprint
	require.NoError(t, os.WriteFile(source.Current.Name, []byte(secret), 0o600))
	assert.NoError(t, decrypt(source, file))
	assert.NotEqual(t, wrong, source.Load().Fingerprint)
}
