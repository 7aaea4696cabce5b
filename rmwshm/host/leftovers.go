package host

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/shmctl/shmctl/rmwshm/internal/shm"
	"github.com/shmctl/shmctl/rmwshm/internal/wire"
)

// Leftovers lists the files of daemons and clients that have died. It changes nothing.
func (h Host) Leftovers() []string {
	found, _ := h.sweep(false, time.Time{})
	return found
}

// Sweep removes the Leftovers that are no older than since, and returns those that it has removed.
func (h Host) Sweep(since time.Time) ([]string, error) { return h.sweep(true, since) }

// A claim is a lock file and the files that belong to whoever holds it.
type claim struct {
	lock string
	// files returns them, or false if they turn out to be in use or not iceoryx's.
	files func() ([]string, bool)
}

func (h Host) sweep(remove bool, since time.Time) (found []string, err error) {
	claims := []claim{{h.domain.DaemonLock(), h.unusedSegments}}
	for name, path := range filesBelow(h.domain.Socket("")) {
		if runtime, ok := strings.CutSuffix(name, ".lock"); ok && path != h.domain.DaemonLock() {
			claims = append(claims, claim{path, func() ([]string, bool) { return h.deadSocket(runtime) }})
		}
	}
	for _, each := range claims {
		files, failure := each.settle(remove, since)
		found, err = append(found, files...), errors.Join(err, failure)
	}
	slices.Sort(found)
	return found, err
}

// settle removes only while it holds the lock, so that nobody can be starting to use the files.
func (c claim) settle(remove bool, since time.Time) ([]string, error) {
	file, existed := regularFile(c.lock)
	files, stale := c.files()
	recent := slices.ContainsFunc(append([]string{c.lock}, files...), func(path string) bool {
		info, err := os.Lstat(path)
		return err == nil && !info.ModTime().Before(since)
	})
	// Other programs also pair a socket with NAME.lock, and write their process id into it.
	if !stale || !recent || (existed && file.Size > 0) {
		return nil, nil
	}
	if existed || remove {
		lock, err := wire.Lock(c.lock)
		switch {
		case errors.Is(err, wire.ErrLocked):
			return nil, nil
		case errors.Is(err, fs.ErrPermission) && !remove && len(files) > 0:
			return append(files, c.lock), nil // another user's, and in the way all the same
		case err != nil:
			return nil, err
		}
		defer lock.Close()
		if files, stale = c.files(); !stale {
			return nil, nil
		}
	}
	if existed {
		files = append(files, c.lock)
	} else if remove {
		defer os.Remove(c.lock)
	}
	for i := 0; remove && i < len(files); i++ {
		if err := os.Remove(files[i]); err != nil {
			return files[:i], err
		}
	}
	return files, nil
}

// unusedSegments keeps all for the sake of one: clients outlive a daemon, and the next adopts them.
func (h Host) unusedSegments() ([]string, bool) {
	var paths []string
	// The management segment goes last, because the others are recognised by it.
	for _, segment := range slices.Backward(h.Segments()) {
		if segment.InUse {
			return nil, false
		}
		paths = append(paths, segment.Path)
	}
	return paths, true
}

func (h Host) deadSocket(runtime string) ([]string, bool) {
	socket := h.domain.Socket(runtime)
	if wire.IsSocket(socket) {
		return []string{socket}, errors.Is(wire.Probe(socket), unix.ECONNREFUSED)
	}
	// A lock file by itself could be anybody's, unless its name is RouDi's or Cyclone's.
	return nil, runtime == shm.DaemonName || strings.HasPrefix(runtime, "iceoryx_rt_")
}
