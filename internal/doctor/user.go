package doctor

import (
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/shmctl/shmctl/internal/finding"
)

func userName(uid uint32) string {
	id := strconv.Itoa(int(uid))
	if found, err := user.LookupId(id); err == nil {
		return found.Username
	}
	return id
}

func groupName(gid uint32) string {
	id := strconv.Itoa(int(gid))
	if found, err := user.LookupGroupId(id); err == nil {
		return found.Name
	}
	return id
}

// checkOwner reports whether the daemon and a client started here can write to each other's sockets,
// which are open to their owner and its main group.
func (e *exam) checkOwner() bool {
	var socket syscall.Stat_t
	us := uint32(os.Geteuid())
	if syscall.Stat(e.machine.Socket(), &socket) != nil || socket.Uid == us {
		return true
	}
	daemon, group := userName(socket.Uid), groupName(socket.Gid)
	if unix.Access(e.machine.Socket(), unix.W_OK) != nil {
		e.report(finding.Error, "daemon-user", fmt.Sprintf("RouDi is %s's, and %s may not use its socket", daemon, userName(us)),
			fmt.Sprintf("run both as one user, or: sudo usermod -aG %s %s, and log in again\nif that RouDi has died: sudo shmctl doctor --fix", group, userName(us)))
		return false
	}
	ourGroup := strconv.Itoa(os.Getegid())
	if socket.Uid == 0 || socket.Gid == uint32(os.Getegid()) || slices.Contains(groupsOf(socket.Uid), ourGroup) {
		return true
	}
	e.report(finding.Error, "daemon-user", fmt.Sprintf("RouDi runs as %s, and may not answer on the sockets of %s", daemon, userName(us)),
		fmt.Sprintf("run both as one user, or start programs with RouDi's group: sg %s", group))
	return false
}

// groupsOf asks the user database, as iceoryx does. The process's own groups do not count.
func groupsOf(uid uint32) []string {
	found, err := user.LookupId(strconv.Itoa(int(uid)))
	if err != nil {
		return nil
	}
	groups, _ := found.GroupIds() // unknown groups are reported as missing
	return groups
}

func (e *exam) checkUser() {
	us := uint32(os.Geteuid())
	groups := groupsOf(us)
	if groups == nil {
		e.report(finding.Error, "groups", fmt.Sprintf("user %d is not in the user database, where iceoryx looks up its groups", us),
			"add the user; in Docker with --user, mount /etc/passwd and /etc/group too")
		return
	}
	segments := e.machine.Segments()
	if !e.served || len(segments) < 2 {
		return
	}
	var writers, ours []string
	for _, segment := range segments[1:] {
		name := strings.TrimPrefix(filepath.Base(segment.Path), e.machine.Domain()+"@")
		writers = append(writers, name)
		if group, err := user.LookupGroup(name); err == nil && slices.Contains(groups, group.Gid) {
			ours = append(ours, name)
			if unix.Access(segment.Path, unix.W_OK) != nil {
				e.report(finding.Error, "groups", fmt.Sprintf("%s is in the group %s, but this shell is not", userName(us), name), "log in again")
			}
		}
	}
	switch {
	case len(ours) == 0:
		e.report(finding.Error, "groups", fmt.Sprintf("%s is in no segment's writer group (%s), so it cannot publish, as every ROS 2 node does", userName(us), strings.Join(writers, ", ")),
			fmt.Sprintf("sudo usermod -aG %s %s, and log in again", writers[0], userName(us)))
	case len(ours) > 1:
		e.report(finding.Error, "groups", fmt.Sprintf("%s is in the writer groups of several segments (%s), and iceoryx allows one", userName(us), strings.Join(ours, ", ")),
			"leave all but one, or merge the segments")
	}
}
