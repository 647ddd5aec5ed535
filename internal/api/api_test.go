package api

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/cdckeep/cdckeep/config"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/flow/flowtest"
	"github.com/cdckeep/cdckeep/internal/service"
	"github.com/cdckeep/cdckeep/internal/wire"
)

type client struct {
	t       *testing.T
	handler http.Handler
	token   string
}

func newClient(t *testing.T, flows ...*flow.Flow) client {
	fleet := wire.Fleet(&config.Config{StateDir: string(flows[0].Home.Dir)})
	fleet.Flows = flows
	shared, err := fleet.StateDir.Token()
	require.NoError(t, err)
	return client{t, KnownHost([]string{"cdc.internal"}, New(t.Context(), service.New(2), func() *flow.Fleet { return fleet }, func(string) {}, slog.New(slog.DiscardHandler))), shared}
}

// call sends the token, unless the alternating header names and values replace it.
func (c client) call(route, body string, headers ...string) *httptest.ResponseRecorder {
	method, path, _ := strings.Cut(route, " ")
	request := httptest.NewRequestWithContext(c.t.Context(), method, "http://127.0.0.1:8473"+Prefix+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+c.token)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	if host := request.Header.Get("Host"); host != "" {
		request.Host = host
	}
	reply := httptest.NewRecorder()
	c.handler.ServeHTTP(reply, request)
	return reply
}

func (c client) decode(into any, route, body string) {
	c.t.Helper()
	reply := c.call(route, body)
	require.Equal(c.t, http.StatusOK, reply.Code, reply.Body)
	require.NoError(c.t, json.Unmarshal(reply.Body.Bytes(), into))
}

func (c client) member(name, route, body string) string {
	c.t.Helper()
	var members map[string]any
	c.decode(&members, route, body)
	return fmt.Sprint(members[name])
}

// planned returns the body that applies a request's plan.
func (c client) planned(members string) string {
	c.t.Helper()
	return fmt.Sprintf(`{%s,"plan_id":%q}`, members, c.member("id", "POST /flows/orders/plans", "{"+members+"}"))
}

func TestEveryRouteChecksTheTokenTheOriginAndTheHost(t *testing.T) {
	c := newClient(t, flowtest.New(t))
	for pattern := range (server{}).routes() {
		route := strings.NewReplacer("{kind}", "flows", "{name}", "orders", "{backup}", "a.zip").Replace(pattern)
		for _, tc := range []struct {
			header, value string
			want          int
		}{
			{"Authorization", "", 401},
			{"Authorization", "Bearer ", 401},
			{"Authorization", "Bearer " + c.token[1:], 401},
			{"Origin", "http://127.0.0.1:9999", 403},
			{"Origin", "null", 403},
			{"Sec-Fetch-Site", "cross-site", 403},
			{"Host", "rebound.example:8473", 403},
		} {
			assert.Equal(t, tc.want, c.call(route, "", tc.header, tc.value).Code, "%s with %s: %s", route, tc.header, tc.value)
		}
	}
	for _, host := range []string{"localhost:8473", "[::1]:8473", "CDC.internal"} {
		assert.Equal(t, 200, c.call("GET /flows/orders", "", "Host", host, "Origin", "http://"+host).Code, host)
	}
}

func TestAChangeIsAppliedOnlyToTheStateThatWasPlanned(t *testing.T) {
	f := flowtest.New(t)
	c := newClient(t, f)
	const edit = `"action":"edit","position":"{\"file\":\"bin.000001\",\"pos\":9007199254740993}"`
	want := flowtest.Offset(9007199254740993)

	body := c.planned(edit)
	flowtest.Write(t, f.Offset, flowtest.Offset(101))
	assert.Equal(t, 409, c.call("POST /flows/orders/changes", body).Code, "the state has moved")

	body = c.planned(edit)
	assert.Equal(t, 409, c.call("POST /flows/orders/changes", strings.Replace(body, "993", "994", 1)).Code, "another target than the plan's")
	assert.Equal(t, 400, c.call("POST /flows/orders/changes", "{"+edit+"}").Code, "no plan")
	f.Guard = flowtest.Guard(flow.Running)
	assumed := strings.Replace(body, "{", `{"assume_stopped":true,`, 1)
	assert.Equal(t, 409, c.call("POST /flows/orders/changes", assumed).Code, "running")
	f.Guard = flowtest.Guard(flow.Unknown)
	assert.Equal(t, 409, c.call("POST /flows/orders/changes", body).Code, "unknown")
	assert.Equal(t, string(flowtest.Offset(101)), flowtest.Files(t, f)["offset.dat"])

	assert.FileExists(t, c.member("standard_backup", "POST /flows/orders/changes", assumed))
	assert.Equal(t, string(want), flowtest.Files(t, f)["offset.dat"])
	assert.Equal(t, 409, c.call("POST /flows/orders/changes", assumed).Code, "sent twice")
	assert.Contains(t, c.call("GET /flows/orders/log", "").Body.String(), `"who":"API client at 192.0.2.1"`)
}

