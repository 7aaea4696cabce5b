// Package peer is the two ends of a benchmark, written against the public API with default options.
//
// ping sends a round of samples and waits; echo takes them all and answers with one. Each payload starts
// with the round's number, and echo ends on the largest. stock/peer.c does the same with iceoryx's C
// binding and takes the same arguments, so either end can be either program.
package peer

import (
	"fmt"
	"io"
	"math"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// A Spec is one run, as given by MODE [SIZE ROUNDS] [KEY=VALUE...].
type Spec struct {
	// Mode is how samples are received: poll, wait, waitset, listen or call; or line, futex or socket for
	// what the machine can do without us; or create, which only makes ports.
	Mode         string
	Size, Rounds int
	// A round is Burst samples from each of ping's Publishers, to each of echo's Subscribers. echo also
	// waits on Idle subscribers that get nothing.
	Publishers, Subscribers, Burst, Idle int
	// Copy, if 1, publishes a copy of Size bytes. Vary, if 1, changes the size from loan to loan.
	Copy, Vary int
	// Period, in microseconds, makes ping send timestamps at that pace, and echo report without answering.
	Period int
}

const stop = math.MaxUint64

// Modes lists the values of Mode.
var Modes = []string{"poll", "wait", "waitset", "listen", "call", "line", "futex", "socket", "create"}

// Parse reads the arguments of ping, or of echo, which has no SIZE and ROUNDS.
func Parse(args []string, pings bool) (Spec, error) {
	s := Spec{Size: 8, Rounds: 1, Publishers: 1, Subscribers: 1, Burst: 1}
	if len(args) == 0 || !slices.Contains(Modes, args[0]) {
		return s, fmt.Errorf("the mode must be one of %s", strings.Join(Modes, ", "))
	}
	s.Mode, args = args[0], args[1:]
	if pings {
		if len(args) < 2 {
			return s, fmt.Errorf("give SIZE and ROUNDS after %s", s.Mode)
		}
		args = append([]string{"size=" + args[0], "rounds=" + args[1]}, args[2:]...)
	}
	keys := map[string]struct {
		value       *int
		least, most int
	}{
		"size": {&s.Size, 8, 1 << 30}, "rounds": {&s.Rounds, 1, 1e8}, "publishers": {&s.Publishers, 1, 256},
		"subscribers": {&s.Subscribers, 1, 256}, "burst": {&s.Burst, 1, 256}, "idle": {&s.Idle, 0, 255},
		"copy": {&s.Copy, 0, 1}, "vary": {&s.Vary, 0, 1}, "period": {&s.Period, 0, 1e6},
	}
	for _, arg := range args {
		name, text, _ := strings.Cut(arg, "=")
		key, known := keys[name]
		if !known {
			return s, fmt.Errorf("unknown setting %q", arg)
		}
		var err error
		if *key.value, err = strconv.Atoi(text); err != nil || *key.value < key.least || *key.value > key.most {
			return s, fmt.Errorf("%s is %q; it must be a number from %d to %d", name, text, key.least, key.most)
		}
	}
	return s, nil
}

// sizeOf returns the size of a loan, which visits three pools when it varies.
func (s *Spec) sizeOf(sample int) int {
	if s.Vary == 0 {
		return s.Size
	}
	return max(8, s.Size>>(4*(sample%3)))
}

// pin keeps this goroutine on one CPU.
func pin(cpu int) {
	runtime.LockOSThread()
	pinThread(0, cpu)
}

// pinProcess is pin for a run that counts CPU time, which a goroutine locked to its thread would add to.
func pinProcess(cpu int) {
	threads, _ := os.ReadDir("/proc/self/task")
	for _, thread := range threads {
		id, _ := strconv.Atoi(thread.Name())
		pinThread(id, cpu)
	}
}

func pinThread(thread, cpu int) {
	var set unix.CPUSet
	set.Set(cpu)
	_ = unix.SchedSetaffinity(thread, &set) // without that CPU, the figures speak for themselves
}

// timeRounds reports half of each round's time.
func timeRounds(out io.Writer, rounds int, round func(number uint64) error) error {
	times := make([]time.Duration, rounds)
	clear(times) // takes the page faults now
	start, before := time.Now(), time.Duration(0)
	for i := range times {
		if err := round(uint64(i)); err != nil {
			return err
		}
		after := time.Since(start)
		times[i], before = (after-before)/2, after
	}
	return report(out, times, "")
}

func report(out io.Writer, times []time.Duration, more string) error {
	slices.Sort(times)
	_, err := fmt.Fprintf(out, "median_ns=%d p99_ns=%d%s\n", times[len(times)/2], times[len(times)*99/100], more)
	return err
}

func cpuTime() time.Duration {
	var used unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &used) // the clock always exists
	return time.Duration(used.Nano())
}
