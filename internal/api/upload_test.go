package api

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/internal/flow/flowtest"
)

func (c client) upload(body io.Reader, length int64) *httptest.ResponseRecorder {
	request := httptest.NewRequestWithContext(c.t.Context(), http.MethodPost, "http://127.0.0.1"+Prefix+"/uploads", body)
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.ContentLength = length
	reply := httptest.NewRecorder()
	c.handler.ServeHTTP(reply, request)
	return reply
}

func TestAnUploadIsRestored(t *testing.T) {
	f := flowtest.New(t)
	c := newClient(t, f)
	id := c.member("id", "POST /uploads?name=rescued.dat", string(flowtest.Offset(700)))
	restore := fmt.Sprintf(`"action":"restore","upload":%q`, id)
	c.member("id", "POST /flows/orders/changes", c.planned(restore))
	assert.Equal(t, string(flowtest.Offset(700)), flowtest.Files(t, f)["offset.dat"])
	assert.Contains(t, c.call("GET /flows/orders/log", "").Body.String(), "rescued.dat")

	assert.Equal(t, 400, c.call("POST /uploads?name=../token", "x").Code)
	for _, id := range []string{"..", "../flows/orders", "abc"} {
		assert.Contains(t, c.call("POST /flows/orders/plans", fmt.Sprintf(`{"action":"restore","upload":%q}`, id)).Body.String(), "upload-not-found")
	}
	assert.Contains(t, newClient(t, f).call("POST /flows/orders/plans", "{"+restore+"}").Body.String(), "upload-not-found", "after a restart")
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) { return len(p), nil }

func TestAnUploadStreamsAndOneThatFailsLeavesNothing(t *testing.T) {
	f := flowtest.New(t)
	c := newClient(t, f)
	reply := c.upload(zeros{}, maxUpload+1)
	assert.Equal(t, http.StatusRequestEntityTooLarge, reply.Code)
	assert.Contains(t, reply.Body.String(), "the file is larger than")
	assert.Contains(t, c.upload(io.MultiReader(strings.NewReader("PK"), iotest.ErrReader(io.ErrUnexpectedEOF)), 100).Body.String(), "did not arrive whole")
	left, err := os.ReadDir(f.Home.Dir.Uploads())
	require.NoError(t, err)
	assert.Empty(t, left)

	const size = 64 << 20
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	assert.Contains(t, c.upload(io.LimitReader(zeros{}, size), -1).Body.String(), fmt.Sprintf(`"size":%d`, size))
	runtime.ReadMemStats(&after)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(size/8))
}
