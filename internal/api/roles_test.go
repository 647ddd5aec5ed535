package api

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/flow/flowtest"
	"github.com/cdckeep/cdckeep/internal/token"
)

func (c client) as(f *flow.Flow, name string, role token.Role) client {
	var err error
	c.token, err = token.Add(f.Home.Dir, name, role)
	require.NoError(c.t, err)
	return c
}

func TestEveryDescribedRouteAsAViewerAsAnOperatorAndWithNoToken(t *testing.T) {
	f := flowtest.New(t)
	shared := newClient(t, f)
	viewer, operator := shared.as(f, "vera", token.Viewer), shared.as(f, "otto", token.Operator)
	name := operator.member("name", "POST /flows/orders/backups", "")
	fill := strings.NewReplacer("{kind}", "flows", "{name}", "orders", "{backup}", name, "{id}", "none")
	operator.member("id", "POST /flows/orders/changes", operator.planned(`"action":"edit","set":["pos=200"]`))

	for path, operations := range readDescription(t).Paths {
		for method, operation := range operations {
			if method == "parameters" {
				continue
			}
			route := strings.ToUpper(method) + " " + fill.Replace(path)
			mayLook := method == "get" && !strings.HasSuffix(path, "{backup}")
			assert.Equal(t, mayLook, operation.(map[string]any)["x-role"] == "viewer", "x-role of %s", route)

			assert.Equal(t, http.StatusUnauthorized, shared.call(route, "", "Authorization", "").Code, route)
			asViewer, asOperator := viewer.call(route, ""), operator.call(route, "")
			assert.NotContains(t, []int{http.StatusUnauthorized, http.StatusForbidden, http.StatusInternalServerError}, asOperator.Code, route)
			assert.NotContains(t, asOperator.Body.String(), "route-not-found", route)
			if mayLook {
				assert.Equal(t, asOperator.Code, asViewer.Code, route)
			} else {
				assert.Equal(t, http.StatusForbidden, asViewer.Code, route)
			}
		}
	}
}

func TestTheLogNamesWhoChangedPinnedAndAcknowledged(t *testing.T) {
	f := flowtest.New(t)
	shared := newClient(t, f)
	alice, bob := shared.as(f, "alice", token.Operator), shared.as(f, "bob", token.Operator)
	name := alice.member("name", "POST /flows/orders/backups", `{"pin":"first"}`)
	bob.call("DELETE /flows/orders/backups/"+name+"/pin", "")
	alice.member("id", "POST /flows/orders/changes", alice.planned(`"action":"edit","set":["pos=200"]`))
	flowtest.Write(t, f.Offset, flowtest.Offset(50))
	shared.call("POST /flows/orders/backups", "")
	bob.call("POST /flows/orders/ack", "")

	var log []struct{ Action, Who string }
	shared.decode(&log, "GET /flows/orders/log", "")
	assert.Equal(t, []struct{ Action, Who string }{
		{"ack", "bob (token, at 192.0.2.1)"}, {"edit", "alice (token, at 192.0.2.1)"}, {"unpin", "bob (token, at 192.0.2.1)"}, {"pin", "alice (token, at 192.0.2.1)"},
	}, log)
}

func TestATokenWorksAtOnceAndEndsWithinSecondsOfItsRemoval(t *testing.T) {
	f := flowtest.New(t)
	shared := newClient(t, f)
	assert.Equal(t, "operator", shared.member("role", "GET /me", ""))
	vera := shared.as(f, "vera", token.Viewer)
	assert.Equal(t, "vera", vera.member("name", "GET /me", ""))
	stored, err := os.ReadFile(filepath.Join(f.Home.Dir.Tokens(), "vera.json"))
	require.NoError(t, err)
	assert.NotContains(t, string(stored), strings.TrimPrefix(vera.token, "cdckeep_"))

	require.NoError(t, token.Remove(f.Home.Dir, "vera"))
	require.NoError(t, os.Remove(filepath.Join(string(f.Home.Dir), "token")))
	assert.Eventually(t, func() bool {
		return vera.call("GET /me", "").Code == http.StatusUnauthorized && shared.call("GET /me", "").Code == http.StatusUnauthorized
	}, 2*time.Second, 50*time.Millisecond)
	assert.Equal(t, http.StatusUnauthorized, shared.call("GET /me", "", "Authorization", "Bearer ").Code, "no shared token is not an empty one")
}
