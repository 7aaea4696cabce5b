package validate_test

import (
	"testing"

	"github.com/shmctl/shmctl/config/validate"
)

func TestRecognise(t *testing.T) {
	for _, file := range []struct {
		path, head string
		want       bool
	}{
		{"dds.xml", "\ufeff<?xml version='1.0'?>\r\n<!-- a\n<b> -->\n<cyclonedds xmlns=", true},
		{"DDS.XML", "<CycloneDDS>", true},
		{"package.xml", "<package><!-- see <CycloneDDS> --></package>", false},
		{"notes.md", "<CycloneDDS>", false},
		{"pools.toml", "[general]\n[[segment]]\n  [[ segment.mempools ]]", true},
		{"pools.toml", "[[segment]]\nmempool = [", true},
		{"shm.toml", "version = 1\n[[segment]]\n# no mempool = [] here", false},
	} {
		if got := validate.Recognise(file.path, []byte(file.head)); got != file.want {
			t.Errorf("%s with %q: got %v", file.path, file.head, got)
		}
	}
}
