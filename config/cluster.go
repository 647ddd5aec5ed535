package config

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/cdckeep/cdckeep/internal/driver/scheme"
	"github.com/cdckeep/cdckeep/layout"
)

// Connector is a connector of a Kafka Connect cluster.
type Connector struct {
	Worker          string // the http or https URL of the REST API, with no slash at its end
	Name            string
	User            string
	Password, Token Secret
	TLSFiles
}

// KafkaResource is a topic or a consumer group, and the way to its cluster.
type KafkaResource struct {
	Brokers  []string // each host:port
	Name     string
	TLS      bool
	SASL     string // "", "plain", "scram-sha-256" or "scram-sha-512"
	User     string
	Password Secret
	TLSFiles
}

// TLSFiles are the PEM files of a TLS client. Any may be empty.
type TLSFiles struct {
	CAFile, CertFile, KeyFile string
}

var (
	connectScheme = scheme.Scheme{Names: []string{"connect+http", "connect+https"}, Table: "connect", Keys: map[string]scheme.Kind{
		"user": scheme.Text, "password": scheme.Secret, "token": scheme.Secret,
		"ca_file": scheme.File, "cert_file": scheme.File, "key_file": scheme.File,
	}}
	kafkaScheme = scheme.Scheme{Names: []string{"kafka"}, Table: "kafka", Keys: map[string]scheme.Kind{
		"tls": scheme.Bool, "sasl": scheme.Text, "user": scheme.Text, "password": scheme.Secret,
		"ca_file": scheme.File, "cert_file": scheme.File, "key_file": scheme.File,
	}}
	saslMechanisms = []string{"plain", "scram-sha-256", "scram-sha-512"}
)

// checkClusterTable finds the keys of a connect or kafka table that do not go together.
func (l *loader) checkClusterTable(table *node) {
	l.together(table, "password", "user")
	if table.name == kafkaScheme.Table {
		l.together(table, "sasl", "user")
		if tls := table.get("tls"); tls != nil && tls.text == "false" && cmp.Or(table.get("ca_file"), table.get("cert_file")) != nil {
			l.fail(tls, "TLS is off, yet files for it are named", "remove this key, or the files")
		}
	} else if table.get("token") != nil && table.get("user") != nil {
		l.fail(table.get("token"), "a token and a user exclude each other", "keep token for bearer authentication, or user and password for basic")
	}
}

// clusterStore fills in the flow's Connector, Group or Topics. It returns the location, or "" after a problem.
func (r accessReader) clusterStore(f *Flow, n *node, role scheme.Role) string {
	text := r.expand(n, r.tokens, layout.Path)
	if text == "" {
		return ""
	}
	u, err := parseClusterURL(text)
	switch {
	case err != nil:
		r.failWith(n, err)
		return ""
	case role == scheme.Offset && u.kind == "topics":
		r.fail(n, "a topic can hold a history, but not an offset", "for a connector write "+connectForm+", and for a consumer group "+groupForm)
		return ""
	case role == scheme.History && u.kind != "topics":
		r.fail(n, "this URL names an offset, not a history", "a history is a file, or "+topicForm+" after schema.history.internal.kafka.topic")
		return ""
	case u.kind == "connectors":
		f.Connector = &Connector{
			Worker: strings.TrimPrefix(u.scheme, "connect+") + "://" + u.servers[0] + u.prefix, Name: u.name,
			User: r.Text("user"), Password: r.Values["password"], Token: r.Values["token"], TLSFiles: r.tlsFiles(),
		}
	case u.kind == "groups":
		f.Group = r.kafkaResource(u)
	case f.Topics == nil:
		f.Topics = map[string]*KafkaResource{u.String(): r.kafkaResource(u)}
	default:
		f.Topics[u.String()] = r.kafkaResource(u)
	}
	return u.String()
}

func (r accessReader) kafkaResource(u clusterURL) *KafkaResource {
	k := &KafkaResource{
		Brokers: u.servers, Name: u.name, TLS: r.Text("tls") == "true" || len(r.Files) > 0, TLSFiles: r.tlsFiles(),
		SASL: strings.ToLower(r.Text("sasl")), User: r.Text("user"), Password: r.Values["password"],
	}
	if k.SASL != "" && !slices.Contains(saslMechanisms, k.SASL) {
		r.fail(r.table.get("sasl"), "unknown SASL mechanism", "use one of "+strings.Join(saslMechanisms, ", "))
	}
	return k
}

