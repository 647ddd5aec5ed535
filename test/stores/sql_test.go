//go:build e2e

package stores

import (
	"database/sql"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/internal/flow/flowtest"
	"github.com/cdckeep/cdckeep/test/harness"
)

// A database is the server of a store, and what differs in its dialect.
type database struct {
	harness.Store
	admin   *sql.DB
	quote   string
	jdbcURL string
}

func (d database) must(t *testing.T, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		_, err := d.admin.ExecContext(t.Context(), statement)
		require.NoError(t, err, statement)
	}
}

func (d database) count(t *testing.T, from string) (n int) {
	t.Helper()
	require.NoError(t, d.admin.QueryRowContext(t.Context(), "SELECT COUNT(*) FROM "+from).Scan(&n))
	return n
}

// other returns a pipeline whose history is in a new table, as Debezium made it before 3.4: with no primary key.
func (d database) other(t *testing.T, table, dataType string, keys ...string) *pipeline {
	t.Helper()
	quoted := d.quote + strings.ReplaceAll(table, d.quote, d.quote+d.quote) + d.quote
	d.must(t, "CREATE TABLE "+quoted+" (id VARCHAR(36) NOT NULL, history_data "+dataType+", history_data_seq INTEGER, record_insert_ts TIMESTAMP NOT NULL, record_insert_seq INTEGER NOT NULL)",
		"GRANT SELECT, INSERT, DELETE ON "+quoted+" TO writer")
	history := d.Store
	history.History += "?table=" + url.QueryEscape(table)
	return newPipeline(t, d.Store, history, keys...)
}

func TestPostgres(t *testing.T) {
	server := harness.StartPostgres(t)
	store, admin := server.Store()
	d := database{Store: store, admin: admin, quote: `"`,
		jdbcURL: fmt.Sprintf("jdbc:postgresql://127.0.0.1:%d/state?currentSchema=public&user=writer&password=%s", server.Port, url.QueryEscape(harness.Password))}
	d.test(t)

	t.Run("the console", func(t *testing.T) { testConsole(newPipeline(t, store, store), false) })
	t.Run("an encoding that lacks a character", func(t *testing.T) {
		server.Must("CREATE DATABASE latin ENCODING LATIN1 TEMPLATE template0")
		latin := harness.Store{Wipe: func() {}, Env: store.Env, History: fmt.Sprintf("postgres://postgres@127.0.0.1:%d/latin", server.Port)}
		owner, err := sql.Open("pgx", latin.History)
		require.NoError(t, err)
		defer owner.Close()
		database{admin: owner}.must(t, harness.StoreManual(t, "sql")[0])
		testCharset(t, newPipeline(t, store, latin))
	})
}

func TestMySQL(t *testing.T) {
	server := harness.StartMySQL(t)
	store, admin := server.Store()
	d := database{Store: store, admin: admin, quote: "`",
		jdbcURL: fmt.Sprintf("jdbc:mysql://127.0.0.1:%d/state?useSSL=false&serverTimezone=UTC&user=writer&password=%s", server.Port, url.QueryEscape(harness.Password))}
	d.test(t)

	t.Run("a charset that lacks a character", func(t *testing.T) { testCharset(t, d.other(t, "latin", "VARCHAR(65000) CHARACTER SET latin1")) })
	t.Run("a column that counts bytes", func(t *testing.T) {
		long := slices.Concat(first, flowtest.Record(200, strings.Repeat("日", 30_000)))
		p := d.other(t, "bytes", "TEXT", "jdbc = { split_records = true }")
		p.change(0, "restore", "--from", zipOf(t, flowtest.Offset(300), long))
		p.requireState(flowtest.Offset(300), long)
	})
	t.Run("no transactions", func(t *testing.T) {
		p := d.other(t, "plain", "TEXT")
		d.must(t, "ALTER TABLE plain ENGINE = MyISAM")
		assert.Contains(t, p.change(3, "restore", "--from", zipOf(t, flowtest.Offset(300), first)), "ENGINE = InnoDB")
	})
}

func TestMariaDB(t *testing.T) {
	store, _ := harness.StartMariaDB(t).Store()
	testChanges(newPipeline(t, store, store))
}

func testCharset(t *testing.T, p *pipeline) {
	assert.Contains(t, p.says(3, "restore", name, "--dry-run", "--from", zipOf(t, flowtest.Offset(300), both)), "cannot hold some characters")
	western := flowtest.Record(4, "CREATE TABLE größe (id INT)")
	p.change(0, "restore", "--from", zipOf(t, flowtest.Offset(300), western))
	p.requireState(flowtest.Offset(300), western)
}

