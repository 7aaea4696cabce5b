package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// A Host is a network namespace in an isolated test. The zero Host is the test's own.
type Host struct{ pid int }

// NewHost adds a host that has only loopback, without multicast as on a real machine. It shares the
// test's files, and so its RouDi.
func NewHost(t testing.TB) Host {
	t.Helper()
	holder := exec.CommandContext(t.Context(), "cat")
	holder.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
	host := Host{StartCommand(t, holder).Pid()}
	host.IP(t, "link set lo up")
	return host
}

// Command prepares a program to run on the host.
func (h Host) Command(t testing.TB, program string, args ...string) *exec.Cmd {
	t.Helper()
	requireIsolated(t)
	if h.pid == 0 {
		return exec.CommandContext(t.Context(), program, args...)
	}
	return exec.CommandContext(t.Context(), Program(t, "nsenter"), append([]string{"--net=" + h.proc("ns/net"), program}, args...)...)
}

func (h Host) proc(path string) string {
	if h.pid == 0 {
		return "/proc/self/" + path
	}
	return fmt.Sprintf("/proc/%d/%s", h.pid, path)
}

// IP runs commands of ip(8), such as "link set lo multicast off".
func (h Host) IP(t testing.TB, commands ...string) {
	t.Helper()
	ip := "/sbin/ip" // not on an ordinary user's PATH
	if !exists(ip) {
		ip = Program(t, "ip")
	}
	cmd := h.Command(t, ip, "-batch", "-")
	cmd.Stdin = strings.NewReader(strings.Join(commands, "\n"))
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("ip %q: %v\n%s", commands, err, output)
	}
}

// Connect lays a cable to another host. Both ends are called name and have only the address given
// for them, such as "10.0.0.1/24".
func (h Host) Connect(t testing.TB, other Host, name, address, otherAddress string) {
	t.Helper()
	h.IP(t, fmt.Sprintf("link add %s type veth peer name %[1]s netns %d", name, other.pid))
	for host, address := range map[Host]string{h: address, other: otherAddress} {
		if strings.Contains(address, ":") {
			address += " nodad"
		}
		host.IP(t, "link set "+name+" addrgenmode none", "address add "+address+" dev "+name, "link set "+name+" up")
	}
}

// Sent returns the bytes that the host has sent through each of its interfaces.
func (h Host) Sent(t testing.TB) map[string]int {
	t.Helper()
	const sentBytesColumn = 8
	table, err := os.ReadFile(h.proc("net/dev"))
	must(t, err)
	sent := map[string]int{}
	for line := range strings.Lines(string(table)) {
		if name, counters, ok := strings.Cut(line, ":"); ok {
			sent[strings.TrimSpace(name)], err = strconv.Atoi(strings.Fields(counters)[sentBytesColumn])
			must(t, err)
		}
	}
	return sent
}
