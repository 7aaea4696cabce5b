package sandbox

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

func mountPrivate(keep []string) error {
	if err := mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE); err != nil {
		return err
	}
	outerTmp, err := os.Open("/tmp")
	if err != nil {
		return err
	}
	defer outerTmp.Close()
	for target, kind := range map[string]string{"/proc": "proc", "/dev/shm": "tmpfs", "/tmp": "tmpfs"} {
		if err := mount(kind, target, kind, unix.MS_NOSUID|unix.MS_NODEV); err != nil {
			return err
		}
	}
	for _, folder := range keep {
		if err := os.Mkdir(folder, 0o700); err != nil {
			return err
		}
		source := fmt.Sprintf("/proc/self/fd/%d%s", outerTmp.Fd(), folder[len("/tmp"):])
		if err := mount(source, folder, "", unix.MS_BIND|unix.MS_REC); err != nil {
			return err
		}
	}
	return nil
}

func mount(source, target, kind string, flags uintptr) error {
	if err := unix.Mount(source, target, kind, flags, ""); err != nil {
		return &os.PathError{Op: "mount", Path: target, Err: err}
	}
	return nil
}

// raiseLoopback turns multicast on as well, which DDS discovery needs.
func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING | unix.IFF_MULTICAST)
	return os.NewSyscallError("bring up lo", unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request))
}
