package bench

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
)

// A contender is a way to run a case.
type contender struct {
	name       string
	ping, echo program
	daemon     daemon
	mode       string // replaces the case's
}

type (
	program int
	daemon  int
)

const (
	goPeer program = iota
	cPeer
)

const (
	noDaemon daemon = iota
	ourDaemon
	stockDaemon
)

// The names of the columns.
const (
	Ours    = "shmctl"
	Stock   = "iceoryx"
	Sockets = "unix socket"
	Floor   = "floor"
)

var (
	ours      = contender{name: Ours, daemon: ourDaemon}
	theirs    = contender{Stock, cPeer, cPeer, stockDaemon, ""}
	sockets   = contender{name: Sockets, mode: "socket"}
	lineFloor = contender{name: Floor, mode: "line"}
	wakeFloor = contender{name: Floor, mode: "futex"}
)

func (c contender) needsStock() bool {
	return c.ping == cPeer || c.echo == cPeer || c.daemon == stockDaemon
}

type benchCase struct {
	name, mode string
	size       int
	// roundTime is about what a round takes stock, and sets how many are run.
	roundTime  time.Duration
	rounds     int // instead
	settings   []string
	contenders []contender
	// samples in a round turns the figures into the time for each.
	samples int
}

const (
	kib = 1 << 10
	mib = 1 << 20
	us  = time.Microsecond
)

var pair = []contender{ours, theirs}

func headlineCases() []benchCase {
	var cases []benchCase
	for _, size := range []int{64, 4 * kib, 256 * kib, 4 * mib} {
		cases = append(cases, benchCase{
			name: "polling, " + humanize.IBytes(uint64(size)), mode: "poll", size: size, roundTime: 2 * us,
			contenders: []contender{ours, theirs, sockets, lineFloor},
		})
	}
	return append(cases,
		benchCase{name: "blocking take, 64 B", mode: "wait", size: 64, roundTime: 30 * us, contenders: []contender{ours, theirs, sockets, wakeFloor}},
		benchCase{name: "parked at 1 kHz, 64 B", mode: "wait", size: 64, roundTime: 300 * us, settings: []string{"period=1000"}, contenders: pair},
	)
}

func furtherCases() []benchCase {
	var cases []benchCase
	for _, fan := range [][2]int{{1, 1}, {1, 8}, {1, 64}, {8, 1}} {
		shape, ports := fmt.Sprintf("%d to %d", fan[0], fan[1]), fan[0]*fan[1]
		settings := []string{fmt.Sprint("publishers=", fan[0]), fmt.Sprint("subscribers=", fan[1])}
		if ports > 1 {
			cases = append(cases, benchCase{name: "latency, " + shape, mode: "poll", size: 64, roundTime: time.Duration(ports) * us, settings: settings, contenders: pair})
		}
		const window = 128 // samples under way, so that no queue overflows
		cases = append(cases, benchCase{
			name: "stream, " + shape + ", per sample", mode: "poll", size: 64, roundTime: window * time.Duration(fan[1]) * us / 2,
			settings: append(settings, fmt.Sprint("burst=", window/fan[0])), samples: window, contenders: pair,
		})
	}
	mixed := func(name string, ping, echo program) benchCase {
		return benchCase{name: name, mode: "poll", size: 64, roundTime: 2 * us, contenders: []contender{{Ours, ping, echo, ourDaemon, ""}, theirs}}
	}
	return append(cases,
		benchCase{name: "parked at 50 Hz, 64 B", mode: "wait", size: 64, rounds: 25, settings: []string{"period=20000"}, contenders: pair},
		benchCase{name: "changing sizes", mode: "poll", size: 64 * kib, roundTime: 2 * us, settings: []string{"vary=1"}, contenders: pair},
		benchCase{name: "copy, 1.0 KiB", mode: "poll", size: kib, roundTime: 2 * us, settings: []string{"copy=1"}, contenders: []contender{ours, theirs, sockets}},
		benchCase{name: "copy, 4.0 MiB", mode: "poll", size: 4 * mib, roundTime: 300 * us, settings: []string{"copy=1"}, contenders: []contender{ours, theirs, sockets}},
		benchCase{name: "wait set of 256", mode: "waitset", size: 64, roundTime: 30 * us, settings: []string{"idle=255"}, contenders: pair},
		benchCase{name: "listener", mode: "listen", size: 64, roundTime: 30 * us, contenders: pair},
		benchCase{name: "request and response", mode: "call", size: 64, roundTime: 3 * us, contenders: pair},
		benchCase{name: "1,000 ports, each", mode: "create", size: 8, rounds: 500, contenders: pair},
		mixed("Go to C and back", goPeer, cPeer),
		mixed("C to C, our RouDi", cPeer, cPeer),
	)
}
