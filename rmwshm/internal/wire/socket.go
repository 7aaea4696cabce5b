package wire

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// ErrLocked says that another process has a name.
var ErrLocked = errors.New("locked by another process")

// Lock takes the lock that reserves a name, as posix::FileLock does.
func Lock(path string) (*os.File, error) {
	for {
		// Without O_CREAT first: fs.protected_regular refuses it on another user's file in /tmp.
		file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
		if errors.Is(err, fs.ErrNotExist) {
			file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
		}
		if errors.Is(err, fs.ErrExist) {
			continue
		}
		if errors.Is(err, unix.ELOOP) {
			return nil, fmt.Errorf("%s is a symbolic link, which is not followed; remove it", path)
		} else if err != nil {
			return nil, err
		}
		if err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
			if errors.Is(err, unix.EWOULDBLOCK) {
				err = ErrLocked
			}
			return nil, errors.Join(fmt.Errorf("%s: %w", path, err), file.Close())
		}
		// The previous holder may have removed the file after we opened it.
		locked, err := file.Stat()
		if named, namedErr := os.Lstat(path); err == nil && namedErr == nil && os.SameFile(locked, named) {
			return file, nil
		}
		if err = errors.Join(err, file.Close()); err != nil {
			return nil, err
		}
	}
}

// Unlock removes a lock file and gives up its lock.
func Unlock(file *os.File) error { return errors.Join(Remove(file.Name()), file.Close()) }

// Remove removes a file that may be gone already.
func Remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// NewSocket returns a datagram socket with no name.
func NewSocket() (int, error) {
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	return fd, os.NewSyscallError("socket", err)
}

// Bind returns a socket at path for its owner and group, replacing a stale socket but no other file.
// The caller holds the name's lock. A socket that is in use all the same is [ErrLocked].
func Bind(path string) (*os.File, error) {
	if IsSocket(path) {
		// It may be another program's, or a cleaner of /tmp may have taken its lock.
		if err := Probe(path); err == nil || errors.Is(err, unix.EPROTOTYPE) {
			return nil, fmt.Errorf("%s: %w", path, ErrLocked)
		}
		if err := Remove(path); err != nil {
			return nil, err
		}
	}
	fd, err := NewSocket()
	if err != nil {
		return nil, err
	}
	socket := os.NewFile(uintptr(fd), path)
	// The file gets the socket's mode less the umask, so it is never more open than this.
	const mode = 0o660
	if err = unix.Fchmod(fd, mode); err == nil {
		err = unix.Bind(fd, &unix.SockaddrUnix{Name: path})
	}
	if errors.Is(err, unix.EADDRINUSE) {
		err = errors.New("a file that is no socket is in the way; remove it or choose another name")
	} else if err == nil {
		err = unix.Chmod(path, mode)
	}
	if err != nil {
		return nil, errors.Join(&os.PathError{Op: "bind", Path: path, Err: err}, socket.Close())
	}
	return socket, nil
}

// IsSocket reports whether path is a socket itself, not a link to one.
func IsSocket(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().Type() == fs.ModeSocket
}

// Send sends a message from socket to the one at path. It fails with unix.EAGAIN instead of waiting.
func Send(socket int, path string, message []byte) error {
	return unix.Sendto(socket, message, unix.MSG_DONTWAIT|unix.MSG_NOSIGNAL, &unix.SockaddrUnix{Name: path})
}

// Unread returns whether any message that socket has sent still waits for its receiver.
func Unread(socket int) bool {
	bytes, err := unix.IoctlGetUint32(socket, unix.SIOCOUTQ)
	return err != nil || bytes > 0
}

// Probe returns nil if a process has the socket at path open, and sends it nothing.
func Probe(path string) error {
	fd, err := NewSocket()
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	return unix.Connect(fd, &unix.SockaddrUnix{Name: path})
}
