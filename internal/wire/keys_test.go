package wire

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/cdckeep/cdckeep/config"
)

func TestTheServiceMustReadTheIdentityFiles(t *testing.T) {
	encrypt := &config.Encrypt{Identity: config.Identity{File: "/keys/new"}, OldIdentity: config.Identity{File: "/keys/old"}}
	c := &config.Config{Flows: []config.Flow{{Offset: "/data/offset.dat", Destinations: []config.Destination{{URL: "/mnt/nas", Encrypt: encrypt}}}}}
	assert.Equal(t, []string{"/keys/new", "/keys/old"}, Needs(c).Reads)
}
