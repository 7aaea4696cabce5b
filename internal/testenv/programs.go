package testenv

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"
)

// Missing ends a test that lacks something: a skip on a developer's machine, a failure in CI.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("%s is missing", what)
	}
	t.Skipf("%s is missing", what)
}

// Program returns the path of an installed program.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name+" (make peers installs it)")
	}
	return path
}

// Cases returns a path in the folder of recorded verdicts that SHMCTL_CASES names. The folder is not
// part of the project, so without it the test is skipped.
func Cases(t testing.TB, elements ...string) string {
	t.Helper()
	folder := os.Getenv("SHMCTL_CASES")
	if folder == "" {
		t.Skip("SHMCTL_CASES is not set")
	}
	return filepath.Join(append([]string{folder}, elements...)...)
}

// Path returns the absolute form of a path relative to the top of the project.
func Path(t testing.TB, elements ...string) string {
	t.Helper()
	return filepath.Join(append([]string{moduleRoot(t)}, elements...)...)
}

// Shmctl builds the command and returns its path.
func Shmctl(t testing.TB) string {
	t.Helper()
	return GoProgram(t, "cmd/shmctl")
}

// GoProgram builds the main package in a folder of the project and returns the program's path.
func GoProgram(t testing.TB, folder string) string {
	t.Helper()
	program := filepath.Join(cacheDir(t), "go", folder, filepath.Base(folder))
	defer lockBuild(t, program)()
	if _, done := builtByThisProcess.Load(program); !done {
		build(t, moduleRoot(t), "go", "build", "-o", program, "./"+folder)
		builtByThisProcess.Store(program, true)
	}
	return runnable(t, program)
}

var builtByThisProcess sync.Map

// Peer builds testdata/peers/NAME.c or NAME.cpp against the installed iceoryx and returns the
// program's path. If NAME.idl lies beside it, it is a Cyclone DDS program and can include "NAME.h".
func Peer(t testing.TB, name string) string {
	t.Helper()
	folder := Path(t, "testdata", "peers")
	program := filepath.Join(cacheDir(t), "peers", name, name)
	defer lockBuild(t, program)()
	source := filepath.Join(folder, name)
	inputs, _ := filepath.Glob(source + ".*")
	headers, _ := filepath.Glob(filepath.Join(folder, "*.h"))
	if newerThan(program, append(inputs, headers...)) {
		return runnable(t, program)
	}

	workDir := filepath.Dir(program)
	args := append(iceoryxFlags(t), "-O2", "-Wall", "-pthread", "-I", workDir, "-o", program)
	language := "gcc"
	if exists(source + ".cpp") {
		language = "g++"
		args = append(args, "-std=c++17", "-fno-access-control", source+".cpp",
			"-liceoryx_posh_gateway", "-liceoryx_posh", "-liceoryx_hoofs", "-liceoryx_platform")
	} else {
		args = append(args, source+".c")
	}
	if exists(source + ".idl") {
		build(t, workDir, Program(t, "idlc"), source+".idl")
		args = append(args, name+".c", "-lddsc")
	} else if strings.HasPrefix(name, "dds") {
		args = append(args, "-lddsc")
	}
	build(t, workDir, compiler(t, language), append(args, "-liceoryx_binding_c")...)
	return runnable(t, program)
}

func build(t testing.TB, dir, program string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), goEnvironment(t)...)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s %s: %v\n%s", program, strings.Join(args, " "), err, output)
	}
}

// lockBuild keeps parallel tests from building one program at the same time.
func lockBuild(t testing.TB, program string) (unlock func()) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(program), 0o755))
	folder, err := os.Open(filepath.Dir(program))
	must(t, err)
	must(t, unix.Flock(int(folder.Fd()), unix.LOCK_EX))
	return func() { must(t, folder.Close()) }
}

func newerThan(target string, inputs []string) bool {
	built, err := os.Stat(target)
	if err != nil {
		return false
	}
	for _, input := range inputs {
		if info, err := os.Stat(input); err != nil || info.ModTime().After(built.ModTime()) {
			return false
		}
	}
	return true
}

// startDir is read early because tests may change folder.
var startDir, _ = os.Getwd()

func moduleRoot(t testing.TB) string {
	t.Helper()
	for dir := startDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if exists(filepath.Join(dir, "go.mod")) {
			return dir
		}
	}
	t.Fatal("no go.mod above the working folder")
	return ""
}

// cacheDir holds the programs built for this checkout and target.
func cacheDir(t testing.TB) string {
	t.Helper()
	cache, err := os.UserCacheDir()
	must(t, err)
	dir := filepath.Join(cache, "shmctl-test", fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, moduleRoot(t), iceoryxPrefix, emulated))))
	must(t, os.MkdirAll(dir, 0o755))
	return dir
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
