package bench

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

//go:embed stock/peer.c
var stockSource []byte

// stock is an installed iceoryx, and the peer built against it.
type stock struct{ daemon, peer string }

// buildStock looks under prefix, or in the usual places if that is empty.
func buildStock(ctx context.Context, prefix, folder string) (stock, error) {
	prefixes := []string{prefix}
	if prefix == "" {
		prefixes = append(filepath.SplitList(os.Getenv("AMENT_PREFIX_PATH")), "/usr/local", "/usr")
	}
	for _, prefix := range prefixes {
		headers, _ := filepath.Glob(filepath.Join(prefix, "include/iceoryx/v2.0.*/iceoryx_binding_c")) // an odd prefix matches nothing
		daemon, err := exec.LookPath(filepath.Join(prefix, "bin/iox-roudi"))
		if len(headers) == 0 || err != nil {
			continue
		}
		s := stock{daemon, filepath.Join(folder, "stock-peer")}
		args := []string{"-O2", "-isystem", filepath.Dir(headers[0]), "-o", s.peer, "-xc", "-"}
		libraries, _ := filepath.Glob(filepath.Join(prefix, "lib/*-linux-gnu"))
		for _, library := range append(libraries, filepath.Join(prefix, "lib")) {
			args = append(args, "-L"+library, "-Xlinker", "-rpath", "-Xlinker", library)
		}
		// A static build needs its dependencies named.
		args = append(args, "-Wl,--as-needed", "-liceoryx_binding_c")
		if static, _ := filepath.Glob(filepath.Join(prefix, "lib/libiceoryx_posh.a")); len(static) > 0 {
			args = append(args, "-liceoryx_posh", "-liceoryx_hoofs", "-liceoryx_platform", "-lacl", "-lstdc++", "-lm")
		}
		compile := exec.CommandContext(ctx, "cc", args...)
		compile.Stdin = bytes.NewReader(stockSource)
		if output, err := compile.CombinedOutput(); err != nil {
			return stock{}, fmt.Errorf("cannot compile against the iceoryx in %s: %w\n%s", prefix, err, output)
		}
		return s, nil
	}
	return stock{}, fmt.Errorf("no iceoryx 2.0 with its C headers under %v (on Debian and Ubuntu: iceoryx and libiceoryx-binding-c-dev)", prefixes)
}
