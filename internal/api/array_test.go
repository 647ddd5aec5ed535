package api

import (
	"net/http"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/flow/flowtest"
)

func TestListingsTakeALimit(t *testing.T) {
	f := flowtest.New(t)
	f.Destinations = append(f.Destinations, flowtest.Folder("second", t.TempDir()))
	c := newClient(t, f)
	assert.JSONEq(t, "[]", c.call("GET /flows/orders/log", "").Body.String())
	for i, label := range []string{"a", "b", "c"} {
		flowtest.Write(t, f.Offset, flowtest.Offset(200+i))
		c.member("name", "POST /flows/orders/backups", `{"pin":"`+label+`"}`)
	}

	type entry struct{ Reason, Pin string }
	var log []entry
	c.decode(&log, "GET /flows/orders/log", "")
	assert.Len(t, log, 3)
	c.decode(&log, "GET /flows/orders/log?limit=2", "")
	assert.Equal(t, []entry{{Reason: "c"}, {Reason: "b"}}, log)
	var listing struct{ Backups []entry }
	c.decode(&listing, "GET /flows/orders/backups?limit=1", "")
	assert.Equal(t, []entry{{"manual", "c"}, {"manual", "c"}}, listing.Backups)
	for _, route := range []string{"log?limit=0", "backups?limit=many"} {
		assert.Equal(t, http.StatusBadRequest, c.call("GET /flows/orders/"+route, "").Code, route)
	}

	require.NoError(t, os.Mkdir(audit.Path(f.Home), 0o700))
	assert.Contains(t, c.call("GET /flows/orders/log", "").Body.String(), `{"error":{"code":"audit-unreadable"`)
}
