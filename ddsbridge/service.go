package ddsbridge

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/shmctl/shmctl/ddsbridge/cdr"
	"github.com/shmctl/shmctl/ddsbridge/internal/ddsc"
	"github.com/shmctl/shmctl/ddsbridge/qos"
)

// A Service answers requests of type Req with responses of type Res.
type Service[Req, Res any] struct {
	duplex   duplex
	request  *codec[Req]
	response *codec[Res]
	dropped  atomic.Uint64
}

// NewService creates a service. Requests queue up until Serve is called.
//
//	service, err := ddsbridge.NewService(node, "enable", std_srvs.SetBool_Service, qos.Services())
func NewService[Req, Res any, PReq cdr.Pointer[Req], PRes cdr.Pointer[Res]](node *Node, name string, kind cdr.Service[Req, Res], profile qos.Profile) (*Service[Req, Res], error) {
	d, err := node.newDuplex(serviceKey, name, kind.Name, profile)
	if err != nil {
		return nil, err
	}
	return &Service[Req, Res]{duplex: d, request: generatedCodec[Req, PReq](), response: generatedCodec[Res, PRes]()}, nil
}

// Name returns the service's full name.
func (s *Service[Req, Res]) Name() string { return s.duplex.name }

// Serve answers one request at a time with handle, which fills a response that has its defaults. Call
// it from several goroutines to answer in parallel. It returns nil when ctx ends or the service is
// closed, and an error if a response cannot be sent; it can then be called again.
func (s *Service[Req, Res]) Serve(ctx context.Context, handle func(request *Req, response *Res)) error {
	var buffer []byte
	for {
		switch err := s.serveOne(ctx, &buffer, handle); {
		case err == nil:
		case isOver(ctx, err):
			return nil
		case spoilsOneMessage(err) || errors.Is(err, errClientGone):
			s.dropped.Add(1)
		default:
			return fmt.Errorf("serve %s: %w", s.Name(), err)
		}
	}
}

func (s *Service[Req, Res]) serveOne(ctx context.Context, buffer *[]byte, handle func(*Req, *Res)) error {
	var p parcel
	if err := s.duplex.in.take(ctx, buffer, &p); err != nil {
		return err
	}
	request, response := s.request.fresh(), s.response.fresh()
	call := &cdr.Call{Body: s.request.message(request)}
	if err := decodeCall(&p, call); err != nil {
		return err
	}
	handle(request, response)
	if err := s.awaitClient(ctx, p.writer); err != nil {
		return err
	}
	call.Body = s.response.message(response)
	return s.duplex.out.send(call, 0, nil)
}

var errClientGone = errors.New("the client has gone")

// awaitClient waits until the reader that belongs to a request's writer will get the response.
func (s *Service[Req, Res]) awaitClient(ctx context.Context, key writerKey) error {
	const patience = 2 * time.Second
	client := s.duplex.in.writers.Load().byKey[key]
	if client == nil || !client.left.IsZero() {
		return errClientGone
	}
	id, start := userValue(client.UserData, clientKey), time.Now()
	err := s.duplex.out.awaitReaders(ctx, 1, func(reader *ddsc.Endpoint) bool {
		return reader.GUID.Participant() == client.GUID.Participant() && userValue(reader.UserData, clientKey) == id
	}, func() error {
		if time.Since(start) > patience {
			return errClientGone
		}
		return nil
	})
	if errors.Is(err, errClientGone) {
		return nil // sending can do no harm
	}
	return err
}

// Dropped returns how many requests went unanswered: they were malformed, their client had gone, or
// newer ones had pushed them out of the history in shared memory.
func (s *Service[Req, Res]) Dropped() uint64 { return s.dropped.Load() + s.duplex.in.lost() }

// Close removes the service.
func (s *Service[Req, Res]) Close() error { return s.duplex.close() }
