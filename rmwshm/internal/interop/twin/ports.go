package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strconv"

	"github.com/shmctl/shmctl/rmwshm"
	"github.com/shmctl/shmctl/rmwshm/internal/interop/pattern"
)

type untyped = rmwshm.Bytes

var (
	forever  = context.Background()
	errWrong = errors.New("a message is wrong")
)

func options(a args) []rmwshm.Option {
	var chosen []rmwshm.Option
	for key, option := range map[string]rmwshm.Option{
		"history": rmwshm.History(a.number("history", 0)), "require-history": rmwshm.RequireHistory(),
		"capacity": rmwshm.QueueCapacity(a.number("capacity", 0)), "blocking": rmwshm.BlockingQueue(), "backpressure": rmwshm.Backpressure(),
		"inactive": rmwshm.Inactive(), "node": rmwshm.NodeName(a["node"]), "interface": rmwshm.FromInterface(rmwshm.Interface(a.number("interface", 0))),
		"alignment": rmwshm.Alignment(a.number("alignment", 0)), "header": rmwshm.UserHeaderSize(a.number("header", 0)),
	} {
		if a.has(key) {
			chosen = append(chosen, option)
		}
	}
	return chosen
}

func valueOf(payload []byte) uint64 {
	var word [8]byte
	copy(word[:], payload)
	return binary.LittleEndian.Uint64(word[:])
}

func intact(payload []byte) bool {
	return bytes.Equal(payload, pattern.Of(valueOf(payload), len(payload)))
}

// each makes a command that does something count= times, with rising values.
func each(do func(a args, value uint64, size int) error) func(args) string {
	return func(a args) string {
		for i := range a.number("count", 1) {
			if err := do(a, uint64(a.number("value", 0)+i), a.number("size", 8)); err != nil {
				return outcome(err)
			}
		}
		return "ok"
	}
}

func (p *puppet) publisher(_ string, a args) (commands, error) {
	port, err := rmwshm.NewPublisher[untyped](p.rt, a.service(), options(a)...)
	if err != nil {
		return nil, err
	}
	loanAnd := func(finish func(rmwshm.Loan[untyped]) error) func(args) string {
		return each(func(_ args, value uint64, size int) error {
			loan, err := port.LoanSize(size)
			if err != nil {
				return err
			}
			pattern.Fill(loan.Payload(), value)
			pattern.Fill(loan.UserHeader(), ^value)
			return finish(loan)
		})
	}
	return closing(port, commands{
		"on": does(port.Offer), "off": does(port.StopOffer), "linked": asks(func() bool { return port.Subscribers() > 0 }),
		"id":   func(args) string { return strconv.FormatUint(port.ID(), 10) },
		"send": loanAnd(rmwshm.Loan[untyped].Publish), "loan": loanAnd(func(rmwshm.Loan[untyped]) error { return nil }),
	}), nil
}

type sample interface {
	Payload() []byte
	Alignment() int
	Release() error
}

type inbox[S sample] interface {
	rmwshm.Source
	TryTake() (S, error)
	Lost() uint64
	Close() error
}

// receiving adds what subscribers, clients and servers have in common to their own commands.
func receiving[S sample](p *puppet, label string, port inbox[S], held *[]S, describeHeader func(S) string, own commands) commands {
	p.labels[port] = label
	drain := func() (values []string) {
		for s, err := port.TryTake(); err == nil; s, err = port.TryTake() {
			values = append(values, strconv.FormatUint(valueOf(s.Payload()), 10))
			must(0, s.Release())
		}
		return values
	}
	var lost uint64
	maps.Copy(own, commands{
		"drain": func(args) string { return list(drain()) },
		"lost": asks(func() bool {
			before := lost
			lost = port.Lost()
			return lost > before
		}),
		"take": func(a args) string {
			s, err := port.TryTake()
			if err != nil {
				return outcome(err)
			}
			misplaced := int(reflect.ValueOf(s.Payload()).Pointer()) % s.Alignment()
			description := fmt.Sprintf("payload=%s alignment=%d misplaced=%d %s", pattern.Digest(s.Payload()), s.Alignment(), misplaced, describeHeader(s))
			if a.has("hold") {
				*held = append(*held, s)
			} else {
				must(0, s.Release())
			}
			return description
		},
		"attach": func(a args) string {
			switch a["as"] {
			case "state":
				return outcome(p.waitSet.AttachState(port))
			case "event":
				return outcome(p.waitSet.AttachEvent(port))
			}
			return outcome(p.listener.Attach(port, func() {
				for _, value := range drain() {
					fmt.Println("!", label, value)
				}
			}))
		},
		"detach": func(args) string {
			p.waitSet.Detach(port)
			p.listener.Detach(port)
			return "ok"
		},
	})
	return closing(port, own)
}

