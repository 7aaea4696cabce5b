package ros

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

//go:embed cyclone
var sources embed.FS

// buildPeer compiles the C peer in folder, against a sourced ROS installation or the system's Cyclone.
func buildPeer(ctx context.Context, folder string) (string, error) {
	if err := os.CopyFS(folder, sources); err != nil {
		return "", err
	}
	folder = filepath.Join(folder, "cyclone")
	compile := []string{"cc", "-O2", "-Igenerated", "-o", "peer", "peer.c", "generated/peer.c"}
	for _, prefix := range append(filepath.SplitList(os.Getenv("AMENT_PREFIX_PATH")), "/usr/local", "/usr") {
		for flag, patterns := range map[string][]string{"-I": {"include/CycloneDDS", "include/iceoryx/v2.0.*"}, "-L": {"lib", "lib/*-linux-gnu"}} {
			for _, pattern := range patterns {
				found, _ := filepath.Glob(filepath.Join(prefix, pattern)) // an odd prefix matches nothing
				for _, path := range found {
					compile = append(compile, flag+path)
				}
			}
		}
	}
	generated := filepath.Join(folder, "generated")
	if err := os.Mkdir(generated, 0o755); err != nil {
		return "", err
	}
	run := func(dir string, words ...string) error {
		cmd := exec.CommandContext(ctx, words[0], words[1:]...)
		cmd.Dir = dir
		if output, err := cmd.CombinedOutput(); err != nil {
			return errors.Join(fmt.Errorf("%s failed; a C compiler, cyclonedds-dev and cyclonedds-tools are needed: %w", words[0], err), errors.New(string(output)))
		}
		return nil
	}
	if err := run(generated, "idlc", "../peer.idl"); err != nil {
		return "", err
	}
	return filepath.Join(folder, "peer"), run(folder, append(compile, "-lddsc")...)
}
