package interop

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/shmctl/shmctl/internal/testenv"
	"github.com/shmctl/shmctl/rmwshm/internal/ipctest"
	"github.com/shmctl/shmctl/rmwshm/roudi"
)

// Everyone but the stranger has the daemon's group first: clients need it for the daemon's socket and
// management segment, and a daemon that is not root needs it for theirs.
var accounts = map[string][]string{
	"roudi": {"roudi"}, "stranger": {"strangers"},
	"camera": {"roudi", "camera-writers"}, "viewer": {"roudi", "camera-readers"}, "logger": {"roudi", "log-writers"},
}

var guarded = []roudi.Segment{
	{Reader: "camera-readers", Writer: "camera-writers", Pools: []roudi.Pool{{Size: 128, Count: 50}}},
	{Reader: "log-writers", Writer: "log-writers", Pools: []roudi.Pool{{Size: 256, Count: 50}}},
}

func startGuarded(t *testing.T, users testenv.Users, daemon testenv.Daemon) {
	t.Helper()
	command := daemon.Command(t, ipctest.Config(t, guarded...)...)
	users.Start(t, "roudi", command[0], command[1:]...).Expect(testenv.Ready)
}

func startPuppetAs(t *testing.T, users testenv.Users, user string, l language) *puppet {
	t.Helper()
	name := uniqueName(user)
	return adopt(t, users.Start(t, user, l.program(t), name), name, "guarded")
}

func TestAccessByGroup(t *testing.T) {
	t.Parallel()
	testenv.EachDaemon(t, func(t *testing.T, daemon testenv.Daemon) {
		users := testenv.NewUsers(t, accounts)
		startGuarded(t, users, daemon)
		for _, pairing := range pairings {
			camera, viewer := startPuppetAs(t, users, "camera", pairing.from), startPuppetAs(t, users, "viewer", pairing.to)
			viewer.do("subscriber s topic=$/a/b")
			camera.do("publisher p topic=$/a/b")
			camera.do("send p value=1 count=2")
			viewer.says("1 2", "drain s")
			viewer.do("close s")
			camera.leave()

			viewer.begin("publisher p topic=$/a/b")
			viewer.Expect(`in no segment's writer group|no valid publisher port`)
			viewer.Wait()

			// The second segment has the larger pool.
			logger := startPuppetAs(t, users, "logger", pairing.from)
			logger.do("publisher p topic=$/a/log")
			logger.do("send p size=256")
			logger.leave()
		}
		ipctest.AwaitEmptyPools(t)
	})
}

func TestAccessToTheFiles(t *testing.T) {
	t.Parallel()
	rights := map[testenv.Daemon]map[string]string{
		testenv.Ours: {"camera": "rw --", "viewer": "r- --", "logger": "-- rw", "stranger": "-- --"},
		// It also lets in its own group, which every client has.
		testenv.Stock: {"camera": "rw rw", "viewer": "rw rw", "logger": "rw rw", "stranger": "-- --"},
	}
	testenv.EachDaemon(t, func(t *testing.T, daemon testenv.Daemon) {
		users := testenv.NewUsers(t, accounts)
		startGuarded(t, users, daemon)
		for user, want := range rights[daemon] {
			const tryBoth = `for f; do (: <$f) 2>/dev/null && r=r || r=-; (: >>$f) 2>/dev/null && w=w || w=-; got="$got $r$w"; done; echo got$got`
			shell := users.Start(t, user, "/bin/sh", "-c", tryBoth, "sh", "/dev/shm/camera-writers", "/dev/shm/log-writers")
			if got := shell.Expect(`got (.*)\n`)[1]; got != want {
				t.Errorf("%s may open the segments as %q, want %q", user, got, want)
			}
		}
	})
}

func TestAccessThatIsDeniedIsExplained(t *testing.T) {
	t.Parallel()
	if !testenv.Isolate(t) {
		return
	}
	users := testenv.NewUsers(t, accounts)
	startGuarded(t, users, testenv.Ours)
	camera, logger := startPuppetAs(t, users, "camera", cxx), startPuppetAs(t, users, "logger", golang)
	logger.do("subscriber s topic=$/a/b")
	camera.do("publisher p topic=$/a/b")
	camera.do("send p")
	if answer := logger.ask("take s"); !strings.Contains(answer, "may not read; add the user to its reader group") {
		t.Errorf("an outsider's take gave %q", answer)
	}
	camera.leave()
	ipctest.AwaitEmptyPools(t)

	users.Start(t, "stranger", golang.program(t), "stranger").Expect(`/tmp/roudi: permission denied; run as RouDi's user or join its group`)
	users.Start(t, "viewer", golang.program(t), logger.name).Expect(`name is in use: another user's process`)
	users.Start(t, "viewer", testenv.Shmctl(t), "roudi").Expect(`another user's RouDi is running`)
}

