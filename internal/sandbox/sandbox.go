// Package sandbox runs this program again as if on a machine of its own: an empty /dev/shm and /tmp,
// a network with loopback only, and its own process ids. Tests and benchmarks use it to start a
// RouDi without disturbing the machine's.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// keepVariable marks the sandbox's first process and lists the paths that must stay visible.
const keepVariable = "SHMCTL_SANDBOX_KEEP"

// Command prepares to run this program with args in a sandbox. The program, the working folder,
// paths in the environment and those in keep stay visible even when they are under /tmp.
func Command(ctx context.Context, keep []string, args ...string) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	workDir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	keep = append([]string{self, workDir}, keep...)
	for _, setting := range os.Environ() {
		_, value, _ := strings.Cut(setting, "=")
		keep = append(keep, filepath.SplitList(value)...)
	}
	cmd := exec.CommandContext(ctx, self, args...)
	cmd.Env = append(os.Environ(), keepVariable+"="+strings.Join(foldersInTmp(keep), ":"))
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWNS | unix.CLONE_NEWNET | unix.CLONE_NEWIPC | unix.CLONE_NEWPID,
		Pdeathsig:  unix.SIGKILL,
	}
	if os.Geteuid() != 0 {
		cmd.SysProcAttr.Cloneflags |= unix.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	return cmd, nil
}

// foldersInTmp returns the folders directly under /tmp that hold any of paths.
func foldersInTmp(paths []string) []string {
	var folders []string
	seen := map[string]bool{}
	for _, path := range paths {
		below, ok := strings.CutPrefix(filepath.Clean(path), "/tmp/")
		top, _, _ := strings.Cut(below, "/")
		if !ok || seen[top] {
			continue
		}
		seen[top] = true
		if info, err := os.Stat("/tmp/" + top); err == nil && info.IsDir() {
			folders = append(folders, "/tmp/"+top)
		}
	}
	return folders
}

// The sandbox's first process never reaches main: it sets up, starts the program proper and reaps.
func init() {
	keep, ok := os.LookupEnv(keepVariable)
	if !ok || os.Getpid() != 1 {
		return
	}
	err := errors.Join(os.Unsetenv(keepVariable), mountPrivate(filepath.SplitList(keep)), raiseLoopback())
	status := 1
	if err == nil {
		status, err = runAndReap()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "sandbox:", err)
	}
	os.Exit(status)
}

func runAndReap() (int, error) {
	child, err := syscall.ForkExec("/proc/self/exe", os.Args, &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}})
	if err != nil {
		return 1, err
	}
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, 0, nil)
		switch {
		case err != nil && !errors.Is(err, unix.EINTR):
			return 1, err
		case pid == child && status.Signaled():
			return 128 + int(status.Signal()), nil
		case pid == child:
			return status.ExitStatus(), nil
		}
	}
}
