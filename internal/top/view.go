package top

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/shmctl/shmctl/internal/watch"
)

// A Reporter returns the present state of a system. No two calls overlap.
type Reporter func() (*watch.Report, error)

// Run shows reports on a terminal until the user quits or ctx ends. It outlasts errors of report, which
// it shows, and does not call it after returning.
func Run(ctx context.Context, in io.Reader, out io.Writer, report Reporter, interval time.Duration, s Selection) error {
	restore, err := hush()
	if err != nil {
		return err
	}
	// A low frame rate keeps an idle view from waking up for nothing.
	const framesPerSecond = 30
	program := tea.NewProgram(newView(s), tea.WithContext(ctx), tea.WithInput(in), tea.WithOutput(out), tea.WithFPS(framesPerSecond))
	done := make(chan struct{})
	var looking sync.WaitGroup
	looking.Go(func() {
		// The second report comes early, since the first has no rates.
		for pause := min(interval, 250*time.Millisecond); ; pause = interval {
			r, err := report()
			program.Send(news{r, err})
			select {
			case <-done:
				return
			case <-time.After(pause):
			}
		}
	})
	_, err = program.Run()
	close(done)
	looking.Wait()
	if errors.Is(err, tea.ErrInterrupted) || ctx.Err() != nil {
		err = nil
	}
	return errors.Join(err, restore())
}

type news struct {
	report *watch.Report
	err    error
}

// A view is the state of the terminal view.
type view struct {
	news
	selection     Selection
	width, height int

	pools, topics, processes *pane
	focus                    *pane
	// detail is the inside of the row that the user opened, or nil.
	detail                       *detail
	zoomed, paused, typing, help bool
	// restarted is when a new daemon was first seen, and restarts how many there have been.
	restarted time.Time
	restarts  int
}

// A detail is the holders of a pool, or the endpoints of a topic or process.
type detail struct {
	pane
	// key is that of the row in the pane with the focus.
	key   string
	title []string
}

func newView(s Selection) *view {
	v := &view{
		selection: s,
		pools:     &pane{name: "pools", order: s.Order}, topics: &pane{name: "topics", order: s.Order}, processes: &pane{name: "processes", order: s.Order},
	}
	v.selection.Order, v.focus = Order{}, v.topics
	if s.Order.Key == "" {
		// What matters most comes first, where a small screen shows it.
		v.pools.order.Key, v.topics.order.Key, v.processes.order.Key = "fill", "bandwidth", "size"
	}
	return v
}

func (v *view) overview() []*pane { return []*pane{v.pools, v.topics, v.processes} }

// active is the pane that keys act on.
func (v *view) active() *pane {
	if v.detail != nil {
		return &v.detail.pane
	}
	return v.focus
}

func (v *view) Init() tea.Cmd { return nil }

func (v *view) Update(message tea.Msg) (tea.Model, tea.Cmd) {
	var command tea.Cmd
	switch m := message.(type) {
	case news:
		v.hear(m)
	case tea.WindowSizeMsg:
		v.width, v.height = m.Width, m.Height
		v.refill()
	case tea.KeyPressMsg:
		command = v.press(m)
	case tea.PasteMsg:
		if v.typing {
			v.setFilter(v.selection.Filter + m.Content)
		}
	}
	return v, command
}

func (v *view) hear(n news) {
	if v.paused {
		return
	}
	if v.news = n; n.report != nil && n.report.Daemon.Restarts > v.restarts {
		v.restarts, v.restarted = n.report.Daemon.Restarts, n.report.Time
	}
	v.refill()
}

func poolKey(p *watch.Pool) string   { return fmt.Sprint(p.Segment, "\x00", p.Size) }
func topicKey(t *watch.Topic) string { return t.Name.Name + "\x00" + string(t.Kind) + t.Type }
func processKey(p *watch.Process) string {
	return p.Runtime + "\x00" + pid(p.Pid).text
}

func endpointKey(e *watch.Endpoint) string { return topicKey(e.Topic) + e.Role + processKey(e.Owner) }

// poolsShare is the part of the screen beyond which pools that were never used make way.
const poolsShare = 6

// refill rebuilds the tables, after a new report or a change to the selection.
func (v *view) refill() {
	if v.report == nil {
		return
	}
	if v.detail != nil {
		v.fillDetail()
		return
	}
	r := v.selection.Apply(v.report)
	pools := keep(r.Pools, func(p *watch.Pool) bool { return p.LeastFree < p.Count })
	if v.zoomed || v.selection.All || len(pools) == 0 || len(r.Pools) <= v.height/poolsShare {
		pools = r.Pools
	}
	show(v.pools, pools, poolColumns(severalSegments(r.Pools)), poolKey)
	show(v.topics, r.Topics, topicColumns(), topicKey)
	show(v.processes, r.Processes, processColumns(), processKey)
}

func find[T any](items []*T, key func(*T) string, wanted string) *T {
	if at := slices.IndexFunc(items, func(item *T) bool { return key(item) == wanted }); at >= 0 {
		return items[at]
	}
	return nil
}

func (v *view) fillDetail() {
	d, r, m := v.detail, v.report, newMatcher(v.selection, v.report)
	// What has gone keeps its title and loses its rows.
	var holders []*watch.Holder
	var endpoints []*watch.Endpoint
	if p := find(r.Pools, poolKey, d.key); p != nil {
		d.title, holders = describePool(p), keep(p.Holders, func(h *watch.Holder) bool { return m.matches(h.Endpoint) })
	} else if t := find(r.Topics, topicKey, d.key); t != nil {
		d.title, endpoints = describeTopic(t), keep(slices.Concat(t.Publishers, t.Subscriptions), m.matches)
	} else if p := find(r.Processes, processKey, d.key); p != nil {
		d.title, endpoints = describeProcess(p), keep(p.Endpoints, m.endpoint)
	}
	if v.focus == v.pools {
		d.name = "holders"
		show(&d.pane, holders, holderColumns(), func(h *watch.Holder) string { return endpointKey(h.Endpoint) })
	} else {
		d.name = "endpoints"
		show(&d.pane, endpoints, endpointColumns(v.focus == v.processes), endpointKey)
	}
}
