// Package testenv gives tests a machine of their own and the real programs to test against.
package testenv

import (
	"bytes"
	"context"
	"flag"
	"log"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/shmctl/shmctl/internal/sandbox"
)

const isolatedVariable = "SHMCTL_TEST_ISOLATED"

// Isolate runs the calling test again in a sandbox, with an empty /dev/shm and /tmp, a loopback-only
// network and root's powers over them. It returns true in there, and false outside once the inner
// run has ended:
//
//	if !testenv.Isolate(t) {
//		return
//	}
//
// Nothing the test starts outlives it, and isolated tests may run in parallel.
func Isolate(t *testing.T) bool {
	t.Helper()
	if os.Getenv(isolatedVariable) != "" {
		return true
	}
	args := []string{"-test.v", "-test.run=" + withinSelection(t.Name())}
	if deadline, ok := t.Deadline(); ok {
		// Time out first, so that the inner stacks are the ones printed.
		args = append(args, "-test.timeout="+(time.Until(deadline)*9/10).String())
	}
	for _, name := range []string{"test.short", "test.gocoverdir"} {
		args = append(args, "-"+name+"="+flag.Lookup(name).Value.String())
	}
	cmd, err := sandbox.Command(t.Context(), []string{moduleRoot(t), cacheDir(t)}, args...)
	if err != nil {
		t.Fatal(err)
	}
	// The race detector would sleep for a second at each exit.
	cmd.Env = append(cmd.Env, isolatedVariable+"=1", "GORACE=atexit_sleep_ms=0 "+os.Getenv("GORACE"))
	output, err := cmd.CombinedOutput()
	switch {
	case err != nil:
		t.Errorf("in the sandbox: %v\n%s", err, output)
	case bytes.Contains(output, []byte("--- SKIP: "+t.Name()+" ")):
		t.Skipf("%s", output)
	case !bytes.Contains(output, []byte("--- PASS: "+t.Name()+" ")):
		t.Errorf("the test did not run in the sandbox:\n%s", output)
	case testing.Verbose():
		t.Logf("%s", output)
	}
	return false
}

// withinSelection returns a pattern for one test, and for those of its subtests that -run selects.
func withinSelection(testName string) string {
	parts := strings.Split(testName, "/")
	for i, part := range parts {
		parts[i] = "^" + regexp.QuoteMeta(part) + "$"
	}
	// With alternatives, it is not plain which of them the levels below belong to.
	if selection := flag.Lookup("test.run").Value.String(); !strings.Contains(selection, "|") {
		levels := strings.Split(selection, "/")
		parts = append(parts, levels[min(len(parts), len(levels)):]...)
	}
	return strings.Join(parts, "/")
}

func requireIsolated(t testing.TB) {
	t.Helper()
	if os.Getenv(isolatedVariable) == "" {
		t.Fatal("call testenv.Isolate before starting a process")
	}
}

// Main is a TestMain for a package whose examples need a sandbox, since an example cannot call Isolate.
// In there it calls around, which sets up what the examples need and calls run. Tests still call Isolate.
func Main(m *testing.M, around func(run func())) {
	const variable = "SHMCTL_TEST_MAIN"
	switch {
	case os.Getenv(isolatedVariable) != "":
		m.Run()
	case os.Getenv(variable) != "":
		around(func() { m.Run() })
	default:
		cmd, err := sandbox.Command(context.Background(), nil, os.Args[1:]...)
		if err == nil {
			cmd.Env, cmd.Stdout, cmd.Stderr = append(cmd.Env, variable+"=1"), os.Stdout, os.Stderr
			err = cmd.Run()
		}
		if err != nil {
			log.Fatal(err)
		}
	}
}
