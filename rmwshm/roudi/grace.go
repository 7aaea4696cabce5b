package roudi

import "github.com/shmctl/shmctl/rmwshm/internal/procfs"

// A grace is a wait until some processes have finished whatever queue or pool operation they were in.
//
// In mid-operation a reference or a slot exists only in a thread's registers, where it looks just like
// one that died with its process. The difference is that it turns up again after a grace.
type grace struct{ waiting []*progress }

// proofRounds is how many graces something must stay missing to count as lost. A live chunk can be missed
// at most four times, once each in its loan, send, take and release. The rest is margin, for CPU time that
// was counted before the grace began.
const proofRounds = 12

type progress struct {
	process *process
	beats   uint64
	// A Go client shows in its ports when it is at work. For others there is /proc, and across PID
	// namespaces only the keep-alives.
	atWork  map[*endpoint][2]uint32
	threads *procfs.Watch
}

func newGrace(processes ...*process) *grace {
	g := &grace{}
	for _, p := range processes {
		if p == nil || p.gone {
			continue
		}
		w := &progress{process: p, beats: p.beats}
		if p.Native {
			w.atWork = map[*endpoint][2]uint32{}
			for e := range p.endpoints {
				if sending, receiving := e.Activity(); (sending|receiving)%2 == 1 {
					w.atWork[e] = [2]uint32{sending, receiving}
				}
			}
		} else if p.StartTime != 0 {
			w.threads = procfs.NewWatch(int(p.Pid))
		}
		g.waiting = append(g.waiting, w)
	}
	return g
}

// over looks at a bounded number of the processes, and reports whether all have moved on.
func (g *grace) over() bool {
	const looks = 16
	for range min(len(g.waiting), looks) {
		next := g.waiting[0]
		if g.waiting = g.waiting[1:]; !next.movedOn() {
			g.waiting = append(g.waiting, next)
		}
	}
	return len(g.waiting) == 0
}

func (w *progress) movedOn() bool {
	switch {
	case w.process.gone:
		return true
	case w.process.Native:
		for e, then := range w.atWork {
			sending, receiving := e.Activity()
			if e.doomed || (then[0]%2 == 0 || sending != then[0]) && (then[1]%2 == 0 || receiving != then[1]) {
				delete(w.atWork, e)
			}
		}
		return len(w.atWork) == 0
	case w.threads != nil:
		if passed, err := w.threads.Passed(); err == nil {
			return passed
		}
	}
	return w.process.beats > w.beats
}
