package ddsc

import (
	"fmt"
	"sync"
)

// A Participant is this process's presence in a DDS domain. There can be one for each domain.
// It is safe for concurrent use, as are its readers and writers.
type Participant struct {
	GUID GUID

	domain, handle entity
	globals        pointer
	sharedMemory   bool

	// life is read-locked while Cyclone's internals are in use.
	life   sync.RWMutex
	closed bool
}

// Settings describe a new participant.
type Settings struct {
	Domain uint32
	// Config is what CYCLONEDDS_URI would hold, and SharedMemory says whether it turns iceoryx on.
	Config       string
	SharedMemory bool
	UserData     string
}

// NewParticipant loads the library and joins a domain.
func NewParticipant(s Settings) (*Participant, error) {
	if err := Load(); err != nil {
		return nil, err
	}
	const preconditionNotMet = -4
	p := &Participant{sharedMemory: s.SharedMemory, domain: c.createDomain(s.Domain, s.Config)}
	if p.domain == preconditionNotMet {
		return nil, fmt.Errorf("this process is in DDS domain %d already", s.Domain)
	} else if p.domain < 0 {
		return nil, fmt.Errorf("cannot join DDS domain %d: Cyclone DDS has written the reason to standard error or its log", s.Domain)
	}
	if err := p.start(s); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func (p *Participant) start(s Settings) error {
	policies := c.createQoS()
	defer c.deleteQoS(policies)
	setUserData(policies, s.UserData)
	p.handle = c.createParticipant(s.Domain, policies, nil)
	if err := check(p.handle, "create a participant"); err != nil {
		return err
	}
	c.getGUID(p.handle, &p.GUID)
	// A registered type is the one public object that leads to the domain's globals.
	t, err := p.newTopic("shmctl", "shmctl")
	if err != nil {
		return err
	}
	defer c.delete(t.handle)
	p.globals = (*sertype)(t.sertype).globals
	return p.checkLayout()
}

// Close leaves the domain. Close its readers, writers and directories first.
func (p *Participant) Close() {
	p.life.Lock()
	wasClosed := p.closed
	p.closed = true
	p.life.Unlock()
	if !wasClosed {
		c.delete(p.domain)
	}
}
