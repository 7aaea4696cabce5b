package ddsbridge

import (
	"fmt"
	"slices"
	"sync"

	"github.com/shmctl/shmctl/ddsbridge/cdr"
	"github.com/shmctl/shmctl/ddsbridge/internal/setup"
	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/ddsbridge/rosname"
)

// DDS knows participants and endpoints only. Each ROS process tells on a latched topic which nodes it
// has, and which endpoints are whose.
var discoveryChannel = rosname.Channel{Kind: rosname.Plain, Name: rosname.Discovery, Type: rosname.DiscoveryType}

// An announcement is rmw_dds_common/msg/ParticipantEntitiesInfo. It has its own codec because the ids
// in it are padded to 24 bytes in Humble, and not afterwards.
type announcement struct {
	padded      bool
	participant GUID
	nodes       []*nodeEntry
}

type nodeEntry struct {
	namespace, name  string
	readers, writers []GUID
}

func (n *nodeEntry) fullName() string {
	if n.namespace == "/" {
		return "/" + n.name
	}
	return n.namespace + "/" + n.name
}

func (a *announcement) CDRType() cdr.Type { return cdr.Type{Name: rosname.DiscoveryType} }
func (a *announcement) SetDefaults()      { *a = announcement{padded: a.padded} }

func (a *announcement) idSize() int {
	if a.padded {
		return 24
	}
	return len(GUID{})
}

func (a *announcement) EncodeCDR(e *cdr.Encoder) {
	encodeID := func(id GUID) { e.Bytes(append(id[:], make([]byte, a.idSize()-len(id))...), 1) }
	encodeID(a.participant)
	e.Length(len(a.nodes))
	for _, node := range a.nodes {
		e.String(node.namespace)
		e.String(node.name)
		for _, ids := range [][]GUID{node.readers, node.writers} {
			e.Length(len(ids))
			for _, id := range ids {
				encodeID(id)
			}
		}
	}
}

func (a *announcement) DecodeCDR(d *cdr.Decoder) {
	const leastNode = 16
	copy(a.participant[:], d.Bytes(a.idSize(), 1))
	a.nodes = make([]*nodeEntry, d.Length(cdr.Unbounded, leastNode))
	for i := range a.nodes {
		node := new(nodeEntry)
		d.String(&node.namespace)
		d.String(&node.name)
		for _, ids := range []*[]GUID{&node.readers, &node.writers} {
			*ids = make([]GUID, d.Length(cdr.Unbounded, a.idSize()))
			for j := range *ids {
				copy((*ids)[j][:], d.Bytes(a.idSize(), 1))
			}
		}
		a.nodes[i] = node
	}
}

// parseAnnouncement reads either form. Where the padded one has zeros, the other has its nodes, or ends.
func parseAnnouncement(data []byte) (*announcement, error) {
	const paddingAt, paddingEnd = 20, 28
	a := &announcement{padded: len(data) > paddingEnd && [8]byte(data[paddingAt:paddingEnd]) == [8]byte{}}
	return a, cdr.Unmarshal(data, a)
}

// A roster announces the nodes of a session.
type roster struct {
	mu     sync.Mutex
	nodes  []*nodeEntry
	writer *writer // made for the first node
}

// changeRoster applies a change to the nodes and announces the result.
func (s *session) changeRoster(change func(r *roster)) (err error) {
	r := &s.roster
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.writer == nil {
		if r.writer, err = s.newWriter(endpointSpec{channel: discoveryChannel, profile: qos.Latching(1)}); err != nil {
			return err
		}
	}
	change(r)
	if err := r.writer.send(&announcement{padded: !setup.AfterHumble(), participant: s.dds.GUID, nodes: r.nodes}, 0, nil); err != nil {
		return fmt.Errorf("announce this process's nodes: %w", err)
	}
	return nil
}

func (r *roster) close() {
	if r.writer != nil {
		r.writer.lastChunk.Store(0) // peers forget our nodes when the participant goes
		_ = r.writer.close()        // closing the runtime reports a failed port
	}
}

func without[T comparable](list []T, gone T) []T {
	return slices.DeleteFunc(list, func(item T) bool { return item == gone })
}
