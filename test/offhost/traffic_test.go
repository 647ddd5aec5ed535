//go:build e2e

package offhost

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/internal/flow/flowtest"
	"github.com/cdckeep/cdckeep/test/harness"
)

// A meter counts the bytes to and from a server, as they are on the wire.
type meter struct {
	address        string
	sent, received counter
}

type counter struct {
	atomic.Int64
	requests atomic.Int64 // of plain HTTP
}

func (c *counter) Write(p []byte) (int, error) {
	c.Add(int64(len(p)))
	c.requests.Add(int64(bytes.Count(p, []byte(" HTTP/1.1\r\n"))))
	return len(p), nil
}

func meterBefore(t *testing.T, server string) *meter {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	m := &meter{address: listener.Addr().String()}
	relay := func(to, from net.Conn, count *counter) {
		defer to.Close()
		_, _ = io.Copy(to, io.TeeReader(from, count))
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			if upstream, err := new(net.Dialer).DialContext(t.Context(), "tcp", server); err == nil {
				go relay(upstream, client, &m.sent)
				go relay(client, upstream, &m.received)
			}
		}
	}()
	return m
}

func (m *meter) during(do func()) (sent, received int64) {
	sent, received = m.sent.Load(), m.received.Load()
	do()
	return m.sent.Load() - sent, m.received.Load() - received
}

// largeHistory packs to about 8 MB, as a real one of 100 MB does.
func largeHistory(t *testing.T) string {
	var history []byte
	noise := make([]byte, 8000)
	for range 1000 {
		_, _ = rand.Read(noise)
		history = append(history, flowtest.Record(4, "CREATE TABLE t (id INT) COMMENT '"+base64.StdEncoding.EncodeToString(noise)+"'")...)
	}
	path := filepath.Join(t.TempDir(), "history.dat")
	harness.WriteFile(t, path, history)
	return path
}

func costsLittleTraffic(t *testing.T, s *site) { measureTraffic(t, s, "") }

func isSentOnceIfEncrypted(t *testing.T, s *site) {
	key := filepath.Join(t.TempDir(), "key")
	output(t, "age-keygen", "-o", key)
	measureTraffic(t, s, fmt.Sprintf("encrypt = { identity_file = %q }", key))
}

func measureTraffic(t *testing.T, s *site, encrypt string) {
	history := largeHistory(t)
	for destination, server := range map[string]string{"bucket": strings.TrimPrefix(s.minio.Endpoint, "http://"), "vault": s.ssh.Address} {
		m := meterBefore(t, server)
		config := strings.ReplaceAll(s.config(destination), server, m.address) + fmt.Sprintf("history = %q\nguard = { command = [\"sh\", \"-c\", \"exit 3\"] }\n", history)
		config = strings.ReplaceAll(config, "\nurl =", "\n"+encrypt+"\nurl =")
		keep := harness.NewCdckeep(t, config)
		backUpAt := func(pos int) (sent, received int64) {
			harness.WriteFile(t, s.offset, flowtest.Offset(pos))
			return m.during(func() { keep.Must("backup") })
		}
		zip, received := backUpAt(100)
		require.Greater(t, zip, int64(8e6))
		assert.Less(t, received, zip/20, "the first backup is not fetched back from %s", destination)

		sent, received := backUpAt(200)
		t.Logf("%s, only the offset moved: %d bytes sent and %d received, of a zip of about %d", destination, sent, received, zip)
		if destination == "bucket" && encrypt == "" {
			assert.Less(t, sent+received, zip/20)
			keep.Must("verify")
			// What the service copies is checked, so damage to the earlier zip is not handed on.
			damageNewest(t, s, keep)
			sent, _ = backUpAt(300)
			assert.Greater(t, sent, zip*9/10)
		} else {
			assert.Less(t, sent+received, zip*21/20)
		}

		want := harness.ReadFile(t, history)
		require.NoError(t, os.Remove(history))
		keep.Must("restore", "orders", "--last-good", "--yes")
		require.Equal(t, want, harness.ReadFile(t, history))
	}
}

func sendsLittleOfALongLog(t *testing.T, s *site) {
	server := strings.TrimPrefix(s.minio.Endpoint, "http://")
	m := meterBefore(t, server)
	config := strings.ReplaceAll(s.config("bucket"), server, m.address) + `guard = { command = ["sh", "-c", "exit 3"] }`
	keep := harness.NewCdckeep(t, config)
	s.save(t, 1)
	keep.Must("backup")
	const changes, reasonSize = 60, 100 << 10 // as long as the log of some 4,000 changes
	var sent, received int64
	for i := range changes {
		sent, received = m.during(func() {
			keep.Must("edit", "orders", "--set", fmt.Sprint("lsn=", 1000+i), "--reason", strings.Repeat("x", reasonSize), "--yes")
		})
	}
	t.Logf("the last change: %d bytes sent and %d received", sent, received)
	assert.Less(t, sent+received, int64(changes*reasonSize/10))
	assert.Equal(t, changes, strings.Count(harness.NewCdckeep(t, config).Must("log", "orders", "--json").Stdout, `"standard_backup"`), "on a new host")
}

func asksLittleWhenIdle(t *testing.T, s *site) {
	server := strings.TrimPrefix(s.minio.Endpoint, "http://")
	m := meterBefore(t, server)
	keep := harness.NewCdckeep(t, strings.ReplaceAll(s.config("bucket"), server, m.address))
	var requests []int64
	for pos := range 30 {
		harness.WriteFile(t, s.offset, flowtest.Offset(100+pos))
		keep.Must("backup", "--pin", "kept")
		if pos == 1 || pos == 29 {
			before := m.sent.requests.Load()
			assert.Contains(t, keep.Must("backup").Stdout, "unchanged")
			keep.Must("prune")
			requests = append(requests, m.sent.requests.Load()-before)
		}
	}
	t.Logf("an idle backup and a prune make %d requests", requests[1])
	assert.Equal(t, requests[0], requests[1], "with 2 backups and with 30")
	assert.Positive(t, requests[1])
	assert.LessOrEqual(t, requests[1], int64(8), "for the two commands")
}

func damageNewest(t *testing.T, s *site, keep *harness.Cdckeep) {
	key := strings.TrimPrefix(s.vault, "/") + "/orders/" + keep.Backups("orders", "automatic")[0].Name
	object, err := s.minio.Client.GetObject(t.Context(), s.minio.Bucket, key, minio.GetObjectOptions{})
	require.NoError(t, err)
	zip, err := io.ReadAll(object)
	require.NoError(t, err)
	zip[1<<20] ^= 1
	_, err = s.minio.Client.PutObject(t.Context(), s.minio.Bucket, key, bytes.NewReader(zip), int64(len(zip)), minio.PutObjectOptions{})
	require.NoError(t, err)
}
