package rmwshm_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/shmctl/shmctl/rmwshm"
	"github.com/shmctl/shmctl/rmwshm/roudi"
)

// BenchmarkCycle is the instructions' share of the latency: both ends run on one core.
func BenchmarkCycle(b *testing.B) {
	check := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	domain := fmt.Sprint("cycle", os.Getpid())
	daemon, err := roudi.Start(roudi.Config{Domain: domain, Segments: []roudi.Segment{{Pools: []roudi.Pool{{Size: 128, Count: 8}}}}})
	check(err)
	defer daemon.Close()
	rt, err := rmwshm.Connect(b.Context(), "cycle", rmwshm.InDomain(domain))
	check(err)
	defer rt.Close()
	publisher, err := rmwshm.NewPublisher[uint64](rt, rmwshm.Service{Name: "cycle"})
	check(err)
	subscriber, err := rmwshm.NewSubscriber[uint64](rt, rmwshm.Service{Name: "cycle"})
	check(err)
	b.ReportAllocs()
	b.ResetTimer()
	for i := range uint64(b.N) {
		loan, err := publisher.Loan()
		check(err)
		*loan.Value() = i
		check(loan.Publish())
		sample, err := subscriber.TryTake()
		check(err)
		if *sample.Value() != i {
			b.Fatal("another sample came")
		}
		check(sample.Release())
	}
}
