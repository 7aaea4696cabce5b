package doctor

import (
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/config/plan"
	"github.com/shmctl/shmctl/internal/finding"
)

const (
	shmFolder = "/dev/shm"
	// smallShm is about what one 1080p topic at ROS 2's default depth needs beside iox-roudi's tables.
	smallShm = 256 << 20
	// mostFiles is how many a finding names.
	mostFiles = 6
)

func (e *exam) checkLeftovers() {
	fix := "shmctl doctor --fix"
	if e.Fix {
		removed, err := e.machine.Sweep(time.Time{})
		if len(removed) > 0 {
			e.report(finding.Info, "stale-files", "removed "+finding.Some(removed, mostFiles), "")
		}
		if err != nil {
			fix = "sudo shmctl doctor --fix, as they are another user's"
		}
	}
	if left := e.machine.Leftovers(); len(left) > 0 {
		e.report(finding.Warning, "stale-files", "processes that have died left "+finding.Some(left, mostFiles)+", which hold memory and keep other users out", fix)
	}
}

func (e *exam) checkMemory() {
	for _, folder := range []string{shmFolder, "/tmp"} {
		if err := unix.Access(folder, unix.W_OK); err != nil {
			e.report(finding.Error, "not-writable", fmt.Sprintf("iceoryx keeps files in %s, which cannot be written: %v", folder, err),
				fmt.Sprintf("mount -t tmpfs -o mode=1777 tmpfs %s", folder))
		}
	}
	var status unix.Statfs_t
	room, err := e.machine.Room()
	if err != nil || unix.Statfs(shmFolder, &status) != nil {
		return
	}
	if status.Blocks == 0 {
		e.note(shmFolder, "no limit")
		return
	}
	unit := uint64(status.Bsize)
	total := status.Blocks * unit
	e.note(shmFolder, "%s free of %s", config.FormatSize(status.Bavail*unit), config.FormatSize(total))

	enlarge := func(need uint64) string {
		mebibytes := plan.DockerSize(need + total - room)
		return fmt.Sprintf("in Docker, --shm-size=%dm or --ipc=host; elsewhere, mount -o remount,size=%dm %s", mebibytes, mebibytes, shmFolder)
	}
	switch need, known := e.plannedBytes(); {
	case e.served: // its pools are there already
	case known && need > room:
		e.report(finding.Error, "shm-size", fmt.Sprintf("the plan of %s needs %s, and %s has room for %s",
			e.System.File, config.FormatSize(need), shmFolder, config.FormatSize(room)), enlarge(need))
	case !known && room < smallShm:
		e.report(finding.Warning, "shm-size", fmt.Sprintf("%s has room for %s: too little for camera images, and iox-roudi dies of SIGBUS in it",
			shmFolder, config.FormatSize(room)), enlarge(4*smallShm))
	}
}

func (e *exam) plannedBytes() (uint64, bool) {
	if e.System == nil {
		return 0, false
	}
	planned, err := plan.New(e.System)
	if err != nil {
		e.report(finding.Warning, "manifest", e.System.File+" cannot be planned, so its need of memory is unknown", "shmctl plan")
		return 0, false
	}
	return planned.Bytes(e.System.Daemon), true
}
