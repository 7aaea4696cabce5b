package config

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/shmctl/shmctl/config/internal/source"
	"github.com/shmctl/shmctl/config/internal/tomltree"
	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/internal/finding"
)

// An Editor changes single values of a manifest and keeps the rest of its text, comments and layout
// included. Its methods take parts of the loaded system, which they leave as they are, and each value
// may be changed once.
type Editor struct {
	system  *System
	spans   map[tomltree.Place]tomltree.Span
	edits   []source.Edit
	tail    []byte
	refusal error
}

// Edit starts to edit the text that a system was loaded from.
func Edit(system *System) *Editor { return &Editor{system: system, spans: tomltree.Spans(system.text)} }

// Text returns the edited manifest, and the system that it loads as. It fails if the edits do not suit
// the way the manifest is written.
func (e *Editor) Text() ([]byte, *System, error) {
	if e.refusal != nil {
		return nil, nil, e.refusal
	}
	original := string(e.system.text)
	edits := slices.Clone(e.edits)
	if tail := string(e.tail); tail != "" {
		if !strings.HasSuffix(original, "\n") {
			tail = "\n" + tail
		}
		edits = append(edits, source.Edit{Start: len(original), End: len(original), Text: tail})
	}
	if strings.Contains(original, "\r\n") {
		for i := range edits {
			edits[i].Text = strings.ReplaceAll(edits[i].Text, "\n", "\r\n")
		}
	}
	text := []byte(source.Apply(original, edits))
	system, err := Parse(e.system.File, text)
	return text, system, err
}

// Append adds new topics and processes at the end.
func (e *Editor) Append(topics []*Topic, processes []*Process) {
	for key, entries := range map[string]int{"topic": len(topics), "process": len(processes)} {
		// TOML cannot continue an array that was written in brackets.
		if list := e.system.value.Get(key); entries > 0 && list != nil && e.isWritten(list) {
			e.addItems(list, inlineEntries(key, topics, processes))
			topics, processes = keepIf(key != "topic", topics), keepIf(key != "process", processes)
		}
	}
	e.tail = append(e.tail, MarshalEntries(topics, processes)...)
}

func keepIf[T any](condition bool, items []T) []T { return items[:countIf(condition, len(items))] }

func inlineEntries(key string, topics []*Topic, processes []*Process) (items []string) {
	add := func(table []byte) {
		var keys []string
		for line := range strings.Lines(strings.NewReplacer("[\n  ", "[", ",\n  ", ", ", ",\n]", "]").Replace(string(table))) {
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' && line[0] != '[' {
				keys = append(keys, line)
			}
		}
		items = append(items, inline(keys))
	}
	for _, topic := range keepIf(key == "topic", topics) {
		add(MarshalEntries([]*Topic{topic}, nil))
	}
	for _, process := range keepIf(key == "process", processes) {
		add(MarshalEntries(nil, []*Process{process}))
	}
	return items
}

// SetSize sets a topic's "min_size" or "max_size".
func (e *Editor) SetSize(topic *Topic, key string, size uint64) {
	e.set(topic.value, key, sizeText(size))
}

func sizeText(size uint64) string {
	var w writer
	if w.size("", size); size == 0 {
		return "0"
	}
	return strings.Trim(w.String(), " =\n")
}

// SetCounts sets each count of nodes, services and the like that is higher in entities.
func (e *Editor) SetCounts(p *Process, entities Entities) {
	have := p.Entities
	for i, count := range entities.counts() {
		if *count.count > *have.counts()[i].count {
			e.set(p.value, count.key, fmt.Sprint(*count.count))
		}
	}
	if entities.Container && !have.Container {
		e.set(p.value, "container", "true")
	}
	// The default of nodes depends on the other counts.
	if _, stated := p.Where("nodes"); entities.Nodes > have.Nodes || !stated {
		e.set(p.value, "nodes", fmt.Sprint(entities.Nodes))
	}
}

