package rmwshm_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/shmctl/shmctl/rmwshm"
)

// A modelled is a subscriber beside what it should have.
type modelled struct {
	*rmwshm.Subscriber[int64]
	capacity int
	queue    []int64
	lost     uint64
	held     map[int64]rmwshm.Sample[int64]
}

func (m *modelled) full() bool { return len(m.queue) == m.capacity }

func (m *modelled) deliver(values ...int64) {
	m.queue = append(m.queue, values...)
	excess := max(0, len(m.queue)-m.capacity)
	m.queue, m.lost = m.queue[excess:], m.lost+uint64(excess)
}

func (m *modelled) take(w *world) {
	sample, err := m.TryTake()
	if len(m.queue) == 0 {
		fails(w, err, rmwshm.ErrNoSample)
		return
	}
	check(w, err)
	m.held[m.queue[0]], m.queue = sample, m.queue[1:]
}

func (m *modelled) verify(w *world) {
	equal(w, [2]uint64{uint64(m.Queued()), m.Lost()}, [2]uint64{uint64(len(m.queue)), m.lost})
	for value, sample := range m.held {
		equal(w, *sample.Value(), value)
	}
}

func TestRandomUseAgreesWithAModel(t *testing.T) {
	eachDaemon(t, func(w *world) {
		const historyLength = 3
		random := rand.New(rand.NewPCG(1, 2))
		publisher := w.publisher(rmwshm.History(historyLength))
		var history []int64
		var subscribers []*modelled
		for value := range int64(4000) {
			if value%400 == 0 {
				capacity, wanted := 1+random.IntN(20), random.IntN(5)
				m := &modelled{Subscriber: w.subscriber(rmwshm.QueueCapacity(capacity), rmwshm.History(wanted)), capacity: capacity, held: map[int64]rmwshm.Sample[int64]{}}
				m.deliver(history[len(history)-min(len(history), historyLength, wanted):]...)
				subscribers = append(subscribers, m)
			}
			loan := must(publisher.Loan())
			*loan.Value() = value
			switch way := random.IntN(4); {
			case way == 0:
				check(w, loan.Discard())
			case way == 1 && slices.ContainsFunc(subscribers, (*modelled).full):
				fails(w, loan.TryPublish(), rmwshm.ErrQueueFull)
			default:
				check(w, map[bool]func() error{true: loan.TryPublish, false: loan.Publish}[way == 1]())
				history = append(history, value)
				for _, m := range subscribers {
					m.deliver(value)
				}
			}
			for _, m := range subscribers {
				switch action := random.IntN(40); {
				case action == 0:
					check(w, m.DropQueued())
					m.queue = nil
				case action < 8:
					for value, sample := range m.held {
						check(w, sample.Release())
						delete(m.held, value)
					}
				case action < 34:
					m.take(w)
				}
				m.verify(w)
			}
		}
	})
}