func (p *puppet) subscriber(label string, a args) (commands, error) {
	port, err := rmwshm.NewSubscriber[untyped](p.rt, a.service(), options(a)...)
	if err != nil {
		return nil, err
	}
	describe := func(s rmwshm.Sample[untyped]) string {
		return fmt.Sprintf("header=%s origin=%d sequence=%d", pattern.Digest(s.UserHeader()), s.Origin(), s.Sequence())
	}
	next := map[uint64]uint64{}
	return receiving(p, label, port, new([]rmwshm.Sample[untyped]), describe, commands{
		"on": does(port.Subscribe), "off": does(port.Unsubscribe), "linked": asks(port.Subscribed),
		"receive": each(func(args, uint64, int) error {
			s, err := port.Take(forever)
			if err != nil {
				return err
			}
			if s.Sequence() != next[s.Origin()] || !intact(s.Payload()) {
				return errWrong
			}
			next[s.Origin()]++
			return s.Release()
		}),
	}), nil
}

func (p *puppet) client(label string, a args) (commands, error) {
	port, err := rmwshm.NewClient[untyped, untyped](p.rt, a.service(), options(a)...)
	if err != nil {
		return nil, err
	}
	describe := func(r rmwshm.Response[untyped]) string {
		return fmt.Sprintf("id=%d failed=%s", r.ID(), yesNo(r.Failed()))
	}
	return receiving(p, label, port, new([]rmwshm.Response[untyped]), describe, commands{
		"on": does(port.Connect), "off": does(port.Disconnect), "linked": asks(port.Connected),
		"send": each(func(_ args, value uint64, size int) error {
			draft, err := port.LoanSize(size)
			if err != nil {
				return err
			}
			pattern.Fill(draft.Payload(), value)
			return draft.Send(forever)
		}),
		"call": each(func(_ args, value uint64, size int) error {
			response, err := port.CallWith(forever, size, func(payload []byte) { pattern.Fill(payload, value) })
			if err != nil {
				return err
			}
			if valueOf(response.Payload()) != value+1 || !intact(response.Payload()) {
				return errWrong
			}
			return response.Release()
		}),
	}), nil
}

func (p *puppet) server(label string, a args) (commands, error) {
	port, err := rmwshm.NewServer[untyped, untyped](p.rt, a.service(), options(a)...)
	if err != nil {
		return nil, err
	}
	answer := func(to rmwshm.Request[untyped], value uint64, size int) error {
		draft, err := port.LoanSize(to, size)
		if err != nil {
			return err
		}
		pattern.Fill(draft.Payload(), value)
		return draft.Send(forever)
	}
	var held []rmwshm.Request[untyped]
	return receiving(p, label, port, &held, func(r rmwshm.Request[untyped]) string { return fmt.Sprint("id=", r.ID()) }, commands{
		"on": does(port.Offer), "off": does(port.StopOffer), "linked": asks(func() bool { return port.Clients() > 0 }),
		"send": each(func(a args, value uint64, size int) error { return answer(held[a.number("to", 0)], value, size) }),
		"fail": func(a args) string { return outcome(port.Fail(forever, held[a.number("to", 0)])) },
		"serve": each(func(_ args, _ uint64, size int) error {
			request, err := port.Take(forever)
			if err != nil {
				return err
			}
			if !intact(request.Payload()) {
				return errWrong
			}
			return errors.Join(answer(request, valueOf(request.Payload())+1, size), request.Release())
		}),
	}), nil
}
