package interop

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/shmctl/shmctl/internal/testenv"
	"github.com/shmctl/shmctl/rmwshm/internal/interop/pattern"
)

type language string

const (
	golang language = "go"
	cxx    language = "c++"
)

var languages = []language{golang, cxx}

func (l language) program(t *testing.T) string {
	t.Helper()
	if l == cxx {
		return testenv.Peer(t, "puppet")
	}
	return testenv.GoProgram(t, "rmwshm/internal/interop/twin")
}

// A puppet is a process under a test's control. In its commands and answers, $ stands for the service name
// that keeps the test apart from others under the same daemon.
type puppet struct {
	*testenv.Process
	t             *testing.T
	name, service string
}

var names atomic.Int32

func uniqueName(prefix string) string { return fmt.Sprint(prefix, names.Add(1)) }

func startPuppet(t *testing.T, l language, service string) *puppet {
	t.Helper()
	name := uniqueName("puppet")
	return adopt(t, testenv.Start(t, l.program(t), name), name, service)
}

func adopt(t *testing.T, process *testenv.Process, name, service string) *puppet {
	t.Helper()
	p := &puppet{process, t, name, service}
	p.answered("connected")
	return p
}

// begin gives a command without waiting for its answer.
func (p *puppet) begin(format string, args ...any) {
	p.t.Helper()
	p.Say("%s", strings.ReplaceAll(fmt.Sprintf(format, args...), "$", p.service))
}

func (p *puppet) answer() string {
	p.t.Helper()
	return strings.ReplaceAll(p.Expect(`^= (.*)\n`)[1], p.service+"/", "$/")
}

func (p *puppet) answered(want string) {
	p.t.Helper()
	if got := p.answer(); got != want {
		p.t.Fatalf("%s answered %q, want %q", p.name, got, want)
	}
}

func (p *puppet) ask(format string, args ...any) string {
	p.t.Helper()
	p.begin(format, args...)
	return p.answer()
}

// says requires an answer now.
func (p *puppet) says(want, format string, args ...any) {
	p.t.Helper()
	p.begin(format, args...)
	p.answered(want)
}

func (p *puppet) do(format string, args ...any) {
	p.t.Helper()
	p.says("ok", format, args...)
}

// comesToSay repeats a question until it gets an answer.
func (p *puppet) comesToSay(want, question string) {
	p.t.Helper()
	testenv.Eventually(p.t, fmt.Sprintf("%s to answer %q with %q", p.name, question, want), func() bool { return p.ask("%s", question) == want })
}

func (p *puppet) leave() {
	p.t.Helper()
	if status := p.Wait(); status != 0 {
		p.t.Errorf("%s ended with status %d", p.name, status)
	}
}

// described is how a puppet's description of a sample starts.
func described(value, size, alignment int) string {
	return fmt.Sprintf("payload=%s alignment=%d misplaced=0", pattern.Digest(pattern.Of(uint64(value), size)), alignment)
}

// values is a puppet's list of the numbers from first to last.
func values(first, last int) string {
	var list []string
	for value := first; value <= last; value++ {
		list = append(list, fmt.Sprint(value))
	}
	return strings.Join(list, " ")
}

// clearAway has a namesake remove the files of a puppet that did not leave in order.
func (p *puppet) clearAway() {
	p.t.Helper()
	adopt(p.t, testenv.Start(p.t, golang.program(p.t), p.name), p.name, p.service).leave()
}
