//go:build e2e

// Package gate tests `cdckeep gate` in front of real Debezium Server.
package gate

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/test/harness"
	"github.com/cdckeep/cdckeep/validate"
)

const (
	flow = "orders"
	// refused is the exit code of a gate that blocks.
	refused = 3
	// snapshotBegins is in the log of a connector that has begun a snapshot, even if no row has arrived yet.
	snapshotBegins = "Snapshot step 1"
)

// A source is a kind of database.
type source struct {
	name  string
	start func(testing.TB) *harness.Database
	url   string // %d is the port
}

var (
	mysql    = source{"mysql", harness.StartMySQL, "mysql://root@127.0.0.1:%d/"}
	postgres = source{"postgres", harness.StartPostgres, "postgres://postgres@127.0.0.1:%d/shop"}
)

func onEachSource(t *testing.T, test func(*testing.T, source)) {
	t.Helper()
	for _, s := range []source{mysql, postgres} {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			test(t, s)
		})
	}
}

// A pod is a gate, Debezium Server and the daemon. Only its database and its bucket outlive replace.
type pod struct {
	t         *testing.T
	db        *harness.Database
	connector *harness.Connector
	keep      *harness.Cdckeep
	number    int
}

func newPod(t *testing.T, s source, guard func(*harness.Connector) string) *pod {
	t.Helper()
	db, bucket := s.start(t), harness.StartMinIO(t)
	connector := harness.NewServerConnector(t, flow, db)
	keep := harness.NewCdckeep(t, connector.Flow(guard(connector))+fmt.Sprintf(`source = %q
schedule = "@every 2s"
destinations = ["bucket"]
[destinations.bucket]
url = "s3://%s"
endpoint = %q
access_key = "{env.BUCKET_KEY}"
secret_key = "{env.BUCKET_SECRET}"
`, fmt.Sprintf(s.url, db.Port), bucket.Bucket, bucket.Endpoint))
	keep.Env = []string{"BUCKET_KEY=" + bucket.AccessKey, "BUCKET_SECRET=" + bucket.SecretKey}
	p := &pod{t: t, db: db, connector: connector, keep: keep}
	p.replace()
	return p
}

// replace makes this a new pod: it has another host name, and no state, state_dir or standard backups.
func (p *pod) replace() {
	p.t.Helper()
	stateFolder := filepath.Dir(p.connector.Offset)
	require.NoError(p.t, os.RemoveAll(p.keep.StateDir()))
	require.NoError(p.t, os.RemoveAll(stateFolder))
	require.NoError(p.t, os.Mkdir(stateFolder, 0o755))
	p.number++
	p.keep.Host = fmt.Sprintf("pod-%d", p.number)
}

// gate runs the gate alone, as an init container does. It must come to this decision, and returns the code of any error.
func (p *pod) gate(decision string, flags ...string) string {
	p.t.Helper()
	code := 0
	if decision == "blocked" {
		code = refused
	}
	before := p.connector.State()
	result := p.keep.Expect(code, append([]string{"gate", flow, "--json"}, flags...)...)
	reason := p.requireDecision(decision, result.Stdout)
	if decision != "restored" && reason != "running" { // a running connector rewrites its offset itself
		require.Equal(p.t, before, p.connector.State(), "the gate changed the state")
	}
	return reason
}

// startBehindGate runs the gate as an entrypoint does. It must come to this decision, and become the connector.
func (p *pod) startBehindGate(decision string, flags ...string) *harness.Run {
	p.t.Helper()
	run := p.connector.StartBehindGate(p.keep, append(flags, "--json")...)
	run.Await("the gate to become the connector", func() error {
		program, err := os.Readlink(fmt.Sprintf("/proc/%d/exe", run.PID()))
		if filepath.Base(program) != "java" {
			return fmt.Errorf("it is %q (%v)", program, err) //nolint:errorlint // err may be nil.
		}
		return nil
	})
	_, object, _ := strings.Cut("\n"+run.Log(), "\n{")
	p.requireDecision(decision, "{"+object)
	return run
}

