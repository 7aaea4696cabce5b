package top

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/shmctl/shmctl/internal/terminal"
	"github.com/shmctl/shmctl/internal/watch"
)

// ListenAddress completes PORT or :PORT to loopback, and checks HOST:PORT.
func ListenAddress(address string) (string, error) {
	full := address
	if !strings.Contains(address, ":") {
		full = ":" + address
	}
	host, port, err := net.SplitHostPort(full)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return "", fmt.Errorf("%q is not PORT or HOST:PORT, such as 9464 or 0.0.0.0:9464", address)
	}
	return net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port), nil
}

// Serve answers Prometheus at /metrics until ctx ends. It looks at the system only when it is asked,
// and does not call report after returning.
func Serve(ctx context.Context, listener net.Listener, report Reporter, s Selection, log zerolog.Logger) error {
	e := &exporter{report: report, selection: s, log: log}
	defer e.stop()
	e.current() // says at once what is wrong, and starts DDS discovery
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", e)
	routes.Handle("GET /{$}", http.RedirectHandler("/metrics", http.StatusFound))
	const patience = 30 * time.Second
	server := &http.Server{Handler: routes, ReadTimeout: patience, WriteTimeout: patience, IdleTimeout: 10 * patience}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

type exporter struct {
	selection Selection
	log       zerolog.Logger

	mutex   sync.Mutex
	report  Reporter
	latest  *watch.Report
	looked  time.Time
	trouble string
}

func (e *exporter) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	_ = writeMetrics(w, e.current()) // fails only if the scraper has gone
}

// current returns nil if the system cannot be read.
func (e *exporter) current() *watch.Report {
	// However many ask, the watched system is disturbed no more often than this.
	const freshFor = 100 * time.Millisecond
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.report == nil || time.Since(e.looked) < freshFor {
		return e.latest
	}
	r, err := e.report()
	e.latest, e.looked = nil, time.Now()
	switch {
	case err != nil:
		e.tell(terminal.Text(err.Error()))
		return nil
	case !r.Daemon.Running:
		e.tell(StoppedNotice)
	default:
		e.tell(blindSpot(r))
	}
	e.latest = e.selection.Apply(r)
	return e.latest
}

// tell logs each change.
func (e *exporter) tell(trouble string) {
	switch trouble {
	case e.trouble:
	case "":
		e.log.Info().Msg("watching again")
	default:
		e.log.Warn().Msg(trouble)
	}
	e.trouble = trouble
}

func (e *exporter) stop() {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.report = nil
}