func TestFilesAreNoMoreOpenThanStocks(t *testing.T) {
	t.Parallel()
	if !testenv.Isolate(t) {
		return
	}
	modes := func(daemon testenv.Daemon, l language) map[string]fs.FileMode {
		command := append(daemon.Command(t, ipctest.Config(t, segment)...), "-k", "1")
		program := l.program(t)
		defer unix.Umask(unix.Umask(0))
		running := testenv.Start(t, command[0], command[1:]...)
		running.Expect(testenv.Ready)
		client := adopt(t, testenv.Start(t, program, "client"), "client", "")
		found := map[string]fs.FileMode{}
		for _, path := range ipctest.Files(t) {
			info, err := os.Lstat(path)
			ipctest.Check(t, err)
			found[path] = info.Mode().Perm()
		}
		client.leave()
		running.Signal(os.Interrupt)
		running.Wait()
		return found
	}
	stock, ours := modes(testenv.Stock, cxx), modes(testenv.Ours, golang)
	if len(ours) != len(stock) {
		t.Errorf("we make the files %v, and stock makes %v", ours, stock)
	}
	for path, mode := range ours {
		if mode&^stock[path] != 0 || mode&0o007 != 0 {
			t.Errorf("%s has the mode %v, and under stock %v", path, mode, stock[path])
		}
	}
}

func TestSymbolicLinksAreNotFollowed(t *testing.T) {
	t.Parallel()
	if !testenv.Isolate(t) {
		return
	}
	const content = "not to be touched"
	victim, absent := filepath.Join(t.TempDir(), "victim"), filepath.Join(t.TempDir(), "absent")
	ipctest.Check(t, os.WriteFile(victim, []byte(content), 0o604))
	daemon := testenv.Ours.Command(t, ipctest.Config(t, segment)...)
	// refused runs a command while path is a link, first to a file and then to nothing.
	refused := func(path string, command ...string) {
		t.Helper()
		for _, target := range []string{victim, absent} {
			ipctest.Check(t, os.Symlink(target, path))
			files := ipctest.Files(t)
			process := testenv.Start(t, command[0], command[1:]...)
			if status := process.Wait(); status != 1 || !strings.Contains(process.Output(), path) {
				t.Errorf("with a link at %s, %s ended with status %d and printed %q", path, command[0], status, process.Output())
			}
			if left := ipctest.Files(t); !slices.Equal(left, files) {
				t.Errorf("with a link at %s the files became %v", path, left)
			}
			ipctest.Check(t, os.Remove(path))
		}
	}
	for _, name := range []string{"roudi", "roudi.lock", "iox-unique-roudi.lock"} {
		refused("/tmp/"+name, daemon...)
	}

	// Old segments are replaced, and so are links in their place.
	segments := []string{"/dev/shm/iceoryx_mgmt", "/dev/shm/root"}
	for _, path := range segments {
		ipctest.Check(t, os.Symlink(victim, path))
	}
	testenv.Start(t, daemon[0], daemon[1:]...).Expect(testenv.Ready)
	refused("/tmp/client", golang.program(t), "client")
	refused("/tmp/client.lock", golang.program(t), "client")
	for _, path := range append(segments, "/tmp/roudi") {
		// Even a link to the true file is refused.
		ipctest.Check(t, errors.Join(os.Rename(path, path+".moved"), os.Symlink(path+".moved", path)))
		testenv.Start(t, golang.program(t), "client").Expect(path + `.*symbolic link`)
		ipctest.Check(t, os.Rename(path+".moved", path))
	}

	text, err := os.ReadFile(victim)
	info, statErr := os.Stat(victim)
	ipctest.Check(t, errors.Join(err, statErr))
	if string(text) != content || info.Mode() != 0o604 {
		t.Errorf("the links' target now has %d bytes and the mode %v", len(text), info.Mode())
	}
	if _, err := os.Lstat(absent); err == nil {
		t.Error("a file was made through a link")
	}
}
