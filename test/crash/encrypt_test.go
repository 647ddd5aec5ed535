//go:build e2e && linux

package crash

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

const keyFile = "age.key"

func TestEncryptedBackupAtEveryStep(t *testing.T) {
	t.Parallel()
	pin := []string{"backup", "--pin", "upgrade"}
	for _, f := range faults {
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			backedUp(s)
			plain := s.archives()
			s.encrypt()
			s.repeatAtEveryStep(f, pin, func(run result) {
				require.Equal(s.t, live, s.state())
				require.Equal(s.t, plain, s.archives(), "a plain backup is lost, altered or added")
				s.requireWholeAgeFiles()
				if run.code != 0 {
					s.must(pin...)
				}
				listed := s.backups()
				require.Len(s.t, listed, len(plain)+1)
				require.True(s.t, listed[0].Good && listed[0].Pinned)

				content := s.decrypt(listed[0].Location)
				archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
				require.NoError(s.t, err)
				for path, f := range live {
					member, err := fs.ReadFile(archive, filepath.Base(path))
					require.NoError(s.t, err)
					require.Equal(s.t, f.content, string(member), path)
				}
			})
		})
	}
}

func (s *site) encrypt() {
	key, err := exec.Command("age-keygen").Output()
	require.NoError(s.t, err)
	s.write(keyFile, file{string(key), 0o600, owner, owner})
	config := s.read(configFile)
	config.content = strings.Replace(config.content, "[destinations.nas]", "[destinations.nas]\nencrypt = { identity_file = \""+keyFile+"\" }", 1)
	s.write(configFile, config)
}

func (s *site) decrypt(path string) []byte {
	content, err := exec.Command("age", "-d", "-i", s.path(keyFile), path).Output()
	require.NoError(s.t, err, path)
	return content
}

// requireWholeAgeFiles also requires that not even a temporary file holds anything in the clear.
func (s *site) requireWholeAgeFiles() {
	const magic = "age-encryption.org/v1\n"
	s.walk(nasDir, func(path string, stat *syscall.Stat_t) {
		switch {
		case stat.Mode&syscall.S_IFMT == syscall.S_IFDIR, filepath.Ext(path) == ".zip":
		case filepath.Ext(path) == ".age":
			s.decrypt(s.path(path))
		default:
			content := s.read(path).content
			require.True(s.t, strings.HasPrefix(magic, content[:min(len(content), len(magic))]), "%s is not encrypted", path)
		}
	})
}
