package ddsbridge

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/shmctl/shmctl/ddsbridge/cdr"
	"github.com/shmctl/shmctl/ddsbridge/internal/ddsc"
	"github.com/shmctl/shmctl/ddsbridge/qos"
)

// A Client calls a service.
type Client[Req, Res any] struct {
	duplex   duplex
	request  *codec[Req]
	response *codec[Res]
	id       uint64
	sequence atomic.Int64

	// room admits as many calls as the history holds, so that none pushes out another.
	room chan struct{}
	// turn is held by the one caller that reads responses, for itself and the others. It guards buffer.
	turn   chan struct{}
	buffer []byte
	calls  sync.Map // sequence number to chan outcome[Res]
}

type outcome[Res any] struct {
	response *Res
	err      error
}

// NewClient creates a client.
//
//	client, err := ddsbridge.NewClient(node, "enable", std_srvs.SetBool_Service, qos.Services())
func NewClient[Req, Res any, PReq cdr.Pointer[Req], PRes cdr.Pointer[Res]](node *Node, name string, kind cdr.Service[Req, Res], profile qos.Profile) (*Client[Req, Res], error) {
	d, err := node.newDuplex(clientKey, name, kind.Name, profile)
	if err != nil {
		return nil, err
	}
	atOnce := profile.QueueCapacity()
	if profile.History == qos.KeepAll {
		atOnce = 1 << 16
	}
	return &Client[Req, Res]{
		duplex: d, request: generatedCodec[Req, PReq](), response: generatedCodec[Res, PRes](), id: rand.Uint64(),
		room: make(chan struct{}, atOnce), turn: make(chan struct{}, 1),
	}, nil
}

// Name returns the service's full name.
func (c *Client[Req, Res]) Name() string { return c.duplex.name }

// WaitForService waits until a server and this client have discovered each other.
func (c *Client[Req, Res]) WaitForService(ctx context.Context) error {
	return c.duplex.out.awaitReaders(ctx, 1, func(reader *ddsc.Endpoint) bool {
		id := userValue(reader.UserData, serviceKey)
		return slices.ContainsFunc(c.duplex.in.writers.Load().matched, func(writer ddsc.Endpoint) bool {
			return userValue(writer.UserData, serviceKey) == id
		})
	}, nil)
}

// Call waits for a server, sends the request and waits for the response. It fails with [ErrServerGone]
// if no server is left. As everywhere in ROS, a full history drops requests and responses without
// notice, so give ctx a deadline.
func (c *Client[Req, Res]) Call(ctx context.Context, request *Req) (*Res, error) {
	lost := c.duplex.in.lost()
	response, err := c.call(ctx, request)
	if err != nil && ctx.Err() != nil && c.duplex.in.lost() > lost {
		return nil, fmt.Errorf("call %s: %w; responses to other clients may have pushed out this one, so raise the depth", c.Name(), err)
	} else if err != nil {
		return nil, fmt.Errorf("call %s: %w", c.Name(), err)
	}
	return response, nil
}

func (c *Client[Req, Res]) call(ctx context.Context, request *Req) (*Res, error) {
	select {
	case c.room <- struct{}{}:
		defer func() { <-c.room }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if err := c.WaitForService(ctx); err != nil {
		return nil, err
	}
	sequence, done := c.sequence.Add(1), make(chan outcome[Res], 1)
	c.calls.Store(sequence, done)
	defer c.calls.Delete(sequence)
	if err := c.duplex.out.send(&cdr.Call{Client: c.id, Sequence: sequence, Body: c.request.message(request)}, 0, nil); err != nil {
		return nil, err
	}

	select {
	case result := <-done:
		return result.response, result.err
	case <-ctx.Done():
		return nil, ctx.Err()
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	}
	for len(done) == 0 {
		if err := c.dispatch(ctx); err != nil && !spoilsOneMessage(err) {
			return nil, err
		}
	}
	result := <-done
	return result.response, result.err
}

// dispatch hands one response to its caller, or waits for news.
func (c *Client[Req, Res]) dispatch(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	in := c.duplex.in
	deserted := len(in.writers.Load().matched) == 0 // before looking, as a server may answer and go
	var p parcel
	switch err := in.tryTake(&c.buffer, &p); {
	case errors.Is(err, ErrNoSample) && deserted:
		return ErrServerGone
	case errors.Is(err, ErrNoSample):
		return in.wait(ctx)
	case err != nil:
		return err
	}
	// Every client of the service gets every response.
	header := cdr.Call{Body: noBody{}}
	if cdr.Unmarshal(p.data, &header) != nil || header.Client != c.id {
		return p.release()
	}
	done, waiting := c.calls.LoadAndDelete(header.Sequence)
	if !waiting {
		return p.release()
	}
	response := c.response.fresh()
	done.(chan outcome[Res]) <- outcome[Res]{response, decodeCall(&p, &cdr.Call{Body: c.response.message(response)})}
	return nil
}

// Close removes the client and ends its calls.
func (c *Client[Req, Res]) Close() error { return c.duplex.close() }

// noBody lets a call's header be read alone.
type noBody struct{}

func (noBody) CDRType() cdr.Type      { return cdr.Type{} }
func (noBody) SetDefaults()           {}
func (noBody) EncodeCDR(*cdr.Encoder) {}
func (noBody) DecodeCDR(*cdr.Decoder) {}
