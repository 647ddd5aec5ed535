package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"filippo.io/age"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/config"
)

func encrypted(value string) string {
	return "[destinations.nas]\nurl = \"/mnt/nas\"\nencrypt = " + value + "\n[flows.orders]\noffset = \"/data/offset.dat\"\ndestinations = [\"nas\"]\n"
}

func ageKey(t *testing.T) (secret, public string) {
	identity, err := age.GenerateX25519Identity() //nolint:staticcheck // as age-keygen makes
	require.NoError(t, err)
	return identity.String(), identity.Recipient().String()
}

func TestEncrypt(t *testing.T) {
	secret, public := ageKey(t)
	credentials := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(credentials, "old"), []byte(secret+"\n"), 0o600))
	t.Setenv("CREDENTIALS_DIRECTORY", credentials)

	c := load(t, encrypted(fmt.Sprintf(`{ identity_file = "age.key", old_identity_file = "{credential.old}", recipients = [%q] }`, public)))
	e := c.Flows[0].Destinations[0].Encrypt
	assert.Equal(t, filepath.Join(filepath.Dir(c.Path), "age.key"), e.Identity.File)
	assert.Equal(t, []string{public}, e.Recipients)
	assert.Equal(t, []string{"old"}, c.Credentials)
	old, err := e.OldIdentity.Text.Reveal()
	require.NoError(t, err)
	assert.Equal(t, secret, old)
	assert.NotContains(t, fmt.Sprintf("%+v", e), secret)

	c = load(t, encrypted(`{ identity = "{env.NO_SUCH_KEY}" }`))
	require.NoError(t, c.MissingSecrets, "the daemon must start, for the other destinations")
	assert.Contains(t, c.Warnings[0], "NO_SUCH_KEY")
}

func TestEncryptMistakesNeverShowAKey(t *testing.T) {
	secret, public := ageKey(t)
	t.Setenv("AGE_KEY", secret)
	for value, want := range map[string]string{
		`true`:                                 "expected a table",
		`{}`:                                   "there is no secret key",
		`{ recipients = ["` + public + `"] }`:  "there is no secret key",
		`{ identityfile = "k" }`:               `did you mean "identity_file"?`,
		`{ identity = "` + secret + `" }`:      "a secret cannot be written",
		`{ identity_file = "` + secret + `" }`: "not the path of a file",
		`{ identity_file = "{env.AGE_KEY}" }`:  "not the path of a file",
		`{ identity_file = "k", identity = "{env.AGE_KEY}" }`:      "identity_file is set too",
		`{ identity_file = "k", recipients = ["` + secret + `"] }`: "not an age public key",
	} {
		found := problems(t, encrypted(value))
		assert.Contains(t, found, want)
		assert.NotContains(t, found, secret)
	}
}

func TestEncryptFromVariables(t *testing.T) {
	secret, public := ageKey(t)
	t.Chdir(t.TempDir())
	for name, value := range map[string]string{
		"FLOW": "orders", "OFFSET": "/data/offset.dat", "DESTINATIONS_NAS_URL": "/mnt/nas",
		"DESTINATIONS_NAS_ENCRYPT_IDENTITY":          "# {a comment}\n" + secret,
		"DESTINATIONS_NAS_ENCRYPT_OLD_IDENTITY_FILE": "/keys/old.key",
		"DESTINATIONS_NAS_ENCRYPT_RECIPIENTS":        public,
	} {
		t.Setenv("CDCKEEP_"+name, value)
	}
	c, err := config.FindAndLoad("")
	require.NoError(t, err)
	e := c.Flows[0].Destinations[0].Encrypt
	text, err := e.Identity.Text.Reveal()
	require.NoError(t, err)
	assert.Equal(t, "# {a comment}\n"+secret, text)
	assert.Equal(t, "/keys/old.key", e.OldIdentity.File)
	assert.Equal(t, []string{public}, e.Recipients)
}
