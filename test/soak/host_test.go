//go:build e2e && soak

package soak

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/test/harness"
)

// TestRepairs runs beside TestSoak, with a daemon of its own: it loses its state_dir, and so all that is not off the host.
func TestRepairs(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	h.start()
	load := newLoad(t)
	for _, p := range h.pipelines {
		load.repeat(time.Second, p.live)
	}

	// Only the first half has disasters, so that one process lives long enough to show growth.
	disasters := []func(){h.loseHost, h.crashServers, h.loseHost}
	for i, end := 0, time.Now().Add(*length/2); i < len(disasters) || time.Now().Before(end); i++ {
		h.wait(about(min(*length/8, time.Minute)))
		h.between(load, disasters[i%len(disasters)])
	}
	h.wait(*length / 10)
	before := h.footprintAtRest(load)
	h.wait(*length * 2 / 5)
	h.between(load, func() {})
	after := h.footprintAtRest(load)
	load.stop()
	// An idle connection to the bucket has a descriptor and two goroutines, and their number follows the busiest moment.
	assert.LessOrEqual(t, after["descriptors"], before["descriptors"]+idleConnections)
	assert.LessOrEqual(t, after["goroutines"], before["goroutines"]+2*idleConnections)
	assert.LessOrEqual(t, after["live heap, MiB"], before["live heap, MiB"]+4)

	h.audit()
	h.keep.Must("verify")
	h.keep.Must("status")
	h.daemon.Stop()
	h.readLog()
	for _, what := range []string{edits, resets, rewinds, refusals, statesLost, hostsLost, kills, decrypted} {
		assert.Positive(t, h.tally.of(what), "the run proves nothing without %s", what)
	}
	fmt.Printf("%d pipelines for %s\n%s\nAt rest:\n%s", len(h.pipelines), *length, &h.tally, after.table(before))
}

const idleConnections = 16

// A host is a site whose every destination is elsewhere.
type host struct {
	*site
	pipelines       []*pipeline
	minio           *harness.MinIO
	age, identity   string
	folder, scratch string
}

func newHost(t *testing.T) *host {
	root := t.TempDir()
	h := &host{
		site:  &site{t: t, keep: harness.NewCdckeep(t), address: fmt.Sprint("127.0.0.1:", harness.FreePort(t))},
		minio: harness.StartMinIO(t), age: harness.Program(t, "age", "age"),
		identity: filepath.Join(root, "age.key"), folder: t.TempDir(), scratch: filepath.Join(root, "opened.zip"),
	}
	h.explained = []string{"break", "offset-vanished", "offset-missing", "offset-damaged", "offset-invalid", "history-shrank", "history-missing", "awaiting-first-start", "destination-failed"}
	require.NoError(t, exec.Command(harness.Program(t, "age", "age-keygen"), "-o", h.identity).Run())
	h.keep.Env = []string{"BUCKET_SECRET=" + h.minio.SecretKey}

	encrypt := fmt.Sprintf("encrypt = { identity_file = %q }\n", h.identity)
	s3 := func(name string) string {
		return fmt.Sprintf("[destinations.%s]\nurl = 's3://%s/%[1]s'\nendpoint = %[3]q\nregion = 'us-east-1'\naccess_key = %q\nsecret_key = '{env.BUCKET_SECRET}'\n", name, h.minio.Bucket, h.minio.Endpoint, h.minio.AccessKey)
	}
	config := fmt.Sprintf("state_dir = %q\nlisten = %q\nprune_schedule = '@every 20s'\nverify_schedule = '@every 45s'\n", h.keep.StateDir(), h.address) +
		s3(bucket) + s3(secretBucket) + encrypt + fmt.Sprintf("[destinations.%s]\nurl = %q\n", secretFolder, h.folder) + encrypt +
		fmt.Sprintf("[defaults]\nschedule = '@every 10s'\nretention = { keep_last = %d, keep_standard = 4 }\ntimeline_keep = '5m'\n", keepLast)
	for i, destinations := range [][]string{{bucket}, {secretBucket}, {secretFolder}, {bucket, secretFolder}, {secretBucket, secretFolder}} {
		name := fmt.Sprint("pipeline", i)
		p := &pipeline{keep: h.keep, dir: filepath.Join(root, name), pidFile: filepath.Join(root, name+".pid"), destinations: destinations, lives: i, since: map[string]bool{}}
		var err error
		p.writer, err = newWriter(p.dir, name, &h.tally)
		require.NoError(t, err)
		list, err := json.Marshal(destinations)
		require.NoError(t, err)
		config += fmt.Sprintf("[flows.%s]\noffset = %q\nhistory = %q\nsidecars = [%q]\ndestinations = %s\nguard = { pid_file = %q }\n",
			name, p.offsetPath, p.historyPath, filepath.Join(p.dir, "*.snapshot"), list, p.pidFile)
		h.pipelines = append(h.pipelines, p)
	}
	harness.WriteFile(t, h.keep.Config, []byte(config))
	return h
}

func (h *host) wait(length time.Duration) {
	for end := time.Now().Add(length); time.Now().Before(end) && !h.t.Failed(); {
		time.Sleep(100 * time.Millisecond)
	}
	if h.t.Failed() {
		h.t.FailNow()
	}
}

// between audits the destinations and does something, while every connector is stopped.
func (h *host) between(l *load, do func()) {
	l.paused.Lock()
	defer l.paused.Unlock()
	h.audit()
	do()
}

func (h *host) audit() {
	for _, p := range h.pipelines {
		require.NoError(h.t, inOrder(p.running(p.stream, p.backUp), p.exits(0, "prune")))
		for _, destination := range p.destinations {
			require.NoError(h.t, h.auditDestination(p, destination))
		}
	}
}

func (h *host) kill() {
	h.daemon.Kill()
	h.tally.add(kills, 1)
	h.readLog()
}

func (h *host) crashServers() {
	h.kill()
	h.minio.Stop()
	h.minio.Start()
	h.start()
}

// loseHost takes the state_dir. One pipeline keeps its files, one has been reset on purpose, and the others lose theirs too.
func (h *host) loseHost() {
	turn := h.tally.of(hostsLost)
	kept, reset := h.pipelines[turn%len(h.pipelines)], h.pipelines[(turn+1)%len(h.pipelines)]
	require.NoError(h.t, reset.exits(0, "reset", "--yes")())
	h.kill()
	require.NoError(h.t, os.RemoveAll(h.keep.StateDir()))
	h.tally.add(hostsLost, 1)
	for _, p := range h.pipelines {
		if p != kept {
			require.NoError(h.t, p.loseFolder())
		}
	}

	h.token = ""
	if turn%2 == 0 { // the daemon may meet the loss before the gates do, or after
		h.start()
	} else {
		defer h.start()
	}
	for _, p := range h.pipelines {
		steps := []step{p.gate("blocked", "--first-start"), p.recover}
		switch p {
		case kept:
			steps = []step{p.gate("start", "--restore")}
		case reset:
			steps = []step{p.gate("first-start", "--restore"), p.holds(state{}, "after a reset"), p.exits(0, "restore", "--last-good", "--yes")}
		}
		require.NoError(h.t, inOrder(append(steps, p.holds(p.safe, "on the new host"))...))
	}
}
