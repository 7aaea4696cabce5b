package bag

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/ddsbridge/rosidl"
	"github.com/shmctl/shmctl/ddsbridge/rosname"
)

// DefaultHeadroom is the percentage by which messages may be larger than any recorded.
const DefaultHeadroom = 25

// System returns a system with the recorded topics, and a warning for each that it leaves out. A bag
// says nothing of subscribers, so every topic gets one, with its publishers' QoS.
func (r *Recording) System(registry *rosidl.Registry, headroomPercent int) (system *config.System, warnings []string, err error) {
	system = config.New()
	taken := map[string]bool{}
	for _, recorded := range r.Topics {
		name, err := rosname.Resolve(recorded.Name, "", "")
		if err == nil && taken[name] {
			err = fmt.Errorf("it is another spelling of %s", name)
		}
		if err == nil {
			err = recorded.addTo(system, name, registry, uint64(max(headroomPercent, 0)))
		}
		if err != nil {
			warnings = append(warnings, fmt.Sprintf("%s is left out: %v", recorded.Name, err))
		}
		taken[name] = true
	}
	if len(system.Topics) == 0 {
		return nil, warnings, errors.New("the recording has no ROS 2 messages to plan for")
	}
	return system, warnings, nil
}

func (t *Topic) addTo(system *config.System, name string, registry *rosidl.Registry, headroom uint64) error {
	if t.Encoding != "cdr" {
		return fmt.Errorf("its messages are %q, not cdr", t.Encoding)
	}
	exact := t.hasFixedSize(registry)
	if t.Count == 0 && !exact {
		return errors.New("no message was recorded, so its size is unknown")
	}
	topic := system.AddTopic(name)
	topic.Type, topic.OtherPublishers = t.Type, max(len(t.Offers), 1)
	notes := []string{fmt.Sprintf("Recorded %d messages of %d to %d bytes.", t.Count, t.Min, t.Max)}
	if exact {
		notes = []string{fmt.Sprintf("Recorded %d messages. The type fixes their size.", t.Count)}
	} else {
		topic.MaxSize = max((t.Max*(100+headroom)+99)/100, t.LoanSize, 1)
	}
	// A raw image keeps its size. What varied while recording can also be far smaller some day, and
	// then takes chunks from the smaller pools.
	if steady := t.Count > 1 && t.Max-t.Min <= t.Min/100; steady && !exact {
		topic.MinSize = t.Min * (100 - min(headroom, 100)) / 100
	}
	offer := t.costliestOffer()
	if topic.QoS = offer.Profile; !offer.HistoryKnown {
		notes = append(notes, fmt.Sprintf("The depth was not recorded, and is assumed to be %d.", offer.Depth))
	}
	topic.Comment = strings.Join(notes, " ")
	return nil
}

// UnknownDepths counts the topics with messages whose depth System has to assume.
func (r *Recording) UnknownDepths() (count int) {
	for _, topic := range r.Topics {
		if topic.Count > 0 && !topic.costliestOffer().HistoryKnown {
			count++
		}
	}
	return count
}

// hasFixedSize reports whether the type is POD, and is the one that was recorded as far as sizes can
// tell. Then the planner also knows the size of a loan.
func (t *Topic) hasFixedSize(registry *rosidl.Registry) bool {
	message, err := registry.Message(t.Type)
	if err != nil || !message.POD() {
		return false
	}
	size, err := message.Size(nil)
	// A message that came over the network is padded to four bytes.
	return err == nil && (t.Count == 0 || t.Min >= size.Min && t.Max < size.Max+4)
}

// costliestOffer returns the publisher's QoS that holds the most chunks.
func (t *Topic) costliestOffer() Offer {
	if len(t.Offers) == 0 {
		return Offer{Profile: qos.Default()}
	}
	cost := func(o Offer) int {
		if !o.Eligible(qos.Writer) {
			return 0
		}
		return o.Latched() + 2*o.QueueCapacity()
	}
	return slices.MaxFunc(t.Offers, func(a, b Offer) int { return cmp.Compare(cost(a), cost(b)) })
}
