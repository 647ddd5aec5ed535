//go:build e2e

package monitoring

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/internal/flow/flowtest"
	"github.com/cdckeep/cdckeep/test/harness"
)

const config = `state_dir = %[1]q
listen = %[2]q
webhook = "%[3]s/hook/s3cret"
heartbeat = "%[3]s/beat/s3cret"

[flows.orders]
schedule = "@every 1s"
offset = %[4]q
history = %[5]q
`

type event struct {
	Format                            int
	Event, Flow, Host, Previous, Text string
	Time                              time.Time
	Problem                           struct{ Code, Message, Next string }
}

// A site is a daemon with one flow, and the receiver of its webhook and heartbeat.
type site struct {
	t              *testing.T
	keep           *harness.Cdckeep
	daemon         *harness.Process
	offset, listen string

	events chan event
	beats  atomic.Int32
	down   atomic.Bool // the receiver fails the next event
}

func newSite(t *testing.T) *site {
	dir := t.TempDir()
	s := &site{
		t: t, keep: harness.NewCdckeep(t), events: make(chan event, 100),
		offset: filepath.Join(dir, "offset.dat"), listen: fmt.Sprint("127.0.0.1:", harness.FreePort(t)),
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /beat/s3cret", func(http.ResponseWriter, *http.Request) { s.beats.Add(1) })
	mux.HandleFunc("POST /hook/s3cret", func(w http.ResponseWriter, r *http.Request) {
		var e event
		if s.down.Swap(false) {
			http.Error(w, r.RequestURI, http.StatusServiceUnavailable)
		} else if assert.NoError(t, json.NewDecoder(r.Body).Decode(&e)) {
			s.events <- e
		}
	})
	receiver := httptest.NewServer(mux)
	t.Cleanup(receiver.Close)

	history := filepath.Join(dir, "history.dat")
	harness.WriteFile(t, s.offset, flowtest.Offset(100))
	harness.WriteFile(t, history, flowtest.Record(4, "CREATE TABLE orders (id INT)"))
	harness.WriteFile(t, s.keep.Config, fmt.Appendf(nil, config, filepath.Join(dir, "state"), s.listen, receiver.URL, s.offset, history))
	s.daemon = s.keep.Daemon()
	s.awaitSeries(`cdckeep_flow_ok{flow="orders"} 1`)
	return s
}

// awaitSeries returns the first scrape that has a line.
func (s *site) awaitSeries(line string) (scrape string) {
	s.t.Helper()
	s.daemon.Await(line, func() error {
		response, err := http.Get("http://" + s.listen + "/metrics")
		if err != nil {
			return err
		}
		defer response.Body.Close()
		require.Equal(s.t, http.StatusOK, response.StatusCode)
		body, err := io.ReadAll(response.Body)
		if scrape = string(body); !strings.Contains(scrape, "\n"+line+"\n") {
			return fmt.Errorf("the metrics are:\n%s", scrape)
		}
		return err
	})
	return scrape
}

func (s *site) nextEvent() (e event) {
	s.t.Helper()
	s.daemon.Await("a webhook", func() error {
		select {
		case e = <-s.events:
			return nil
		default:
			return errors.New("none came")
		}
	})
	return e
}

func TestFailureAndRecovery(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.awaitSeries(`cdckeep_flow_guard_state{flow="orders",state="unknown"} 1`)
	s.awaitSeries(`cdckeep_notification_requests_total{channel="heartbeat"} 1`)
	assert.EqualValues(t, 1, s.beats.Load())

	s.down.Store(true)
	require.NoError(t, os.Rename(s.offset, s.offset+".away"))
	failure := s.nextEvent()
	if failure.Problem.Code == "offset-missing" { // until the daemon is sure that it is a break
		failure = s.nextEvent()
	}
	host, err := os.Hostname()
	require.NoError(t, err)
	assert.Equal(t, []any{1, "failure", "orders", host, "break"},
		[]any{failure.Format, failure.Event, failure.Flow, failure.Host, failure.Problem.Code})
	assert.WithinDuration(t, time.Now(), failure.Time, time.Minute)
	assert.Contains(t, failure.Text, "orders needs attention: "+failure.Problem.Message)

	s.keep.Expect(3, "gate", "orders")
	assert.Equal(t, "gate", s.nextEvent().Event)
	s.awaitSeries(`cdckeep_flow_gate_decision{decision="blocked",flow="orders"} 1`)
	scrape := s.awaitSeries(`cdckeep_webhook_pending_events 0`)
	assert.Contains(t, scrape, `cdckeep_flow_problem{code="offset-missing",flow="orders"} 1`)
	promtool(t, scrape, "check", "metrics")
	served := slices.Concat(matches(t, `# TYPE (cdckeep_\w+)`, scrape), sourceMetrics, lagMetrics)
	assert.Subset(t, served, matches(t, `(cdckeep_\w+)`, read(t, rules)))
	assert.ElementsMatch(t, served, matches(t, "(?m)(?:^\\||,) `(cdckeep_\\w+)", read(t, manual)))

	s.daemon.Stop()
	assert.Contains(t, s.daemon.Log(), "503 Service Unavailable")
	assert.NotContains(t, s.daemon.Log()+scrape, "s3cret")

	require.NoError(t, os.Rename(s.offset+".away", s.offset))
	s.keep.Must("ack", "orders", "--reason", "the file is back")
	s.keep.Must("backup")
	s.daemon = s.keep.Daemon()
	recovery := s.nextEvent()
	assert.Equal(t, []string{"recovery", "orders", "break"}, []string{recovery.Event, recovery.Flow, recovery.Previous})
}

func TestBadConfigAndRecovery(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	good := read(t, s.keep.Config)

	harness.WriteFile(t, s.keep.Config, []byte(good+"shedule = 1\n"))
	s.daemon.Signal(syscall.SIGHUP)
	failure := s.nextEvent()
	assert.Equal(t, "failure", failure.Event)
	assert.Empty(t, failure.Flow)
	assert.Contains(t, failure.Text, "shedule")
	s.awaitSeries("cdckeep_config_last_reload_successful 0")

	harness.WriteFile(t, s.keep.Config, []byte(good))
	s.daemon.Signal(syscall.SIGHUP)
	assert.Equal(t, "recovery", s.nextEvent().Event)
	s.awaitSeries("cdckeep_config_last_reload_successful 1")
}

func TestADeadConnectorAndItsReturn(t *testing.T) {
	t.Parallel()
	s, pidFile := newSite(t), filepath.Join(t.TempDir(), "connector.pid")
	start := func() *exec.Cmd {
		connector := exec.CommandContext(t.Context(), "sleep", "600")
		require.NoError(t, connector.Start())
		harness.WriteFile(t, pidFile, fmt.Append(nil, connector.Process.Pid))
		return connector
	}
	connector := start()
	harness.WriteFile(t, s.keep.Config, fmt.Appendf(harness.ReadFile(t, s.keep.Config), "expect_running = true\nguard = { pid_file = %q }\n", pidFile))
	s.daemon.Signal(syscall.SIGHUP)
	s.awaitSeries(`cdckeep_flow_guard_state{flow="orders",state="running"} 1`)
	s.keep.Must("status")

	require.NoError(t, connector.Process.Kill())
	require.Error(t, connector.Wait())
	assert.Equal(t, "connector-stopped", s.nextEvent().Problem.Code)
	s.awaitSeries(`cdckeep_flow_problem{code="connector-stopped",flow="orders"} 1`)
	s.keep.Expect(1, "status")

	start()
	recovery := s.nextEvent()
	assert.Equal(t, []string{"recovery", "connector-stopped"}, []string{recovery.Event, recovery.Previous})
}
