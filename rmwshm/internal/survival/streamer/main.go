// Command streamer is testdata/peers/streamer.c in Go.
package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/shmctl/shmctl/rmwshm"
)

type message struct{ value, inverse uint64 }

var (
	service    = rmwshm.Service{Name: "stream", Instance: "of", Event: "numbers"}
	publisher  *rmwshm.Publisher[message]
	subscriber *rmwshm.Subscriber[message]
	good, bad  atomic.Uint64
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func sendOne() {
	value := uint64(os.Getpid())<<32 | good.Load()
	if err := publisher.Publish(&message{value, ^value}); !errors.Is(err, rmwshm.ErrPoolEmpty) {
		check(err)
		good.Add(1)
	}
}

func run(pause time.Duration) {
	var held rmwshm.Sample[message]
	var heldValue uint64
	for ; ; time.Sleep(pause) {
		if publisher != nil {
			sendOne()
			continue
		}
		next := must(subscriber.Take(context.Background()))
		if m := held.Value(); m != nil {
			if *m == (message{heldValue, ^heldValue}) && m != next.Value() {
				good.Add(1)
			} else {
				bad.Add(1)
			}
			check(held.Release())
		}
		held, heldValue = next, next.Value().value
	}
}

// A tracer's waits for the main thread would meet its parent's, so obey runs on another.
func init() { runtime.LockOSThread() }

func main() {
	var obeying sync.WaitGroup
	obeying.Go(obey)
	obeying.Wait()
}

func obey() {
	runtime.LockOSThread()
	rt := must(rmwshm.Connect(context.Background(), os.Args[1]))
	waitSet := must(rmwshm.NewWaitSet(rt))
	if depth := must(strconv.Atoi(os.Args[3])); os.Args[2] == "pub" {
		publisher = must(rmwshm.NewPublisher[message](rt, service, rmwshm.History(depth)))
	} else {
		subscriber = must(rmwshm.NewSubscriber[message](rt, service, rmwshm.QueueCapacity(depth)))
	}
	fmt.Println("ready", unix.Gettid())

	var kept rmwshm.Sample[message]
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); fmt.Println("done", good.Load(), bad.Load()) {
		switch command, argument, _ := strings.Cut(lines.Text(), " "); command {
		case "send":
			for target := good.Load() + must(strconv.ParseUint(argument, 10, 64)); good.Load() < target; {
				sendOne()
			}
		case "run":
			go run(time.Duration(must(strconv.Atoi(argument))) * time.Microsecond)
		case "keep":
			kept = must(subscriber.TryTake())
		case "port":
			check(must(rmwshm.NewSubscriber[message](rt, service)).Close())
		case "trace":
			check(unix.Tgkill(os.Getpid(), unix.Gettid(), unix.SIGUSR1))
			if publisher != nil {
				sendOne()
			} else {
				check(waitSet.AttachState(subscriber))
				check(must(subscriber.TryTake()).Release())
				check(kept.Release())
			}
			check(unix.Tgkill(os.Getpid(), unix.Gettid(), unix.SIGUSR2))
		}
	}
	check(rt.Close())
}
