package main

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/internal/api"
	"github.com/cdckeep/cdckeep/internal/backup"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/flow/flowtest"
	"github.com/cdckeep/cdckeep/internal/service"
	"github.com/cdckeep/cdckeep/internal/store/file"
	"github.com/cdckeep/cdckeep/internal/target"
)

// A request is one operation, as the command line and the API spell it.
type request struct {
	command, route, body string
	exit, status         int
}

// bothWays makes the request through each way in, on a new flow, and gives check all that was printed or answered.
func bothWays(t *testing.T, q request, prepare func(*flow.Flow), check func(t *testing.T, f *flow.Flow, output string)) {
	for way, send := range map[string]func(*testing.T, *flow.Fleet, request) string{"command line": byCommand, "API": byAPI} {
		t.Run(way, func(t *testing.T) {
			f := flowtest.New(t)
			prepare(f)
			check(t, f, send(t, &flow.Fleet{Flows: []*flow.Flow{f}, StateDir: f.Home.Dir, Resolver: &target.Resolver{}, Concurrency: 2}, q))
		})
	}
}

var backupName = regexp.MustCompile(`\bBACKUP\b`)

func withBackupName(t *testing.T, fleet *flow.Fleet, text string) string {
	return backupName.ReplaceAllStringFunc(text, func(string) string { return backup.List(t.Context(), fleet.Flows[0], backup.All).Backups[0].Name })
}

func byCommand(t *testing.T, fleet *flow.Fleet, q request) string {
	out, err := os.Create(filepath.Join(t.TempDir(), "out"))
	require.NoError(t, err)
	defer out.Close()
	a := newApp(out, out, out)
	a.fleet = fleet
	exit := a.execute(t.Context(), append(strings.Fields(withBackupName(t, fleet, q.command)), "--json"))
	text, err := os.ReadFile(out.Name())
	require.NoError(t, err)
	assert.Equal(t, q.exit, exit, string(text))
	return string(text)
}

var planID = regexp.MustCompile(`^\{"id":"([^"]+)"`)

func byAPI(t *testing.T, fleet *flow.Fleet, q request) string {
	token, err := fleet.StateDir.Token()
	require.NoError(t, err)
	handler := api.New(t.Context(), service.New(2), func() *flow.Fleet { return fleet }, func(string) {}, slog.New(slog.DiscardHandler))
	send := func(route, body string) *httptest.ResponseRecorder {
		method, path, _ := strings.Cut(route, " ")
		r := httptest.NewRequestWithContext(t.Context(), method, api.Prefix+"/flows/orders"+path, strings.NewReader(body))
		r.Header.Set("Authorization", "Bearer "+token)
		reply := httptest.NewRecorder()
		handler.ServeHTTP(reply, r)
		return reply
	}
	body, approval, approved := strings.Cut(q.body, " + ")
	if approved {
		id := planID.FindStringSubmatch(send("POST /plans", "{"+body+"}").Body.String())
		require.NotNil(t, id)
		body += "," + approval + `,"plan_id":"` + id[1] + `"`
	}
	reply := send(withBackupName(t, fleet, q.route), "{"+body+"}")
	assert.Equal(t, q.status, reply.Code, reply.Body)
	assert.NotContains(t, reply.Body.String(), " --", "a client has no flags")
	return reply.Body.String()
}

func says(patterns ...string) func(*testing.T, *flow.Flow, string) {
	return func(t *testing.T, _ *flow.Flow, output string) {
		for _, pattern := range patterns {
			assert.Regexp(t, pattern, output)
		}
	}
}

func backUp(t *testing.T, f *flow.Flow) {
	_, err := backup.Take(t.Context(), f, backup.Options{})
	require.NoError(t, err)
}

type guardFunc func() flow.Activity

func (g guardFunc) Status(context.Context) flow.GuardStatus { return flow.GuardStatus{State: g()} }

func TestABlankEntryIsRefused(t *testing.T) {
	bothWays(t, request{"reset orders --yes --entry=", "POST /plans", `"action":"reset","entry":""`, exitUsage, http.StatusBadRequest},
		func(*flow.Flow) {}, says("entry`? is blank"))
}

func addBrokenDestination(f *flow.Flow) {
	f.Destinations = append(f.Destinations, flowtest.Folder("standard", filepath.Join(f.Offset.Location(), "below-a-file")))
}

func TestWhatReachedOneOfTwoDestinationsIsReported(t *testing.T) {
	bothWays(t, request{"backup", "POST /backups", "", exitFailed, http.StatusMultiStatus},
		addBrokenDestination, says(`"locations":\["[^"]+\.zip"\]`, "below-a-file"))
	bothWays(t, request{"pin orders BACKUP", "PUT /backups/BACKUP/pin", "", exitFailed, http.StatusMultiStatus},
		func(f *flow.Flow) {
			backUp(t, f)
			addBrokenDestination(f)
		}, says(`"pinned":true`, "below-a-file"))
}

