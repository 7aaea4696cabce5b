package packaging_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/shmctl/shmctl/internal/testenv"
)

func TestPackages(t *testing.T) {
	if !isolate(t) {
		return
	}
	source, version := checkout(t)
	run(t, source, "make", "package", "ARCHS="+runtime.GOARCH)
	dist := filepath.Join(t.TempDir(), "dist")
	must(t, os.Rename(filepath.Join(source, "dist"), dist))
	must(t, os.RemoveAll(source))
	number := strings.TrimPrefix(version, "v")

	debVersion := strings.ReplaceAll(number, "-", "~")
	run(t, dist, "dpkg", "--compare-versions", debVersion, "lt", "0.0.0") // a release replaces what led up to it
	root := installDeb(t, fmt.Sprintf("%s/shmctl_%s_%s.deb", dist, debVersion, runtime.GOARCH))
	program := filepath.Join(root, "usr/bin/shmctl")
	run(t, dist, program, "init")
	run(t, dist, program, "plan", "--out", filepath.Join(root, "etc/shmctl"))
	for _, folder := range []string{"/usr", "/etc"} { // seen only in this sandbox
		must(t, syscall.Mount("overlay", folder, "overlay", syscall.MS_RDONLY, "lowerdir="+root+folder+":"+folder))
	}
	u := newUser(t)
	u.try("/usr/bin/shmctl", version)
	if linked := run(t, dist, "go", "version", "-m", program); strings.Contains(linked, "md2man") {
		t.Errorf("the generator of the man pages was shipped:\n%s", linked)
	}

	name, unpacked := fmt.Sprintf("shmctl-%s-linux-%s", number, runtime.GOARCH), t.TempDir()
	run(t, unpacked, "tar", "-xf", filepath.Join(dist, name+".tar.gz"))
	u.try(filepath.Join(unpacked, name, "bin/shmctl"), version)

	// No line is broken at this width, and man keeps no formatted page.
	t.Setenv("MANWIDTH", "1000")
	t.Setenv("LC_ALL", "C")
	t.Run("man pages", func(t *testing.T) { checkManPage(t, "shmctl") })
	t.Run("completion", checkCompletion)
	checkUnits(u, version)
}

// installDeb has dpkg install a package in a folder, judging its dependencies by this machine's packages.
func installDeb(t *testing.T, deb string) (root string) {
	root = t.TempDir()
	database := filepath.Join(root, "var/lib/dpkg")
	must(t, os.MkdirAll(database, 0o755))
	run(t, database, "cp", "/var/lib/dpkg/status", ".")
	run(t, root, "dpkg", "--root", root, "--log", "/dev/null", "--install", deb)
	if faults := run(t, root, "dpkg", "--root", root, "--verify", "shmctl"); faults != "" {
		t.Errorf("dpkg --verify:\n%s", faults)
	}
	return root
}

var (
	listedCommand = regexp.MustCompile(`(?m)^  ([a-z]+)  +[A-Z]`)
	listedFlag    = regexp.MustCompile(`(?m)^  (?:-\w,|   ) --.*`)
)

// checkManPage looks for a command's help in its page, and does the same for the commands below it.
func checkManPage(t *testing.T, path ...string) {
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
	name := strings.Join(path, "-")
	page := run(t, "/", testenv.Program(t, "man"), name)
	help := run(t, "/", append(path, "--help")...)
	description, rest, _ := strings.Cut(help, "\nUsage:\n")
	_, examples, _ := strings.Cut(rest, "\nExamples:\n")
	examples, _, _ = strings.Cut(examples, "\n\n")
	for _, text := range append(listedFlag.FindAllString(rest, -1), description, examples) {
		if text == "" || !strings.Contains(squeeze(page), squeeze(text)) {
			t.Errorf("man %s lacks %q:\n%s", name, text, page)
		}
	}
	below := listedCommand.FindAllStringSubmatch(rest, -1)
	if len(path) == 1 && len(below) == 0 {
		t.Errorf("no command was found in:\n%s", help)
	}
	for _, child := range below {
		if child[1] != "help" {
			checkManPage(t, append(path, child[1])...)
		}
	}
}

func checkCompletion(t *testing.T) {
	const library = "/usr/share/bash-completion/bash_completion"
	if _, err := os.Stat(library); err != nil {
		testenv.Missing(t, "bash-completion (make peers installs it)")
	}
	const pressTab = `. ` + library + `; _completion_loader shmctl
		COMP_LINE=$0 COMP_POINT=${#0} COMP_WORDS=($0); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
		__start_shmctl; echo "${COMPREPLY[@]}"`
	for typed, want := range map[string]string{"shmctl doc": "doctor", "shmctl check --format sa": "sarif", "shmctl help topic ec": "echo"} {
		if got := run(t, "/", "bash", "-c", pressTab, typed); got != want {
			t.Errorf("%q was completed with %q, want %q", typed, got, want)
		}
	}
}

// checkUnits has the first client start the daemon, as the installed units say.
func checkUnits(u user, version string) {
	t := u.t
	verify := command(t, "/", testenv.Program(t, "systemd-analyze"), "verify", "shmctl-roudi@robot.socket", "shmctl-roudi@robot.service")
	if complaints, err := verify.CombinedOutput(); err != nil || strings.Contains(string(complaints), "shmctl") {
		t.Errorf("systemd-analyze: %v\n%s", err, complaints)
	}
	setting := func(kind, key string) []string {
		return strings.Fields(run(t, "/usr/lib/systemd/system", "sed", "-n", "s/^"+key+"=//p", "shmctl-roudi@."+kind))
	}
	run(t, "/", "test", "-r", setting("socket", "AssertPathExists")[0])
	daemon := testenv.StartCommand(t, u.command(append(
		[]string{"systemd-socket-activate", "--datagram", "--listen", setting("socket", "ListenDatagram")[0]}, setting("service", "ExecStart")...)...))
	daemon.Expect("Listening on")
	if printed := u.try("/usr/bin/shmctl", version); !strings.Contains(printed, "already running") {
		t.Errorf("up did not use the service:\n%s", printed)
	}
	daemon.Expect(testenv.Ready)
}
