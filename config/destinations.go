package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/cdckeep/cdckeep/internal/driver/scheme"
	"github.com/cdckeep/cdckeep/layout"
)

// localDestination is the name of STATE_DIR/automatic, unless a table takes it.
const localDestination = "local"

// Destination is a place for automatic backups.
type Destination struct {
	Name    string
	URL     string   // an absolute directory or a URL with no secret, without the flow's own folder
	S3      *S3      // set for an s3:// URL
	SFTP    *SFTP    // set for an sftp:// URL
	Access  *Access  // set for any URL
	Mount   string   // a directory is unusable unless this is a mount point; empty when not stated
	Encrypt *Encrypt // nil unless what is stored there is encrypted
}

func destinationSchemes() scheme.List { return withDrivers(scheme.Destinations, s3Scheme, sftpScheme) }

// destinationSchemeOf reports false for a path, and for a URL that names no destination.
func destinationSchemeOf(url string) (scheme.Scheme, bool) {
	name, _, found := strings.Cut(url, "://")
	if !found {
		return scheme.Scheme{}, false
	}
	return destinationSchemes().Find(name)
}

func (l *loader) defineDestinations() {
	for _, table := range l.namedTables(l.destinations) {
		before := len(l.problems)
		if l.checkDestination(table); len(l.problems) == before {
			l.destinationURLs[table.name] = table.get("url")
		}
	}
}

// checkDestination finds what is wrong whichever flow uses the table.
func (l *loader) checkDestination(table *node) {
	var kind scheme.Scheme
	url := table.get("url")
	if url == nil {
		l.fail(table, "the destination has no url", `add one, as in url = "/mnt/backups"`)
	} else if l.isFilled(url) {
		var remote bool
		if kind, remote = destinationSchemeOf(url.text); remote && holdsPassword(url.text) {
			l.refusePassword(url)
		} else if err := checkLocal(url.text); !remote && err != nil {
			message, _, _ := strings.Cut(err.Error(), "; ")
			l.fail(url, message, "use a directory on this host, s3://bucket/prefix or sftp://user@host/dir")
		}
	}
	for _, n := range table.children {
		switch {
		case n.name == mountKey:
			l.checkDestinationMount(n, len(kind.Names) > 0)
		case n.name == encryptKey:
			l.checkEncrypt(n)
		case n != url:
			l.checkRemoteKey(n, kind)
		}
	}
	for key, other := range map[string]string{"access_key": "secret_key", "secret_key": "access_key", "session_token": "access_key"} {
		if n := table.get(key); kind.Has("s3") && n != nil && table.get(other) == nil {
			l.fail(n, other+" is missing", "set both access_key and secret_key, or neither to use the host's credentials")
		}
	}
	for key, other := range map[string]string{"private_key": "key_file", "host_key": "known_hosts"} {
		if n := table.get(key); kind.Parse == nil && n != nil && table.get(other) != nil {
			l.fail(n, other+" is set too", "remove one of them")
		}
	}
}

func (l *loader) checkRemoteKey(n *node, s scheme.Scheme) {
	if kind, ok := s.Keys[n.name]; ok {
		if l.isKind(n, kind) && kind == scheme.Secret && n.name != accessKey && !secretToken.MatchString(n.text) {
			l.fail(n, "a secret cannot be written in the config file", `write "{env.NAME}" for an environment variable, or "{credential.NAME}" for a systemd credential`)
		}
		return
	}
	for _, other := range destinationSchemes() {
		if _, ok := other.Keys[n.name]; ok {
			l.fail(n, "this key is for a url that starts with "+other.Names[0]+"://", "remove it, or change the url")
			return
		}
	}
	l.fail(n, "unknown key", l.unknownKeyHint(n, append([]string{"url", mountKey, encryptKey}, slices.Sorted(maps.Keys(s.Keys))...)))
}

func (l *loader) readDestinations(s *settings, n *node) {
	if n.kind == unstable.Array && len(n.children) == 0 {
		l.fail(n, "the list is empty, so backups would have nowhere to go", `use ["local"] for STATE_DIR/automatic, or set schedule = "off"`)
	}
	s.destinations = l.list(n)
	for _, name := range s.destinations {
		if name.text != localDestination && l.destinations.get(name.text) == nil {
			l.unknownName(name, "destination", l.destinations)
		}
	}
}

func (l *loader) resolveDestinations(names []*node, sc scope) []Destination {
	local := Destination{Name: localDestination, URL: sc.roots.AutomaticDir()}
	if len(names) == 0 {
		return []Destination{local}
	}
	var resolved []Destination
	for _, name := range names {
		l.usedDestinations[name.text] = true
		d := Destination{Name: name.text}
		if url := l.destinationURLs[d.Name]; url != nil {
			d = l.destination(url, sc.tokens)
		} else if d.Name == localDestination {
			d = local
		}
		if d.URL == "" {
			continue
		}
		if i := slices.IndexFunc(resolved, d.samePlace); i >= 0 {
			l.fail(name, fmt.Sprintf("%q is the same directory as %q, earlier in the list", d.Name, resolved[i].Name), "remove one of them")
		}
		resolved = append(resolved, d)
	}
	return resolved
}

// destination has no URL after a problem.
func (l *loader) destination(url *node, tokens layout.Tokens) Destination {
	d := Destination{Name: url.parent.name, Encrypt: l.encrypt(url.parent.get(encryptKey), tokens)}
	kind, remote := destinationSchemeOf(url.text)
	if !remote {
		d.URL = l.besideConfig(l.path(url, tokens))
		d.Mount = l.destinationMount(url.parent, d.URL, tokens)
		return d
	}
	r := l.readAccess(url.parent, kind.Keys, tokens, "destination")
	switch d.Access = r.Access; {
	case kind.Parse != nil:
		d.URL = r.parse(url, kind, scheme.Destination)
	case kind.Has("s3"):
		d.URL, d.S3 = r.s3(url)
	default:
		d.URL, d.SFTP = r.sftp(url)
	}
	return d
}

func (d Destination) samePlace(other Destination) bool {
	return d.URL == other.URL && (d.S3 == nil || d.S3.Endpoint == other.S3.Endpoint)
}

// warnUnusedDestinations catches the belief that defining one is enough.
func (l *loader) warnUnusedDestinations() {
	for _, table := range l.destinations.children {
		if !l.usedDestinations[table.name] {
			l.warn(table, "no flow uses this destination", fmt.Sprintf("add destinations = [%q] under [defaults] or to a flow", table.name))
		}
	}
}
