package rmwshm

import (
	"context"
	"errors"

	"github.com/shmctl/shmctl/rmwshm/internal/futex"
	"github.com/shmctl/shmctl/rmwshm/internal/layout"
	"github.com/shmctl/shmctl/rmwshm/internal/plain"
	"github.com/shmctl/shmctl/rmwshm/internal/port"
)

// A Server answers requests of type Req with responses of type Res. A service has at most one.
type Server[Req, Res any] struct {
	inbox
	request messageType
}

// NewServer creates a server, or fails with [ErrRefused] if the service has one.
func NewServer[Req, Res any](rt *Runtime, service Service, options ...Option) (*Server[Req, Res], error) {
	e, request, err := newCallEndpoint[Res, Req](rt, port.Server, service, options)
	if err != nil {
		return nil, err
	}
	return &Server[Req, Res]{inbox{e}, request}, nil
}

func (s *Server[Req, Res]) asRequest(ctx context.Context, b borrowed, err error) (Request[Req], error) {
	b, err = checkCall(b, err)
	request := Request[Req]{Sample[Req]{b}}
	if err != nil || s.request.fits(b.chunk.Payload()) {
		return request, err
	}
	_ = s.Fail(ctx, request) // the misfit is the error to report
	return Request[Req]{}, b.reject(b.misfit(&s.request))
}

// TryTake returns the oldest queued request, or [ErrNoSample]. One that does not fit the type is an
// [ErrWrongSize], and is answered as by Fail, so that its client does not wait in vain.
func (s *Server[Req, Res]) TryTake() (Request[Req], error) {
	b, err := s.e.tryTake()
	return s.asRequest(noWaiting, b, err)
}

// noWaiting has ended, so a Send with it tries once.
var noWaiting = func() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}()

// Take is TryTake that waits for a request.
func (s *Server[Req, Res]) Take(ctx context.Context) (Request[Req], error) {
	b, err := s.e.take(ctx, futex.Forever)
	return s.asRequest(ctx, b, err)
}

// Loan borrows a chunk for the response to a request that is not yet released. It is not cleared.
func (s *Server[Req, Res]) Loan(to Request[Req]) (Draft[Res], error) {
	return s.LoanSize(to, s.e.sends.size)
}

// LoanSize is Loan for responses of [Bytes].
func (s *Server[Req, Res]) LoanSize(to Request[Req], size int) (Draft[Res], error) {
	// A released request's chunk may be another client's by now.
	if to.b.endpoint != s.e || !read(s.e, func() bool { return s.e.reader.Holds(to.b.ticket) }) {
		return Draft[Res]{}, errors.Join(s.e.failed(), ErrReleased)
	}
	b, err := s.e.loan(size)
	if err == nil {
		*plain.View[layout.ResponseHeader](b.chunk.UserHeader()) = layout.ResponseHeader{RequestHeader: to.b.call()}
	}
	return Draft[Res]{b}, err
}

// Fail answers a request with a zero response that is flagged as an error.
func (s *Server[Req, Res]) Fail(ctx context.Context, to Request[Req]) error {
	draft, err := s.Loan(to)
	if err != nil {
		return err
	}
	clear(draft.Payload())
	plain.View[layout.ResponseHeader](draft.b.chunk.UserHeader()).Failed = 1
	return draft.Send(ctx)
}

// Serve answers each request with handle, which fills a zeroed response, until ctx ends or the server
// is closed; then it returns nil. If handle fails or the request does not fit the type, the client gets
// [ErrServerFailed]. Clients that have gone are passed over. For [Bytes] use Take and LoanSize instead.
func (s *Server[Req, Res]) Serve(ctx context.Context, handle func(request *Req, response *Res) error) error {
	for {
		request, err := s.Take(ctx)
		if err == nil {
			err = s.answer(ctx, request, handle)
		}
		switch {
		case err == nil:
		case ctx.Err() != nil || errors.Is(err, ErrClosed):
			return nil
		case !spoilsOneSample(err) && !errors.Is(err, ErrNotConnected):
			return err
		}
	}
}

func (s *Server[Req, Res]) answer(ctx context.Context, request Request[Req], handle func(*Req, *Res) error) error {
	draft, err := s.Loan(request)
	if err != nil {
		return request.b.reject(err)
	}
	clear(draft.Payload())
	if handle(request.Value(), draft.Value()) != nil {
		plain.View[layout.ResponseHeader](draft.b.chunk.UserHeader()).Failed = 1
	}
	// Releasing first lets the client reuse its chunk for the next request.
	return errors.Join(request.Release(), draft.Send(ctx))
}

// Clients returns how many clients are connected.
func (s *Server[Req, Res]) Clients() int { return s.e.links() }

// Offer asks the daemon to connect clients again, which it does shortly afterwards.
func (s *Server[Req, Res]) Offer() error { return s.e.setActive(true) }

// StopOffer asks the daemon to disconnect the clients.
func (s *Server[Req, Res]) StopOffer() error { return s.e.setActive(false) }

// Service returns the server's service.
func (s *Server[Req, Res]) Service() Service { return s.e.service }

// Close removes the server and ends its drafts and requests.
func (s *Server[Req, Res]) Close() error { return s.e.close() }