// SetRule sets the severity of a rule for a topic or a process.
func (e *Editor) SetRule(entry Source, rule string, severity finding.Severity) {
	e.setWithin(entry.value, "rules", [][2]string{{quoteKey(rule), quote(string(severity))}})
}

// SetEndpoint gives an endpoint another QoS and number of messages held.
func (e *Editor) SetEndpoint(endpoint *Endpoint, profile qos.Profile, held int) {
	v := endpoint.value
	if v.Kind == tomltree.String {
		changed := *endpoint
		changed.QoS, changed.Held = profile, held
		e.replace(v, endpointItems([]*Endpoint{&changed})[0])
		return
	}
	var settings [][2]string
	for _, line := range qosKeys(profile, endpoint.QoS) {
		key, text, _ := strings.Cut(line, " = ")
		settings = append(settings, [2]string{key, text})
	}
	if len(settings) > 0 {
		e.setWithin(v, "qos", settings)
	}
	if held != endpoint.Held {
		e.set(v, heldKey(endpoint.Role), fmt.Sprint(held))
	}
}

// AddEndpoints adds endpoints of one role to a process.
func (e *Editor) AddEndpoints(p *Process, role qos.Role, endpoints []*Endpoint) {
	key := map[qos.Role]string{qos.Writer: "publishes", qos.Reader: "subscribes"}[role]
	items := endpointItems(endpoints)
	switch list := p.value.Get(key); {
	case len(items) == 0:
	case list == nil:
		e.set(p.value, key, "["+strings.Join(items, ", ")+"]")
	case list.Kind != tomltree.Array && !e.isWritten(list):
		e.refusal = fmt.Errorf("%s: no endpoint can be added to this table; write it as %s = [{ topic = ... }]", p.At(key).Location(), key)
	case list.Kind != tomltree.Array: // one value that stands for an array
		span := e.spans[list.Place]
		// The brackets come before any other edit at their places.
		e.edits = slices.Insert(e.edits, 0, source.Edit{Start: span.Value, End: span.Value, Text: "["},
			source.Edit{Start: span.End, End: span.End, Text: ", " + strings.Join(items, ", ") + "]"})
	case e.isWritten(list):
		e.addItems(list, items)
	default: // [[process.publishes]] tables, before the first of which another can stand
		at := e.lineStart(e.spans[list.Place].Key)
		for _, item := range items {
			e.insert(at, fmt.Sprintf("[[process.%s]]\n%s\n\n", key, tableOf(item)))
		}
	}
}

// tableOf turns an endpoint's item into the lines of a table.
func tableOf(item string) string {
	v, _ := tomltree.Parse([]byte("item = " + item))
	if v.Items[0].Kind == tomltree.String {
		return "topic = " + item
	}
	text, spans := "item = "+item, tomltree.Spans([]byte("item = "+item))
	var lines []string
	for _, member := range v.Items[0].Items {
		lines = append(lines, text[spans[member.Place].Key:spans[member.Place].End])
	}
	return strings.Join(lines, "\n")
}

// endpointItems writes each endpoint as an element of publishes or subscribes.
func endpointItems(endpoints []*Endpoint) (items []string) {
	for _, endpoint := range endpoints {
		var w writer
		w.endpoints("", &Process{Endpoints: []*Endpoint{endpoint}}, endpoint.Role)
		items = append(items, strings.Trim(strings.TrimSuffix(strings.TrimPrefix(w.String(), " = ["), "]\n"), " ,\n"))
	}
	return items
}

// RemoveComment removes the lines that start with "# " and prefix from the comment above an entry, and
// reports whether there were any.
func (e *Editor) RemoveComment(entry Source, prefix string) (removed bool) {
	text := e.system.text
	for end := e.lineStart(e.spans[entry.value.Place].Key); end > 0; {
		start := e.lineStart(end - 1)
		line := bytes.TrimSpace(text[start:end])
		if !bytes.HasPrefix(line, []byte("#")) {
			break
		}
		if bytes.HasPrefix(line, []byte("# "+prefix)) {
			e.edits, removed = append(e.edits, source.Edit{Start: start, End: end}), true
		}
		end = start
	}
	return removed
}
