package bridge

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/rmwshm"
)

const sampleConfig = `domain = 3
[[export]]
service = "Radar/*/Objects?"
queue = 8
reliability = "best_effort"
[[import]]
service = ["*", "*", "a/b.c"]
`

func TestAFileFromWindowsIsRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "bridge.toml")
	check(t, os.WriteFile(path, []byte("\ufeff"+strings.ReplaceAll(sampleConfig, "\n", "\r\n")), 0o644))
	c, err := Load(path)
	check(t, err)
	if e := c.Export[0]; *c.Domain != 3 || e.Queue != 8 || e.Reliability != qos.BestEffort {
		t.Errorf("got %+v", c)
	}
	for _, m := range []struct {
		pattern Pattern
		service string
		want    bool
	}{
		{c.Export[0].Service, "Radar Front Objects1", true},
		{c.Export[0].Service, "Radar a/b Objects2", true},
		{c.Export[0].Service, "Radar Front Objects", false},
		{c.Export[0].Service, "MyRadar Front Objects1", false},
		{c.Import[0].Service, "x y a/b.c", true},
		{c.Import[0].Service, "x y a/bxc", false},
		{c.Import[0].Service, "DDS_CYCLONE y a/b.c", false},
		{c.Import[0].Service, "Introspection RouDi_ID a/b.c", false},
	} {
		parts := strings.Fields(m.service)
		if m.pattern.Matches(rmwshm.Service{Name: parts[0], Instance: parts[1], Event: parts[2]}) != m.want {
			t.Errorf("%s matching %s: want %v", m.pattern.text, m.service, m.want)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	const export = "[[export]]\nservice = 'a/b/c'\n"
	for text, want := range map[string]string{
		"":                                  "nothing is listed",
		"[[exports]]\nservice = 'a/b/c'":    `did you mean "export"`,
		export + "queu = 1":                 `did you mean "queue"`,
		export + "queue = 257":              "queue must be",
		export + "history = 17":             "history must be",
		export + "reliability = 'sure'":     "best_effort",
		"domain = 500\n" + export:           "0 to 232",
		"[[import]]\nqueue = 1":             "service is missing",
		"[[import]]\nservice = 'a/b'":       "line 2",
		"[[import]]\nservice = 'a,/b/c'":    "comma",
		"[[import]]\nservice = ['a','b',3]": "strings",
		"[export]\nservice = 'a/b/c'":       "[[export]]",

		export + "history = 1\nreliability = 'best_effort'": "history needs",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestEveryServiceHasItsOwnValidTopic(t *testing.T) {
	valid := regexp.MustCompile(`^[a-z][A-Za-z0-9_/]*$`)
	rapid.Check(t, func(t *rapid.T) {
		part := rapid.OneOf(rapid.String(), rapid.StringMatching(`[_/0-9a-f]{0,6}`))
		l := lane{
			rmwshm.Service{Name: part.Draw(t, "name"), Instance: part.Draw(t, "instance"), Event: part.Draw(t, "event")},
			qos.Reliability(rapid.IntRange(0, 1).Draw(t, "reliability")), rapid.IntRange(0, maxHistory).Draw(t, "history"),
		}
		if got, ok := parseLane(l.topic()); !ok || got != l || !valid.MatchString(l.topic()) {
			t.Fatalf("%s became %+v", l.topic(), got)
		}
	})
}

func TestEverySampleIsAdmittedOnceOrCountedAsMissed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var r repeats
		var first, highest, accounted [3]uint64
		for range rapid.IntRange(1, 60).Draw(t, "samples") {
			e := envelope{Run: rapid.Uint64Range(0, 2).Draw(t, "run"), Count: rapid.Uint64Range(1, 40).Draw(t, "count")}
			missed, isNew := r.admit(e, false)
			if isNew != (e.Count > highest[e.Run]) {
				t.Fatalf("%+v after %d: new is %v", e, highest[e.Run], isNew)
			}
			if isNew {
				highest[e.Run], accounted[e.Run] = e.Count, accounted[e.Run]+missed+1
				if first[e.Run] == 0 {
					first[e.Run] = e.Count
				}
			}
			if accounted[e.Run] != highest[e.Run]-first[e.Run]+1 {
				t.Fatalf("%d are accounted for from %d to %d", accounted[e.Run], first[e.Run], highest[e.Run])
			}
		}
	})
}

func FuzzWire(f *testing.F) {
	f.Add(append(envelope{HeaderSize: 1, PayloadSize: 2}.append(nil), 1, 2, 3), "shmctl_bridge/reliable/0/a/b_2f/c")
	f.Fuzz(func(t *testing.T, data []byte, topic string) {
		if e, header, payload, err := openEnvelope(data); err == nil && !bytes.HasPrefix(data, append(append(e.append(nil), header...), payload...)) {
			t.Fatal("the envelope does not give back what it was opened from")
		}
		if l, ok := parseLane(topic); ok && l.topic() != topic {
			t.Fatalf("%q and %q are the same lane", topic, l.topic())
		}
	})
}

func FuzzConfig(f *testing.F) {
	f.Add([]byte(sampleConfig))
	f.Fuzz(func(t *testing.T, text []byte) {
		c, err := Parse(text)
		for _, e := range c.Export {
			if service, only := e.Service.only(); err == nil && only && !e.Service.Matches(service) {
				t.Fatalf("%s does not match itself", service)
			}
		}
	})
}
