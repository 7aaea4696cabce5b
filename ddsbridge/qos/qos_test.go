package qos_test

import (
	"encoding"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/internal/testenv"
)

func TestDecidingObstacle(t *testing.T) {
	for _, test := range []struct {
		profile        qos.Profile
		writer, reader string
	}{
		{qos.Default(), "", ""},
		{qos.Profile{Depth: 1000, Lifespan: time.Second, Lease: time.Second}, "", ""},
		{qos.Latching(16), "", ""},
		{qos.Latching(17), qos.RuleLatchedDepth, ""},
		{qos.Profile{History: qos.KeepAll, Deadline: time.Second}, qos.RuleKeepAll, qos.RuleKeepAll},
		{qos.Profile{Deadline: time.Second}, qos.RuleDeadline, qos.RuleDeadline},
		{qos.Profile{Durability: qos.Transient}, qos.RuleDurability, qos.RuleDurability},
		{qos.Profile{Liveliness: qos.ManualByTopic}, qos.RuleLiveliness, qos.RuleLiveliness},
		{qos.Profile{IgnoreLocal: true}, qos.RuleIgnoreLocal, qos.RuleIgnoreLocal},
	} {
		for role, want := range map[qos.Role]string{qos.Writer: test.writer, qos.Reader: test.reader} {
			got := ""
			if obstacles := test.profile.Obstacles(role); len(obstacles) > 0 {
				got = obstacles[0].Rule
			}
			if got != want {
				t.Errorf("%s %+v: obstacle %q, want %q", role, test.profile, got, want)
			}
		}
	}
}

func TestMismatches(t *testing.T) {
	strict := qos.Profile{Durability: qos.TransientLocal, Deadline: time.Second, Liveliness: qos.ManualByTopic, Lease: time.Second}
	lax := qos.Profile{Reliability: qos.BestEffort, Deadline: 2 * time.Second}
	var keys []string
	for _, mismatch := range qos.Mismatches(lax, strict) {
		keys = append(keys, mismatch.Key)
	}
	if want := []string{"reliability", "durability", "deadline", "liveliness", "lease"}; !slices.Equal(keys, want) {
		t.Errorf("got %v, want %v", keys, want)
	}
	if got := append(qos.Mismatches(strict, lax), qos.Mismatches(strict, strict)...); len(got) > 0 {
		t.Errorf("a writer that offers enough does not match: %v", got)
	}
}

func TestSpellings(t *testing.T) {
	for _, text := range []string{"best_effort", "BEST_EFFORT", "BestEffort", "best-effort", "Best Effort"} {
		var got qos.Reliability
		if err := got.UnmarshalText([]byte(text)); err != nil || got != qos.BestEffort {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	if err := new(qos.History).UnmarshalText([]byte("keep")); err == nil || !strings.Contains(err.Error(), "keep_last, keep_all") {
		t.Errorf("got %v, want an error that lists the choices", err)
	}
	for name, want := range map[string]qos.Profile{"SensorData": qos.SensorData(), "services": qos.Services(), "SystemDefaults": {Depth: 1}} {
		if got, ok := qos.Preset(name); !ok || got != want {
			t.Errorf("%q: got %+v, want %+v", name, got, want)
		}
	}
}

func TestEligibilityAgreesWithCyclone(t *testing.T) {
	for _, row := range table(t, "eligibility.tsv") {
		var profile qos.Profile
		parse(t, &profile.History, row["history_kind"])
		parse(t, &profile.Durability, row["durability"])
		parse(t, &profile.Reliability, row["reliability"])
		parse(t, &profile.Liveliness, row["liveliness"])
		profile.Depth = number(row["history_depth"])
		profile.Lease = milliseconds(row["liveliness_lease_ms"])
		profile.Deadline = milliseconds(row["deadline_ms"])
		profile.Lifespan = milliseconds(row["lifespan_ms"])
		profile.IgnoreLocal = row["ignorelocal"] != "none"
		profile.ServiceDepth = map[string]int{"unset": 1, "keep_all": qos.ServiceKeepAll, "keep_last": number(row["durability_service_depth"])}[row["durability_service_kind"]]
		role := map[string]qos.Role{"writer": qos.Writer, "reader": qos.Reader}[row["endpoint"]]
		if got := profile.Eligible(role); got != (row["shm_available"] == "yes") {
			t.Errorf("eligible = %v for %v", got, row)
		}
	}
}

func TestPairsAgreeWithCyclone(t *testing.T) {
	for _, row := range table(t, "mixed-pairs.tsv") {
		if row["case"] == "different-partitions" {
			continue // ROS has no partitions
		}
		writer, reader := peerProfile(t, row["writer_qos"]), peerProfile(t, row["reader_qos"])
		if got := len(qos.Mismatches(writer, reader)) == 0; got != (row["matched"] == "1") {
			t.Errorf("matched = %v for %v", got, row)
		}
		if got := qos.Connects(writer, reader); writer.Eligible(qos.Writer) && reader.Eligible(qos.Reader) && got != (row["received"] != "0") {
			t.Errorf("connects = %v for %v", got, row)
		}
	}
}

func peerProfile(t *testing.T, settings string) qos.Profile {
	profile := qos.Default()
	for setting := range strings.SplitSeq(settings, ",") {
		switch key, value, _ := strings.Cut(setting, "="); key {
		case "history":
			parse(t, &profile.History, "keep_"+value)
		case "durability":
			parse(t, &profile.Durability, value)
		case "reliability":
			parse(t, &profile.Reliability, value)
		case "liveliness":
			parse(t, &profile.Liveliness, value)
		case "deadline":
			profile.Deadline = milliseconds(value)
		case "ignorelocal":
			profile.IgnoreLocal = true
		case "service":
			if profile.ServiceDepth = number(value); value == "all" {
				profile.ServiceDepth = qos.ServiceKeepAll
			}
		}
	}
	return profile
}

func table(t *testing.T, name string) []map[string]string {
	text, err := os.ReadFile(testenv.Cases(t, name))
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	var rows []map[string]string
	for _, line := range lines[1:] {
		row, cells := map[string]string{}, strings.Split(line, "\t")
		for i, column := range strings.Split(lines[0], "\t") {
			row[column] = cells[i]
		}
		rows = append(rows, row)
	}
	return rows
}

func parse(t *testing.T, policy encoding.TextUnmarshaler, text string) {
	t.Helper()
	if err := policy.UnmarshalText([]byte(text)); err != nil {
		t.Fatal(err)
	}
}

// number reads "inf" and "-" as zero.
func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

func milliseconds(text string) time.Duration { return time.Duration(number(text)) * time.Millisecond }