func (p *pod) requireDecision(decision, output string) (code string) {
	p.t.Helper()
	var answer struct {
		Flow, Decision, Reason string
		Error                  struct{ Code string }
	}
	require.NoError(p.t, json.NewDecoder(strings.NewReader(output)).Decode(&answer), output)
	require.Equal(p.t, flow, answer.Flow)
	require.Equal(p.t, decision, answer.Decision, output)
	require.NotEmpty(p.t, answer.Reason)
	return answer.Error.Code
}

func (p *pod) daemon() *harness.Process {
	p.t.Helper()
	daemon := p.keep.Daemon()
	daemon.Await("the daemon to start", func() error {
		if !strings.Contains(daemon.Log(), "daemon started") {
			return errors.New("its log does not say so")
		}
		return nil
	})
	return daemon
}

// terminate sends SIGTERM to a connector, and waits until it has stopped in good order.
func (p *pod) terminate(run *harness.Run) {
	p.t.Helper()
	run.Signal(syscall.SIGTERM)
	require.Equal(p.t, 128+int(syscall.SIGTERM), run.Wait())
	require.Contains(p.t, run.Log(), "Stopped FileOffsetBackingStore")
}

// A position holds the members of a MySQL or PostgreSQL position that these tests look at.
type position struct {
	Snapshot any    `json:"snapshot"`
	File     string `json:"file"`
	Pos      int64  `json:"pos"`
	LSN      int64  `json:"lsn"`
}

// saved returns the position in the offset file, which a running connector may be writing.
func (p *pod) saved() (at position, err error) {
	entries, err := validate.DecodeOffset([]byte(p.connector.State()[filepath.Base(p.connector.Offset)]))
	if err != nil {
		return at, err
	}
	if len(entries) != 1 {
		return at, fmt.Errorf("the offset holds %s", entries)
	}
	return at, json.Unmarshal(entries[0].Value, &at)
}

// deliver adds an order and waits until the connector has sent it and saved its position.
func (p *pod) deliver(run *harness.Run) {
	p.t.Helper()
	end := p.db.LogEnd()
	run.AwaitOrders(p.db.Insert(1))
	run.Await("the position to be saved", func() error {
		at, err := p.saved()
		if err == nil && (at.Snapshot != nil || !at.reaches(p.t, end)) {
			err = fmt.Errorf("it is %+v, and the log had reached %v", at, end)
		}
		return err
	})
}

// reaches compares with a Database's LogEnd. MySQL stays in one binlog in these tests.
func (at position) reaches(t *testing.T, end map[string]string) bool {
	t.Helper()
	var high, low int64
	if at.File != "" {
		_, err := fmt.Sscan(end["pos"], &low)
		require.NoError(t, err)
		return at.Pos > low // the snapshot may have ended at that very place, and a transaction begins after its GTID event
	}
	_, err := fmt.Sscanf(end["lsn"], "%X/%X", &high, &low)
	require.NoError(t, err)
	return at.LSN >= high<<32|low
}

// awaitSnapshot requires a run to read every order in a snapshot, and returns once it streams.
func (p *pod) awaitSnapshot(run *harness.Run) {
	p.t.Helper()
	existing := p.db.Orders()
	run.AwaitOrders(existing)
	require.ElementsMatch(p.t, existing, run.Snapshotted())
	require.Contains(p.t, run.Log(), snapshotBegins)
	p.deliver(run)
}

// awaitResumed requires a run to stream exactly these orders and take no snapshot.
func (p *pod) awaitResumed(run *harness.Run, want []int) {
	p.t.Helper()
	run.AwaitOrders(want[len(want)-1:]) // Rows come in order, so a gap fails now rather than by time-out.
	p.requireNoSnapshot(run)
	require.Equal(p.t, want, run.Streamed())
}

func (p *pod) requireNoSnapshot(run *harness.Run) {
	p.t.Helper()
	require.Empty(p.t, run.Snapshotted(), "orders were read in a snapshot")
	require.Zero(p.t, strings.Count(run.Log(), snapshotBegins), "snapshots that began")
}
