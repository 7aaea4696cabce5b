package top

import (
	"slices"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"

	"github.com/shmctl/shmctl/internal/terminal"
)

func (v *view) press(key tea.KeyPressMsg) tea.Cmd {
	switch name := key.String(); {
	case name == "ctrl+c", name == "q" && !v.typing && !v.help:
		return tea.Quit
	case name == "ctrl+z":
		return tea.Suspend
	case v.help:
		v.help = false
	case v.typing && v.edit(key):
	case !v.move(name):
		v.command(name)
		v.refill()
	}
	return nil
}

// edit reports whether the key was for the filter.
func (v *view) edit(key tea.KeyPressMsg) bool {
	filter := v.selection.Filter
	switch key.String() {
	case "enter":
		v.typing = false
	case "esc":
		v.typing, filter = false, ""
	case "ctrl+u":
		filter = ""
	case "backspace", "ctrl+h":
		_, size := utf8.DecodeLastRuneInString(filter)
		filter = filter[:len(filter)-size]
	default:
		if key.Text == "" {
			return false
		}
		filter += key.Text
	}
	v.setFilter(filter)
	return true
}

func (v *view) setFilter(filter string) {
	v.selection.Filter = terminal.Text(filter)
	v.refill()
}

// move reports whether the key moved the cursor.
func (v *view) move(key string) bool {
	p := v.active()
	page := max(p.height-2, 1)
	switch key {
	case "up", "k":
		v.step(-1)
	case "down", "j":
		v.step(1)
	case "pgup", "ctrl+b":
		p.moveTo(p.cursor - page)
	case "pgdown", "ctrl+f":
		p.moveTo(p.cursor + page)
	case "home", "g":
		p.moveTo(0)
	case "end", "G":
		p.moveTo(len(p.keys))
	default:
		return false
	}
	return true
}

// step goes on into the next pane at the end of one.
func (v *view) step(by int) {
	p, panes := v.active(), v.visible()
	row, next := p.cursor+by, slices.Index(panes, p)+by
	if row >= 0 && row < len(p.keys) || next < 0 || next >= len(panes) {
		p.moveTo(row)
		return
	}
	v.focus = panes[next]
	v.focus.moveTo(-by * len(v.focus.keys))
}

func (v *view) command(key string) {
	panes, p := v.overview(), v.active()
	switch key {
	case "tab":
		v.detail, v.focus = nil, panes[(slices.Index(panes, v.focus)+1)%len(panes)]
	case "shift+tab":
		v.detail, v.focus = nil, panes[(slices.Index(panes, v.focus)+len(panes)-1)%len(panes)]
	case "1", "2", "3":
		chosen := panes[key[0]-'1']
		v.detail, v.focus, v.zoomed = nil, chosen, !v.zoomed || chosen != v.focus || v.detail != nil
	case "z":
		v.zoomed = !v.zoomed
	case "enter", "right", "l":
		if v.detail == nil && len(p.keys) > 0 {
			p.moveTo(p.cursor)
			v.detail = &detail{key: p.chosen}
		}
	case "esc", "left", "h", "backspace":
		v.back()
	case "s", ">":
		p.nextSort(1)
	case "S", "<":
		p.nextSort(-1)
	case "r":
		if p.order.Key == "" {
			p.nextSort(1)
		}
		p.order.Reversed, p.chosen, p.cursor = !p.order.Reversed, "", 0
	case "/":
		v.typing = true
	case "a":
		v.selection.All = !v.selection.All
	case "space", "p":
		v.paused = !v.paused
	case "?", "f1":
		v.help = true
	}
}

func (v *view) back() {
	switch {
	case v.detail != nil:
		v.detail = nil
	case v.selection.Filter != "":
		v.selection.Filter = ""
	default:
		v.zoomed = false
	}
}

const helpText = `Keys
  ↑ ↓  j k      move; also PgUp, PgDn, Home and End
  Tab           next table          1 2 3  only pools, topics or processes
  Enter  →      open: who holds a pool, the endpoints of a topic or process
  Esc  ←        back                z      only this table, or all again
  s  S          sort by the next or previous column; r reverses
  /             filter by topic, type, process, node or pid
  a             show all: unused pools, and ROS's own topics for every node
  Space         pause               q      quit

Columns
  FILL          █ in use now, ░ the most ever; MIN FREE is the low-water mark
  VIA           shm raw: as it lies in memory; shm ser: serialized into a chunk
                network, shm+net: all or some use the network; Enter says why
  BANDWIDTH     the rate times the latest size
  QUEUE         samples waiting for the slowest subscription, and its depth
  LOST          samples pushed out of a full iceoryx queue; red while it grows.
                + means that Cyclone's cache is full too, and drops uncounted
  READERS       a ROS 2 process can have 256 on shared memory
  ALONE         chunks that no other endpoint holds
  -             unknown, or does not apply`
