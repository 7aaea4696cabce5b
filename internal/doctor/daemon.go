package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/shmctl/shmctl/config/rouditoml"
	"github.com/shmctl/shmctl/internal/finding"
	"github.com/shmctl/shmctl/rmwshm"
	"github.com/shmctl/shmctl/rmwshm/host"
	"github.com/shmctl/shmctl/rmwshm/roudi"
)

const (
	subjectDaemon = "RouDi"
	// ignoredConfig is the file that iox-roudi 2.0 says it reads, and does not.
	ignoredConfig = "/etc/iceoryx/roudi_config.toml"
	greetTimeout  = 5 * time.Second
)

func (e *exam) checkDaemon(ctx context.Context, installed installation) {
	err := e.machine.Probe()
	e.served = err == nil || errors.Is(err, fs.ErrPermission)
	if !e.served {
		e.checkAbsentDaemon()
		return
	}
	if !e.checkOwner() {
		e.note(subjectDaemon, "another user's")
		return
	}

	ctx, cancel := context.WithTimeout(ctx, greetTimeout)
	defer cancel()
	greeting, err := e.machine.Greet(ctx)
	if err != nil {
		e.note(subjectDaemon, "running, but not usable from here")
	}
	switch {
	case err == nil && greeting.Stock:
		e.note(subjectDaemon, "iox-roudi, accepting version %s", greeting.Version)
		e.checkStock(greeting, installed)
	case err == nil:
		e.note(subjectDaemon, "shmctl's, accepting any 2.0.x")
	case errors.Is(err, fs.ErrNotExist):
		e.report(finding.Error, "unshared-shm", fmt.Sprintf("RouDi answers at %s, but its memory is not in this %s", e.machine.Socket(), shmFolder),
			"in Docker, give both containers --ipc=host or one volume at /dev/shm\n"+
				"elsewhere its files were deleted, as systemd-logind does at logout without RemoveIPC=no: restart RouDi and its clients")
	case errors.Is(err, rmwshm.ErrOtherLimits):
		e.report(finding.Error, "daemon-build", err.Error(), "build RouDi and every client with the same limits; shmctl's daemon needs no rebuild for more ports")
	case errors.Is(err, rmwshm.ErrNoAnswer), errors.Is(err, context.DeadlineExceeded):
		e.report(finding.Error, "daemon-silent", "RouDi holds its socket but does not answer: it is stopped, hung after a client was killed, or not iceoryx 2.0",
			"stop it and its clients, and use 'shmctl up'")
	default:
		e.report(finding.Error, "daemon-unusable", err.Error(), "stop it and its clients, and use 'shmctl up'")
	}
}

func (e *exam) checkAbsentDaemon() {
	segments := e.machine.Segments()
	if !slices.ContainsFunc(segments, func(s host.Segment) bool { return s.InUse }) {
		e.note(subjectDaemon, "not running; shmctl up starts one")
		if exists("/.dockerenv") || exists("/run/.containerenv") {
			e.report(finding.Info, "container", "in a container, a RouDi outside is out of sight unless both /tmp and /dev/shm are shared with it",
				"to share them: docker run --ipc=host -v /tmp:/tmp")
		}
		return
	}
	if segments[0].Foreign {
		e.note(subjectDaemon, "not reachable")
		e.report(finding.Error, "daemon-user", segments[0].Path+" is another user's, and keeps this one from starting a RouDi",
			"sudo shmctl doctor --fix, which removes it unless it is in use")
		return
	}
	e.note(subjectDaemon, "not reachable, though its memory is in use")
	if exists(e.machine.Socket()) {
		e.report(finding.Error, "daemon-dead", "RouDi has died, and its clients still run on its memory",
			"start 'shmctl roudi' with the same pools, which adopts the clients of its own kind; after iox-roudi, restart them all")
		return
	}
	e.report(finding.Error, "unshared-tmp", fmt.Sprintf("%s is in use, but there is no %s, so clients here would wait for RouDi in vain", segments[0].Path, e.machine.Socket()),
		"share /tmp with RouDi: in Docker, -v /tmp:/tmp; under systemd, PrivateTmp=no\nif RouDi has been stopped, stop the clients that it left")
}

func (e *exam) checkStock(greeting host.Greeting, installed installation) {
	// Greet offers the installed version first, so another one means that it was refused.
	if installed.version != "" && installed.version != greeting.Version {
		e.report(finding.Error, "daemon-version", fmt.Sprintf("iox-roudi is version %s, and ignores programs built with the %s in %s", greeting.Version, installed.version, installed.prefix),
			"use shmctl's daemon, which takes any 2.0.x, or start iox-roudi with --compatibility minor")
	}
	e.report(finding.Warning, "stock-daemon", "iox-roudi loses latched messages for late subscribers, and can hang when a client is killed",
		"stop it; 'shmctl up' and 'shmctl roudi' bring a daemon that does neither")

	builtIn := func(segments []roudi.Segment) bool {
		return len(segments) == 1 && slices.Equal(segments[0].Pools, roudi.DefaultSegments()[0].Pools)
	}
	_, running, _ := e.machine.Look() // none if they cannot be read
	if intended, err := rouditoml.Load(ignoredConfig); err == nil && !builtIn(intended) && builtIn(running) {
		e.report(finding.Warning, "daemon-config", "iox-roudi has its built-in pools, though it logs that it uses "+ignoredConfig,
			"start it with -c "+ignoredConfig)
	}
}
