package api

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/token"
)

const (
	// workLimit bounds one request, and then one download; a history can be gigabytes.
	workLimit  = 30 * time.Minute
	replyLimit = time.Minute
)

// A download is a stored file, to be sent as it is.
type download struct{ flow.Blob }

// A partial is the result of a request that has written something, and has met an error too.
type partial struct {
	result any
	err    error
}

// MarshalJSON adds "error" to the members of the result.
func (p partial) MarshalJSON() ([]byte, error) {
	members := map[string]json.RawMessage{}
	for _, part := range []any{p.result, errorReply(problem.From(p.err))} {
		text, err := json.Marshal(part)
		if err = cmp.Or(err, json.Unmarshal(text, &members)); err != nil {
			return nil, err
		}
	}
	return json.Marshal(members)
}

func (e route) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if holder := holderOf(r); holder.Role != token.Operator && !e.viewers {
		writeError(w, http.StatusForbidden, errViewer(holder))
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), workLimit)
	defer cancel()
	r = r.WithContext(ctx)
	if e.upload {
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(workLimit)) // else the server's stands
	} else {
		r.Body = http.MaxBytesReader(w, r.Body, maxBody)
	}

	result, err := e.endpoint(r)
	if failure := problem.From(err); failure != nil {
		writeError(w, statusOf(failure), failure)
		return
	}
	switch result := result.(type) {
	case download:
		writeDownload(w, result)
	case array:
		writeArray(w, result)
	case partial:
		writeJSON(w, http.StatusMultiStatus, result)
	default:
		writeJSON(w, http.StatusOK, result)
	}
}

func statusOf(failure *problem.Error) int {
	switch {
	case failure.Code == "request-too-large":
		return http.StatusRequestEntityTooLarge
	case strings.HasSuffix(failure.Code, "-not-found"):
		return http.StatusNotFound
	case failure.Kind == problem.Usage:
		return http.StatusBadRequest
	case failure.Kind == problem.Refused:
		return http.StatusConflict
	case strings.HasSuffix(failure.Code, "failed"), strings.HasSuffix(failure.Code, "-unreadable"),
		failure.Code == "panic", failure.Code == "timed-out", failure.Code == "not-answering", failure.Code == "interrupted":
		return http.StatusInternalServerError
	}
	return http.StatusUnprocessableEntity
}

func writeError(w http.ResponseWriter, status int, failure *problem.Error) {
	writeJSON(w, status, errorReply(failure))
}

func errorReply(failure *problem.Error) map[string]*problem.Error {
	return map[string]*problem.Error{"error": forClient(failure)}
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	begin(w, "application/json", replyLimit)
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // the client has gone
}

func writeDownload(w http.ResponseWriter, file download) {
	defer file.Close()
	begin(w, "application/zip", workLimit)
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": file.Stat().Name}))
	w.Header().Set("Content-Length", strconv.FormatInt(file.Stat().Size, 10))
	_, _ = io.Copy(w, io.NewSectionReader(file, 0, file.Stat().Size)) // the client sees a short body
}

func begin(w http.ResponseWriter, contentType string, limit time.Duration) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(limit))
	header := w.Header()
	header.Set("Content-Type", contentType)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'")
	header.Set("Cache-Control", "no-store")
}
