package config_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/internal/finding"
)

func TestEditKeepsTheRestOfTheText(t *testing.T) {
	system, err := config.Parse("shm.toml", []byte(`# ours
# NOTE: a guess
[[topic]]
name     = "/a"   # the camera
max_size = "1 MiB"

[[process]]
  name = "p"
  subscribes = [
    "/a", # keep
  ]`))
	if err != nil {
		t.Fatal(err)
	}
	topic, process := system.Topics[0], system.Processes[0]
	editor := config.Edit(system)
	editor.SetSize(topic, "max_size", 2<<20)
	editor.RemoveComment(topic.Source, "NOTE")
	editor.SetEndpoint(process.Endpoints[0], qos.Profile{Depth: 50}, 1)
	editor.AddEndpoints(process, qos.Writer, []*config.Endpoint{{Topic: topic, QoS: topic.QoS, Held: 1}})
	text, _, err := editor.Text()
	want := `# ours
[[topic]]
name     = "/a"   # the camera
max_size = "2 MiB" # was "1 MiB"

[[process]]
  name = "p"
  subscribes = [
    { topic = "/a", qos = { depth = 50 } }, # keep
  ]
  publishes = ["/a"]`
	if string(text) != want {
		t.Errorf("error %v and text:\n%s", err, text)
	}
}

func TestEditSaysWhatItCannotExtend(t *testing.T) {
	system, err := config.Parse("shm.toml", []byte("[[topic]]\nname = '/a'\n[[process]]\nname = 'p'\nsubscribes.topic = '/a'\n"))
	if err != nil {
		t.Fatal(err)
	}
	editor := config.Edit(system)
	editor.AddEndpoints(system.Processes[0], qos.Reader, system.Processes[0].Endpoints)
	if _, _, err := editor.Text(); err == nil || !strings.HasPrefix(err.Error(), "shm.toml:5:1: no endpoint can be added") {
		t.Errorf("got %v", err)
	}
}

// The ways in which people write the same topic and the same process.
var (
	topicSpellings = []string{
		"[[topic]]\nname = '/a' # c\nmax_size = 100\n",
		"[[ topic ]] # c\n\tname=\"/a\"\n\t\"max_size\"\t=\t'100'  # c\n\tqos.depth = 10\n",
		"[[topic]]\nname = '/a'\nmax_size = 1_00\nrules = {}\n[topic.qos] # c\ndepth = 10\n",
		"[[topic]]\nname = '/a'\nmax_size = 100\n[topic.rules]\n",
		"[[topic]]\nname = '/a'\nmax_size = 100\nrules.deadline = 'off'\n",
		"topic = [{ name = '/a', max_size = 100 }]\n",
		"topic = [ # c é\n  {name = '/a', rules = { deadline = 'off' }, max_size = 100} # c\n]\n",
	}
	processSpellings = []string{
		"[[process]]\nname = 'p'\nsubscribes = ['/a'] # c\n",
		"[[process]]\nname = 'p'\nsubscribes = '/a'\n",
		"[[process]]\nname = 'p'\npublishes = []\nsubscribes = [ '/a', ]\n",
		"[[process]]\nname = 'p'\nsubscribes = { topic = '/a', qos = 'default' }\n",
		"[[process]]\nsubscribes = [{ topic = '/a', qos.depth = 10 }\n] # c\nname = 'p'\nnodes = 1\n",
		"[[process]]\nname = 'p'\nsubscribes = [ # c ]\n  # c\n  { topic = '/a', qos = {} } # c,\n]\n",
		"[[process]]\nname = 'p'\n\n# c\n[[process.subscribes]]\ntopic = '/a'\nqos = { depth = 10 }\n",
		"[[process]]\nname = 'p'\n[[process.subscribes]]\ntopic = '/a'\n[process.subscribes.qos]\ndepth = 10\n",
	}
)

func TestEditsHoldHoweverTheManifestIsWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		original := rapid.SampledFrom(topicSpellings).Draw(t, "topic") + rapid.SampledFrom(processSpellings).Draw(t, "process")
		if rapid.Bool().Draw(t, "no last line break") {
			original = strings.TrimSuffix(original, "\n")
		}
		crlf := rapid.Bool().Draw(t, "CRLF")
		if crlf {
			original = strings.ReplaceAll(original, "\n", "\r\n")
		}
		system, err := config.Parse("shm.toml", []byte(original))
		if err != nil {
			t.Fatal(err)
		}
		// Each edit is also made to a second copy of the model, which the edited text must load as.
		want, _ := config.Parse("shm.toml", []byte(original))
		editor := config.Edit(system)
		topic, process := system.Topics[0], system.Processes[0]
		maybe := func(name string) bool { return rapid.Bool().Draw(t, name) }
		if maybe("max_size") {
			editor.SetSize(topic, "max_size", 4096)
			want.Topics[0].MaxSize = 4096
		}
		if maybe("min_size") {
			editor.SetSize(topic, "min_size", 7)
			want.Topics[0].MinSize = 7
		}
		rule := maybe("rule")
		if rule {
			editor.SetRule(topic.Source, "reader-depth", finding.Warning)
		}
		if maybe("endpoint") {
			editor.SetEndpoint(process.Endpoints[0], qos.Latching(12), 3)
			want.Processes[0].Endpoints[0].QoS, want.Processes[0].Endpoints[0].Held = qos.Latching(12), 3
		}
		for _, role := range []qos.Role{qos.Writer, qos.Reader} {
			var added []*config.Endpoint
			for i := range rapid.IntRange(0, 2).Draw(t, role.String()) {
				added = append(added, want.Processes[0].Connect(role, want.Topics[0]))
				added[i].QoS.Depth -= i
			}
			editor.AddEndpoints(process, role, added)
		}
		if maybe("counts") {
			want.Processes[0].Entities = config.Entities{Nodes: 2, Services: 3, Container: true}
			editor.SetCounts(process, want.Processes[0].Entities)
		}
		if maybe("append") {
			added := want.AddTopic("/b")
			added.MaxSize, added.Comment = 9, "new"
			want.AddProcess("q").Connect(qos.Writer, added)
			editor.Append(want.Topics[1:], want.Processes[1:])
		}

		text, got, err := editor.Text()
		if err != nil {
			t.Fatalf("%v in:\n%s", err, text)
		}
		if summarise(got) != summarise(want) {
			t.Fatalf("got:\n%s\nwant:\n%s\nfrom:\n%s", summarise(got), summarise(want), text)
		}
		for _, topic := range got.Topics {
			if _, set := topic.Rules["reader-depth"]; set != (rule && topic.Name == "/a") {
				t.Fatalf("the rule of %s is wrong in:\n%s", topic.Name, text)
			}
		}
		if strings.Count(string(text), "# c") != strings.Count(original, "# c") || crlf && strings.Count(string(text), "\n") != strings.Count(string(text), "\r\n") {
			t.Fatalf("comments or line ends changed: %q", text)
		}
	})
}

// summarise leaves out the order of topics and endpoints, which means nothing.
func summarise(system *config.System) string {
	facts := map[string]int{}
	for _, t := range system.Topics {
		facts[fmt.Sprintln(t.Name, t.MinSize, t.MaxSize, t.QoS)]++
	}
	for _, p := range system.Processes {
		facts[fmt.Sprintln(p.Name, p.Entities)]++
		for _, e := range p.Endpoints {
			facts[fmt.Sprintln(p.Name, e.Role, e.Topic.Name, e.QoS, e.Held)]++
		}
	}
	return fmt.Sprint(facts)
}

func FuzzEdit(f *testing.F) {
	for i, process := range processSpellings {
		f.Add(topicSpellings[i%len(topicSpellings)] + process)
	}
	f.Fuzz(func(t *testing.T, original string) {
		system, err := config.Parse("shm.toml", []byte(original))
		if err != nil {
			return
		}
		editor := config.Edit(system)
		for _, topic := range system.Topics {
			editor.SetRule(topic.Source, "reader-depth", finding.Info)
		}
		for _, p := range system.Processes {
			for _, e := range p.Endpoints {
				editor.SetEndpoint(e, qos.Latching(3), 2)
			}
		}
		if text, _, err := editor.Text(); err != nil {
			t.Errorf("%v in:\n%s", err, text)
		}
	})
}
