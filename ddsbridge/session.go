package ddsbridge

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/shmctl/shmctl/ddsbridge/internal/ddsc"
	"github.com/shmctl/shmctl/ddsbridge/internal/setup"
	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/ddsbridge/rosname"
	"github.com/shmctl/shmctl/rmwshm"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

// A session is what the nodes and graphs of a process share in one domain, as a context is in ROS.
type session struct {
	domain uint32
	dds    *ddsc.Participant
	// shm is nil without shared memory, and whyNoShm then says why.
	shm      *rmwshm.Runtime
	whyNoShm error
	prefix   string
	roster   roster

	users int // guarded by sessions
}

var sessions = struct {
	sync.Mutex
	byDomain map[uint32]*session
}{byDomain: map[uint32]*session{}}

var errTurnedOff = errors.New("shared memory is turned off for this process")

func join(ctx context.Context, wanted settings) (*session, error) {
	domain, err := setup.Domain(wanted.domain)
	if err != nil {
		return nil, err
	}
	sessions.Lock()
	defer sessions.Unlock()
	s := sessions.byDomain[domain]
	if s == nil {
		if s, err = openSession(ctx, domain, wanted); err != nil {
			return nil, err
		}
		sessions.byDomain[domain] = s
	} else if wanted.networkOnly && s.shm != nil {
		return nil, fmt.Errorf("this process already uses shared memory in domain %d; give WithoutSharedMemory to its first node", domain)
	}
	s.users++
	return s, nil
}

func openSession(ctx context.Context, domain uint32, wanted settings) (*session, error) {
	if err := ddsc.Load(); err != nil {
		return nil, err
	}
	choice, err := setup.Read(domain)
	if err != nil {
		return nil, err
	}
	s := &session{domain: domain, prefix: choice.Prefix, whyNoShm: errTurnedOff}
	participant := choice.Network()
	if !wanted.networkOnly && (choice.Wish != setup.Off || wanted.observer) {
		var shared ddsc.Settings
		if shared, s.whyNoShm = s.connect(ctx, choice); s.whyNoShm == nil {
			participant = shared
		} else if ctx.Err() != nil {
			return nil, ctx.Err()
		} else if choice.Wish == setup.On && !wanted.observer {
			return nil, fmt.Errorf("CYCLONEDDS_URI turns shared memory on, but %w", s.whyNoShm)
		}
	}
	participant.UserData = "enclave=/;" // which marks a participant as ROS's
	if s.dds, err = ddsc.NewParticipant(participant); err != nil {
		return nil, errors.Join(err, s.disconnect())
	}
	return s, nil
}

func (s *session) connect(ctx context.Context, choice *setup.Choice) (ddsc.Settings, error) {
	if !ddsc.HasSharedMemory() {
		return ddsc.Settings{}, errors.New("this libddsc was built without iceoryx")
	}
	shared, uncured, err := choice.SharedMemory()
	if err == nil && uncured != "" && choice.Wish != setup.On {
		err = errors.New(uncured)
	}
	if err == nil {
		// Like Cyclone's name, but for its start: our daemon treats readers with that name as Cyclone's.
		s.shm, err = rmwshm.Connect(ctx, fmt.Sprintf("ddsbridge_%d_%d", os.Getpid(), time.Now().UnixNano()))
	}
	return shared, err
}

func (s *session) disconnect() error {
	if s.shm == nil {
		return nil
	}
	return s.shm.Close()
}

func (s *session) leave() error {
	sessions.Lock()
	defer sessions.Unlock()
	if s.users--; s.users > 0 {
		return nil
	}
	delete(sessions.byDomain, s.domain)
	s.roster.close()
	s.dds.Close()
	return s.disconnect()
}

// An endpointSpec describes one reader or writer.
type endpointSpec struct {
	channel  rosname.Channel
	profile  qos.Profile
	userData string
}

func (e endpointSpec) dds() ddsc.Spec {
	return ddsc.Spec{
		Topic: rosname.DDSTopic(e.channel.Kind, e.channel.Name), Type: rosname.DDSType(e.channel.Type),
		QoS: e.profile, UserData: e.userData,
	}
}

func (e endpointSpec) check() error {
	if p := e.profile; min(time.Duration(p.Depth), p.Deadline, p.Lifespan, p.Lease) < 0 {
		return fmt.Errorf("the QoS of %s has a negative depth or duration", e.channel.Name)
	}
	return nil
}

// port returns the iceoryx service of an endpoint, or false if the endpoint stays on the network.
func (s *session) port(e endpointSpec, role qos.Role) (rmwshm.Service, bool) {
	cut := func(part string) string { return part[:min(len(part), limits.NameLength)] }
	_, instance, event := e.channel.Iceoryx()
	return rmwshm.Service{Name: cut(s.prefix), Instance: cut(instance), Event: cut(event)}, s.shm != nil && e.profile.Eligible(role)
}
