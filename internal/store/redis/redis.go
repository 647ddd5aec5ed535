// Package redis keeps an offset in a Redis hash and a schema history in a stream, as Debezium's Redis stores do.
package redis

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	goredis "github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"github.com/cdckeep/cdckeep/config"
	"github.com/cdckeep/cdckeep/internal/driver"
	"github.com/cdckeep/cdckeep/internal/driver/scheme"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/store"
	"github.com/cdckeep/cdckeep/internal/tlsfiles"
)

// Driver opens redis:// and rediss:// stores. The server's list of clients is their guard.
var Driver = driver.Store{
	Scheme: scheme.Scheme{
		Names: []string{"redis", "rediss"}, Table: "redis", Parse: parse, Guards: true,
		Keys: map[string]scheme.Kind{"ca_file": scheme.File, "cert_file": scheme.File, "key_file": scheme.File, "shared": scheme.Bool},
	},
	Open: open,
}

const (
	defaultPort = 6379
	dialTimeout = 4 * time.Second
)

var defaultKeys = map[scheme.Role]string{scheme.Offset: "metadata:debezium:offsets", scheme.History: "metadata:debezium:schema_history"}

func init() { logging.Disable() } // every failure reaches its caller

// A place is where a key lives.
type place struct {
	address string
	db      uint64
	tls     bool
}

func placeOf(u *url.URL) (p place, err error) {
	if p.address, err = store.Address(u, defaultPort); err != nil {
		return p, err
	}
	if p.db, err = strconv.ParseUint(cmp.Or(strings.Trim(u.Path, "/"), "0"), 10, 31); err != nil {
		return p, errors.New("the URL's path is not the number of a database; write redis://HOST:6379/0?key=NAME")
	}
	p.tls = u.Scheme == "rediss"
	return p, store.CheckOptions(u, []string{"key"})
}

func keyOf(u *url.URL, role scheme.Role) string {
	return cmp.Or(u.Query().Get("key"), defaultKeys[role])
}

func parse(u *url.URL, role scheme.Role) (string, error) {
	p, err := placeOf(u)
	return fmt.Sprintf("%s://%s/%d?key=%s", u.Scheme, p.address, p.db, store.Escape(keyOf(u, role))), err
}

func open(f config.Flow, location string) driver.OpenStore {
	access, role := f.Access[location], driver.RoleOf(f, location)
	p, _ := placeOf(access.URL) // parse has accepted it
	k := key{name: keyOf(access.URL, role), settings: settings{
		place: p, user: access.Text("user"), password: driver.Value(access.Values["password"]),
		Files: tlsfiles.Files{CAFile: access.Text("ca_file"), CertFile: access.Text("cert_file"), KeyFile: access.Text("key_file")},
	}}
	guard := clientGuard{k.settings, access.Text("shared") == "true"}
	if role == scheme.Offset {
		return driver.OpenStore{Store: store.NewOffset(location, hash{k}, store.KeepKeys), Guard: guard}
	}
	return driver.OpenStore{Store: store.NewHistory(location, &stream{key: k}), Guard: guard}
}

// settings are how to reach and log in to one database.
type settings struct {
	place
	user, password string
	tlsfiles.Files
}

var clients driver.Clients[settings, tlsfiles.Cache[goredis.Client]]

// client returns the one that all flows share for reading.
func (s settings) client() (*goredis.Client, error) {
	client, err := clients.Get(s, func(settings) *tlsfiles.Cache[goredis.Client] {
		return &tlsfiles.Cache[goredis.Client]{Files: s.Files, Build: s.newClient}
	}).Get()
	if err != nil {
		return nil, problem.Fail(store.BadSettings, "%v", err).Then("correct the flow's redis table in the config")
	}
	return client, nil
}

func (s settings) newClient(config *tls.Config) (*goredis.Client, error) {
	if !s.tls && s.Files != (tlsfiles.Files{}) {
		return nil, errors.New("the flow names TLS files, but the URL does not begin with rediss://")
	}
	options := &goredis.Options{
		Addr: s.address, DB: int(s.db), Username: s.user, Password: s.password, Protocol: 2, DisableIdentity: true,
		DialTimeout: dialTimeout, DialerRetries: 1, ReadTimeout: store.SilenceTimeout, ContextTimeoutEnabled: true,
		MaxRetries: -1, // a command that was sent again could land outside its transaction
	}
	if s.tls {
		options.TLSConfig = config
	}
	return goredis.NewClient(options), nil
}

// A key is one key of a database.
type key struct {
	settings
	name string
}

// A queue adds commands to a transaction.
type queue func(commands ...[]any) error

// replace removes the key and runs the commands that fill queues, as one transaction, unless anybody writes the key after
// check has begun. The commands go out as they come, and a connection that ends before EXEC leaves nothing.
func (k key) replace(ctx context.Context, check func() error, fill func(queue) error) error {
	shared, err := k.client()
	if err != nil {
		return err
	}
	own, err := k.newClient(shared.Options().TLSConfig)
	if err != nil {
		return err
	}
	defer own.Close()
	conn := own.Conn()
	defer conn.Close()
	send := func(commands ...[]any) error {
		batch := conn.Pipeline()
		for _, command := range commands {
			batch.Do(ctx, command...)
		}
		_, err := batch.Exec(ctx)
		return err
	}

	if err := send([]any{"WATCH", k.name}); err != nil {
		return err
	}
	if err := check(); err != nil {
		return err
	}
	// Alone, so that nothing runs at once if it is refused.
	if err := send([]any{"MULTI"}); err != nil {
		return err
	}
	if err := send([]any{"DEL", k.name}); err != nil {
		return err
	}
	if err := fill(send); err != nil {
		return err
	}
	replies, err := conn.Do(ctx, "EXEC").Slice()
	if errors.Is(err, goredis.Nil) {
		return flow.ErrWritten
	}
	for _, reply := range replies {
		if failure, failed := reply.(error); failed {
			return failure
		}
	}
	return err
}

func isWrongType(err error) bool { return goredis.HasErrorPrefix(err, "WRONGTYPE") }

func (k key) wrongType(wanted string) error {
	return problem.Fail(store.BadLayout, "the key is not a %s, so the connector cannot start from it", wanted).
		Then("check ?key= against the connector's redis.key; if that is right, rename or delete what is there, and restore")
}

// Explain implements store.Server.
func (key) Explain(err error) *problem.Error {
	refusal, refused := errors.AsType[goredis.Error](err)
	if !refused {
		return nil
	}
	failure := func(code string) *problem.Error { return problem.Fail(code, "Redis answered: %v", refusal) }
	switch word, _, _ := strings.Cut(refusal.Error(), " "); {
	case word == "WRONGPASS", word == "NOAUTH", strings.Contains(refusal.Error(), "AUTH"):
		return failure(store.Denied).Then("check the user and password, as in redis://USER:{env.PASSWORD}@HOST")
	case word == "NOPERM":
		return failure(store.Denied).Then("grant the user the commands and keys that docs/guides/stores.md lists")
	case word == "MOVED", word == "ASK", word == "READONLY":
		return failure(store.BadSettings).Then("name the primary that holds this key; cdckeep does not follow Redis Cluster or Sentinel")
	case word == "LOADING", word == "BUSY", word == "MASTERDOWN":
		return failure(store.Unreachable).Then("try again when the server is ready")
	case word == "OOM":
		return failure(store.Failed).Then("raise the server's maxmemory: during a write, it holds both the old and the new state")
	}
	return failure(store.Failed).Then("check the URL's database number, and see the server's log")
}
