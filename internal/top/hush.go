package top

import (
	"errors"
	"os"
	"runtime/debug"

	"golang.org/x/sys/unix"

	"github.com/shmctl/shmctl/internal/terminal"
)

// hush keeps Cyclone DDS, which writes its warnings to descriptor 2, from scribbling on the view. Go's own
// messages still reach the terminal.
func hush() (restore func() error, err error) {
	stderr := os.Stderr
	if !terminal.IsTerminal(stderr) {
		return func() error { return nil }, nil
	}
	void, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return nil, err
	}
	defer void.Close()
	saved, err := unix.FcntlInt(uintptr(unix.Stderr), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, os.NewSyscallError("dup", err)
	}
	duplicate := os.NewFile(uintptr(saved), stderr.Name())
	os.Stderr = duplicate
	restore = func() error {
		os.Stderr = stderr
		return errors.Join(unix.Dup3(saved, unix.Stderr, 0), debug.SetCrashOutput(nil, debug.CrashOptions{}), duplicate.Close())
	}
	if err := errors.Join(debug.SetCrashOutput(duplicate, debug.CrashOptions{}), unix.Dup3(int(void.Fd()), unix.Stderr, 0)); err != nil {
		return nil, errors.Join(err, restore())
	}
	return restore, nil
}
