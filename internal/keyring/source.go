// Package keyring holds age keys, and encrypts and decrypts with them. No error of it quotes a key.
package keyring

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"filippo.io/age"

	"github.com/cdckeep/cdckeep/internal/disk"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/validate"
)

const (
	secretPrefix = "AGE-SECRET-KEY-"
	maxFileSize  = 1 << 20
)

// An Identity is where some secret keys are: in a file, or in a text. The zero Identity has none.
type Identity struct {
	Name    string // the path of the file, or what messages call the text
	Text    string
	Missing string // why there is no text
}

// A Source gives the keys of one destination. Its files are read at each use, so a daemon follows a change of them.
type Source struct {
	Current    Identity // these keys encrypt and decrypt
	Old        Identity // these only decrypt
	Recipients []string // further public keys to encrypt to

	mu     sync.Mutex
	texts  [2]string // that parsed was made from
	parsed Keys
}

// Keys are what a Source held at one time. The zero Keys are those of a destination that is not encrypted.
type Keys struct {
	// Fingerprint differs between Keys that can decrypt different files.
	Fingerprint string

	names      []string
	identities []age.Identity
	recipients []age.Recipient
	headerSize int64
	readErr    error // why some of the keys are missing
	writeErr   error
}

// Load returns the keys as they are now. What is wrong with them shows when they are used. A nil Source has none.
func (s *Source) Load() Keys {
	if s == nil {
		return Keys{}
	}
	current, currentErr := s.Current.read()
	old, oldErr := s.Old.read()
	if currentErr != nil || oldErr != nil {
		return s.parse(current, old, currentErr, oldErr)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if texts := [2]string{current, old}; texts != s.texts || s.parsed.names == nil {
		s.texts, s.parsed = texts, s.parse(current, old, nil, nil)
	}
	return s.parsed
}

func (s *Source) parse(current, old string, currentErr, oldErr error) (k Keys) {
	var public []string
	add := func(from Identity, text string, err error) (recipients []age.Recipient, _ error) {
		if err != nil || from.Name == "" {
			return nil, err
		}
		pairs, err := parseIdentities(from.Name, text)
		for _, pair := range pairs {
			k.identities, recipients = append(k.identities, pair.identity), append(recipients, pair.recipient)
			public = append(public, fmt.Sprint(pair.recipient))
		}
		k.names = append(k.names, from.Name)
		return recipients, err
	}
	k.recipients, k.writeErr = add(s.Current, current, currentErr)
	if _, k.readErr = add(s.Old, old, oldErr); k.writeErr != nil {
		k.readErr = k.writeErr
	} else {
		k.writeErr = k.addRecipients(s.Recipients)
	}
	slices.Sort(public)
	sum := sha256.Sum256([]byte(strings.Join(public, " ")))
	k.Fingerprint = hex.EncodeToString(sum[:6])
	return k
}

// addRecipients also tries them all together, which gives the size of the header that they make.
func (k *Keys) addRecipients(texts []string) error {
	for _, text := range texts {
		parsed, err := age.ParseRecipients(strings.NewReader(text)) //nolint:staticcheck // most keys are not post-quantum
		if err != nil {
			return errors.New("one of the recipients is not an age public key")
		}
		k.recipients = append(k.recipients, parsed...)
	}
	var header bytes.Buffer
	_, err := age.Encrypt(&header, k.recipients...)
	k.headerSize = int64(header.Len())
	return err
}

// Err says why the keys cannot do all that the config asks of them, or is nil.
func (k Keys) Err() error {
	for _, err := range []error{k.writeErr, k.readErr} {
		if err != nil {
			return unusable(err)
		}
	}
	return nil
}

// unusable does not wrap err, or a missing key file would pass for a missing backup.
func unusable(err error) error {
	return problem.Fail(codeMissing, "the encryption key is missing or unusable: %v", err).Then(hintSupply)
}

// Join returns Keys that decrypt all that any of the sources does. They do not encrypt.
func Join(sources ...*Source) (all Keys) {
	for _, source := range sources {
		k := source.Load()
		all.identities, all.names = append(all.identities, k.identities...), append(all.names, k.names...)
		if all.readErr == nil {
			all.readErr = k.readErr
		}
	}
	all.names = slices.Compact(slices.Sorted(slices.Values(all.names)))
	return all
}

// ReadIdentity reads an identity file once, so it may be a pipe.
func ReadIdentity(name string, r io.Reader) (Identity, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxFileSize+1))
	switch {
	case err != nil:
		return Identity{}, err
	case len(data) == 0:
		return Identity{}, fmt.Errorf("%s is empty", name)
	case len(data) > maxFileSize:
		return Identity{}, fmt.Errorf("%s is too large for an identity file", name)
	}
	return Identity{Name: name, Text: string(data)}, nil
}

func (i Identity) read() (string, error) {
	switch {
	case i.Missing != "":
		return "", errors.New(i.Missing)
	case i.Text != "" || i.Name == "":
		return i.Text, nil
	}
	file, _, err := disk.OpenRegular(i.Name, 0)
	if err != nil {
		return "", err
	}
	defer file.Close()
	read, err := ReadIdentity(i.Name, file)
	return read.Text, err
}

// HoldsSecret reports whether a text that should be a path is a key, and so must not be shown.
func HoldsSecret(text string) bool { return strings.Contains(strings.ToUpper(text), secretPrefix) }

type keyPair struct {
	identity  age.Identity
	recipient age.Recipient
}

// parseIdentities goes line by line, since the library's errors may quote part of a key.
func parseIdentities(name, text string) (pairs []keyPair, err error) {
	for i, line := range strings.Split(string(validate.DecodeText([]byte(text))), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		if classic, err := age.ParseX25519Identity(line); err == nil {
			pairs = append(pairs, keyPair{classic, classic.Recipient()})
		} else if hybrid, err := age.ParseHybridIdentity(line); err == nil {
			pairs = append(pairs, keyPair{hybrid, hybrid.Recipient()})
		} else {
			return nil, fmt.Errorf("line %d of %s %s", i+1, name, describeLine(line))
		}
	}
	if len(pairs) == 0 {
		return nil, fmt.Errorf("%s has no line that begins with %s", name, secretPrefix)
	}
	return pairs, nil
}

func describeLine(line string) string {
	switch {
	case strings.HasPrefix(line, "age1"):
		return "is a public key, not a secret one"
	case strings.HasPrefix(line, magic), strings.HasPrefix(line, "-----BEGIN AGE"):
		return "is encrypted itself, and cdckeep asks for no passphrase"
	case strings.HasPrefix(line, "-----BEGIN"), strings.HasPrefix(line, "AGE-PLUGIN-"):
		return "is a key for SSH or a plugin, not one from age-keygen"
	case strings.HasPrefix(line, secretPrefix):
		return "is a secret key that is cut short or mistyped"
	}
	if err := validate.CheckText([]byte(line)); err != nil || strings.ContainsRune(line, 0) {
		return "is not UTF-8 text"
	}
	return "is neither a comment nor a secret key from age-keygen"
}
