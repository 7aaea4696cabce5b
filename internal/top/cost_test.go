package top_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/shmctl/shmctl/internal/testenv"
	"github.com/shmctl/shmctl/internal/watch"
	"github.com/shmctl/shmctl/rmwshm"
	"github.com/shmctl/shmctl/rmwshm/roudi"
)

// crowd starts a private daemon and processes with eight topics each, all of which hold samples.
func crowd(b *testing.B, processes int) (domain string) {
	domain = fmt.Sprint("cost", os.Getpid())
	daemon := must(roudi.Start(roudi.Config{Domain: domain, Segments: []roudi.Segment{{Pools: []roudi.Pool{{Size: 128, Count: 20_000}}}}}))
	b.Cleanup(func() { _ = daemon.Close() })
	for p := range processes {
		rt := join(b, domain, fmt.Sprint("node", p))
		for topic := range 8 {
			service := rmwshm.Service{Name: "DDS_CYCLONE", Instance: "std_msgs::msg::dds_::UInt64_", Event: fmt.Sprintf("rt/node%d/topic%d", p, topic)}
			must(rmwshm.NewSubscriber[uint64](rt, service, rmwshm.QueueCapacity(10)))
			publisher := must(rmwshm.NewPublisher[uint64](rt, service))
			_, _ = publisher.Publish(new(uint64)), publisher.Publish(new(uint64))
		}
	}
	return domain
}

func join(b *testing.B, domain, name string) *rmwshm.Runtime {
	rt := must(rmwshm.Connect(b.Context(), name, rmwshm.InDomain(domain)))
	b.Cleanup(func() { _ = rt.Close() })
	return rt
}

func BenchmarkReport(b *testing.B) {
	for _, processes := range []int{5, 50, 500} {
		b.Run(fmt.Sprint(16*processes, "_ports"), func(b *testing.B) {
			watcher := must(watch.New(watch.Options{Domain: crowd(b, processes), NoDiscovery: true}))
			defer watcher.Close()
			for b.Loop() {
				must(watcher.Report())
			}
		})
	}
}

// A pingPong is two polling ends, the most delicate system there is to watch.
type pingPong struct {
	ping *rmwshm.Publisher[uint64]
	pong *rmwshm.Subscriber[uint64]
}

func startPingPong(b *testing.B, domain string) pingPong {
	there, back := rmwshm.Service{Name: "a", Instance: "b", Event: "ping"}, rmwshm.Service{Name: "a", Instance: "b", Event: "pong"}
	near, far := join(b, domain, "ping"), join(b, domain, "echo")
	echo := pingPong{must(rmwshm.NewPublisher[uint64](far, back)), must(rmwshm.NewSubscriber[uint64](far, there))}
	var over atomic.Bool
	ended := make(chan struct{})
	b.Cleanup(func() { over.Store(true); <-ended })
	go func() {
		defer close(ended)
		for !over.Load() {
			if sample, err := echo.pong.TryTake(); err == nil {
				_, _ = echo.ping.Publish(sample.Value()), sample.Release()
			}
		}
	}()
	return pingPong{must(rmwshm.NewPublisher[uint64](near, there)), must(rmwshm.NewSubscriber[uint64](near, back))}
}

// turn returns the median, the 99th percentile and the mean of the round trips in a span of time.
func (p pingPong) turn(span time.Duration, trips []time.Duration) [3]float64 {
	var value uint64
	began := time.Now()
	for at := time.Duration(0); at < span && len(trips) < cap(trips); {
		_ = p.ping.Publish(&value)
		for {
			if sample, err := p.pong.TryTake(); err == nil {
				_ = sample.Release()
				break
			}
		}
		now := time.Since(began)
		trips, at = append(trips, now-at), now
	}
	mean := float64(time.Since(began)) / float64(len(trips))
	slices.Sort(trips)
	// The clock counts in steps, so a percentile is the mean of its neighbourhood.
	around := func(from, to int) (sum float64) {
		part := trips[len(trips)*from/1000 : len(trips)*to/1000+1]
		for _, trip := range part {
			sum += float64(trip)
		}
		return sum / float64(len(part))
	}
	return [3]float64{around(400, 600), around(985, 995), mean}
}

// BenchmarkCostOfWatching gives the latency with the terminal view running as a ratio to that with the
// view stopped: the median over pairs of turns, in alternating order. Each iteration is a pair.
func BenchmarkCostOfWatching(b *testing.B) {
	const span = time.Second // the view's interval, so that each turn has a look
	domain := crowd(b, 50)
	view := exec.CommandContext(b.Context(), testenv.Shmctl(b), "top", "--no-discovery")
	view.Env = append(os.Environ(), "SHMCTL_DOMAIN="+domain, "TERM=xterm-256color")
	terminal := must(pty.StartWithSize(view, &pty.Winsize{Rows: 50, Cols: 160}))
	go func() { _, _ = io.Copy(io.Discard, terminal) }()
	pair, trips := startPingPong(b, domain), make([]time.Duration, 0, 1<<23)
	var ratios [3][]float64
	for b.Loop() {
		results := map[syscall.Signal][3]float64{}
		order := []syscall.Signal{syscall.SIGSTOP, syscall.SIGCONT}
		if len(ratios[0])%2 == 1 {
			slices.Reverse(order)
		}
		for _, signal := range order {
			_ = view.Process.Signal(signal)
			results[signal] = pair.turn(span, trips)
			_ = view.Process.Signal(syscall.SIGSTOP)
		}
		for i := range ratios {
			ratios[i] = append(ratios[i], results[syscall.SIGCONT][i]/results[syscall.SIGSTOP][i])
		}
	}
	_, _ = view.Process.Kill(), view.Wait()
	for i, name := range []string{"median", "p99", "mean"} {
		slices.Sort(ratios[i])
		b.ReportMetric(ratios[i][len(ratios[i])/2], name+"-ratio")
	}
	busy := view.ProcessState.UserTime() + view.ProcessState.SystemTime()
	b.ReportMetric(100*busy.Seconds()/(float64(b.N)*span.Seconds()), "%cpu")
}
