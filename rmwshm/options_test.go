package rmwshm_test

import (
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/shmctl/shmctl/rmwshm"
)

func TestOptionsOutOfRangeOrPlace(t *testing.T) {
	ourDaemon(t, func(w *world) {
		publisher := func(o rmwshm.Option) error { return errorOf(rmwshm.NewPublisher[int64](w.rt, topic, o)) }
		subscriber := func(o rmwshm.Option) error { return errorOf(rmwshm.NewSubscriber[int64](w.rt, topic, o)) }
		client := func(o rmwshm.Option) error { return errorOf(rmwshm.NewClient[int64, int64](w.rt, topic, o)) }
		server := func(o rmwshm.Option) error { return errorOf(rmwshm.NewServer[int64, int64](w.rt, topic, o)) }
		for phrase, err := range map[string]error{
			"History: 17 is not from 0 to 16":              publisher(rmwshm.History(17)),
			"History: -1 is not":                           subscriber(rmwshm.History(-1)),
			"QueueCapacity: 0 is not from 1 to 256":        subscriber(rmwshm.QueueCapacity(0)),
			"QueueCapacity: 17 is not from 1 to 16":        client(rmwshm.QueueCapacity(17)),
			"QueueCapacity: 1025 is not from 1 to 1024":    server(rmwshm.QueueCapacity(1025)),
			"Alignment: 24 is not a power of two":          publisher(rmwshm.Alignment(24)),
			"Alignment: 0 is not":                          publisher(rmwshm.Alignment(0)),
			"Alignment: 8192 is not from 1 to 4096":        client(rmwshm.Alignment(8192)),
			"FromInterface: 9 is not":                      publisher(rmwshm.FromInterface(9)),
			"node name \"a,b\" holds ','":                  publisher(rmwshm.NodeName("a,b")),
			"QueueCapacity does not apply to a publisher":  publisher(rmwshm.QueueCapacity(1)),
			"BlockingQueue does not apply to a publisher":  publisher(rmwshm.BlockingQueue()),
			"RequireHistory does not apply to a publisher": publisher(rmwshm.RequireHistory()),
			"Backpressure does not apply to a subscriber":  subscriber(rmwshm.Backpressure()),
			"UserHeader does not apply to a client":        client(rmwshm.UserHeader[int64]()),
			"History does not apply to a server":           server(rmwshm.History(1)),
			"the zero Option":                              publisher(rmwshm.Option{}),
			"the interface 9 is not":                       errorOf(rmwshm.NewInterfacePort(w.rt, 9)),
		} {
			fails(w, err, rmwshm.ErrOption, phrase)
		}
	})
}

func TestTypesThatPointElsewhere(t *testing.T) {
	type (
		header struct{ Frame string }
		scan   struct {
			Count  int
			Ranges []float32
		}
		nested struct{ Headers [2]header }
		hidden struct{ next *hidden } //nolint:unused // only its type matters
	)
	ourDaemon(t, func(w *world) {
		for phrase, err := range map[string]error{
			"scan.Ranges is a slice":             errorOf(rmwshm.NewPublisher[scan](w.rt, topic)),
			"nested.Headers[].Frame is a string": errorOf(rmwshm.NewSubscriber[nested](w.rt, topic)),
			"hidden.next is a ptr":               errorOf(rmwshm.NewClient[hidden, int](w.rt, topic)),
			"is a map":                           errorOf(rmwshm.NewClient[int, map[int]int](w.rt, topic)),
			"is a chan":                          errorOf(rmwshm.NewServer[chan int, int](w.rt, topic)),
			"is a func":                          errorOf(rmwshm.NewServer[int, func()](w.rt, topic)),
			"interface":                          errorOf(rmwshm.NewPublisher[any](w.rt, topic)),
			"unsafe.Pointer":                     errorOf(rmwshm.NewPublisher[unsafe.Pointer](w.rt, topic)),
			"time.Time.loc":                      errorOf(rmwshm.NewPublisher[time.Time](w.rt, topic)),
			"header.Frame is a string":           errorOf(rmwshm.NewPublisher[int](w.rt, topic, rmwshm.UserHeader[header]())),
			"[]uint8 is a slice":                 errorOf(rmwshm.View[[]byte](make([]byte, 24))),
		} {
			fails(w, err, rmwshm.ErrNotPlain, phrase)
		}
	})
}

func TestServiceNames(t *testing.T) {
	eachDaemon(t, func(w *world) {
		create := func(name, instance, event string, options ...rmwshm.Option) error {
			return errorOf(rmwshm.NewPublisher[int64](w.rt, rmwshm.Service{Name: name, Instance: instance, Event: event}, options...))
		}
		longest := strings.Repeat("é", 50)
		check(w, create(longest, longest, longest))
		check(w, create("", " 3:a\n", "/"))
		fails(w, create(longest+"x", "a", "b"), rmwshm.ErrName, "service name", "101 bytes", "shorten it to 100")
		fails(w, create("a", "b,c", "d"), rmwshm.ErrName, "instance", "','", "remove it")
		fails(w, create("a", "b", "c\x00"), rmwshm.ErrName, "event")
		fails(w, errorOf(rmwshm.NewNode(w.rt, "a,b")), rmwshm.ErrName, "node name")
		fails(w, create("Introspection", "RouDi_ID", "MemPool"), rmwshm.ErrRefused, "choose another name")

		rt := must(rmwshm.Connect(w.ctx, strings.Repeat("r", 100)))
		defer rt.Close()
		_, err := rmwshm.NewPublisher[int64](rt, rmwshm.Service{Name: longest, Instance: longest, Event: longest}, rmwshm.NodeName(longest))
		fails(w, err, rmwshm.ErrName, "together", "shorten them")
	})
}
