package watch

import (
	"testing"
	"time"

	"github.com/shmctl/shmctl/ddsbridge"
	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/ddsbridge/rosname"
	"github.com/shmctl/shmctl/rmwshm/inspect"
)

func TestRatesCoverTheLastFewSeconds(t *testing.T) {
	var m meter
	for i, step := range []struct {
		second int64
		sent   uint64
		want   float64 // -1 for unknown
	}{{0, 1000, -1}, {1, 1010, 10}, {2, 1040, 20}, {4, 1040, 10}, {5, 1040, 7.5}, {6, 1040, 0}, {66, 1100, 1}, {67, 5, -1}} {
		got := -1.0
		if rate, _ := m.read(reading{at: time.Unix(step.second, 0), sent: step.sent}); rate != nil {
			got = *rate
		}
		if got != step.want {
			t.Errorf("reading %d gives %v, not %v", i, got, step.want)
		}
	}
}

func TestAProcessThatLeftSharedMemoryIsNotTakenForOneWithItOff(t *testing.T) {
	channel := rosname.Channel{Name: "/scan", Type: "sensor_msgs/msg/LaserScan"}
	service, instance, event := channel.Iceoryx()
	process := &inspect.Process{Name: "iceoryx_rt_7_1"}
	process.Ports = []*inspect.Port{{Kind: inspect.Publisher, Service: inspect.Service{Name: service, Instance: instance, Event: event}}}
	local, remote := &ddsbridge.Process{GUID: ddsbridge.GUID{1}, Local: true, PID: 7}, &ddsbridge.Process{GUID: ddsbridge.GUID{2}, Host: "laptop", PID: 7}
	graph := ddsbridge.Snapshot{Processes: []*ddsbridge.Process{local, remote}, Endpoints: []ddsbridge.Endpoint{
		{GUID: ddsbridge.GUID{1, 1}, Channel: channel, Role: qos.Writer, QoS: qos.SensorData(), Process: local},
		{GUID: ddsbridge.GUID{2, 1}, Channel: channel, Role: qos.Reader, QoS: qos.SensorData(), Process: remote, Reason: "far away"},
		{GUID: ddsbridge.GUID{2, 2}, Channel: rosname.Channel{Name: "/not_ours"}, Role: qos.Reader, Process: remote},
	}}

	var m memory
	sight := sightOf(&inspect.Snapshot{Processes: []*inspect.Process{process}})
	_, shared := merge(sight, graph, nil)
	if r := m.report(sight); len(r.Topics) != 1 || len(r.Processes) != 1 || r.Topics[0].Transport != Mixed || r.Topics[0].Reason != "unknown@laptop: far away" {
		t.Errorf("got %d topics and %d processes; %+v", len(r.Topics), len(r.Processes), r.Topics[0])
	}
	// Discovery keeps a killed process until its lease ends.
	for range 2 {
		sight = sightOf(&inspect.Snapshot{})
		_, shared = merge(sight, graph, shared)
		if r := m.report(sight); len(r.Topics)+len(r.Processes) > 0 {
			t.Errorf("got %d topics and %d processes", len(r.Topics), len(r.Processes))
		}
	}
}
