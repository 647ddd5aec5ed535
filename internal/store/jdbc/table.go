package jdbc

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cdckeep/cdckeep/internal/driver"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/store"
	"github.com/cdckeep/cdckeep/internal/work"
)

const (
	// writtenAt dates our rows. The connector orders rows by a time in its own zone, and all that it adds must come after ours.
	writtenAt = "2000-01-01 00:00:00"

	maxConnections = 16 // for all the flows of one login
	batchBytes     = 256 << 10
	batchRows      = 1000
)

// A table is one of Debezium's.
type table struct{ place }

func (t table) quoted() string {
	quote := func(name string) string {
		return t.quote + strings.ReplaceAll(name, t.quote, t.quote+t.quote) + t.quote
	}
	if t.schema == "" {
		return quote(t.table)
	}
	return quote(t.schema) + "." + quote(t.table)
}

var pools driver.Clients[string, sql.DB]

func (t table) pool() *sql.DB {
	return pools.Get(t.database.String(), func(string) *sql.DB {
		pool := sql.OpenDB(connector{t.dialect, t.database})
		pool.SetMaxOpenConns(maxConnections)
		pool.SetConnMaxIdleTime(30 * time.Second)
		return pool
	})
}

func (t table) transaction(ctx context.Context, readOnly bool, call func(*sql.Tx) error) error {
	tx, err := t.pool().BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: readOnly})
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it does nothing after the commit
	if err := call(tx); err != nil {
		return err
	}
	return tx.Commit()
}

func (t table) view(ctx context.Context, call func(*sql.Tx) error) error {
	return t.transaction(ctx, true, call)
}

// eachRow takes the result of a query.
func eachRow(rows *sql.Rows, err error, visit func(scan func(...any) error) error) error {
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows.Scan); err != nil {
			return err
		}
	}
	return rows.Err()
}

// writable returns the columns of a table that can be replaced in one step, and that has the wanted ones.
func (t table) writable(ctx context.Context, tx *sql.Tx, wanted []string) (map[string]column, error) {
	columns := map[string]column{}
	rows, err := t.columns(ctx, tx, t)
	err = eachRow(rows, err, func(scan func(...any) error) error {
		var name string
		var c column
		err := scan(&name, &c.maxCharacters, &c.maxBytes, &c.charset, &c.nullable, &c.inKey, &c.transactional)
		columns[name] = c
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, name := range wanted {
		if c, found := columns[name]; !found {
			return nil, problem.Fail(store.BadLayout, "the table has no column %s", name).Then(checkLayout)
		} else if !c.transactional {
			return nil, problem.Refuse(store.Unfit, "its engine has no transactions, so a crash could leave half a state").
				Then("run: ALTER TABLE %s ENGINE = InnoDB", t.quoted())
		}
	}
	return columns, nil
}

// fitting returns the longest start of the text that the column has room for. It ends between two characters.
func (c column) fitting(text []byte) []byte {
	if (c.maxCharacters == 0 || len(text) <= c.maxCharacters) && (c.maxBytes == 0 || len(text) <= c.maxBytes) {
		return text
	}
	var end int
	for characters := 0; end < len(text) && characters < c.maxCharacters; characters++ {
		_, size := utf8.DecodeRune(text[end:])
		if c.maxBytes > 0 && end+size > c.maxBytes {
			break
		}
		end += size
	}
	return text[:end]
}

// checkCharacters refuses text that the column would not give back.
func (t table) checkCharacters(ctx context.Context, tx *sql.Tx, name string, c column, text []byte, what string) (err error) {
	holds := utf8.Valid(text) && !bytes.ContainsRune(text, 0)
	if holds && c.charset != "" && slices.ContainsFunc(text, func(b byte) bool { return b >= utf8.RuneSelf }) {
		holds, err = t.holds(ctx, tx, c.charset, text)
	}
	if err == nil && !holds {
		return problem.Refuse(store.Unfit, "%s cannot hold some characters of %s in its charset, %s", name, what, cmp.Or(c.charset, "UTF-8")).
			Then("give the column the charset UTF8 (in MySQL, utf8mb4), or keep this state in another store")
	}
	return err
}

// replace deletes every row and inserts those that fill adds, in one transaction, if check accepts the table as it is then.
// The last of the columns is the time. TRUNCATE would wait for the connector, and in MySQL it commits.
func (t table) replace(ctx context.Context, columns []string, check func(*sql.Tx) error, fill func(tx *sql.Tx, add func(values ...any) error) error) error {
	return t.transaction(ctx, false, func(tx *sql.Tx) error {
		if err := t.lock(ctx, tx, t); err != nil {
			return err
		}
		if err := check(tx); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, "DELETE FROM "+t.quoted()); err != nil {
			return err
		}
		b := batch{table: t, tx: tx, columns: columns}
		if err := fill(tx, func(values ...any) error { return b.add(ctx, values) }); err != nil {
			return err
		}
		return b.flush(ctx)
	})
}

// A batch is rows that wait to be inserted by one statement.
type batch struct {
	table   table
	tx      *sql.Tx
	columns []string
	rows    []string
	values  []any
	size    int
}

func (b *batch) add(ctx context.Context, values []any) error {
	var row strings.Builder
	for _, value := range values {
		text, _ := value.(string)
		b.values, b.size = append(b.values, value), b.size+len(text)
		row.WriteString(b.table.placeholder(len(b.values)) + ", ")
	}
	if b.rows = append(b.rows, "("+row.String()+"'"+writtenAt+"')"); b.size < batchBytes && len(b.rows) < batchRows {
		return nil
	}
	return b.flush(ctx)
}

func (b *batch) flush(ctx context.Context) error {
	if len(b.rows) == 0 {
		return nil
	}
	defer work.Progress(ctx, 0)
	_, err := b.tx.ExecContext(ctx, fmt.Sprintf("INSERT INTO %s (%s) VALUES %s", b.table.quoted(), strings.Join(b.columns, ", "), strings.Join(b.rows, ", ")), b.values...)
	b.rows, b.values, b.size = nil, nil, 0
	return err
}

// newID returns a random UUID, as the connector's ids are.
func newID() string {
	var id [16]byte
	rand.Read(id[:])
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
}

const checkLayout = "check the database and ?table= against the connector's settings; if the table is lost or the connector is new, create it as docs/guides/stores.md shows"

// Explain implements store.Server.
func (t table) Explain(err error) *problem.Error {
	code, answer := t.explain(err)
	failure := problem.Fail(code, "the database answered: %s", answer)
	switch code {
	case "":
		return nil
	case store.Denied:
		return failure.Then("check the user, the password and the table's name, and grant the user what docs/guides/stores.md lists")
	case store.BadLayout:
		return failure.Then(checkLayout)
	}
	return failure.Then("see the database's log, then try again")
}
