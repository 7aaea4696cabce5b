package roudi

import (
	"bytes"
	"encoding/binary"
	"errors"

	"golang.org/x/sys/unix"

	"github.com/shmctl/shmctl/rmwshm/internal/catalog"
	"github.com/shmctl/shmctl/rmwshm/internal/shm"
	"github.com/shmctl/shmctl/rmwshm/internal/wire"
)

// mail receives requests and sends replies, and waits for neither.
//
// The kernel delivers each request straight into the catalog's inbox, so one that a dying daemon had
// taken from the socket is still there for the next.
type mail struct {
	domain          shm.Domain
	socket, replies int
	inbox, control  []byte
	outbox          *catalog.Outbox
	courier         *shm.Courier
}

// A sender is who the kernel says sent a request.
type sender struct {
	// pid is 0 for a process in a namespace that we cannot see.
	pid      int
	uid, gid uint32
	// pidfd is -1 before Linux 6.5. Whoever keeps it sets it to -1.
	pidfd int
}

// nobody is the uid of a request that was sent before the socket asked for credentials.
const nobody = 65534

func newMail(address *Address, m *memory) (*mail, error) {
	courier, err := shm.NewCourier(m.Management, m.catalog.OutboxAt)
	if err != nil {
		return nil, err
	}
	replies, err := wire.NewSocket()
	if err != nil {
		return nil, errors.Join(err, courier.Close())
	}
	// Room for credentials and a pidfd, and none for descriptors that a client might pass.
	control := make([]byte, unix.CmsgSpace(unix.SizeofUcred)+unix.CmsgSpace(4))
	return &mail{
		domain: address.domain, socket: int(address.socket.Fd()), replies: replies, control: control,
		inbox: m.catalog.Inbox[:], outbox: shm.At[catalog.Outbox](m.Management.Region, m.catalog.OutboxAt), courier: courier,
	}, nil
}

// receive returns the next request, if there is one.
func (m *mail) receive() (message []byte, from sender, ok bool) {
	from = sender{uid: nobody, gid: nobody, pidfd: -1}
	n, controlSize, _, _, err := unix.Recvmsg(m.socket, m.inbox, m.control, unix.MSG_DONTWAIT|unix.MSG_CMSG_CLOEXEC)
	if err != nil {
		return nil, from, false
	}
	controls, _ := unix.ParseSocketControlMessage(m.control[:controlSize]) // a cut one says nothing
	for _, control := range controls {
		switch control.Header.Type {
		case unix.SCM_CREDENTIALS:
			if credentials, err := unix.ParseUnixCredentials(&control); err == nil {
				from.pid, from.uid, from.gid = int(credentials.Pid), credentials.Uid, credentials.Gid
			}
		case unix.SCM_PIDFD:
			from.pidfd = max(-1, int(int32(binary.NativeEndian.Uint32(control.Data))))
		case unix.SCM_RIGHTS:
			passed, _ := unix.ParseUnixRights(&control)
			for _, fd := range passed {
				closeDescriptor(&fd)
			}
		}
	}
	return m.inbox[:n], from, true
}

// unfinished returns the request that the previous daemon did not live to carry out, if any.
func (m *mail) unfinished() []byte {
	message, _, _ := bytes.Cut(m.inbox, []byte{0})
	return message
}

func (m *mail) finish() { m.inbox[0] = 0 }

// post puts a reply in the outbox. From here on it will be sent once, by this daemon or the next.
func (m *mail) post(runtime string, reply wire.Reply, endsRequest bool) {
	o := m.outbox
	o.Receipt, o.EndsRequest, o.Reply = 0, endsRequest, reply
	clear(o.Runtime[copy(o.Runtime[:], runtime):])
	o.Pending.Store(1)
}

// unsent returns what the previous daemon left in the outbox.
func (m *mail) unsent() (runtime string, reply wire.Reply, ok bool) {
	runtime = unix.ByteSliceToString(m.outbox.Runtime[:])
	return runtime, m.outbox.Reply, m.outbox.Pending.Load() != 0 && m.domain.CheckRuntime(runtime) == nil
}

// dispatch sends what was posted. It takes it again because clients can write the outbox.
func (m *mail) dispatch(runtime string, reply wire.Reply) error {
	defer m.outbox.Pending.Store(0)
	if m.outbox.EndsRequest {
		m.finish()
	}
	path, message := m.domain.Socket(runtime), reply.Encode()
	if m.outbox.Receipt != 0 {
		return nil
	}
	if !wire.IsSocket(path) {
		return errors.New(path + " is not a socket; share /tmp with the client")
	}
	err := m.courier.Send(m.replies, path, message)
	if errors.Is(err, unix.EAGAIN) {
		// Unread replies count against the socket that sent them, so others' may have filled ours.
		if fresh, socketErr := wire.NewSocket(); socketErr == nil {
			closeDescriptor(&m.replies)
			m.replies = fresh
			err = m.courier.Send(m.replies, path, message)
		}
	}
	return err
}

func (m *mail) close() error {
	if m == nil {
		return nil
	}
	return errors.Join(unix.Close(m.replies), m.courier.Close())
}

func closeDescriptor(fd *int) {
	if *fd >= 0 {
		_ = unix.Close(*fd) // nothing was written to it
		*fd = -1
	}
}
