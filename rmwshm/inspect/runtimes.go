package inspect

import (
	"golang.org/x/sys/unix"

	"github.com/shmctl/shmctl/rmwshm/internal/catalog"
	"github.com/shmctl/shmctl/rmwshm/internal/port"
	"github.com/shmctl/shmctl/rmwshm/internal/shm"
)

// processListTopic is where iox-roudi lists its processes, a second after each change, whether or not
// anybody subscribes.
var processListTopic = port.Topic{Name: "Introspection", Instance: "RouDi_ID", Event: "Process"}

// A runtime is a Process before its pid is looked for.
type runtime struct {
	*Process
	// seen is the process as our daemon saw it, in the daemon's PID namespace.
	seen task
	// hearsay says that only iox-roudi's list, which lags, speaks for it.
	hearsay bool
}

func (r *runtime) adopt(p *foundPort) {
	p.Process, r.Ports, r.hearsay = r.Process, append(r.Ports, &p.Port), false
}

// runtimes gives every port its Process.
func (s *scan) runtimes() []*runtime {
	var all []*runtime
	byRow, byName := map[uint32]*runtime{}, map[string]*runtime{}
	add := func(name string, claimedPid uint32) *runtime {
		r := &runtime{Process: &Process{Name: name, Pid: int(claimedPid)}}
		all, byName[name] = append(all, r), r
		return r
	}
	if s.ours != nil {
		for _, row := range s.ours.InUse(catalog.Processes) {
			p := *s.ours.Process(row)
			byRow[row] = add(unix.ByteSliceToString(p.Name[:]), p.ClaimedPid)
			byRow[row].seen = task{int(p.Pid), p.StartTime}
		}
	} else {
		s.listedProcesses(func(name string, pid uint32) { add(name, pid).hearsay = true })
	}
	for _, p := range s.found {
		name := p.known.spec.Runtime
		r := byRow[p.owner]
		if r == nil || r.Name != name {
			r = byName[name]
		}
		if r == nil {
			r = add(name, 0)
		}
		r.adopt(p)
	}
	return all
}

// listedProcesses reads iox-roudi's latest list, which stays in its publisher's history.
func (s *scan) listedProcesses(yield func(name string, pid uint32)) {
	if s.processList == nil {
		return
	}
	record := s.space.Record(s.processList.Sender.Latest())
	if record == nil {
		return
	}
	l := &s.space.Layout.Introspection.Processes
	chunk, err := s.space.Chunk(record)
	if err != nil || uint64(len(chunk.Payload())) != l.Size || chunk.Header.PayloadOffset%8 != 0 || record.Header.Offset%8 != 0 {
		return
	}
	list := shm.Region(chunk.Payload())
	for i := range list.Len(l.List) {
		entry := list.Element(l.List, i)
		if name := entry.Text(l.Name); name != shm.DaemonName {
			yield(name, *shm.At[uint32](entry, l.Pid))
		}
	}
}
