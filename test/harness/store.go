//go:build e2e

package harness

import (
	"crypto/tls"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/stretchr/testify/require"
)

// An Account is how cdckeep logs in to a Store.
type Account string

// The first two have exactly the privileges that the manual gives.
const (
	Reader   Account = "reader"
	Writer   Account = "writer"
	Stranger Account = "stranger" // has a wrong password
)

// Password is that of Reader and Writer. No output may show it, or Stranger's, which begins with it.
const Password = "s3cret-p@ss/word"

func (a Account) password() string {
	if a == Stranger {
		return Password + "-wrong"
	}
	return Password
}

// A Store is a place for state on a real server.
type Store struct {
	Offset, History string                 // URLs; empty for what it cannot hold
	Keys            string                 // further lines of the flow
	Env             func(Account) []string // the variables that those need
	Wipe            func()                 // loses the state, as the administrator
	Server          *Process
	// Connector has Debezium keep its state here. It logs in with all privileges.
	Connector Properties

	address      string      // HOST:PORT
	tls          *tls.Config // if it speaks TLS: serves as the server does, and trusts it
	connectorEnv []string    // what Connector has no property for
	writes       writes
}

// Files returns a Store in a new folder.
func Files(t testing.TB) Store {
	t.Helper()
	dir := t.TempDir()
	offset, history := filepath.Join(dir, "offset.dat"), filepath.Join(dir, "history.dat")
	return Store{
		Offset: offset, History: history,
		Env:  func(Account) []string { return nil },
		Wipe: func() { require.NoError(t, errors.Join(os.RemoveAll(offset), os.RemoveAll(history))) },
		Connector: Properties{
			"offset.storage": "org.apache.kafka.connect.storage.FileOffsetBackingStore", "offset.storage.file.filename": offset,
			"schema.history.internal": "io.debezium.storage.file.history.FileSchemaHistory", "schema.history.internal.file.filename": history,
		},
	}
}

// bothStores gives the connector's offset store and its history the same settings.
func bothStores(offsetClass, historyClass string, settings Properties) Properties {
	properties := Properties{"offset.storage": "io.debezium.storage." + offsetClass, "schema.history.internal": "io.debezium.storage." + historyClass}
	for key, value := range settings {
		properties["offset.storage."+key], properties["schema.history.internal."+key] = value, value
	}
	return properties
}

// StoreManual returns the code blocks of a language in docs/guides/stores.md.
func StoreManual(t testing.TB, language string) (blocks []string) {
	t.Helper()
	page := ReadFile(t, filepath.Join(Root(t), "docs/guides/stores.md"))
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllSubmatch(page, -1) {
		blocks = append(blocks, string(match[1]))
	}
	return blocks
}

// Store makes the database "state" with the manual's tables, and returns them with the administrator's connection to it.
func (d *Database) Store() (Store, *sql.DB) {
	d.t.Helper()
	d.Must("CREATE DATABASE state")
	manual := StoreManual(d.t, "sql")
	scheme, driver, address := "postgres", "pgx", fmt.Sprintf("postgres://postgres@127.0.0.1:%d/state", d.Port)
	tables, user := manual[0], "CREATE USER %s PASSWORD '%s';"
	jdbc, grantAll := "jdbc:postgresql://%s/state", "ALTER USER connector SUPERUSER"
	if d.hasHistory {
		jdbc, grantAll = "jdbc:mysql://%s/state?allowPublicKeyRetrieval=true", "GRANT ALL ON state.* TO connector"
		d.Must("ALTER DATABASE state CHARACTER SET utf8mb4")
		scheme, driver, address = "mysql", "mysql", fmt.Sprintf("root@tcp(127.0.0.1:%d)/state?multiStatements=true", d.Port)
		tables, user = strings.Replace(tables, "VARCHAR(65000)", "LONGTEXT", 1), "CREATE USER %s IDENTIFIED BY '%s';"
	}
	admin := connect(d.t, d.Server, driver, address)
	run := func(statements string) {
		_, err := admin.ExecContext(d.t.Context(), statements)
		require.NoError(d.t, err, statements)
	}
	run(tables)
	for account, grants := range map[Account]string{Reader: manual[1], Writer: manual[1] + manual[2]} {
		run(fmt.Sprintf(user, account, Password) + strings.ReplaceAll(grants, "cdckeep", string(account)))
	}
	run(fmt.Sprintf(user, "connector", "connector") + grantAll)
	server := fmt.Sprint("127.0.0.1:", d.Port)
	url := fmt.Sprintf("%s://{env.DB_USER}:{env.DB_PASSWORD}@%s/state", scheme, server)
	return Store{
		Offset: url, History: url, Server: d.Server, address: server, writes: sqlWrites,
		Connector: bothStores("jdbc.offset.JdbcOffsetBackingStore", "jdbc.history.JdbcSchemaHistory", Properties{
			"jdbc.connection.url": fmt.Sprintf(jdbc, server), "jdbc.connection.user": "connector", "jdbc.connection.password": "connector",
		}),
		Env: func(a Account) []string { return []string{"DB_USER=" + a.user(), "DB_PASSWORD=" + a.password()} },
		Wipe: func() {
			d.Server.Await("a deletion that does not deadlock with a running connector", func() error {
				_, err := admin.ExecContext(d.t.Context(), "DELETE FROM debezium_offset_storage; DELETE FROM debezium_database_history")
				return err
			})
		},
	}, admin
}

