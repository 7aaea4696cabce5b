package ros

import (
	"encoding/json"
	"testing"

	"github.com/shmctl/shmctl/internal/bench"
	"github.com/shmctl/shmctl/internal/testenv"
)

func TestEveryContenderFinishes(t *testing.T) {
	testenv.Program(t, "idlc")
	if !testenv.Isolate(t) {
		return
	}
	run := testenv.Start(t, testenv.Shmctl(t), "bench", "ros", "--here", "--turns", "1", "--length", "1ms", "--format", "json")
	var report struct{ Rows []bench.Row }
	if status := run.Wait(); status != 0 || json.Unmarshal([]byte(run.Output()), &report) != nil || len(report.Rows) != 4 {
		t.Fatalf("it ended with %d and %d rows", status, len(report.Rows))
	}
	for _, row := range report.Rows[:3] {
		for _, who := range []string{bench.Ours, Cyclone, Mixed, UDP} {
			if figure := row.Figures[who]; figure.Median <= 0 || figure.P99 < figure.Median {
				t.Errorf("%s, %s: %+v", row.Name, who, figure)
			}
		}
	}
}
