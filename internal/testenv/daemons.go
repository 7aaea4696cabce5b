package testenv

import (
	"testing"

	"golang.org/x/sys/unix"
)

// A Daemon is one of the two RouDis.
type Daemon string

// The daemons that shared-memory behaviour is tested under.
const (
	Ours  Daemon = "shmctl"
	Stock Daemon = "iox-roudi"
)

// Ready is what either daemon prints once it serves.
const Ready = "RouDi is ready for clients"

// Command returns the words that run the daemon with iox-roudi's flags.
func (d Daemon) Command(t testing.TB, flags ...string) []string {
	t.Helper()
	if d == Stock {
		// On a loaded machine stock's 1.5 s watchdog would evict healthy clients.
		return append([]string{Iceoryx(t, "iox-roudi"), "-m", "off"}, flags...)
	}
	return append([]string{Shmctl(t), "roudi"}, flags...)
}

// Start starts the daemon with iox-roudi's flags and waits until it serves.
func (d Daemon) Start(t testing.TB, flags ...string) *Process {
	t.Helper()
	command := d.Command(t, flags...)
	daemon := Start(t, command[0], command[1:]...)
	daemon.Expect(Ready)
	return daemon
}

// EachDaemon runs test once for each daemon, isolated and in parallel. The test starts the daemon.
func EachDaemon(t *testing.T, test func(t *testing.T, daemon Daemon)) {
	t.Helper()
	for _, daemon := range []Daemon{Ours, Stock} {
		t.Run(string(daemon), func(t *testing.T) {
			t.Parallel()
			if Isolate(t) {
				test(t, daemon)
			}
		})
	}
}

// LimitShm gives the isolated test's /dev/shm a size such as "64m".
func LimitShm(t testing.TB, size string) {
	t.Helper()
	requireIsolated(t)
	must(t, unix.Mount("tmpfs", "/dev/shm", "tmpfs", 0, "size="+size))
}
