package ddsbridge

import (
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/shmctl/shmctl/ddsbridge/cdr"
	"github.com/shmctl/shmctl/ddsbridge/msgs/rmw_dds_common"
	"github.com/shmctl/shmctl/ddsbridge/msgs/std_msgs"
	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/internal/testenv"
)

func newGraph(t *testing.T) *Graph {
	graph := must(NewGraph(patient(t)))
	t.Cleanup(func() { check(t, graph.Close()) })
	return graph
}

func lookUp(graph *Graph, name string) (Endpoint, bool) {
	endpoints := graph.Snapshot().Endpoints
	if i := slices.IndexFunc(endpoints, func(e Endpoint) bool { return e.Name == name }); i >= 0 {
		return endpoints[i], true
	}
	return Endpoint{}, false
}

func awaitEndpoint(t *testing.T, graph *Graph, name string) (e Endpoint) {
	t.Helper()
	testenv.Eventually(t, name+" is discovered", func() (found bool) { e, found = lookUp(graph, name); return found })
	return e
}

func TestGraphTellsTransportsAndWhy(t *testing.T) {
	testenv.EachDaemon(t, func(t *testing.T, daemon testenv.Daemon) {
		startDaemon(t, daemon)
		graph := newGraph(t)
		for _, c := range []struct {
			topic, args string
			shared      bool
			way         Transport
			reason      string
		}{
			{"writes", "pub", true, SharedMemory, ""},
			{"reads", "sub", true, SharedMemory, ""},
			{"keeps_all", "sub depth=all", true, Network, "keep_all"},
			{"deep", "pub durability=transient_local depth=17", true, Network, "17"},
			{"off", "pub", false, Network, "shared memory off"},
		} {
			peer := startPeer(t, here, c.shared, c.args+" count=0 topic=rt/"+c.topic)
			e := awaitEndpoint(t, graph, "/"+c.topic)
			if e.Transport != c.way || !strings.Contains(e.Reason, c.reason) || (e.Reason == "") != (c.reason == "") {
				t.Errorf("%s: %s (%s), want %s (%s)", c.topic, e.Transport, e.Reason, c.way, c.reason)
			}
			if p := e.Process; p.PID != peer.Pid() || !strings.HasPrefix(p.Name, "ddspeer") || !p.Local || e.Type != "ddspeer::Blob" {
				t.Errorf("%s: type %s in process %+v, want ddspeer %d", c.topic, e.Type, *p, peer.Pid())
			}
			if c.topic == "reads" {
				peer.Wait()
				testenv.Eventually(t, "the reader is forgotten", func() bool { _, found := lookUp(graph, "/reads"); return !found })
			}
		}
	})
}

func TestGraphNamesNodesAndReportsQoS(t *testing.T) {
	if !isolated(t) {
		return
	}
	graph := newGraph(t)
	node := newNode(t, "camera", Namespace("/robot"))
	profile := qos.Profile{
		Depth: 3, Reliability: qos.BestEffort, Durability: qos.TransientLocal, Liveliness: qos.ManualByTopic,
		Deadline: time.Minute, Lifespan: time.Second, Lease: time.Hour,
	}
	pub := must(NewPublisher[std_msgs.String](node, "~/status", profile))
	check(t, graph.Settle(patient(t)))
	e := awaitEndpoint(t, graph, "/robot/camera/status")
	if e.Node != "/robot/camera" || e.QoS != profile || e.Role != qos.Writer || e.Type != "std_msgs/msg/String" || e.Process.PID != os.Getpid() {
		t.Errorf("got %+v", e)
	}
	check(t, pub.Close())
	check(t, node.Close())
	testenv.Eventually(t, "the node is forgotten", func() bool {
		_, found := lookUp(graph, e.Name)
		return !found && len(graph.Snapshot().Processes[0].Nodes) == 0
	})
}

func TestAnnouncementsOfEitherFormAreRead(t *testing.T) {
	ids := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) GUID { return GUID(rapid.SliceOfN(rapid.Byte(), 16, 16).Draw(t, "id")) }), 1, 4)
	names := rapid.StringMatching(`/?[a-z]{0,9}`)
	rapid.Check(t, func(t *rapid.T) {
		sent := &announcement{padded: rapid.Bool().Draw(t, "padded"), participant: ids.Draw(t, "participant")[0], nodes: []*nodeEntry{}}
		for range rapid.IntRange(0, 3).Draw(t, "nodes") {
			sent.nodes = append(sent.nodes, &nodeEntry{names.Draw(t, "namespace"), names.Draw(t, "name"), ids.Draw(t, "readers"), ids.Draw(t, "writers")})
		}
		data := must(cdr.Marshal(sent))
		if got, err := parseAnnouncement(data); err != nil || !reflect.DeepEqual(got, sent) {
			t.Fatalf("got %+v, %v", got, err)
		}
		var humble rmw_dds_common.ParticipantEntitiesInfo
		if sent.padded && (cdr.Unmarshal(data, &humble) != nil || !slices.Equal(must(cdr.Marshal(&humble)), data)) {
			t.Fatal("the generated type of Humble reads it differently")
		}
	})
}

func FuzzAnnouncement(f *testing.F) {
	for _, padded := range []bool{false, true} {
		f.Add(must(cdr.Marshal(&announcement{padded: padded, nodes: []*nodeEntry{{"/", "a", []GUID{{1}}, nil}}})))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if a, err := parseAnnouncement(data); err == nil && must(cdr.Size(a)) > 2*len(data) {
			t.Fatalf("%d bytes became %d", len(data), must(cdr.Size(a)))
		}
	})
}
