package bridge

import (
	"context"
	"errors"
	"slices"

	"github.com/shmctl/shmctl/ddsbridge/internal/ddsc"
	"github.com/shmctl/shmctl/rmwshm"
)

// An importer publishes what arrives on a lane.
type importer struct {
	*router
	lane  lane
	route *route
	tally *tally
	// ports has a publisher for each shape of sample, since a port has one. Nearly always that is one.
	ports  []shapedPort
	repeat repeats
}

type shapedPort struct {
	headerSize, alignment uint32
	*rmwshm.Publisher[rmwshm.Bytes]
}

func (m *importer) run(ctx context.Context, queue int) error {
	arrived := make(chan struct{}, 1)
	reader, err := m.dds.NewReader(m.lane.spec(queue), ddsc.Events{Data: func() { nudge(arrived) }})
	if err != nil {
		return err
	}
	defer reader.Close()
	defer m.keepPorts(0)
	var buffer []byte
	for ctx.Err() == nil {
		s, ok := reader.Take(buffer)
		if !ok {
			select {
			case <-arrived:
			case <-ctx.Done():
			}
			continue
		}
		buffer = s.Data
		if err := m.publish(s.Data); errors.Is(err, rmwshm.ErrClosed) || errors.Is(err, rmwshm.ErrEvicted) {
			return err
		} else if err != nil {
			m.tally.drop(1, err.Error())
		}
	}
	return nil
}

func (m *importer) publish(data []byte) error {
	e, header, payload, err := openEnvelope(data)
	if err != nil {
		return err
	}
	missed, isNew := m.repeat.admit(e, m.lane.history > 0)
	if m.tally.drop(missed, "samples were lost on the network or in a full queue"); !isNew {
		return nil
	}
	port, err := m.port(e)
	if err != nil {
		return err
	}
	loan, err := port.LoanSize(len(payload))
	if err != nil {
		return err
	}
	copy(loan.UserHeader(), header)
	copy(loan.Payload(), payload)
	if err := loan.Publish(); err != nil {
		return err
	}
	m.tally.pass(len(payload))
	return nil
}

func (m *importer) port(e envelope) (p shapedPort, err error) {
	if i := slices.IndexFunc(m.ports, func(p shapedPort) bool { return p.headerSize == e.HeaderSize && p.alignment == e.Alignment }); i >= 0 {
		return m.ports[i], nil
	}
	const mostPorts = 8
	m.keepPorts(mostPorts - 1)
	p = shapedPort{headerSize: e.HeaderSize, alignment: e.Alignment}
	m.route.publishers.Add(1) // first, so that the port is never taken for a local program's
	p.Publisher, err = rmwshm.NewPublisher[rmwshm.Bytes](m.rt, m.lane.service,
		rmwshm.History(m.lane.history), rmwshm.UserHeaderSize(int(e.HeaderSize)), rmwshm.Alignment(int(e.Alignment)))
	if err == nil {
		m.ports = append(m.ports, p)
		m.origins.Store(p.ID(), true)
	}
	m.route.publishers.Store(int32(len(m.ports)))
	return p, err
}

// keepPorts closes all but the newest n.
func (m *importer) keepPorts(n int) {
	for ; len(m.ports) > n; m.ports = m.ports[1:] {
		_ = m.ports[0].Close() // it is gone either way
	}
}

// repeats recognises samples that come again, as they do when a link returns or an exporter restarts.
type repeats struct {
	runs    []envelope // the last of each, most recently heard last
	latched []uint64
}

// admit reports how many samples before e are missing, and whether e is new.
func (r *repeats) admit(e envelope, latched bool) (missed uint64, isNew bool) {
	const remembered = 256
	if i := slices.IndexFunc(r.runs, func(last envelope) bool { return last.Run == e.Run }); i >= 0 {
		if e.Count <= r.runs[i].Count {
			return 0, false
		}
		missed = e.Count - r.runs[i].Count - 1
		r.runs = slices.Delete(r.runs, i, i+1)
	}
	r.runs = append(r.runs[max(0, len(r.runs)-remembered):], e)
	if latched {
		if slices.Contains(r.latched, e.Identity) {
			return missed, false
		}
		r.latched = append(r.latched[max(0, len(r.latched)-remembered):], e.Identity)
	}
	return missed, true
}

// nudge wakes whoever waits on a channel with room for one.
func nudge(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