func (a Account) user() string {
	if a == Stranger {
		return string(Writer)
	}
	return string(a)
}

// The bucket and the object of a MinIO's Store, as in the manual.
const (
	HistoryBucket = "state"
	HistoryObject = "orders/history.log"
)

// Store makes a bucket for a history.
func (m *MinIO) Store() Store {
	m.t.Helper()
	require.NoError(m.t, m.Client.MakeBucket(m.t.Context(), HistoryBucket, minio.MakeBucketOptions{}))
	dir, manual := m.t.TempDir(), StoreManual(m.t, "json")
	admin := func(args ...string) {
		cmd := exec.Command(Program(m.t, "minio-client", "mc"), append([]string{"admin"}, args...)...)
		cmd.Env = []string{"HOME=" + dir, "MC_HOST_server=http://" + m.AccessKey + ":" + m.SecretKey + "@" + m.address}
		output, err := cmd.CombinedOutput()
		require.NoError(m.t, err, "%s", output)
	}
	for account, statements := range map[Account]string{Reader: manual[0], Writer: manual[0] + "," + manual[1]} {
		name, policy := string(account), filepath.Join(dir, "policy.json")
		WriteFile(m.t, policy, []byte(`{"Version":"2012-10-17","Statement":[`+statements+`]}`))
		admin("user", "add", "server", name, Password)
		admin("policy", "create", "server", name, policy)
		admin("policy", "attach", "server", name, "--user", name)
	}
	return Store{
		History: "s3://" + HistoryBucket + "/" + HistoryObject, Server: m.process, address: m.address, writes: httpWrites,
		Connector: Properties{
			"schema.history.internal":                      "io.debezium.storage.s3.history.S3SchemaHistory",
			"schema.history.internal.s3.endpoint":          m.Endpoint,
			"schema.history.internal.s3.forcePathStyle":    "true",
			"schema.history.internal.s3.region.name":       "us-east-1",
			"schema.history.internal.s3.access.key.id":     m.AccessKey,
			"schema.history.internal.s3.secret.access.key": m.SecretKey,
			"schema.history.internal.s3.bucket.name":       HistoryBucket,
			"schema.history.internal.s3.object.name":       HistoryObject,
		},
		Keys: fmt.Sprintf("s3 = { endpoint = %q, access_key = \"{env.S3_KEY}\", secret_key = \"{env.S3_SECRET}\" }\n", m.Endpoint),
		Env:  func(a Account) []string { return []string{"S3_KEY=" + a.user(), "S3_SECRET=" + a.password()} },
		Wipe: func() {
			require.NoError(m.t, m.Client.RemoveObject(m.t.Context(), HistoryBucket, HistoryObject, minio.RemoveObjectOptions{}))
		},
	}
}