func (d database) test(t *testing.T) {
	testAll(t, d.Store, d.Store)
	healthy := func(t *testing.T) *pipeline {
		p := newPipeline(t, d.Store, d.Store)
		p.write(flowtest.Offset(300), both)
		p.BackUp(name)
		return p
	}

	t.Run("the connector's own URL", func(t *testing.T) {
		copied := d.Store
		copied.Offset, copied.History = d.jdbcURL, d.jdbcURL
		p := newPipeline(t, copied, copied)
		p.write(flowtest.Offset(300), both)
		p.says(0, "config", "check", "--json")
		p.says(0, "backup")
	})
	t.Run("a missing table", func(t *testing.T) {
		p := healthy(t)
		d.must(t, "ALTER TABLE debezium_offset_storage RENAME TO away")
		assert.Regexp(t, `store-layout.*"next":"check the database and \?table=`, p.says(1, "backup", "--json"))
		p.says(3, "gate", name, "--restore", "--first-start")
		d.must(t, "ALTER TABLE away RENAME TO debezium_offset_storage")
		p.says(0, "backup")
		p.says(0, "status")
	})
	t.Run("a name stays text", func(t *testing.T) {
		p := d.other(t, "Odd \"`'? $1; DROP TABLE x; --", "TEXT")
		p.change(0, "restore", "--from", zipOf(t, flowtest.Offset(300), both))
		p.requireState(flowtest.Offset(300), both)
	})
	t.Run("rows count in the connector's order", func(t *testing.T) {
		p := healthy(t)
		d.must(t, fmt.Sprintf(`INSERT INTO debezium_offset_storage VALUES ('b', '%[1]s', '{"file":"bin.000001","pos":500}', '2026-01-01 10:00:01', 1),
			('a', '%[1]s', '{"file":"bin.000001","pos":900}', '2026-01-01 10:00:00', 7)`, flowtest.Key))
		assert.Regexp(t, "(?s)bin.000001:500.*several rows for one key", p.says(0, "status"))
	})
	t.Run("a NULL stops the connector", func(t *testing.T) {
		p := healthy(t)
		d.must(t, "INSERT INTO debezium_offset_storage VALUES ('a', 'key', NULL, '2026-01-01 10:00:00', 1)")
		assert.Contains(t, p.says(3, "gate", name, "--restore"), "1 row with a NULL")
		_, repair, _ := strings.Cut(p.says(1, "status"), "next: run: ")
		repair, _, _ = strings.Cut(repair, "\n")
		d.must(t, repair)
		p.says(0, "status")
	})
	t.Run("an UPDATE by hand is seen", func(t *testing.T) {
		p := healthy(t)
		harness.Await(t, "a version to go by", func() error {
			_, history := p.stores()
			r, info, err := history.Open(t.Context())
			require.NoError(t, err)
			defer r.Close()
			return unless(info.Version != "", "it has none")
		})
		p.says(0, "backup")
		d.must(t, "UPDATE debezium_database_history SET history_data = 'cut\nshort' WHERE record_insert_seq = 2")
		p.says(1, "backup")
		p.says(0, "gate", name, "--restore")
		p.requireState(flowtest.Offset(300), both)
		p.change(0, "undo")
		p.says(3, "gate", name)
	})
	t.Run("a reader that idles in a transaction holds up no change", func(t *testing.T) {
		p := healthy(t)
		tx, err := d.admin.BeginTx(t.Context(), nil)
		require.NoError(t, err)
		require.NoError(t, tx.QueryRowContext(t.Context(), "SELECT COUNT(*) FROM debezium_database_history").Scan(new(int)))
		p.change(0, "reset")
		require.NoError(t, tx.Rollback())
	})
	t.Run("a position that is too long", func(t *testing.T) {
		p := healthy(t)
		assert.Contains(t, p.change(3, "edit", "--set", "note="+strings.Repeat("x", 1255)), "offset_val holds 1255 characters")
		p.requireState(flowtest.Offset(300), both)
	})
	t.Run("a record that is too long", func(t *testing.T) {
		long := slices.Concat(first, flowtest.Record(200, strings.Repeat("😀é", 20_000)))
		zip := zipOf(t, flowtest.Offset(300), long)
		p := d.other(t, "narrow", "VARCHAR(16000)")
		assert.Contains(t, p.change(3, "restore", "--from", zip), "split_records = true")
		assert.Zero(t, d.count(t, "debezium_offset_storage"))
		p.configure("jdbc = { split_records = true }")
		p.change(0, "restore", "--from", zip)
		p.requireState(flowtest.Offset(300), long)
		assert.Equal(t, 4, d.count(t, "narrow"))
		p.says(0, "status")

		t.Log("An older release gives each row an id of its own, and cannot read them.")
		d.must(t, "UPDATE narrow SET id = CONCAT('z', 9 - history_data_seq), record_insert_seq = 2 + history_data_seq WHERE record_insert_seq = 2")
		p.requireState(flowtest.Offset(300), long)
		assert.Contains(t, p.says(1, "status"), "cannot join")
		p.says(3, "gate", name, "--restore")
	})
}
