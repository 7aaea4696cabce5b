package main

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestPlanFromABagAndFromItsManifestAgree(t *testing.T) {
	t.Chdir(t.TempDir())
	db, err := sql.Open("sqlite3", "run.db3")
	if err != nil {
		t.Fatal(err)
	}
	_, err = db.Exec(`
		CREATE TABLE topics(id INTEGER PRIMARY KEY, name, type, serialization_format, offered_qos_profiles);
		CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id, timestamp, data);
		INSERT INTO topics VALUES (1, '/cloud', 'acme_msgs/msg/Cloud', 'cdr', '- {history: 1, depth: 3}'),
			(2, '/cmd_vel', 'geometry_msgs/msg/Twist', 'cdr', ''), (3, char(27) || '[2J', 'x', 'cdr', '');
		INSERT INTO messages VALUES (1, 1, 0, zeroblob(1000000)), (2, 1, 0, zeroblob(2000000)), (3, 2, 0, zeroblob(52))`)
	if err = errors.Join(err, db.Close()); err != nil {
		t.Fatal(err)
	}
	plan := func(args string) (report, log string) {
		var stdout, stderr bytes.Buffer
		if status := run(t.Context(), strings.Fields("plan --format json "+args), nil, &stdout, &stderr); status != 0 {
			t.Fatalf("plan %s: status %d\n%s", args, status, &stderr)
		}
		return stdout.String(), stderr.String()
	}

	fromBag, log := plan("--bag run.db3 --headroom 50% --write-manifest shm.toml")
	var report struct {
		Topics []struct {
			Name    string
			MaxSize int `json:"max_size"`
		}
	}
	if err := json.Unmarshal([]byte(fromBag), &report); err != nil || fmt.Sprint(report.Topics) != "[{/cloud 3000000} {/cmd_vel 52}]" {
		t.Errorf("topics: %v, %v", report.Topics, err)
	}
	if !strings.Contains(log, "run.db3 with 50% headroom") || !strings.Contains(log, `warning: \x1b[2J is left out`) {
		t.Errorf("log:\n%s", log)
	}
	// Only the advice at the end differs: it points into the manifest.
	fromManifest, _ := plan("shm.toml")
	if figures, _, _ := strings.Cut(fromBag, `"savings"`); !strings.HasPrefix(fromManifest, figures) {
		t.Errorf("the manifest gives\n%s\nand the bag\n%s", fromManifest, fromBag)
	}
}

func TestProgressBarIsRedrawnSparingly(t *testing.T) {
	var screen bytes.Buffer
	bar := progressBar{out: &screen}
	bar.update(1<<30, 2<<30)
	bar.drawn = time.Now().Add(time.Hour)
	bar.update(2<<30, 2<<30)
	if want := "\r\x1b[KReading [===============               ]  50% of 2 GiB"; screen.String() != want {
		t.Errorf("got %q", &screen)
	}
}
