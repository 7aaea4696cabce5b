package top

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/internal/terminal"
	"github.com/shmctl/shmctl/internal/watch"
)

// screen always styles: the terminal library takes out what the terminal or NO_COLOR rules out.
const screen = palette(true)

func (v *view) View() tea.View {
	view := tea.NewView(strings.Join(v.lines(), "\n"))
	view.AltScreen = true
	return view
}

// lines returns the whole screen, cut to its size.
func (v *view) lines() []string {
	if v.height < 1 {
		return nil
	}
	lines := append([]string{v.titleBar()}, v.notices()...)
	switch room := v.height - len(lines) - 1; {
	case v.help:
		lines = strings.Split(lines[0]+"\n\n"+helpText, "\n")
	case v.report != nil && room > 0:
		lines = append(lines, v.body(room)...)
	}
	lines = append(lines, make([]string, v.height)...)[:v.height]
	lines[v.height-1] = v.footer()
	for i, line := range lines {
		lines[i] = ansi.Truncate(line, v.width, "…")
	}
	return lines
}

// spread puts right at the end of the line if there is room for it.
func (v *view) spread(left, right string) string {
	if room := v.width - ansi.StringWidth(left) - ansi.StringWidth(right); room > 1 {
		return left + strings.Repeat(" ", room-1) + right
	}
	return left
}

func (v *view) titleBar() string {
	left, right := screen.paint(accent, " shmctl top"), ""
	if v.report != nil {
		left, right = left+"  "+summary(v.report), screen.paint(quiet, v.report.Time.Format(time.TimeOnly))
	}
	return v.spread(left, right)
}

func (v *view) notices() []string {
	const restartShown = 10 * time.Second
	var message string
	t := warning
	switch {
	case errors.Is(v.err, os.ErrPermission):
		message, t = terminal.Text(v.err.Error()), alarm
	case v.err != nil:
		message = "\n" + terminal.Text(v.err.Error()) + "\n\nWaiting for it…"
	case v.report == nil:
		return nil
	case !v.report.Daemon.Running:
		message, t = StoppedNotice, alarm
	case v.restarts > 0 && v.report.Time.Sub(v.restarted) < restartShown:
		message = "RouDi was restarted at " + v.restarted.Format(time.TimeOnly)
	case blindSpot(v.report) == "":
		return []string{v.caption()}
	default:
		message, t = blindSpot(v.report), quiet
	}
	var lines []string
	for line := range strings.SplitSeq(ansi.Wrap(message, max(v.width-2, 1), ""), "\n") {
		lines = append(lines, " "+screen.paint(t, line))
	}
	return lines
}

// caption says of the topic under the cursor what a narrow table has no room for.
func (v *view) caption() string {
	if v.active() != v.topics || len(v.topics.keys) == 0 {
		return ""
	}
	t := find(v.report.Topics, topicKey, v.topics.keys[v.topics.cursor])
	if t == nil {
		return ""
	}
	if t.Reason != "" {
		return " " + screen.paint(warning, t.Label()+" uses the network · "+t.Reason)
	}
	return " " + screen.paint(quiet, strings.TrimSuffix(t.Label()+" · "+t.Type, " · "))
}

// StoppedNotice is said of a report whose daemon is not running.
const StoppedNotice = "RouDi has stopped; this is what it left, and no process can join"

func (v *view) visible() []*pane {
	if v.detail != nil || v.zoomed {
		return []*pane{v.active()}
	}
	return v.overview()
}

func (v *view) body(room int) []string {
	var lines []string
	if d := v.detail; d != nil && len(d.title) > 0 && room > len(d.title)+2 {
		lines = append(lines, " "+screen.paint(strong, d.title[0]))
		for _, line := range d.title[1:] {
			lines = append(lines, " "+line)
		}
		lines = append(lines, "")
	}
	panes := v.visible()
	const leastForAll = 8
	if room < leastForAll {
		panes = []*pane{v.active()}
	}
	for i, height := range share(room-len(lines)-len(panes)+1, panes, v.focus) {
		if i > 0 {
			lines = append(lines, "")
		}
		panes[i].place(height)
		lines = append(lines, panes[i].draw(v.width, panes[i] == v.active())...)
	}
	return lines
}

func (v *view) footer() string {
	var state []string
	if v.paused {
		state = append(state, screen.paint(warning, "paused"))
	}
	if filter := v.selection.Filter; filter != "" && !v.typing {
		state = append(state, screen.paint(warning, "/"+filter))
	}
	if p := v.active(); v.report != nil && !v.help && len(p.keys) > 0 {
		state = append(state, screen.paint(quiet, fmt.Sprintf("%d/%d", p.cursor+1, len(p.keys))))
	}
	right := strings.Join(state, "  ")
	hints := []string{"q quit", "? help", "enter open", "/ filter", "s sort", "a all", "tab next", "z zoom", "space pause"}
	switch {
	case v.typing:
		return v.spread(" /"+v.selection.Filter+screen.paint(selected, " "), screen.paint(quiet, "enter keep  esc clear"))
	case v.help:
		hints = []string{"esc back"}
	case v.report == nil:
		hints = hints[:1]
	case v.detail != nil:
		hints = []string{"q quit", "? help", "esc back", "/ filter", "s sort", "a all", "space pause"}
	}
	var left string
	for _, hint := range hints {
		if ansi.StringWidth(left)+len(hint)+ansi.StringWidth(right)+4 > v.width {
			break
		}
		key, meaning, _ := strings.Cut(hint, " ")
		left += " " + screen.paint(accent, key) + " " + meaning + " "
	}
	return v.spread(left, right)
}

func describePool(p *watch.Pool) []string {
	usage := fmt.Sprintf("%d of %d chunks in use; never fewer than %d free", p.Used, p.Count, p.LeastFree)
	if p.Unowned > 0 {
		usage += fmt.Sprintf("; %d in no port (on the move, or leaked)", p.Unowned)
	}
	return []string{fmt.Sprintf("Pool of %s (%d bytes) in segment %s", config.FormatSize(uint64(p.Size)), p.Size, p.Segment), usage}
}

func describeTopic(t *watch.Topic) []string {
	facts := []string{"via " + via(t).text}
	if t.Type != "" {
		facts = append([]string{t.Type}, facts...)
	}
	if t.MaxSize != nil {
		facts = append(facts, fmt.Sprint(t.Sent, " sent"), "largest "+size(t.MaxSize).text)
	}
	return []string{t.Label(), strings.Join(facts, " · ")}
}

func describeProcess(p *watch.Process) []string {
	lines := []string{p.Name + " (" + pid(p.Pid).text + ")", "shared memory is off"}
	if p.Runtime != "" {
		lines[1] = fmt.Sprintf("%s · %s readers · %d writers", p.Runtime, readers(p).text, p.Writers)
	}
	if len(p.Nodes) > 0 {
		lines = append(lines, strings.Join(p.Nodes, " "))
	}
	return lines
}
