package launch

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/shmctl/shmctl/internal/environ"
	"github.com/shmctl/shmctl/rmwshm/host"
)

// The record is a file beside the daemon's socket, kept by the launch that owns the daemon. It holds
// the settings that a guest needs, and is locked for as long as that launch lives.

const domainVariable = "ROS_DOMAIN_ID"

// networkVariables decide whom a ROS 2 process meets.
var networkVariables = []string{domainVariable, "ROS_LOCALHOST_ONLY", "ROS_AUTOMATIC_DISCOVERY_RANGE", "ROS_STATIC_PEERS", uriVariable}

const longestRecord = 1 << 20

func recordPath(machine host.Host) string { return machine.Socket() + ".up" }

// writeRecord returns the locked file.
func writeRecord(machine host.Host, env environ.List) (*os.File, error) {
	_ = os.Remove(recordPath(machine)) // a failure shows in the next step
	file, err := os.OpenFile(recordPath(machine), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o640)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	for _, key := range networkVariables {
		if value, set := env.Lookup(key); set {
			text.WriteString(key + "=" + value + "\x00")
		}
	}
	if err = unix.Flock(int(file.Fd()), unix.LOCK_EX); err == nil {
		_, err = text.WriteTo(file)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// openRecord returns nil unless the record is by the daemon's user, since anyone can write to /tmp.
func openRecord(machine host.Host) (file *os.File, abandoned bool) {
	file, err := os.OpenFile(recordPath(machine), os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, false
	}
	record, socket := syscall.Stat_t{}, syscall.Stat_t{Uid: uint32(os.Geteuid())}
	_ = syscall.Lstat(machine.Socket(), &socket) // with no daemon, only our own record counts
	if syscall.Fstat(int(file.Fd()), &record) != nil || record.Uid != socket.Uid {
		file.Close()
		return nil, false
	}
	return file, unix.Flock(int(file.Fd()), unix.LOCK_SH|unix.LOCK_NB) == nil
}

// readRecord returns nil if no launch owns the daemon.
func readRecord(machine host.Host) environ.List {
	file, abandoned := openRecord(machine)
	defer file.Close()
	if file == nil || abandoned {
		return nil
	}
	text, _ := io.ReadAll(io.LimitReader(file, longestRecord)) // without it a guest has its own settings
	return strings.Split(string(text), "\x00")
}

// guardRecord opens the record again, for the guard to hold, with a kind of lock that flock does not see.
func guardRecord(machine host.Host) (*os.File, error) {
	record, err := os.Open(recordPath(machine))
	if err != nil {
		return nil, err
	}
	if err := unix.FcntlFlock(record.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_RDLCK}); err != nil {
		return nil, errors.Join(err, record.Close())
	}
	return record, nil
}

func guarded(record *os.File) bool {
	lock := unix.Flock_t{Type: unix.F_WRLCK}
	return unix.FcntlFlock(record.Fd(), unix.F_OFD_GETLK, &lock) == nil && lock.Type != unix.F_UNLCK
}

// awaitPredecessor gives the guard of a launch that was killed the time to stop its daemon, which
// would otherwise be taken for one that stays.
func awaitPredecessor(ctx context.Context, machine host.Host, waiting func()) error {
	record, abandoned := openRecord(machine)
	defer record.Close()
	for first := true; abandoned && guarded(record); first = false {
		if first && waiting != nil {
			waiting()
		}
		select {
		case <-time.After(20 * time.Millisecond):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}