func TestBackupsCanBeTakenPinnedAndDownloaded(t *testing.T) {
	f := flowtest.New(t)
	c := newClient(t, f)
	name := c.member("name", "POST /flows/orders/backups", "")
	assert.Contains(t, c.call("PUT /flows/orders/backups/"+name+"/pin", `{"label":"upgrade"}`).Body.String(), `"pinned":true`)
	assert.Contains(t, c.call("DELETE /flows/orders/backups/"+name+"/pin", "").Body.String(), `"pinned":false`)

	const awkward = "a\"\r\nX-Injected: <b>.zip"
	require.NoError(t, os.Rename(f.Destinations[0].Location(name), f.Destinations[0].Location(awkward)))
	stored, err := os.ReadFile(f.Destinations[0].Location(awkward))
	require.NoError(t, err)
	reply := c.call("GET /flows/orders/backups/"+url.PathEscape(awkward), "")
	assert.Equal(t, stored, reply.Body.Bytes())
	assert.NotContains(t, reply.Header().Get("Content-Disposition"), "\n")

	assert.Equal(t, 404, c.call("GET /flows/orders/backups/"+url.PathEscape("../../state/installation"), "").Code)
}

func TestBodiesAsPeopleSaveThem(t *testing.T) {
	c := newClient(t, flowtest.New(t))
	const route, body = "POST /flows/orders/plans", "{\r\n\t\"action\": \"edit\", \"set\": [\"pos=7\"]}\r\n"
	want := c.member("id", route, `{"action":"edit","set":["pos=7"]}`)
	for _, saved := range []encoding.Encoding{unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)} {
		encoded, err := saved.NewEncoder().String(body)
		require.NoError(t, err)
		assert.Equal(t, want, c.member("id", route, encoded))
	}
	for body, cause := range map[string]string{
		`{“action”:“reset”}`:     "column 2: invalid JSON: “ is a curly quote",
		`'{"action":"reset"}'`:   "inside quotes",
		strings.Repeat("[", 999): "128 levels",
	} {
		reply := c.call(route, body)
		assert.Equal(t, http.StatusBadRequest, reply.Code)
		assert.Contains(t, reply.Body.String(), cause)
	}
}

func TestBadRequests(t *testing.T) {
	c := newClient(t, flowtest.New(t))
	for body, want := range map[string]int{
		``:                                             400,
		`{"action":"reset"} {}`:                        400,
		`{"action":"reset","entyr":"1"}`:               400,
		`{"action":"reset","backup":"a.zip"}`:          400,
		`{"action":"edit","position":{"a":1}}`:         400,
		`{"action":"edit","position":"{"}`:             422,
		`{"action":"restore","backup":"a"}`:            404,
		`{"action":"edit","set":["pos=1"],"was":"{}"}`: 409,
		`{"action":"edit","position":"` + strings.Repeat(" ", maxBody): 413,
	} {
		reply := c.call("POST /flows/orders/plans", body)
		assert.Equal(t, want, reply.Code, "%.60s", body)
		assert.Contains(t, reply.Body.String(), `"next":"`)
	}
	assert.Equal(t, 404, c.call("GET /flows/nobody", "").Code)
	assert.Equal(t, 404, c.call("GET /things/orders", "").Code)
}

func TestTheNextTransactionsAreListedAndTheFirstIsSkipped(t *testing.T) {
	f := flowtest.New(t)
	c := newClient(t, f)
	assert.Contains(t, c.call("POST /flows/orders/next", "").Body.String(), "next-unsupported")

	f.Source = &flowtest.Source{Newest: 300}
	flowtest.Write(t, f.Offset, flowtest.Offset(100))
	assert.Regexp(t, `position:bin.000001:100 .*position:bin.000001:200 `, c.member("transactions", "POST /flows/orders/next", `{"count":5}`))
	body := c.planned(`"action":"edit","to":"next"`)
	assert.Equal(t, 200, c.call("POST /flows/orders/changes", body).Code)
	assert.Equal(t, 409, c.call("POST /flows/orders/changes", body).Code, "a request that is sent twice")
	assert.Equal(t, string(flowtest.Offset(200)), flowtest.Files(t, f)["offset.dat"])
}
