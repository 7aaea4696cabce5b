package packaging_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/shmctl/shmctl/internal/testenv"
)

func TestMakeInstallsIntoTheHomeOfAUser(t *testing.T) {
	if !isolate(t) {
		return
	}
	source, _ := checkout(t)
	run(t, source, "git", "tag", "v0.7.1")
	home := filepath.Join(t.TempDir(), "zoë's home")
	caches := strings.Split(run(t, source, "go", "env", "GOCACHE", "GOMODCACHE"), "\n")
	makeAsUser := func(target string) {
		cmd := command(t, source, "sh", "-c", "umask 077 && make "+target)
		cmd.Env = append(os.Environ(), "HOME="+home, "GOCACHE="+caches[0], "GOMODCACHE="+caches[1], "VERSION=v9.9.9")
		// Under another id, but with our files, so that Go's caches serve.
		ids := []syscall.SysProcIDMap{{ContainerID: 1000, Size: 1}}
		cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER, UidMappings: ids, GidMappings: ids}
		output(t, cmd)
	}
	must(t, os.Mkdir(home, 0o755))
	makeAsUser("install")
	prefix := filepath.Join(home, ".local")
	if private := run(t, prefix, "find", ".", "!", "-perm", "-o=r"); private != "" {
		t.Errorf("others cannot read:\n%s", private)
	}
	newUser(t).try(filepath.Join(prefix, "bin", "shmctl"), "v0.7.1")

	makeAsUser("uninstall")
	if left := run(t, prefix, "find", ".", "-type", "f"); left != "" {
		t.Errorf("uninstall left:\n%s", left)
	}
}

func TestGoGetsTheModuleFromAGitURL(t *testing.T) {
	if !isolate(t) {
		return
	}
	source, version := checkout(t)
	run(t, source, "git", "config", "--global", "url.file://"+source+".insteadOf", "https://"+modulePath)
	// The libraries come from the machine's module cache, and an overlay keeps the test's commit out of it.
	bin, cache := t.TempDir(), run(t, source, "go", "env", "GOMODCACHE")
	must(t, syscall.Mount("overlay", cache, "overlay", 0, "lowerdir="+cache+",upperdir="+t.TempDir()+",workdir="+t.TempDir()))
	for name, value := range map[string]string{
		"GOPRIVATE": modulePath, "GOPROXY": "file://" + cache + "/cache/download", "GOSUMDB": "off",
		"GOBIN": bin, "GOFLAGS": "-trimpath -modcacherw",
	} {
		t.Setenv(name, value)
	}
	run(t, bin, "go", "install", modulePath+"/cmd/shmctl@main")

	other := t.TempDir()
	must(t, os.CopyFS(other, os.DirFS("testdata/importer")))
	run(t, other, "go", "mod", "init", "example.org/importer")
	run(t, other, "go", "get", modulePath+"@main", ".")
	t.Setenv("CGO_ENABLED", "0")
	run(t, other, "go", "build", "-o", bin)
	if linked := run(t, bin, "go", "version", "-m", "importer"); strings.Contains(linked, "spf13") {
		t.Errorf("the packages bring a command-line library:\n%s", linked)
	}
	must(t, os.RemoveAll(source))

	u, program := newUser(t), filepath.Join(bin, "shmctl")
	u.try(program, version)
	importer := testenv.StartCommand(t, u.command(program, "up", "--", filepath.Join(bin, "importer")))
	importer.Expect("^rmwshm: 42$")
	importer.Expect("^ddsbridge: hello$")
	if status := importer.Wait(); status != 0 {
		t.Errorf("the importer ended with %d", status)
	}
}
