package bench

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

func (r *Runner) command(ctx context.Context, p program, args []string) *exec.Cmd {
	if p == cPeer {
		return exec.CommandContext(ctx, r.stock.peer, args...)
	}
	return exec.CommandContext(ctx, r.self, append([]string{"bench"}, args...)...)
}

func runPair(ping, echo *exec.Cmd, mode string, abort func()) (string, error) {
	shared, err := bareFiles(mode)
	if err != nil {
		return "", err
	}
	var outputs, complaints [2]bytes.Buffer
	ended := make(chan error)
	for i, cmd := range []*exec.Cmd{ping, echo} {
		cmd.Stdout, cmd.Stderr = &outputs[i], &complaints[i]
		if shared != nil {
			cmd.ExtraFiles = shared[i : i+1]
			defer shared[i].Close()
		}
		go func() { ended <- cmd.Run() }()
	}
	for range 2 {
		if failure := <-ended; failure != nil && err == nil {
			err = failure
			abort() // the other would wait for ever
		}
	}
	if err != nil {
		return "", fmt.Errorf("%w\n%s%s", err, &complaints[0], &complaints[1])
	}
	return outputs[0].String() + outputs[1].String(), nil
}

// bareFiles returns what each end of a run without a transport inherits, or nil.
func bareFiles(mode string) ([]*os.File, error) {
	var fds [2]int
	var err error
	switch mode {
	case "socket":
		fds, err = unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	case "line", "futex":
		if fds[0], err = unix.MemfdCreate("lines", unix.MFD_CLOEXEC); err == nil {
			fds[1], err = unix.FcntlInt(uintptr(fds[0]), unix.F_DUPFD_CLOEXEC, 0)
			err = errors.Join(err, unix.Ftruncate(fds[0], int64(os.Getpagesize())))
		}
	default:
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return []*os.File{os.NewFile(uintptr(fds[0]), mode), os.NewFile(uintptr(fds[1]), mode)}, nil
}

func (r *Runner) daemonFor(ctx context.Context, which daemon) (stop func() error, err error) {
	switch which {
	case ourDaemon:
		return StartDaemon(ctx, r.self, "roudi", "-c", r.pools)
	case stockDaemon:
		return StartDaemon(ctx, r.stock.daemon, "-c", r.pools)
	}
	return func() error { return nil }, nil
}

// StartDaemon starts either RouDi and waits until it serves.
func StartDaemon(ctx context.Context, program string, args ...string) (stop func() error, err error) {
	daemon, err := startDaemon(ctx, program, args)
	return func() error { return stopDaemon(daemon) }, err
}

func stopDaemon(daemon *exec.Cmd) error {
	return errors.Join(daemon.Process.Signal(syscall.SIGTERM), daemon.Wait())
}

func startDaemon(ctx context.Context, program string, args []string) (*exec.Cmd, error) {
	cmd := exec.CommandContext(ctx, program, append(args, "--kill-delay", "0")...)
	var complaints bytes.Buffer
	cmd.Stderr = &complaints
	output, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if strings.Contains(lines.Text(), "RouDi is ready for clients") {
			return cmd, nil
		}
	}
	return nil, fmt.Errorf("%s did not start: %w\n%s", program, cmd.Wait(), &complaints)
}
