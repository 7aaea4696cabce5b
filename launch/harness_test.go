package launch_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/prometheus/procfs"

	"github.com/shmctl/shmctl/internal/testenv"
)

// A machine is an isolated test's shell: a working folder, an environment, and shmctl off its PATH.
type machine struct {
	*testing.T
	shmctl string
	env    []string
}

// onMachine runs test in isolation, and requires that it leaves no process and no file behind.
func onMachine(t *testing.T, test func(m *machine)) {
	t.Helper()
	t.Parallel()
	if !testenv.Isolate(t) {
		return
	}
	m := &machine{T: t, shmctl: testenv.Shmctl(t), env: []string{"PATH=/usr/bin:/bin"}}
	m.must(os.Chdir(t.TempDir())) //nolint:usetesting // t.Chdir refuses parallel tests; this one has a process to itself
	files, processes := m.files(), m.processes()
	test(m)
	if !t.Failed() {
		testenv.Eventually(t, "the end of every process", func() bool { return len(m.processes()) <= len(processes) })
		if left := slices.DeleteFunc(m.files(), func(f string) bool { return slices.Contains(files, f) }); len(left) > 0 {
			t.Errorf("left behind: %v", left)
		}
	}
}

func (m *machine) must(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func (m *machine) files() []string {
	inTmp, _ := filepath.Glob("/tmp/*")
	inShm, _ := filepath.Glob("/dev/shm/*")
	return append(inTmp, inShm...)
}

// processes returns the command line of each living process, by id.
func (m *machine) processes() map[int]string {
	procs, err := procfs.AllProcs()
	m.must(err)
	commands := map[int]string{}
	for _, proc := range procs {
		if args, _ := proc.CmdLine(); len(args) > 0 && args[0] != "cat" { // that holds a testenv.Host
			commands[proc.PID] = strings.Join(args, " ")
		}
	}
	return commands
}

func (m *machine) pidOf(command string) int {
	m.Helper()
	for pid, line := range m.processes() {
		if strings.HasPrefix(line, command) {
			return pid
		}
	}
	m.Fatalf("no process is %q", command)
	return 0
}

func (m *machine) write(path, text string) {
	m.Helper()
	m.must(os.MkdirAll(filepath.Dir(path), 0o755))
	m.must(os.WriteFile(path, []byte(text), 0o755))
}

// manifest writes shm.toml, where PEER stands for the Cyclone DDS test program.
func (m *machine) manifest(text string) {
	m.Helper()
	if strings.Contains(text, "PEER") {
		text = strings.ReplaceAll(text, "PEER", strconv.Quote(m.peer()))
	}
	m.write("shm.toml", "version = 1\n"+text)
}

// peer returns the Cyclone DDS test program, with an input that never closes.
func (m *machine) peer() string {
	m.Helper()
	m.write("peer", fmt.Sprintf("#!/bin/sh\nmkfifo input$$; exec '%s' \"$@\" 0<>input$$\n", testenv.Peer(m.T, "ddspeer")))
	return "./peer"
}

func (m *machine) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(m.Context(), m.shmctl, args...)
	cmd.Env = m.env
	return cmd
}

func (m *machine) start(args ...string) *testenv.Process {
	m.Helper()
	return testenv.StartCommand(m.T, m.command(args...))
}

// run runs shmctl to its end, and requires a status and each of patterns, in order.
func (m *machine) run(args []string, status int, patterns ...string) {
	m.Helper()
	p := m.start(args...)
	m.ends(p, status)
	for _, pattern := range patterns {
		p.Expect(pattern)
	}
}

func (m *machine) ends(p *testenv.Process, status int) {
	m.Helper()
	if got := p.Wait(); got != status {
		m.Fatalf("status %d, want %d", got, status)
	}
}

func (m *machine) interrupt(p *testenv.Process) {
	m.Helper()
	p.Signal(syscall.SIGINT)
	m.ends(p, 0)
}

func words(line string) []string { return strings.Fields(line) }

func (m *machine) read(path string) string {
	m.Helper()
	text, err := os.ReadFile(path)
	m.must(err)
	return string(text)
}
