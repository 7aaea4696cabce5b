package packaging_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/mod/module"

	"github.com/shmctl/shmctl/internal/testenv"
)

const modulePath = "github.com/shmctl/shmctl"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func command(t *testing.T, dir string, words ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), words[0], words[1:]...)
	cmd.Dir = dir
	return cmd
}

// output runs a command that must succeed.
func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s%s", cmd.Args, err, stdout, &stderr)
	}
	return strings.TrimSpace(string(stdout))
}

func run(t *testing.T, dir string, words ...string) string {
	t.Helper()
	return output(t, command(t, dir, words...))
}

// isolate is testenv.Isolate after compiling what an installation needs, which on a cold cache takes
// longer than a sandbox may live.
func isolate(t *testing.T) bool {
	if testing.Short() {
		t.Skip("it builds the program")
	}
	run(t, testenv.Path(t), "go", "list", "-export", "-trimpath", "-tags", "manpages", "./cmd/shmctl")
	return testenv.Isolate(t)
}

// checkout commits a copy of the project as it is now, and returns it with the version that Go gives that commit.
func checkout(t *testing.T) (dir, version string) {
	dir = filepath.Join(t.TempDir(), "shmctl")
	must(t, os.Mkdir(dir, 0o755))
	run(t, testenv.Path(t), "sh", "-c",
		`tar -c --exclude=./.git --exclude=./bin --exclude=./dist . | tar -x --no-same-owner -C "$0"`, dir)
	when := time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC)
	t.Setenv("GIT_COMMITTER_DATE", when.Format(time.RFC3339))
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(t.TempDir(), "gitconfig"))
	run(t, dir, "sh", "-ec", `git config --global user.name test; git config --global user.email test@example.org
		git init --initial-branch main; git add .; git commit --message test`)
	return dir, module.PseudoVersion("", "", when, run(t, dir, "git", "rev-parse", "--short=12", "HEAD"))
}

// A user is an unprivileged account with an empty folder to work in.
type user struct {
	t          *testing.T
	credential *syscall.Credential
	home       string
}

func newUser(t *testing.T) user {
	u := user{t, testenv.NewUsers(t, map[string][]string{"robot": {"robot"}})["robot"], t.TempDir()}
	must(t, os.Chown(u.home, int(u.credential.Uid), int(u.credential.Gid)))
	return u
}

func (u user) command(words ...string) *exec.Cmd {
	cmd := command(u.t, u.home, words...)
	cmd.Env = []string{"PATH=/usr/bin:/bin", "HOME=" + u.home}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: u.credential}
	return cmd
}

// try does what a new user does first, and returns what up printed.
func (u user) try(program, version string) string {
	u.t.Helper()
	for _, word := range []string{"version", "--version"} {
		if got := output(u.t, u.command(program, word)); got != "shmctl version "+version {
			u.t.Errorf("shmctl %s printed %q, and the version is %s", word, got, version)
		}
	}
	output(u.t, u.command(program, "init"))
	up := testenv.StartCommand(u.t, u.command(program, "up"))
	up.Expect("received frame")
	up.Signal(os.Interrupt)
	if status := up.Wait(); status != 0 {
		u.t.Errorf("up ended with %d", status)
	}
	must(u.t, os.Remove(filepath.Join(u.home, "shm.toml")))
	return up.Output()
}
