package examples_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/shmctl/shmctl/internal/testenv"
)

func start(t *testing.T, example string) *testenv.Process {
	t.Helper()
	return testenv.Start(t, testenv.GoProgram(t, "examples/"+example))
}

func prints(t *testing.T, process *testenv.Process, lines ...string) {
	t.Helper()
	if status, want := process.Wait(), strings.Join(append(lines, ""), "\n"); status != 0 || process.Output() != want {
		t.Errorf("got status %d and\n%s\nwant\n%s", status, process.Output(), want)
	}
}

func TestExamples(t *testing.T) {
	t.Parallel()
	testenv.EachDaemon(t, func(t *testing.T, daemon testenv.Daemon) {
		daemon.Start(t)
		publisher := start(t, "hello/publisher")
		prints(t, start(t, "hello/subscriber"), "reading 1: 40.5 °C", "reading 2: 41.0 °C", "reading 3: 41.5 °C")
		prints(t, publisher)

		client, server := start(t, "request-response/client"), start(t, "request-response/server")
		prints(t, client, "42 / 6 = 7", "42 / 0: the server reported an error")
		server.Signal(os.Interrupt)
		prints(t, server)

		for example, lines := range map[string][]string{
			"publishing":     {"the third scan was refused", "range 1.5", "range 2.5", "the window is dirty"},
			"options":        {"from the history: [3 4]", "from a blocking queue: [5 6 7 8]", "from an ordinary queue: [8] after losing 3"},
			"user-header":    {"32 x 24 in 768 bytes, aligned to 64"},
			"wait-set":       {"wheel/left/speed 1", "wheel/right/speed 2", "stopped"},
			"callbacks":      {"charge 20", "charge 10", "charge 0"},
			"discovery":      {"found camera/front/image", "found camera/rear/image", "one camera has stopped"},
			"single-process": {"tick 1"},
		} {
			t.Run(example, func(t *testing.T) { prints(t, start(t, example), lines...) })
		}
	})
}

func TestSingleProcessNeedsNoDaemon(t *testing.T) {
	t.Parallel()
	if testenv.Isolate(t) {
		prints(t, start(t, "single-process"), "tick 1")
	}
}

func TestAccessControl(t *testing.T) {
	t.Parallel()
	if !testenv.Isolate(t) {
		return
	}
	program := testenv.GoProgram(t, "examples/access-control")
	users := testenv.NewUsers(t, map[string][]string{
		"keypad": {"keypad", "robot", "door-writers"}, "lock": {"lock", "robot", "door-readers"}, "radio": {"radio", "robot"},
	})
	testenv.Start(t, testenv.Program(t, "sg"), "robot", "-c", "'"+testenv.Shmctl(t)+"' roudi -c access-control/roudi.toml").Expect(testenv.Ready)
	writer := users.Start(t, "keypad", program)
	prints(t, users.Start(t, "lock", program), "may only read: 1234")
	prints(t, users.Start(t, "radio", program), "may neither write nor read")
	prints(t, writer, "may write")
}

// The manual's Go is quoted from programs that the tests above run, or from the package's own examples.
func TestTheManualQuotesCodeThatRuns(t *testing.T) {
	unindented := func(path string) string {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return strings.ReplaceAll(string(text), "\t", "")
	}
	sources := unindented("../rmwshm/example_test.go")
	for _, pattern := range []string{"*/main.go", "*/*/main.go"} {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			sources += unindented(path)
		}
	}
	blocks := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(unindented("../docs/go-api.md"), -1)
	if len(blocks) == 0 {
		t.Error("the manual has no Go")
	}
	for _, block := range blocks {
		if !strings.Contains(sources, block[1]) {
			t.Errorf("no example has this code:\n%s", block[1])
		}
	}
}
