//go:build e2e && soak

package soak

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/test/harness"
)

// A site is a host with its flows, its daemon and a share that comes and goes.
type site struct {
	t       *testing.T
	keep    *harness.Cdckeep
	daemon  *harness.Process
	writers []*writer
	tally   tally
	// explained are the codes of the errors that the load and the faults give rise to.
	explained []string

	address, token string
	immortal       atomic.Bool // no kill is to come, so every request must be answered

	// nas is a link, to the share on another file system or else to the bare folder that an unmount leaves.
	nas, share, bare string
	mounted          bool
}

func newSite(t *testing.T) *site {
	root := t.TempDir()
	share, err := os.MkdirTemp("/dev/shm", "cdckeep-soak-") //nolint:usetesting // it must be on another device
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(share)) })
	s := &site{
		t: t, keep: harness.NewCdckeep(t), address: fmt.Sprint("127.0.0.1:", harness.FreePort(t)),
		nas: filepath.Join(root, "nas"), share: share, bare: t.TempDir(),
		explained: []string{"break", "offset-damaged", "offset-invalid", "offset-unsettled", "went-backward", "destination-failed", "not-mounted", "backup-invalid", "config"},
	}
	for i := range flowCount {
		w, err := newWriter(filepath.Join(root, fmt.Sprint("tenant", i%40)), fmt.Sprintf("flow%03d", i), &s.tally)
		require.NoError(t, err)
		s.writers = append(s.writers, w)
	}
	s.mount(true)
	harness.WriteFile(t, s.keep.Config, s.config(s.writers, 4))
	return s
}

func (s *site) config(writers []*writer, concurrency int) []byte {
	text := fmt.Appendf(nil, `state_dir = %q
listen = %q
concurrency = %d
prune_schedule = "@every 20s"
verify_schedule = "@every 45s"

[destinations.nas]
url = %q

[defaults]
schedule = "@every 10s"
destinations = ["local", "nas"]
retention = { keep_last = %d }
timeline_keep = "5m"
`, s.keep.StateDir(), s.address, concurrency, s.nas, keepLast)
	for _, w := range writers {
		text = fmt.Appendf(text, "\n[flows.%s]\noffset = %q\nhistory = %q\n", w.name, w.offsetPath, w.historyPath)
	}
	return text
}

func (s *site) start() {
	s.daemon = s.keep.Daemon()
	s.daemon.Await("the daemon to start", func() error {
		if !strings.Contains(s.daemon.Log(), "daemon started") {
			return fmt.Errorf("it has logged %q", s.daemon.Log())
		}
		return nil
	})
	if s.token == "" {
		s.token = strings.TrimSpace(string(harness.ReadFile(s.t, filepath.Join(s.keep.StateDir(), "token"))))
	}
}

// disturb reloads the config and takes the share away, again and again. It leaves both in order.
func (s *site) disturb(length time.Duration, crash func()) {
	type trouble struct {
		do    func()
		every time.Duration
		next  time.Time
	}
	troubles := []*trouble{{do: s.reload, every: 6 * time.Second}, {do: func() { s.mount(!s.mounted) }, every: 20 * time.Second}}
	if crash != nil {
		troubles = append(troubles, &trouble{do: crash, every: 20 * time.Second})
	}
	for end := time.Now().Add(length); time.Now().Before(end); time.Sleep(10 * time.Millisecond) {
		for _, trouble := range troubles {
			if time.Now().After(trouble.next) {
				trouble.do()
				trouble.next = time.Now().Add(about(trouble.every))
			}
		}
		if s.t.Failed() {
			s.t.FailNow()
		}
	}
	s.mount(true)
	s.replaceConfig(s.config(s.writers, 4))
}

func (s *site) crash() {
	s.daemon.Kill()
	s.tally.add(kills, 1)
	s.readLog()
	s.replaceConfig(s.config(s.writers, 4)) // it would not start on a bad one
	s.start()
}

// reload goes round the ways in which people change a config.
func (s *site) reload() {
	const configEdits = "faults: edits of the config"
	switch s.tally.add(configEdits, 1); s.tally.of(configEdits) % 4 {
	case 1:
		s.replaceConfig(s.config(s.writers[:flowCount-10], 6))
	case 2:
		harness.WriteFile(s.t, s.keep.Config, append(s.config(s.writers, 4), "shedule = 5\n"...))
	case 3:
		harness.WriteFile(s.t, s.keep.Config, s.config(s.writers, 4))
	default:
		s.daemon.Signal(syscall.SIGHUP)
	}
}

func (s *site) replaceConfig(text []byte) {
	harness.WriteFile(s.t, s.keep.Config+".new", text)
	require.NoError(s.t, os.Rename(s.keep.Config+".new", s.keep.Config))
}

func (s *site) mount(mounted bool) {
	target := s.share
	if s.mounted = mounted; !mounted {
		target = s.bare
		s.tally.add(outages, 1)
	}
	require.NoError(s.t, os.Symlink(target, s.nas+".new"))
	require.NoError(s.t, os.Rename(s.nas+".new", s.nas))
}

var errorCode = regexp.MustCompile(`level=ERROR .*?\bcode=(\S+)`)

// readLog takes in the log of a daemon that has ended.
func (s *site) readLog() {
	log := s.daemon.Log()
	s.tally.add(reloads, strings.Count(log, "config reloaded"))
	s.tally.add(refusedReloads, strings.Count(log, "config refused"))
	s.tally.add("daemon: backups taken", strings.Count(log, `msg="backed up"`))
	s.tally.add("daemon: verifications", strings.Count(log, "msg=verified"))
	for line := range strings.Lines(log) {
		if strings.Contains(line, "msg=gate ") { // whoever ran the gate has checked its decision
			continue
		}
		if code := errorCode.FindStringSubmatch(line); strings.Contains(line, "level=ERROR") && (code == nil || !slices.Contains(s.explained, code[1])) {
			s.t.Errorf("nothing explains this error: %s", line)
		}
	}
}
