package learn

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/config/plan"
	"github.com/shmctl/shmctl/ddsbridge/rosidl"
	"github.com/shmctl/shmctl/internal/terminal"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

const (
	// assumedSize stands for the messages of a topic of which none, and none of its type, was seen.
	assumedSize = 64 << 10
	// leastRoom keeps a short text from outgrowing a percentage of itself.
	leastRoom = 256
	// enoughAlike is how many messages of one size it takes to believe that all have about that size.
	enoughAlike = 10
)

// evidence is what was seen of the streams behind one topic of the manifest.
type evidence struct {
	sizes
	sent uint64
}

// addTopics gives the model a topic for each listed stream, and for ROS's own where they outgrow the
// planner's allowance.
func (m *model) addTopics() {
	allowances := m.Plan.Builtin
	streams := slices.SortedFunc(maps.Keys(m.listed), func(a, b *stream) int {
		return cmp.Or(cmp.Compare(a.manifestName(), b.manifestName()), cmp.Compare(a.name.Type, b.name.Type), cmp.Compare(a.cut.Name, b.cut.Name))
	})
	byName := map[string]*config.Topic{}
	for _, s := range streams {
		if !m.listed[s] && m.withHeadroom(&s.sizes) <= allowances[len(allowances)-1].MaxSize {
			continue
		}
		name := s.manifestName()
		for byName[name] != nil && byName[name].Plain != s.plain() {
			name += "_"
		}
		topic := byName[name]
		if topic == nil {
			topic = m.AddTopic(name)
			byName[name], m.evidence[topic], topic.Type = topic, &evidence{}, terminal.Text(s.name.Type)
			if canonical, err := rosidl.CanonicalName(topic.Type); err == nil { // as loading will
				topic.Type = canonical
			}
			if s.plain() {
				topic.SetPlain()
			}
		}
		m.topicOf[s] = topic
		m.evidence[topic].add(s.sizes)
		m.evidence[topic].sent += s.sent
	}
}

// withHeadroom returns the size to plan for.
func (m *model) withHeadroom(s *sizes) uint64 {
	if s.missed() {
		return s.missedUpTo
	}
	if m.Headroom == 0 {
		return max(s.largest, 1)
	}
	size := s.largest + max((s.largest*m.Headroom+99)/100, leastRoom)
	if size > 1<<10 {
		size = (size + 1<<10 - 1) &^ (1<<10 - 1)
	}
	return size
}

// sizeTopics leaves the size to the type only if that is built in, and so at hand wherever the manifest is
// planned.
func (m *model) sizeTopics() error {
	builtIn, err := rosidl.OpenPrefixes(nil)
	if err != nil {
		return err
	}
	m.Interfaces = m.interfaces
	byType, _ := plan.Measure(m.System) // a size that it cannot tell is not Known
	m.Interfaces = nil
	largestOfType := map[string]uint64{}
	for topic, seen := range m.evidence {
		if seen.seen && topic.Type != "" {
			largestOfType[topic.Type] = max(largestOfType[topic.Type], m.withHeadroom(&seen.sizes))
		}
	}
	for _, topic := range m.Topics {
		seen, size := m.evidence[topic], byType[topic]
		fixed := size.Known && size.Message.POD()
		switch {
		case !seen.seen && size.Known:
			topic.MaxSize, topic.Comment = size.Max, "No message was seen. The size follows from the type."
		case !seen.seen:
			m.assumeSize(topic, largestOfType[topic.Type])
			continue
		case fixed && seen.proven() <= size.Max:
			topic.MaxSize, topic.Comment = size.Max, seen.describe()
		default:
			m.sizeBySight(topic, seen)
		}
		if _, err := builtIn.Message(topic.Type); err == nil && size.Known && topic.MaxSize <= size.Max && (fixed || size.Max <= assumedSize) {
			topic.MinSize, topic.MaxSize = 0, 0
		}
	}
	return nil
}

func (m *model) assumeSize(topic *config.Topic, ofSameType uint64) {
	why, basis := "nothing was published on shared memory", "is an assumption"
	if m.evidence[topic].sent > 0 {
		why = "this user may not read its segment, or its chunks were reused"
	} else if len(topic.Publishers) == 0 {
		why = "it had no publisher"
	}
	if topic.MaxSize = max(ofSameType, assumedSize); ofSameType > assumedSize {
		basis = "is that of another topic of its type"
	}
	topic.Comment = m.gap(topic.Name, fmt.Sprintf("%s, as %s; max_size %s", ofSize, why, basis))
}

func (m *model) sizeBySight(topic *config.Topic, seen *evidence) {
	topic.MaxSize, topic.Comment = m.withHeadroom(&seen.sizes), seen.describe()
	switch {
	case seen.missed():
		topic.Comment += "\n" + m.gap(topic.Name, fmt.Sprintf("the size of one message, which lay in a chunk for over %s; max_size is what that chunk takes", config.FormatSize(seen.missedOver)))
	case seen.smallest == seen.largest && seen.sent >= enoughAlike && seen.largest > largestCounted:
		// This keeps a large topic out of every smaller pool, which is most of what planning can save.
		topic.MinSize = m.lessHeadroom(seen.smallest)
	}
	if topic.Plain {
		if topic.UserHeader = seen.userHeader; seen.alignment > limits.ChunkAlignment {
			topic.Alignment = seen.alignment
		}
	}
}

func (m *model) lessHeadroom(size uint64) uint64 {
	return size * (100 - min(m.Headroom, 100)) / 100 &^ (1<<10 - 1)
}

func (e *evidence) describe() string {
	sizes := fmt.Sprint(e.largest)
	if e.smallest != e.largest {
		sizes = fmt.Sprintf("%d to %d", e.smallest, e.largest)
	}
	return "Seen: messages of " + sizes + " bytes."
}
