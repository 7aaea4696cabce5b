package host

import (
	"errors"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// A Segment is a daemon's file in /dev/shm.
type Segment struct {
	Path string
	// Bytes is the memory that it takes.
	Bytes uint64
	// InUse is set unless it is certain that no process has the file open or mapped.
	InUse bool
	// Foreign is set when that cannot be found out, as for another user's file.
	Foreign bool
}

// Segments lists the management segment and, if that exists, the files that look like payload
// segments: named after a group, with the same owner and mode.
func (h Host) Segments() []Segment {
	management, ok := regularFile(h.Management())
	if !ok {
		return nil
	}
	segments := []Segment{describe(h.Management(), management)}
	for name, path := range filesBelow(h.domain.Segment("")) {
		if _, err := user.LookupGroup(name); err != nil {
			continue
		}
		if file, ok := regularFile(path); ok && file.Uid == management.Uid && file.Mode&0o707 == 0o600 {
			segments = append(segments, describe(path, file))
		}
	}
	return segments
}

func describe(path string, file *syscall.Stat_t) Segment {
	err := tryLease(path)
	return Segment{Path: path, Bytes: uint64(file.Blocks) * 512, InUse: err != nil, Foreign: err != nil && !errors.Is(err, unix.EAGAIN)}
}

// tryLease asks the kernel for a write lease, which it refuses while any other process has the file open
// or mapped. Unlike a search of /proc, that sees into other containers.
func tryLease(path string) error {
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer file.Close() // and with it the lease
	_, err = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_WRLCK)
	return err
}

func regularFile(path string) (*syscall.Stat_t, bool) {
	var file syscall.Stat_t
	return &file, syscall.Lstat(path, &file) == nil && file.Mode&syscall.S_IFMT == syscall.S_IFREG
}

// filesBelow yields the rest of the name, and the path, of each file whose path starts with prefix
// and that is not in a domain of its own.
func filesBelow(prefix string) func(func(name, path string) bool) {
	return func(yield func(name, path string) bool) {
		folder, start := filepath.Split(prefix)
		entries, _ := os.ReadDir(folder) // what cannot be listed is left alone
		for _, entry := range entries {
			name, ok := strings.CutPrefix(entry.Name(), start)
			if ok && !strings.Contains(name, "@") && !yield(name, folder+entry.Name()) {
				return
			}
		}
	}
}
