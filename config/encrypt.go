package config

import (
	"slices"
	"strings"

	"filippo.io/age"

	"github.com/cdckeep/cdckeep/layout"
)

const (
	encryptKey     = "encrypt"
	recipientsKey  = "recipients"
	identityKey    = "identity"
	oldIdentityKey = "old_identity"
	fileSuffix     = "_file"

	hintIdentity = `set identity_file to the path of a file from age-keygen, or identity to "{env.NAME}" or "{credential.NAME}"`
)

var encryptKeys = []string{identityKey, identityKey + fileSuffix, oldIdentityKey, oldIdentityKey + fileSuffix, recipientsKey}

// Encrypt names the age keys of a destination.
type Encrypt struct {
	Identity    Identity // its keys encrypt and decrypt
	OldIdentity Identity // its keys only decrypt; it may be zero
	Recipients  []string // further public keys that can decrypt
}

// Identity is some secret age keys. At most one of its fields is set.
type Identity struct {
	File string
	Text Secret
}

// checkEncrypt finds what is wrong whichever flow uses the table. No message quotes a value, which may be a key.
func (l *loader) checkEncrypt(table *node) {
	before := len(l.problems)
	for _, n := range l.table(table) {
		switch {
		case !slices.Contains(encryptKeys, n.name):
			l.fail(n, "unknown key", suggest(n.name, encryptKeys, ""))
		case n.name == recipientsKey:
			l.list(n)
		case !l.isFilled(n), strings.HasSuffix(n.name, fileSuffix):
		case !secretToken.MatchString(n.text):
			l.fail(n, "a secret cannot be written in the config file", hintIdentity)
		case table.get(n.name+fileSuffix) != nil:
			l.fail(n, n.name+fileSuffix+" is set too", "remove one of them")
		}
	}
	if len(l.problems) == before && table.get(identityKey) == nil && table.get(identityKey+fileSuffix) == nil {
		l.fail(table, "there is no secret key, and cdckeep must read its backups to check, prune and restore them", hintIdentity)
	}
}

// encrypt returns nil for a destination that has no such table.
func (l *loader) encrypt(table *node, tokens layout.Tokens) *Encrypt {
	if table == nil {
		return nil
	}
	e := &Encrypt{Identity: l.identity(table, identityKey, tokens), OldIdentity: l.identity(table, oldIdentityKey, tokens)}
	if n := table.get(recipientsKey); n != nil {
		for _, item := range l.list(n) {
			text := strings.TrimSpace(l.expand(item, tokens, layout.Text))
			if _, err := age.ParseRecipients(strings.NewReader(text)); err != nil && text != "" { //nolint:staticcheck // most keys are not post-quantum
				l.fail(item, "not an age public key", `write what "age-keygen -y FILE" prints, as in "age1..."`)
			}
			e.Recipients = append(e.Recipients, text)
		}
	}
	return e
}

func (l *loader) identity(table *node, key string, tokens layout.Tokens) Identity {
	// Its own Access, because only what is encrypted fails without the key.
	r := l.readAccess(nil, nil, tokens, "destination")
	file := table.get(key + fileSuffix)
	switch {
	case file == nil:
		return Identity{Text: r.optionalSecret(table.get(key))}
	case strings.HasPrefix(file.text, "{credential.") && secretToken.MatchString(file.text): // which is a file too
		return Identity{Text: r.optionalSecret(file)}
	}
	if text, _ := tokens.Expand(file.text, layout.Text); strings.Contains(strings.ToUpper(file.text+text), "AGE-SECRET-KEY-") { // path reports a bad token
		l.fail(file, "this is a secret key, not the path of a file", hintIdentity)
		return Identity{}
	}
	return Identity{File: l.besideConfig(l.path(file, tokens))}
}