func TestARacedEditIsReportedAsWritten(t *testing.T) {
	bothWays(t, request{"edit orders --set pos=900 --yes", "POST /changes", `"action":"edit","set":["pos=900"] + "reason":""`, exitFailed, http.StatusMultiStatus},
		func(f *flow.Flow) {
			f.Guard = guardFunc(func() flow.Activity {
				if now, _ := os.ReadFile(f.Offset.Location()); string(now) == string(flowtest.Offset(900)) {
					return flow.Running
				}
				return flow.Stopped
			})
		}, says(`"applied":true`, `"id":"\w{10}"`, `"code":"raced"`))
}

// A connector records the calls that control it, and moves on as it stops.
type connector struct {
	flow  *flow.Flow
	calls []string
}

func (c *connector) Alterable(context.Context) error { return nil }

func (c *connector) PutBack(ctx context.Context, _ flow.GuardStatus) error { return c.Resume(ctx) }

func (c *connector) Stop(context.Context) error {
	c.calls = append(c.calls, "stop")
	return os.WriteFile(c.flow.Offset.Location(), flowtest.Offset(200), 0o600)
}

func (c *connector) Resume(context.Context) error {
	c.calls = append(c.calls, "resume")
	return nil
}

func TestAChangeStopsMovesToTheLatestAndResumes(t *testing.T) {
	var c *connector
	bothWays(t, request{"edit orders --to latest --stop --resume --yes", "POST /changes", `"action":"edit","to":"latest" + "stop":true,"resume":true`, 0, http.StatusOK},
		func(f *flow.Flow) {
			c = &connector{flow: f}
			f.Controller, f.Source = c, &flowtest.Source{Newest: 900}
			f.Guard = guardFunc(func() flow.Activity { return []flow.Activity{flow.Running, flow.Stopped, flow.Running}[len(c.calls)] })
		},
		func(t *testing.T, f *flow.Flow, output string) {
			assert.Equal(t, []string{"stop", "resume"}, c.calls)
			assert.Equal(t, string(flowtest.Offset(900)), flowtest.Files(t, f)["offset.dat"])
			assert.Contains(t, output, "bin.000001:200", "the plan is that of the stopped connector")
		})
}

func TestTheEndOfTheLogMayMoveAfterThePlan(t *testing.T) {
	bothWays(t, request{"edit orders --to latest --yes", "POST /changes", `"action":"edit","to":"latest" + "reason":""`, 0, http.StatusOK},
		func(f *flow.Flow) {
			source := &flowtest.Source{Newest: 900}
			source.Connect = func(context.Context) error {
				source.Newest += 100
				return nil
			}
			f.Source = source
		}, says(`"applied":true`))
}

type hungDestination struct{ flow.Destination }

func (hungDestination) Put(ctx context.Context, _ string, _ io.Reader) error {
	<-ctx.Done()
	return ctx.Err()
}

func TestABackupKeepsToTheFlowsTimeout(t *testing.T) {
	bothWays(t, request{"backup", "POST /backups", "", exitFailed, http.StatusInternalServerError},
		func(f *flow.Flow) {
			f.Timeout, f.Destinations[0].Destination = 200*time.Millisecond, hungDestination{f.Destinations[0].Destination}
		}, says("timeout of 200ms"))
}

func TestAListWarnsOfAnotherOffsetsBackups(t *testing.T) {
	bothWays(t, request{"list orders", "GET /backups", "", 0, http.StatusOK},
		func(f *flow.Flow) {
			backUp(t, f)
			f.Offset = file.Store(filepath.Join(t.TempDir(), "offset.dat"))
		}, says("which is not its offset"))
}

func TestAVerdictThatCannotBeSavedIsStillGiven(t *testing.T) {
	bothWays(t, request{"check orders", "POST /check", "", 0, http.StatusOK},
		func(f *flow.Flow) {
			f.Source = &flowtest.Source{Newest: 900}
			require.NoError(t, os.MkdirAll(f.Home.Path("check.json/in-the-way"), 0o700))
		}, says(`"verdict":"available"`, "status will not show this check"))
}

func TestANextStepIsData(t *testing.T) {
	bothWays(t, request{"reset orders --yes", "POST /changes", `"action":"reset" + "reason":""`, exitRefused, http.StatusConflict},
		func(f *flow.Flow) { f.Guard = flowtest.Guard(flow.Unknown) },
		says(`then add (--assume-stopped|.assume_stopped.)"`, `"steps":\[\{"options":\["assume_stopped"\],"text":"(--assume-stopped|.assume_stopped.)"\}\]`))
}

func TestStopIsOfferedOnlyWhereItWorks(t *testing.T) {
	bothWays(t, request{"reset orders --yes", "POST /changes", `"action":"reset" + "reason":""`, exitRefused, http.StatusConflict},
		func(f *flow.Flow) { f.Guard = flowtest.Guard(flow.Running) }, says(`"next":"stop it, then try again"}`))
}

func TestARefusedOptionIsNoNextStep(t *testing.T) {
	bothWays(t, request{"reset orders --yes --stop", "POST /changes", `"action":"reset" + "stop":true`, exitUsage, http.StatusBadRequest},
		func(*flow.Flow) {}, says(`"next":"stop and start this one yourself"}`))
}
