//go:build e2e

package stores

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/internal/flow/flowtest"
	"github.com/cdckeep/cdckeep/test/harness"
)

func TestRedis(t *testing.T) {
	server := harness.StartRedis(t)
	store := server.Store()
	healthy := func(t *testing.T, keys ...string) *pipeline {
		p := newPipeline(t, store, store, keys...)
		p.write(flowtest.Offset(300), both)
		p.BackUp(name)
		return p
	}
	server.Must("SET", "metadata:debezium:other", "untouched")
	testAll(t, store, store)
	assert.Equal(t, "untouched", server.Must("GET", "metadata:debezium:other"))
	assert.Subset(t, []any{"metadata:debezium:other", harness.RedisOffsets, harness.RedisHistory}, server.Must("KEYS", "*"))

	t.Run("TLS, the default user and odd keys", func(t *testing.T) {
		odd := store
		odd.Offset = fmt.Sprintf("rediss://:%s@127.0.0.1:%d/3?key=", harness.RedisPassword, server.TLSPort)
		odd.Offset, odd.History = odd.Offset+"a+%26*%0D%0A%7Bb%7D", odd.Offset+"h"
		p := newPipeline(t, odd, odd)
		assert.Contains(t, p.says(1, "backup", "--json"), "store-untrusted")
		p.configure(fmt.Sprintf("redis = { ca_file = %q }", server.Certificate))
		assert.Contains(t, p.says(1, "backup"), "cannot ask rediss://")
		p.configure(fmt.Sprintf("redis = { ca_file = %[1]q, cert_file = %[1]q, key_file = %q }", server.Certificate, server.Key))
		p.says(0, "restore", name, "--from", zipOf(t, flowtest.Offset(300), both), "--yes")
		third := redis.NewClient(&redis.Options{Addr: server.Options().Addr, Password: harness.RedisPassword, DB: 3})
		defer third.Close()
		assert.ElementsMatch(t, []string{"a &*\r\n{b}", "h"}, third.Keys(t.Context(), "*").Val())
	})
	t.Run("the list of clients is a guard", func(t *testing.T) {
		p := healthy(t)
		attach := func(db int) *redis.Client {
			client := redis.NewClient(&redis.Options{Addr: server.Options().Addr, Password: harness.RedisPassword, DB: db, ClientName: "debezium:offsets"})
			require.NoError(t, client.Ping(t.Context()).Err())
			return client
		}
		defer attach(1).Close()
		p.says(0, "edit", name, "--set", "pos=301", "--yes")
		defer attach(0).Close()
		assert.Contains(t, p.change(3, "reset"), "Redis has the client debezium:offsets")
		p.says(3, "gate", name)

		p.configure("redis = { shared = true }")
		assert.Contains(t, p.says(3, "reset", name, "--yes"), "unknown")
		p.says(0, "gate", name)
		p.configure("redis = { shared = true }", `guard = { command = ["sh", "-c", "exit 3"] }`)
		p.says(0, "reset", name, "--yes")
	})
	t.Run("what could lose the state", func(t *testing.T) {
		p := healthy(t)
		server.Must("CONFIG", "SET", "appendonly", "no", "maxmemory-policy", "allkeys-lru")
		defer server.Must("CONFIG", "SET", "appendonly", "yes", "maxmemory-policy", "noeviction")
		server.Must("EXPIRE", harness.RedisHistory, 1000)
		status := p.says(0, "status")
		for _, warning := range []string{"no append-only file", "may evict", "time to live"} {
			assert.Equal(t, 1, strings.Count(status, warning), status)
		}
	})
	t.Run("a key of the wrong type", func(t *testing.T) {
		for _, key := range []string{harness.RedisOffsets, harness.RedisHistory} {
			p := healthy(t)
			server.Must("SET", key, "another program's")
			assert.Regexp(t, "the key is not a (hash|stream).*\n.*next: ", p.says(1, "backup"))
			p.change(1, "restore", "--last-good")
			assert.Equal(t, "another program's", server.Must("GET", key))
		}
	})
	t.Run("a stream of events is no history", func(t *testing.T) {
		p := newPipeline(t, store, store)
		server.Must("XADD", harness.RedisHistory, "*", "key", "value")
		assert.Contains(t, p.change(1, "reset"), "check ?key=")
		assert.EqualValues(t, 1, server.Must("XLEN", harness.RedisHistory))
	})
	t.Run("damage", func(t *testing.T) {
		p := healthy(t)
		server.Must("XADD", harness.RedisHistory, "*", "schema", `{"source":`)
		server.Must("XADD", harness.RedisHistory, "*", "schema", strings.ReplaceAll(string(second), `,"`, ",\n\""))
		assert.Contains(t, p.says(0, "backup"), "1 record that cannot be parsed")
		whole := slices.Concat(both, second)
		p.requireState(flowtest.Offset(300), whole)

		server.Must("XADD", harness.RedisHistory, "*", "other", "field")
		server.Must("HSET", harness.RedisOffsets, flowtest.Key, "")
		p.says(1, "backup")
		p.change(0, "restore", "--last-good")
		p.requireState(flowtest.Offset(300), whole)
		p.change(0, "undo")
		assert.Empty(t, server.Must("HGET", harness.RedisOffsets, flowtest.Key))
	})
	t.Run("a full server changes nothing", func(t *testing.T) {
		p := healthy(t)
		large := zipOf(t, flowtest.Offset(400), slices.Concat(first, slices.Repeat(flowtest.Record(200, strings.Repeat("x", 1<<20)), 20)))
		server.Must("CONFIG", "SET", "maxmemory", "12mb")
		defer server.Must("CONFIG", "SET", "maxmemory", "0")
		assert.Regexp(t, "(?s)OOM.*the state is as it was", p.change(1, "restore", "--from", large))
		p.requireState(flowtest.Offset(300), both)
	})
	t.Run("the API", func(t *testing.T) {
		p := healthy(t)
		address := fmt.Sprint("127.0.0.1:", harness.FreePort(t))
		harness.WriteFile(t, p.Config, bytes.Replace(harness.ReadFile(t, p.Config), []byte(`listen = ""`), fmt.Appendf(nil, "listen = %q", address), 1))
		daemon := p.Daemon()
		daemon.Await("its start", func() error { return unless(strings.Contains(daemon.Log(), "daemon started"), "it is not logged") })
		call := func(method, path, body string) (reply []byte) {
			request, err := http.NewRequestWithContext(t.Context(), method, "http://"+address+"/api/v1/flows/"+name+path, strings.NewReader(body))
			require.NoError(t, err)
			request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(string(harness.ReadFile(t, filepath.Join(p.StateDir(), "token")))))
			request.Header.Set("Content-Type", "application/json")
			response, err := http.DefaultClient.Do(request)
			require.NoError(t, err)
			defer response.Body.Close()
			reply, err = io.ReadAll(response.Body)
			require.NoError(t, err)
			require.Equal(t, http.StatusOK, response.StatusCode, "%s", reply)
			require.NotContains(t, string(reply), "s3cret")
			return reply
		}
		assert.Contains(t, string(call(http.MethodGet, "", "")), harness.RedisHistory)
		const edit = `{"action":"edit","set":["pos=150"],"trim_history":true`
		var plan struct{ ID string }
		require.NoError(t, json.Unmarshal(call(http.MethodPost, "/plans", edit+"}"), &plan))
		call(http.MethodPost, "/changes", edit+`,"plan_id":"`+plan.ID+`"}`)
		p.requireState(flowtest.Offset(150), first)
	})
	t.Run("the console", func(t *testing.T) { testConsole(newPipeline(t, store, store), true) })
	t.Run("an idle flow's history is not read again", func(t *testing.T) {
		p := healthy(t, `schedule = "@every 1s"`)
		calls := func(command string) (n int) {
			stats := server.InfoMap(t.Context(), "commandstats").Val()["Commandstats"]["cmdstat_"+command]
			_, _ = fmt.Sscanf(stats, "calls=%d", &n)
			return n
		}
		daemon := p.Daemon()
		awaitPolls := func(more int) {
			until := calls("hgetall") + more
			daemon.Await("polls", func() error { return unless(calls("hgetall") >= until, "there are too few") })
		}
		awaitPolls(20)
		before := calls("xrange")
		awaitPolls(20)
		assert.Equal(t, before, calls("xrange"))

		server.Must("DEL", harness.RedisHistory)
		daemon.Await("the break", func() error { return unless(strings.Contains(daemon.Log(), "history-shrank"), "it is not logged") })
		assert.NotContains(t, daemon.Log(), "s3cret")
	})
}

func unless(ok bool, otherwise string) error {
	if ok {
		return nil
	}
	return errors.New(otherwise)
}
