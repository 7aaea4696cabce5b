package ddsc

import (
	"fmt"
	"structs"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/shmctl/shmctl/ddsbridge/qos"
)

// A Spec describes a reader or a writer.
type Spec struct {
	// Topic and Type are DDS names.
	Topic, Type string
	QoS         qos.Profile
	UserData    string
}

// An Endpoint is a reader or writer that Cyclone has discovered.
type Endpoint struct {
	Spec
	GUID GUID
	Role qos.Role
	// Handle is how samples name their writer.
	Handle uint64
	// Shared says that the endpoint uses the same shared memory as this process. Cyclone sends nothing
	// over the network between two such endpoints.
	Shared bool
}

// builtinEndpoint is dds_builtintopic_endpoint_t.
type builtinEndpoint struct {
	_                 structs.HostLayout
	guid, participant GUID
	_                 uint64
	topic, typeName   *byte
	qos               pointer
}

// describe returns false for an endpoint that has gone meanwhile.
func (p *Participant) describe(b *builtinEndpoint, role qos.Role, handle uint64) (Endpoint, bool) {
	e := Endpoint{GUID: b.guid, Role: role, Handle: handle, Spec: Spec{
		Topic: unix.BytePtrToString(b.topic), Type: unix.BytePtrToString(b.typeName),
		QoS: profileOf(b.qos), UserData: userDataOf(b.qos),
	}}
	exists := p.findTransport(&e)
	return e, exists
}

// local is what readers and writers have in common.
type local struct {
	GUID GUID

	participant *Participant
	handle      entity
	topic       topic
	role        qos.Role

	// use is read-locked while the topic's type is needed.
	use    sync.RWMutex
	closed bool

	peersMu sync.Mutex
	peers   map[uint64]Endpoint
}

func (l *local) open(p *Participant, role qos.Role, spec Spec, events Events) (err error) {
	l.participant, l.role = p, role
	if l.topic, err = p.newTopic(spec.Topic, spec.Type); err != nil {
		return err
	}
	create := c.createReader
	if role == qos.Writer {
		create = c.createWriter
	}
	policies := newQoS(spec.QoS, spec.UserData)
	defer c.deleteQoS(policies)
	l.handle = listen(events, func(listener pointer) entity { return create(p.handle, l.topic.handle, policies, listener) })
	if err := check(l.handle, fmt.Sprintf("create a %s of %q with this QoS", role, spec.Topic)); err != nil {
		c.delete(l.topic.handle)
		return err
	}
	c.getGUID(l.handle, &l.GUID)
	return nil
}

// Peers returns the endpoints that are matched now.
func (l *local) Peers() []Endpoint {
	list, fetch, role := c.matchedWriters, c.matchedWriterData, qos.Writer
	if l.role == qos.Writer {
		list, fetch, role = c.matchedReaders, c.matchedReaderData, qos.Reader
	}
	l.peersMu.Lock()
	defer l.peersMu.Unlock()
	var handles []uint64
	count := len(l.peers) + 1
	for count > len(handles) {
		handles = make([]uint64, 2*count)
		count = int(list(l.handle, &handles[0], uintptr(len(handles))))
	}

	var peers []Endpoint
	current := map[uint64]Endpoint{}
	for _, handle := range handles[:max(count, 0)] {
		peer, known := l.peers[handle]
		if !known {
			if data := fetch(l.handle, handle); data != nil {
				peer, known = l.participant.describe(data, role, handle)
				c.freeEndpoint(data)
			}
		}
		if known {
			peers, current[handle] = append(peers, peer), peer
		}
	}
	l.peers = current
	return peers
}

// Close deletes the endpoint. A writer first gives its readers up to a second to acknowledge.
func (l *local) Close() {
	l.use.Lock()
	wasClosed := l.closed
	l.closed = true
	l.use.Unlock()
	if !wasClosed {
		remove(l.handle)
		c.delete(l.topic.handle)
	}
}
