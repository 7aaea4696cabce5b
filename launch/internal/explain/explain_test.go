package explain

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/shmctl/shmctl/internal/testenv"
)

func TestTheRealLibrariesSayTheseThings(t *testing.T) {
	var said []byte
	for _, name := range []string{"libiceoryx_hoofs", "libiceoryx_posh", "libiceoryx_posh_roudi", "libddsc"} {
		paths, _ := filepath.Glob("/usr/lib/*/" + name + ".so")
		if len(paths) == 0 {
			testenv.Missing(t, name)
		}
		library, err := os.ReadFile(paths[0])
		if err != nil {
			t.Fatal(err)
		}
		said = append(said, library...)
	}
	// These are put together as they are printed.
	formats := map[string]string{
		"SharedMemory: unknown element":                             "%s: unknown %s",
		"failed to increase socket receive buffer size to at least": "failed to increase socket %s buffer size to at least",
		"librmw_cyclonedds_cpp.so: cannot open":                     "", // by the dynamic linker
	}
	for _, symptom := range Symptoms {
		for _, sign := range symptom.Signs {
			if format, ok := formats[sign]; ok {
				sign = format
			}
			if !bytes.Contains(said, []byte(sign)) {
				t.Errorf("no library prints %q", sign)
			}
		}
	}
}

func TestEachSymptomIsReportedOnce(t *testing.T) {
	var details []Detail
	w := Watcher{Report: func(symptom Symptom) { details = append(details, symptom.Detail) }}
	for range 3 {
		w.Watch([]byte("all is well"))
		w.Watch([]byte("[Warning]: ICEORYX error! MEPOO__MEMPOOL_GETCHUNK_POOL_IS_RUNNING_OUT_OF_CHUNKS"))
		w.Watch([]byte("[Warning]: ICEORYX error! MEPOO__MEMPOOL_GETCHUNK_CHUNK_IS_TOO_LARGE"))
	}
	if !slices.Equal(details, []Detail{DryPools, LargestPool}) {
		t.Errorf("reported %v", details)
	}
}
