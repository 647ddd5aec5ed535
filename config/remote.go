package config

import (
	"cmp"
	"net"
	"net/url"
	"path"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/cdckeep/cdckeep/internal/driver/scheme"
	"github.com/cdckeep/cdckeep/layout"
)

// S3 is a folder in a bucket of Amazon S3 or a compatible service.
type S3 struct {
	Bucket   string
	Prefix   string // with no slash at either end
	Endpoint string // an http or https URL; empty for AWS
	Region   string
	CAFile   string
	// With none of these set, the usual credential chain applies.
	AccessKey, SecretKey, SessionToken Secret
}

// SFTP is a folder on an SSH server.
type SFTP struct {
	Address string // host:port
	User    string
	Dir     string // absolute; /~ is the user's home
	KeyFile string
	// With none of these set and no KeyFile, the SSH agent logs in.
	PrivateKey, Passphrase, Password Secret
	HostKey                          string // as in a .pub file
	KnownHosts                       string
}

// accessKey is the one secret that may be written out: it names an account, and proves nothing.
const accessKey = "access_key"

var (
	s3Scheme = scheme.Scheme{Names: []string{"s3"}, Keys: map[string]scheme.Kind{
		"endpoint": scheme.Text, "region": scheme.Text, "ca_file": scheme.File,
		accessKey: scheme.Secret, "secret_key": scheme.Secret, "session_token": scheme.Secret,
	}}
	sftpScheme = scheme.Scheme{Names: []string{"sftp"}, Keys: map[string]scheme.Kind{
		"key_file": scheme.File, "private_key": scheme.Secret, "passphrase": scheme.Secret, "password": scheme.Secret,
		"host_key": scheme.Text, "known_hosts": scheme.File,
	}}

	bucketName  = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]+[A-Za-z0-9]$`)
	secretToken = regexp.MustCompile(`^\{(env|credential)\.[\w.-]+\}$`)
)

func (r accessReader) s3(n *node) (location string, _ *S3) {
	u := r.url(n, r.expand(n, r.tokens, layout.Path))
	if u == nil {
		return "", nil
	}
	if u.User != nil || !bucketName.MatchString(u.Host) || len(u.Host) > 63 {
		r.fail(n, "the URL does not start with a bucket's name", "write s3://bucket/prefix; a server goes in endpoint, and keys in access_key and secret_key")
		return "", nil
	}
	s := &S3{
		Bucket: u.Host, Prefix: path.Clean("/" + u.Path)[1:], Region: r.Text("region"), CAFile: r.Text("ca_file"),
		AccessKey: r.Values["access_key"], SecretKey: r.Values["secret_key"], SessionToken: r.Values["session_token"],
	}
	if e := r.url(r.table.get("endpoint"), r.Text("endpoint")); e != nil {
		if e.Scheme != "http" && e.Scheme != "https" || e.User != nil || strings.Trim(e.Path, "/") != "" {
			r.fail(r.table.get("endpoint"), "not the http or https URL of a server", urlHints["endpoint"])
		}
		s.Endpoint = e.Scheme + "://" + e.Host
	}
	return "s3://" + path.Join(s.Bucket, s.Prefix), s
}

func (r accessReader) sftp(n *node) (location string, _ *SFTP) {
	u := r.url(n, r.expand(n, r.tokens, layout.Path))
	if u == nil {
		return "", nil
	}
	port := cmp.Or(u.Port(), "22")
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 || u.User.Username() == "" || u.Path == "" {
		r.fail(n, "the URL needs a user, a directory and, if any, a port up to 65535", "write sftp://user@host/dir, or sftp://user@host:2222/~/dir for one in the user's home")
		return "", nil
	}
	s := &SFTP{
		Address: net.JoinHostPort(u.Hostname(), port), User: u.User.Username(), Dir: path.Clean(u.Path),
		KeyFile: r.Text("key_file"), HostKey: r.Text("host_key"), KnownHosts: r.Text("known_hosts"),
		PrivateKey: r.Values["private_key"], Passphrase: r.Values["passphrase"], Password: r.Values["password"],
	}
	if _, _, _, _, err := ssh.ParseAuthorizedKey([]byte(s.HostKey)); s.HostKey != "" && err != nil {
		r.fail(r.table.get("host_key"), "not a public key", `copy the server's /etc/ssh/ssh_host_ed25519_key.pub, as in "ssh-ed25519 AAAA..."`)
	}
	return "sftp://" + s.User + "@" + strings.TrimSuffix(s.Address, ":22") + s.Dir, s
}

var urlHints = map[string]string{
	"url":      "write s3://bucket/prefix or sftp://user@host:port/dir, with %25, %3F and %23 for %, ? and #",
	"endpoint": `write it as in "https://minio.internal:9000", with no user, bucket or path`,
}

// url returns nil for a key that is absent, or after a problem.
func (r accessReader) url(n *node, text string) *url.URL {
	if text == "" {
		return nil
	}
	if holdsPassword(text) {
		r.refusePassword(n)
		return nil
	}
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || strings.ContainsAny(text, "?#") {
		r.fail(n, "not a valid URL for this key", urlHints[n.name])
		return nil
	}
	return u
}

// holdsPassword does not parse the URL: a password is often what makes one invalid.
func holdsPassword(url string) bool {
	_, rest, _ := strings.Cut(url, "://")
	user, _, found := strings.Cut(rest, "@")
	return found && strings.Contains(user, ":")
}

func (l *loader) refusePassword(n *node) {
	l.fail(n, "the URL holds a secret, and URLs are shown", `take it out, and set secret_key (S3) or password (SFTP) to "{env.NAME}" or "{credential.NAME}"`)
}