// checkGroup refuses what only a connector can have.
func (l *loader) checkGroup(s *settings) {
	if len(s.history) > 0 {
		l.fail(s.history[0], "a consumer group has no schema history", "remove it, or set history = [] in the group's flow")
	}
	if s.source.url != nil {
		l.fail(s.source.url, "a consumer group is checked against its own topics", `remove the source, or set source = "" in the group's flow`)
	}
}

const (
	connectForm = "connect+https://HOST:PORT/connectors/NAME"
	groupForm   = "kafka://BROKER:PORT/groups/NAME"
	topicForm   = "kafka://BROKER:PORT/topics/NAME"
)

var (
	topicName  = regexp.MustCompile(`^[A-Za-z0-9._-]+$`)
	serverName = regexp.MustCompile(`^([a-z0-9_.-]+|\[[0-9a-f:.]+\])(?::(\d+))?$`)
)

// A clusterURL names state that a cluster holds. No error about one quotes it, since it may hold a password.
type clusterURL struct {
	scheme  string
	servers []string
	prefix  string // of the REST API, behind a proxy
	kind    string // "connectors", "groups" or "topics"
	name    string
}

// String is the one spelling of the place, by which its backups are known.
func (u clusterURL) String() string {
	return u.scheme + "://" + strings.Join(u.servers, ",") + u.prefix + "/" + u.kind + "/" + url.PathEscape(u.name)
}

func parseClusterURL(text string) (u clusterURL, err error) {
	name, rest, _ := strings.Cut(text, "://")
	u.scheme = strings.ToLower(name)
	table, hint := "connect", "; write "+connectForm
	if strings.HasPrefix(u.scheme, "kafka") {
		table, hint = "kafka", "; write "+groupForm+" for an offset, or "+topicForm+" for a history"
	}
	pieces := strings.Split(strings.TrimSuffix(rest, "/"), "/")
	last := len(pieces) - 1
	switch {
	case strings.Contains(strings.Join(pieces[:max(last, 1)], "/"), "@"):
		return u, errors.New("the URL holds a user or a secret, and URLs are shown; put them in " + table + ` = { user = "...", password = "{env.NAME}" }`)
	case strings.ContainsAny(rest, "?#"):
		return u, errors.New("the URL takes no options; set them in " + table + " = { ... }, and write %3F and %23 for ? and # in a name")
	case last < 2:
		return u, errors.New("the URL is incomplete" + hint)
	}
	u.kind = pieces[last-1]
	for _, piece := range pieces[1 : last-1] {
		u.prefix += "/" + piece
	}
	if u.servers, err = parseServers(pieces[0], table == "kafka"); err != nil {
		return u, err
	}
	u.name, err = url.PathUnescape(pieces[last])
	switch {
	case table == "connect" && u.kind != "connectors", table == "kafka" && (u.prefix != "" || u.kind != "groups" && u.kind != "topics"):
		return u, errors.New("the URL's path is not of a known form" + hint)
	case err != nil, strings.Trim(u.name, ". ") == "", strings.ContainsFunc(u.name+u.prefix, unicode.IsControl):
		return u, errors.New("the URL does not end in a valid name; write %25 and %2F for % and / in one")
	case u.kind == "topics" && (!topicName.MatchString(u.name) || len(u.name) > 249):
		return u, errors.New("not the name of a topic; Kafka allows up to 249 letters, digits, dots, dashes and underscores")
	}
	return u, nil
}

// parseServers sorts brokers, so that their order is no part of a flow's identity.
func parseServers(list string, brokers bool) (servers []string, err error) {
	for server := range strings.SplitSeq(strings.ToLower(list), ",") {
		match := serverName.FindStringSubmatch(strings.TrimSpace(server))
		if match == nil {
			return nil, errors.New("the URL does not name a server; write HOST or HOST:PORT after the two slashes")
		}
		port := cmp.Or(match[2], "9092")
		if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
			return nil, errors.New("the URL's port is out of range; use one from 1 to 65535")
		}
		if server = match[0]; brokers {
			server = net.JoinHostPort(strings.Trim(match[1], "[]"), port)
		}
		servers = append(servers, server)
	}
	if len(servers) > 1 && !brokers {
		return nil, errors.New("the URL names several workers; name one, or their load balancer, since any worker answers for the cluster")
	}
	slices.Sort(servers)
	return slices.Compact(servers), nil
}
