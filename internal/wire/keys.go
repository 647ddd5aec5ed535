package wire

import (
	"slices"
	"strings"

	"github.com/cdckeep/cdckeep/config"
	"github.com/cdckeep/cdckeep/internal/driver"
	"github.com/cdckeep/cdckeep/internal/keyring"
)

type keySettings struct {
	current, old keyring.Identity
	recipients   string
}

// keySources lets all the flows of a destination share one parsing of its keys.
var keySources driver.Clients[keySettings, keyring.Source]

// keysOf returns nil for a destination that is not encrypted.
func keysOf(d config.Destination) *keyring.Source {
	e := d.Encrypt
	if e == nil {
		return nil
	}
	settings := keySettings{
		identityOf(e.Identity, "the identity of destination "+d.Name),
		identityOf(e.OldIdentity, "the old_identity of destination "+d.Name),
		strings.Join(e.Recipients, " "),
	}
	return keySources.Get(settings, func(s keySettings) *keyring.Source {
		return &keyring.Source{Current: s.current, Old: s.old, Recipients: e.Recipients}
	})
}

func identityOf(c config.Identity, name string) keyring.Identity {
	if !c.Text.IsSet() {
		return keyring.Identity{Name: c.File}
	}
	text, err := c.Text.Reveal()
	if err != nil {
		return keyring.Identity{Name: name, Missing: err.Error()}
	}
	return keyring.Identity{Name: name, Text: text}
}

// Keys returns the keys of every encrypted destination that is in use.
func Keys(c *config.Config) (sources []*keyring.Source) {
	for _, f := range c.Flows {
		for _, d := range f.Destinations {
			if source := keysOf(d); source != nil && !slices.Contains(sources, source) {
				sources = append(sources, source)
			}
		}
	}
	return sources
}
