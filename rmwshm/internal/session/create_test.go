package session_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/shmctl/shmctl/internal/testenv"
	"github.com/shmctl/shmctl/rmwshm/internal/ipctest"
	"github.com/shmctl/shmctl/rmwshm/internal/port"
	"github.com/shmctl/shmctl/rmwshm/internal/session"
	"github.com/shmctl/shmctl/rmwshm/limits"
	"github.com/shmctl/shmctl/rmwshm/roudi"
)

func TestAPortThatComesTooLateIsDestroyed(t *testing.T) {
	testenv.EachDaemon(t, func(t *testing.T, daemon testenv.Daemon) {
		running := daemon.Start(t, ipctest.Config(t, roudi.Segment{Pools: []roudi.Pool{{Size: 128, Count: 10}}})...)
		s, err := session.Open(t.Context(), "", "impatient", limits.Default())
		ipctest.Check(t, err)
		// A service has one server, so a second shows that the first has gone.
		server := &port.Spec{Kind: port.Server, Capacity: 1, Active: true}

		running.Pause()
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
		defer cancel()
		if err := s.Create(ctx, server, func(uint64) bool { return false }); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("a stopped daemon gave %v", err)
		}
		running.Signal(unix.SIGCONT)

		// A node's answer comes after the server's.
		ipctest.Check(t, s.Create(t.Context(), &port.Spec{Kind: port.Node}, func(uint64) bool { return true }))
		testenv.Eventually(t, "the service to be free", func() bool {
			return s.Create(t.Context(), server, func(uint64) bool { return true }) == nil
		})
	})
}
