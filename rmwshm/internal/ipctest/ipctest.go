// Package ipctest lets isolated tests of the transport start a small daemon and look for what was left behind.
package ipctest

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/shmctl/shmctl/config/rouditoml"
	"github.com/shmctl/shmctl/internal/testenv"
	"github.com/shmctl/shmctl/rmwshm/internal/catalog"
	"github.com/shmctl/shmctl/rmwshm/internal/layout"
	"github.com/shmctl/shmctl/rmwshm/internal/pool"
	"github.com/shmctl/shmctl/rmwshm/internal/shm"
	"github.com/shmctl/shmctl/rmwshm/limits"
	"github.com/shmctl/shmctl/rmwshm/roudi"
)

// Check ends the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Config returns the flags that give either daemon these segments.
func Config(t testing.TB, segments ...roudi.Segment) []string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "roudi.toml")
	Check(t, os.WriteFile(path, rouditoml.Marshal(segments, rouditoml.Comments{}), 0o644))
	return []string{"-c", path}
}

// UsedChunks returns how many chunks are out of the machine daemon's pools, and how many of their records.
func UsedChunks(t testing.TB) (chunks, records int) {
	t.Helper()
	build, err := limits.FromEnvironment()
	Check(t, err)
	l, err := layout.New(build, runtime.GOARCH) // pools are the same on every architecture
	Check(t, err)
	management, err := shm.Open(shm.Domain("").Management(), false)
	Check(t, err)
	space, err := pool.Open(l, "", management, catalog.SegmentsAt(management.Region, l))
	Check(t, err)
	defer space.Close()
	for _, segment := range space.Segments {
		for _, p := range segment.Pools {
			used, _ := p.Usage()
			chunks += int(used)
		}
		used, _ := segment.Records.Usage()
		records += int(used)
	}
	return chunks, records
}

// AwaitEmptyPools waits until the daemon has every chunk back.
func AwaitEmptyPools(t testing.TB) {
	t.Helper()
	testenv.Eventually(t, "every chunk to be back in its pool", func() bool {
		chunks, records := UsedChunks(t)
		return chunks == 0 && records == 0
	})
}

// Files lists the sockets, locks and segments of all daemons and clients.
func Files(t testing.TB) []string {
	t.Helper()
	var files []string
	for _, folder := range []string{"/dev/shm", "/tmp"} {
		entries, err := os.ReadDir(folder)
		Check(t, err)
		for _, entry := range entries {
			if !entry.IsDir() {
				files = append(files, filepath.Join(folder, entry.Name()))
			}
		}
	}
	return files
}
