package api

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/service"
	"github.com/cdckeep/cdckeep/internal/token"
)

type holderKey struct{}

func holderOf(r *http.Request) token.Holder {
	holder, _ := r.Context().Value(holderKey{}).(token.Holder)
	return holder
}

// actor names the token and the client. What the work tells goes to the request's job.
func actor(r *http.Request) service.Actor {
	peer, _, _ := net.SplitHostPort(r.RemoteAddr)
	name := "API client at " + peer
	if holder := holderOf(r); holder.Name != "" {
		name = holder.Name + " (token, at " + peer + ")"
	}
	return service.Actor{Name: name, Tell: func(message string) { updateJob(r, func(j *job) { j.Step = message }) }}
}

type callerReply struct {
	token.Holder
	MaxUpload int64 `json:"max_upload"`
}

func showCaller(r *http.Request) (any, error) { return callerReply{holderOf(r), maxUpload}, nil }

func errViewer(holder token.Holder) *problem.Error {
	return problem.Refuse("forbidden", "the token %s is a viewer's, which may only look", holder.Name).Then("use an operator's token")
}

func requireToken(tokens *token.Checker, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if holder, ok := tokens.Check(strings.TrimSpace(given)); ok && strings.EqualFold(scheme, "Bearer") {
			next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), holderKey{}, holder)))
			return
		}
		w.Header().Set("WWW-Authenticate", `Bearer realm="cdckeep"`)
		writeError(w, http.StatusUnauthorized, problem.Refuse("unauthorized", "the bearer token is missing or wrong").
			Then("send a token from cdckeep token add, or the content of STATE_DIR/token, as: Authorization: Bearer TOKEN"))
	})
}

// sameOrigin refuses what a browser sends for another site, reads included. Other clients send neither header.
func sameOrigin(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		site, origin := r.Header.Get("Sec-Fetch-Site"), r.Header.Get("Origin")
		foreign := site != "" && site != "same-origin" && site != "none"
		if origin != "" {
			from, err := url.Parse(origin)
			foreign = foreign || err != nil || !strings.EqualFold(from.Host, r.Host)
		}
		if foreign {
			writeError(w, http.StatusForbidden, problem.Refuse("foreign-origin", "the request comes from another origin").
				Then("use the page that this daemon serves; a proxy must pass the Host header on"))
			return
		}
		next.ServeHTTP(w, r)
	})
}

// KnownHost refuses a request addressed to a name that is not ours, which is
// how a hostile page would reach a loopback port by rebinding its own name.
// An IP address cannot be rebound.
func KnownHost(names []string, next http.Handler) http.Handler {
	names = append(slices.Clone(names), "localhost")
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host, _, err := net.SplitHostPort(r.Host)
		if err != nil {
			host = strings.Trim(r.Host, "[]")
		}
		_, notIP := netip.ParseAddr(host)
		if notIP != nil && !slices.ContainsFunc(names, func(name string) bool { return name != "" && strings.EqualFold(name, host) }) {
			writeError(w, http.StatusForbidden, problem.Refuse("foreign-host", "this daemon does not go by the name %q", host).
				Then("use its IP address, or add the name to allowed_hosts in the config"))
			return
		}
		next.ServeHTTP(w, r)
	})
}
