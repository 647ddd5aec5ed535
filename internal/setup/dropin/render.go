package dropin

import (
	"fmt"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cdckeep/cdckeep/internal/problem"
)

var escaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `%`, `%%`)

// quote makes one word of a unit file, with no specifiers in it.
func quote(word string) string { return `"` + escaper.Replace(word) + `"` }

func checkPaths(paths ...string) error {
	for _, path := range paths {
		if !utf8.ValidString(path) || strings.ContainsFunc(path, unicode.IsControl) {
			return fmt.Errorf("a unit file cannot name %q, which has a control character or is not UTF-8", path)
		}
	}
	return nil
}

// command returns the command line that prints a drop-in.
func command(config string, args ...string) string {
	if args = append([]string{"systemd"}, args...); config != unitConfig {
		args = append([]string{"-c", config}, args...)
	}
	return problem.Command(args...)
}

func (d *DropIn) render() error {
	if err := checkPaths(append([]string{d.Config}, d.ReadWritePaths...)...); err != nil {
		return err
	}
	var text strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }

	line("# What cdckeep.service needs for its config. To put it in force, now and when paths or owners change:")
	line("#   mkdir -p %s", filepath.Dir(d.Path))
	line("#   %s > %s", command(d.Config), d.Path)
	line("#   systemctl daemon-reload && systemctl restart cdckeep")
	line("\n[Service]")
	if d.Config != unitConfig {
		line("Environment=%s", quote("CDCKEEP_CONFIG="+d.Config))
	}
	line("# %s.\nUser=%s\nGroup=%s", d.whyUser, d.User, d.Group)
	line("CapabilityBoundingSet=\nAmbientCapabilities=")
	if len(d.Capabilities) > 0 {
		line("CapabilityBoundingSet=%s", strings.Join(d.Capabilities, " "))
		if d.User != "root" {
			line("AmbientCapabilities=%s", strings.Join(d.Capabilities, " "))
		}
	}
	if len(d.ReadWritePaths) > 0 {
		line(`# With "-", one folder that is gone does not keep the service from starting.`)
	}
	for _, path := range d.ReadWritePaths {
		line("ReadWritePaths=%s", quote("-"+path))
	}
	if !d.PrivateTmp {
		line("# The config names a temporary folder, or has a guard or control command that may look in one.")
		line("PrivateTmp=no\nReadWritePaths=/tmp")
	}
	for _, name := range d.Credentials {
		line("LoadCredential=%[1]s:/etc/credstore/%[1]s", name)
	}
	if d.controls && d.User != "root" {
		line("# As %s, the daemon may stop and start a connector only where that user is allowed to: see docs/guides/guards.md.", d.User)
	}
	for _, gate := range d.Gates {
		line("")
		text.WriteString(gate.commented())
	}
	d.Text = text.String()
	return nil
}
