package ddsc

import (
	"strconv"
	"structs"

	"github.com/shmctl/shmctl/ddsbridge/qos"
)

// A Member is a participant that Cyclone has discovered. Only Cyclone's state their host and process.
type Member struct {
	GUID                    GUID
	Host, Program, UserData string
	PID                     int
}

// builtinParticipant is dds_builtintopic_participant_t.
type builtinParticipant struct {
	_    structs.HostLayout
	guid GUID
	qos  pointer
}

// The handles of the built-in topics.
const (
	participantsTopic = 0x7fff0001
	writersTopic      = 0x7fff0003
	readersTopic      = 0x7fff0004
)

// A Directory lists everything in the domain. It is not safe for concurrent use.
type Directory struct {
	// Members and Endpoints are as of the last Update.
	Members   map[GUID]Member
	Endpoints map[GUID]Endpoint

	participant *Participant
	readers     map[entity]entity // by topic
}

// NewDirectory starts a directory. It calls changed, as one of [Events], when there is reason to Update.
func (p *Participant) NewDirectory(changed func()) (*Directory, error) {
	d := &Directory{Members: map[GUID]Member{}, Endpoints: map[GUID]Endpoint{}, participant: p, readers: map[entity]entity{}}
	for _, topic := range []entity{participantsTopic, writersTopic, readersTopic} {
		reader := listen(Events{Data: changed}, func(listener pointer) entity { return c.createReader(p.handle, topic, nil, listener) })
		if err := check(reader, "read the discovery data"); err != nil {
			d.Close()
			return nil, err
		}
		d.readers[topic] = reader
	}
	return d, nil
}

// Update applies what has been discovered since the last call.
func (d *Directory) Update() {
	d.drain(participantsTopic, func(sample pointer, info *sampleInfo, alive bool) {
		b := (*builtinParticipant)(sample)
		if !alive {
			delete(d.Members, b.guid)
		} else if info.valid {
			pid, _ := strconv.Atoi(propertyOf(b.qos, "__Pid")) // zero is unknown
			d.Members[b.guid] = Member{
				GUID: b.guid, PID: pid, UserData: userDataOf(b.qos),
				Host: propertyOf(b.qos, "__Hostname"), Program: propertyOf(b.qos, "__ProcessName"),
			}
		}
	})
	for topic, role := range map[entity]qos.Role{writersTopic: qos.Writer, readersTopic: qos.Reader} {
		d.drain(topic, func(sample pointer, info *sampleInfo, alive bool) {
			b := (*builtinEndpoint)(sample)
			if !alive {
				delete(d.Endpoints, b.guid)
			} else if info.valid {
				if e, exists := d.participant.describe(b, role, info.instance); exists {
					d.Endpoints[b.guid] = e
				}
			}
		})
	}
}

func (d *Directory) drain(topic entity, apply func(sample pointer, info *sampleInfo, alive bool)) {
	const aliveState = 16
	for reader := d.readers[topic]; ; {
		var sample pointer
		var info sampleInfo
		if c.take(reader, &sample, &info, 1, 1) != 1 {
			return
		}
		apply(sample, &info, info.instanceState == aliveState)
		c.returnLoan(reader, &sample, 1)
	}
}

// Close stops following the domain.
func (d *Directory) Close() {
	for _, reader := range d.readers {
		remove(reader)
	}
	clear(d.readers)
}
