package interop

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/shmctl/shmctl/internal/testenv"
	"github.com/shmctl/shmctl/rmwshm/internal/ipctest"
)

func watch(t *testing.T) *testenv.Process {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Iceoryx(t, "iox-introspection-client"), "--all", "--time", "500")
	cmd.Env = append(os.Environ(), "TERM=vt100", "LINES=150", "COLUMNS=200")
	return testenv.StartCommand(t, cmd)
}

var escape = regexp.MustCompile(`\x1b[^a-zA-Z]*[a-zA-Z]|\x0f`)

// screens returns all that the client has drawn. Curses draws only changes, except after a suspension.
func screens(client *testenv.Process) string {
	for _, signal := range []os.Signal{unix.SIGTSTP, unix.SIGCONT} {
		client.Signal(signal)
		time.Sleep(100 * time.Millisecond)
	}
	return escape.ReplaceAllString(client.Output(), " ")
}

// row matches the cells of a table's row, each a regular expression.
func row(cells ...any) *regexp.Regexp {
	return regexp.MustCompile(strings.ReplaceAll(strings.TrimSpace(fmt.Sprintln(cells...)), " ", `[ |]+`) + `\b`)
}

func TestStockIntrospectionClient(t *testing.T) {
	t.Parallel()
	testenv.EachDaemon(t, func(t *testing.T, daemon testenv.Daemon) {
		daemon.Start(t, ipctest.Config(t, segment)...)
		var rows []*regexp.Regexp
		for i, l := range languages {
			p := startPuppet(t, l, fmt.Sprint("camera", i))
			p.do("subscriber s topic=$/left/image node=viewer")
			p.do("subscriber idle topic=$/left/depth node=viewer inactive")
			p.do("publisher p topic=$/left/image node=driver%d interface=2", i)
			p.do("send p count=3 size=1000")
			rows = append(rows,
				row("PID:", p.Pid(), "Process:", p.name),
				row(p.service, "left image", p.name, fmt.Sprint("driver", i), "SOMEIP"),
				row(p.service, "left image", p.name, "viewer SUBSCRIBED"),
				row(p.service, "left depth", p.name, "viewer NOT_SUBSCRIBED"))
		}
		rows = append(rows, row("Shared memory segment writer group: root"), row(2, 6, 400, 394, 1064, 1024))
		client, drawn := watch(t), ""
		for _, row := range rows {
			testenv.Eventually(t, row.String(), func() bool {
				if !row.MatchString(drawn) {
					drawn = screens(client)
				}
				return row.MatchString(drawn)
			})
		}
	})
}

func TestNodesAreListedUnderTheirProcess(t *testing.T) {
	t.Parallel()
	testenv.EachDaemon(t, func(t *testing.T, daemon testenv.Daemon) {
		daemon.Start(t, ipctest.Config(t, segment)...)
		owners := []*puppet{startPuppet(t, golang, "nodes"), startPuppet(t, cxx, "nodes")}
		for _, p := range owners {
			p.do("node left")
			p.do("node right")
		}
		watcher := startPuppet(t, cxx, "nodes")
		watcher.do("census c")
		for _, p := range owners {
			watcher.comesToSay("left right", "nodes c of="+p.name)
			p.do("close left")
		}
		if daemon == testenv.Ours { // iox-roudi lists a node until its process ends
			for _, p := range owners {
				watcher.comesToSay("right", "nodes c of="+p.name)
			}
		}
	})
}
