package wire

import (
	"net"
	"path/filepath"
	"strconv"

	"github.com/cdckeep/cdckeep/config"
	"github.com/cdckeep/cdckeep/internal/driver"
	"github.com/cdckeep/cdckeep/internal/setup/dropin"
)

// Needs returns all that the daemon touches on this host under a config.
func Needs(c *config.Config) dropin.Needs {
	_, portText, _ := net.SplitHostPort(c.HTTP.Listen)
	port, _ := strconv.Atoi(portText) // 0 when HTTP is off
	n := needs{Config: c.Path, Credentials: c.Credentials, Mounts: namedMounts(c), LowPort: port > 0 && port < 1024}
	n.add(driver.Files{Folders: []string{c.StateDir}, Reads: []string{c.HTTP.TLSCert, c.HTTP.TLSKey}})
	for _, f := range c.Flows {
		n.addFlow(f)
		if f.Connector == nil && f.Group == nil {
			n.Connectors = append(n.Connectors, dropin.Connector{Flow: f.Name, Unit: f.Guard.Systemd})
		}
	}
	// The API changes connections, and files that no flow names, too.
	for _, connection := range c.Connections {
		if connection.Err == nil {
			n.addFlow(connection.Flow)
		}
	}
	for _, data := range c.DataDirs {
		n.add(driver.Files{Folders: []string{data.Path, data.StandardDir}})
	}
	return dropin.Needs(n)
}

type needs dropin.Needs

func (n *needs) addFlow(f config.Flow) {
	for _, location := range append([]string{f.Offset}, f.History...) {
		if n.addAccess(f.Access[location]); storeDriver(location).Files != nil {
			n.add(storeDriver(location).Files(f, location))
		}
	}
	for _, d := range f.Destinations {
		if n.addAccess(d.Access); destinationDriver(d).Files != nil {
			n.add(destinationDriver(d).Files(d))
		}
		if d.Encrypt != nil {
			n.add(driver.Files{Reads: []string{d.Encrypt.Identity.File, d.Encrypt.OldIdentity.File}})
		}
	}
	for _, option := range sourceDriver(f.Source).FileOptions {
		n.add(driver.Files{Reads: []string{f.Source.Option(option)}})
	}
	n.add(driver.Files{Folders: []string{f.StandardDir}, Reads: []string{f.Guard.PIDFile}})
	n.Patterns = append(n.Patterns, f.Sidecars...)
	n.Commands = n.Commands || len(f.Guard.Command)+len(f.Control.Stop.Words) > 0
	n.Controls = n.Controls || len(f.Control.Stop.Words) > 0 || f.Guard.Systemd != ""
}

func (n *needs) addAccess(access *config.Access) {
	if access != nil {
		n.add(driver.Files{Reads: access.Files})
	}
}

func (n *needs) add(files driver.Files) {
	n.Reads = appendPaths(n.Reads, files.Reads)
	n.Files = appendPaths(n.Files, files.Replaces)
	n.Folders = appendPaths(n.Folders, files.Folders)
}

// appendPaths leaves out keys that are not set, and words such as sslrootcert=system.
func appendPaths(to, paths []string) []string {
	for _, path := range paths {
		if filepath.IsAbs(path) {
			to = append(to, path)
		}
	}
	return to
}
