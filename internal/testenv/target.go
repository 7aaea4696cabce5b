package testenv

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The programs that tests start are for this machine and use the installed iceoryx, unless the environment
// names the prefix of another iceoryx, or asks for aarch64 programs under qemu-user.
var (
	iceoryxPrefix = cmp.Or(os.Getenv("SHMCTL_TEST_ICEORYX"), "/usr")
	emulated      = os.Getenv("SHMCTL_TEST_ARM64") != ""
)

const arm64Triplet = "aarch64-linux-gnu"

// Iceoryx returns the path of one of iceoryx's own programs.
func Iceoryx(t testing.TB, name string) string {
	t.Helper()
	return runnable(t, Program(t, filepath.Join(iceoryxPrefix, "bin", name)))
}

// iceoryxFlags returns what a compiler needs to find iceoryx.
func iceoryxFlags(t testing.TB) []string {
	t.Helper()
	headers, _ := filepath.Glob(filepath.Join(iceoryxPrefix, "include/iceoryx/v2.0.*"))
	if len(headers) == 0 {
		Missing(t, "iceoryx's headers (make peers installs them)")
	}
	return []string{"-isystem", headers[0], "-idirafter", filepath.Join(iceoryxPrefix, "include"), "-L", libraries(), "-Wl,-rpath," + libraries(), "-Wl,-rpath-link," + libraries()}
}

func libraries() string {
	if emulated {
		return filepath.Join(iceoryxPrefix, "lib", arm64Triplet)
	}
	return filepath.Join(iceoryxPrefix, "lib")
}

// compiler returns the command for gcc or g++.
func compiler(t testing.TB, name string) string {
	t.Helper()
	if emulated {
		name = arm64Triplet + "-" + name
	}
	Program(t, name)
	return name // as the Makefile spells it, or Go would not reuse what that has built
}

func goEnvironment(t testing.TB) []string {
	t.Helper()
	if emulated {
		return []string{"GOARCH=arm64", "CGO_ENABLED=1", "CC=" + compiler(t, "gcc"), "CXX=" + compiler(t, "g++")}
	}
	return nil
}

// runnable returns program, or a script that emulates it, so that no binfmt_misc entry is needed.
func runnable(t testing.TB, program string) string {
	t.Helper()
	if !emulated {
		return program
	}
	command := []string{Program(t, "qemu-aarch64"), "-L", "/usr/" + arm64Triplet, "-E", "LD_LIBRARY_PATH=" + libraries(), program}
	for i, word := range command {
		command[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	script := filepath.Join(cacheDir(t), "qemu", filepath.Base(program))
	defer lockBuild(t, script)()
	if !exists(script) {
		must(t, os.WriteFile(script, fmt.Appendf(nil, "#!/bin/sh\nexec %s \"$@\"\n", strings.Join(command, " ")), 0o755))
	}
	return script
}
