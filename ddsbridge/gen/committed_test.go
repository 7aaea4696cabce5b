package gen

import (
	"os"
	"testing"

	"github.com/shmctl/shmctl/ddsbridge/rosidl"
)

// TestCommittedCodeIsCurrent rewrites the code instead when UPDATE is set.
func TestCommittedCodeIsCurrent(t *testing.T) {
	for _, tree := range []struct {
		folder            string
		sources, packages []string
	}{
		{"../msgs", nil, bundled},
		{"../internal/testmsgs", []string{"testdata"}, []string{"sample_msgs"}},
	} {
		registry, err := rosidl.OpenPrefixes(nil, tree.sources...)
		must(t, err)
		importPath, err := ImportPath(tree.folder)
		must(t, err)
		files, err := Generate(registry, importPath, tree.packages...)
		must(t, err)
		if len(files) != len(tree.packages) {
			t.Errorf("%d files for %d packages: a dependency is missing from the list", len(files), len(tree.packages))
		}
		if os.Getenv("UPDATE") != "" {
			must(t, Write(tree.folder, files))
		}
		stale, err := Stale(tree.folder, files)
		must(t, err)
		for _, file := range stale {
			t.Errorf("%s/%s is stale: run UPDATE=1 go test ./ddsbridge/gen", tree.folder, file.Path)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
