// Package token keeps the named bearer tokens of the API, and says whose a token is.
package token

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/cdckeep/cdckeep/internal/disk"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/statedir"
)

// A Role is what a token may do.
type Role string

// A Viewer may only look. An Operator may do everything.
const (
	Viewer   Role = "viewer"
	Operator Role = "operator"
)

const (
	format  = 1
	suffix  = ".json"
	maxName = 64
	// prefix lets a secret scanner, or a person, recognise one of our tokens.
	prefix = "cdckeep_"
)

// A Holder is whose a token is. The shared token in STATE_DIR/token has no Name.
type Holder struct {
	Name    string    `json:"name"`
	Role    Role      `json:"role"`
	Created time.Time `json:"created,omitzero"`
}

// stored needs no slow hash: a token is 130 random bits, and no password.
type stored struct {
	Format int `json:"format"`
	Holder
	SHA256 string `json:"sha256"`
}

func hash(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

// path ignores case, so that "Alice" cannot pass for "alice" in the log.
func path(dir statedir.Dir, name string) string {
	return filepath.Join(dir.Tokens(), strings.ToLower(name)+suffix)
}

// Add makes a token. Only its hash is stored.
func Add(dir statedir.Dir, name string, role Role) (string, error) {
	if role != Viewer && role != Operator {
		return "", problem.Misuse("usage", "a token needs a role, and %q is none", role).Then("choose %s, who may only look, or %s", Viewer, Operator)
	}
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-@+", r)
	}
	if name == "" || len(name) > maxName || name[0] == '.' || strings.ContainsFunc(name, odd) {
		return "", problem.Misuse("usage", "%q cannot be a token's name", name).
			Then("use up to %d letters, digits and . _ - @ +, as in alice or alice@example.com", maxName)
	}
	token := prefix + rand.Text()
	text, err := json.Marshal(stored{format, Holder{name, role, time.Now().UTC()}, hash(token)})
	if err == nil {
		err = disk.Create(path(dir, name), bytes.NewReader(append(text, '\n')))
	}
	if errors.Is(err, fs.ErrExist) {
		return "", problem.Refuse("token-exists", "there is a token named %s already", name).
			Then("to replace it, first run: %s", problem.Command("token", "remove", name))
	}
	if err != nil {
		return "", dir.Unusable(err)
	}
	return token, nil
}

// List returns the holders of the named tokens, by name.
func List(dir statedir.Dir) ([]Holder, error) {
	all, err := readAll(dir)
	holders := []Holder{}
	for _, s := range all {
		holders = append(holders, s.Holder)
	}
	return holders, err
}

// Remove ends a token, even one whose file is damaged.
func Remove(dir statedir.Dir, name string) error {
	files, err := disk.Names(dir.Tokens())
	if err == nil && !slices.Contains(files, strings.ToLower(name)+suffix) {
		return problem.Misuse("token-not-found", "there is no token named %q", name).Then("see the names with: %s", problem.Command("token", "list"))
	}
	if err == nil {
		err = disk.Remove(path(dir, name))
	}
	if err != nil {
		return dir.Unusable(err)
	}
	return nil
}

// readAll returns the tokens that can be read, even with an error.
func readAll(dir statedir.Dir) (all []stored, err error) {
	files, err := disk.Names(dir.Tokens())
	if err != nil {
		return nil, dir.Unusable(err)
	}
	slices.Sort(files)
	for _, file := range files {
		var s stored
		switch name, ours := strings.CutSuffix(file, suffix); {
		case !ours:
		case disk.ReadJSON(filepath.Join(dir.Tokens(), file), &s) && s.Format == format && s.Name != "":
			all = append(all, s)
		default:
			err = problem.Join(err, problem.Fail("token-unreadable", "the token %s does not work, because its file is damaged, unreadable or of a newer release", name).
				Then("run: %s", problem.Command("token", "remove", name)))
		}
	}
	return all, err
}
