package main

import (
	"encoding/json"
	"os/exec"
	"testing"

	"github.com/shmctl/shmctl/internal/bench"
	"github.com/shmctl/shmctl/internal/testenv"
)

// The figures are not judged: on a busy machine they mean nothing.
func TestBenchMeasuresEveryContender(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "iox-roudi")
	for only, contenders := range map[string]int{
		"polling, 64 B": 4, "blocking": 4, "1 kHz": 2, "stream, 8 to 1": 2, "latency, 1 to 8": 2, "changing": 2, "copy, 1.0": 3,
		"wait set": 2, "listener": 2, "request": 2, "ports": 2, "Go to C": 2,
	} {
		output, err := exec.CommandContext(t.Context(), testenv.Shmctl(t), "bench", "--only", only, "--turns=1", "--length=1us", "--format=json").Output()
		var result struct{ Rows []bench.Row }
		if err != nil || json.Unmarshal(output, &result) != nil || len(result.Rows) == 0 {
			t.Fatalf("%s: %v\n%s", only, err, output)
		}
		measured := 0
		for _, figure := range result.Rows[0].Figures {
			if figure.Median > 0 && figure.P99 >= figure.Median {
				measured++
			}
		}
		if measured != contenders {
			t.Errorf("%s: %d contenders have figures, want %d:\n%s", only, measured, contenders, output)
		}
	}
}
