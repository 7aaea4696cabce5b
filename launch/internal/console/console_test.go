package console

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"github.com/shmctl/shmctl/launch/internal/supervise"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, options Options) *Console {
	t.Helper()
	c, err := New(options)
	must(t, err)
	return c
}

func runScript(t testing.TB, connect func(*exec.Cmd) (supervise.Streams, error), script string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-c", script)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	streams, err := connect(cmd)
	must(t, err)
	must(t, cmd.Run())
	<-streams.Release()
}

func TestLabelsAndLogFiles(t *testing.T) {
	var stdout, stderr bytes.Buffer
	logs := filepath.Join(t.TempDir(), "new")
	c := open(t, Options{Stdout: &stdout, Stderr: &stderr, LogDir: logs, Names: []string{"../cam", "detector"}})
	runScript(t, c.Label(Source{Name: "../cam"}), `test -t 1 && printf '\033[31mout\033[0m\n'; echo err >&2; printf unfinished`)
	c.Log.Warn().Msg("careful\x1b[2J")
	c.Close(nil)

	if want := "../cam   | out\n../cam   | err\n../cam   | unfinished\n"; stdout.String() != want {
		t.Errorf("standard output:\n%swant:\n%s", &stdout, want)
	}
	if want := "shmctl   | warning: careful\\x1b[2J\n"; stderr.String() != want {
		t.Errorf("standard error: %q, want %q", &stderr, want)
	}
	logged, err := os.ReadFile(filepath.Join(logs, "..%2Fcam.log"))
	must(t, err)
	if !regexp.MustCompile(`^20\S+ out\n20\S+ err\n20\S+ unfinished\n$`).Match(logged) {
		t.Errorf("log file: %q", logged)
	}
}

func TestAPromptIsShownWithoutItsNewline(t *testing.T) {
	seen := filepath.Join(t.TempDir(), "seen")
	c := open(t, Options{Stdout: io.Discard, Stderr: io.Discard})
	watch := func(line []byte) { _ = os.WriteFile(seen, line, 0o600) }
	runScript(t, c.Label(Source{Watch: watch}), fmt.Sprintf(`printf 'ready> '; timeout 60 sh -c 'until test -s %s; do sleep 0.02; done'`, seen))
	c.Close(nil)
}

func TestAFloodIsDeliveredWholeInBoundedWrites(t *testing.T) {
	total, largest := 0, 0
	count := writerFunc(func(data []byte) (int, error) {
		total, largest = total+bytes.Count(data, []byte("x")), max(largest, len(data))
		return len(data), nil
	})
	c := open(t, Options{Stdout: count, Stderr: io.Discard})
	runScript(t, c.Label(Source{Name: "flood"}), `head -c 20000000 /dev/zero | tr '\0' x`)
	c.Close(nil)
	if total != 20_000_000 || largest > 2*longestLine {
		t.Errorf("%d bytes arrived, up to %d at a time", total, largest)
	}
}

func TestABlockedScreenDoesNotBlockTheLog(t *testing.T) {
	blocked, screen := io.Pipe()
	c := open(t, Options{Stdout: io.Discard, Stderr: screen})
	for range 3 * noticeBacklog / 1000 {
		c.Log.Info().Msg(strings.Repeat("x", 1000))
	}
	go func() {
		c.Close(nil)
		screen.Close()
	}()
	shown, err := io.ReadAll(blocked)
	must(t, err)
	if !bytes.Contains(shown, []byte("were dropped")) {
		t.Errorf("%d bytes were kept, and no loss is reported", len(shown))
	}
}

func TestAStrangerHoldingTheStreamDoesNotHoldUs(t *testing.T) {
	c := open(t, Options{Stdout: io.Discard, Stderr: io.Discard})
	var cmd exec.Cmd
	streams, err := c.Label(Source{})(&cmd)
	must(t, err)
	held, err := unix.FcntlInt(cmd.Stdout.(*os.File).Fd(), unix.F_DUPFD_CLOEXEC, 0)
	must(t, err)
	defer unix.Close(held)
	select {
	case <-streams.Release():
	case <-time.After(time.Minute):
		t.Fatal("the stream never ended")
	}
	c.Close(nil)
}

func TestForegroundBytesPassUnchanged(t *testing.T) {
	input, feed, err := os.Pipe()
	must(t, err)
	defer input.Close()
	const binary = "\x00\x1b[31m\r\n\xff"
	fmt.Fprint(feed, binary)
	feed.Close()
	var stdout, stderr bytes.Buffer
	c := open(t, Options{Stdin: input, Stdout: &stdout, Stderr: &stderr})
	runScript(t, c.Foreground(Source{Name: "cat"}), "cat; echo aside >&2")
	c.Close(nil)
	if stdout.String() != binary || stderr.String() != "aside\n" {
		t.Errorf("got %q and %q", &stdout, &stderr)
	}
}

func TestColourOnATerminal(t *testing.T) {
	t.Setenv("NO_COLOR", "")
	t.Setenv("TERM", "xterm")
	screen, tty, err := pty.Open()
	must(t, err)
	defer screen.Close()
	c := open(t, Options{Stdout: tty, Stderr: tty, Names: []string{"camera"}})
	runScript(t, c.Label(Source{Name: "camera"}), `printf '\033[31mred\033[2J\n'`)
	c.Close(nil)
	tty.Close()
	shown, _ := io.ReadAll(screen) // ends with EIO
	if want := "\x1b[36mcamera |\x1b[0m \x1b[31mred\x1b[0m\r\n"; string(shown) != want {
		t.Errorf("got %q, want %q", shown, want)
	}
}

func BenchmarkLabelledLines(b *testing.B) {
	c := open(b, Options{Stdout: io.Discard, Stderr: io.Discard})
	defer c.Close(nil)
	p := c.newPrinter("talker", io.Discard, false)
	data := bytes.Repeat([]byte("\x1b[0m[INFO] [1700000000.160588361] [talker]: Publishing: 'Hello World: 1'\x1b[0m\n"), 50)
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		p.deliver(data)
	}
}
