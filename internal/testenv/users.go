package testenv

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// Users are unprivileged accounts that exist only in an isolated test.
type Users map[string]*syscall.Credential

// NewUsers replaces the test's user database with root and these users, each with its groups, the primary
// one first. The machine's own files stay as they are.
func NewUsers(t testing.TB, groupsOf map[string][]string) Users {
	t.Helper()
	requireIsolated(t)
	const firstID = 2000
	folder := t.TempDir()
	if os.Chown(folder, firstID, firstID) != nil {
		Missing(t, "root's right to become other users")
	}
	passwd, group := []byte("root:x:0:0::/:/bin/sh\n"), []byte("root:x:0:\n")
	groups := slices.Compact(slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Values(groupsOf))...))))
	users, members := Users{}, map[string][]string{}
	for name, own := range groupsOf {
		user := &syscall.Credential{Uid: uint32(firstID + len(users))}
		for _, g := range own {
			user.Groups = append(user.Groups, uint32(firstID+slices.Index(groups, g)))
			members[g] = append(members[g], name)
		}
		user.Gid, users[name] = user.Groups[0], user
		passwd = fmt.Appendf(passwd, "%s:x:%d:%d::/:/bin/sh\n", name, user.Uid, user.Gid)
	}
	for i, g := range groups {
		group = fmt.Appendf(group, "%s:x:%d:%s\n", g, firstID+i, strings.Join(members[g], ","))
	}
	for name, text := range map[string][]byte{"passwd": passwd, "group": group} {
		file := filepath.Join(folder, name)
		must(t, os.WriteFile(file, text, 0o644))
		must(t, unix.Mount(file, "/etc/"+name, "", unix.MS_BIND, ""))
	}
	must(t, os.Chmod(filepath.Dir(folder), 0o755)) // so that they can read the test's other files
	return users
}

// Start starts a program as one of the users, from a copy, since the original may lie in a private folder.
func (u Users) Start(t testing.TB, user, program string, args ...string) *Process {
	t.Helper()
	code, err := os.ReadFile(program)
	must(t, err)
	public := filepath.Join(t.TempDir(), filepath.Base(program))
	must(t, os.WriteFile(public, code, 0o755))
	cmd := exec.CommandContext(t.Context(), public, args...)
	cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Credential: u[user]}
	return StartCommand(t, cmd)
}
