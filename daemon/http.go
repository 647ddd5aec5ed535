package daemon

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/cdckeep/cdckeep/internal/api"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/service"
	"github.com/cdckeep/cdckeep/internal/status"
	"github.com/cdckeep/cdckeep/wasm"
)

const requestGrace = 22 * time.Second

// A webServer serves the page and the API until its context ends.
type webServer struct {
	url  string
	done chan struct{}
}

func serveHTTP(ctx context.Context, abort <-chan struct{}, operations *service.Service, fleet func() *flow.Fleet, monitor *status.Monitor, health probes, log *slog.Logger) (*webServer, error) {
	settings := fleet().HTTP
	if _, err := fleet().StateDir.Token(); err != nil {
		return nil, err
	}
	listener, scheme, err := listen(ctx, settings)
	if err != nil {
		return nil, err
	}

	guarded := http.NewServeMux()
	guarded.Handle("GET /{$}", wasm.Console())
	guarded.Handle(api.Prefix+"/", api.New(ctx, operations, fleet, monitor.Refresh, log))
	guarded.Handle("GET /metrics", monitor.Metrics())
	mux := health.routes()
	mux.Handle("/", api.KnownHost(hostNames(settings), guarded))

	server := newServer(mux, log)
	web := &webServer{url: scheme + "://" + listener.Addr().String() + "/", done: make(chan struct{})}
	log.Info("listening", "url", web.url)
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			log.Error("the page and the API are no longer served", "error", err)
		}
	}()
	context.AfterFunc(ctx, func() {
		defer close(web.done)

		// The work of requests has been told to stop, and may be starting a connector again. What outlasts this is left as a crash would leave it.
		grace, cancel := withGrace(requestGrace, abort)
		defer cancel()
		_ = server.Shutdown(grace)
		_ = server.Close()
	})
	return web, nil
}

func newServer(handler http.Handler, log *slog.Logger) *http.Server {
	return &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       30 * time.Second,
		WriteTimeout:      time.Minute, // the API sets its own once the work is done
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    32 << 10,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
}

func (w *webServer) wait() { <-w.done }

func listen(ctx context.Context, settings flow.HTTP) (listener net.Listener, scheme string, err error) {
	// Reading the files at each handshake lets a renewed certificate take effect with no restart.
	certificate := func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		pair, err := tls.LoadX509KeyPair(settings.TLSCert, settings.TLSKey)
		return &pair, err
	}
	if settings.TLSCert != "" {
		if _, err := certificate(nil); err != nil {
			return nil, "", problem.Misuse("tls-unusable", "cannot use tls_cert and tls_key: %w", err).Then("give a PEM certificate and its key that the daemon may read")
		}
	}
	if listener, err = new(net.ListenConfig).Listen(ctx, "tcp", settings.Listen); err != nil {
		return nil, "", problem.Fail("listen-failed", "cannot serve HTTP: %w", err).Then(`set listen to a free address, or to "" to do without`)
	}
	if settings.TLSCert == "" {
		return listener, "http", nil
	}
	return tls.NewListener(listener, &tls.Config{GetCertificate: certificate, MinVersion: tls.VersionTLS12}), "https", nil
}

func hostNames(settings flow.HTTP) []string {
	own, _ := os.Hostname()
	listening, _, _ := net.SplitHostPort(settings.Listen)
	return append([]string{own, listening}, settings.AllowedHosts...)
}
