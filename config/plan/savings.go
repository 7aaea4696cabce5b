package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/internal/finding"
)

// A Saving is one change to the manifest, and the bytes that it saves with the same pool sizes.
type Saving struct {
	Topic string `json:"topic"`
	// Change is an instruction such as "set tools = 0 on /scan".
	Change string `json:"change"`
	Bytes  uint64 `json:"bytes"`
	finding.Position
}

// Savings returns up to n of the changes that save the most, leaving out those under a hundredth of
// the pools.
func (p *Plan) Savings(n int) []Saving {
	total := p.poolBytes()
	savings := []Saving{}
	for _, topic := range p.Topics {
		offer := func(bytes uint64, at finding.Position, format string, args ...any) {
			if bytes > total/100 {
				savings = append(savings, Saving{topic.Name, fmt.Sprintf(format, args...), bytes, at})
			}
		}
		if topic.Bytes <= total/100 {
			continue
		}
		for _, group := range append(holders(topic.Topic, qos.Writer), holders(topic.Topic, qos.Reader)...) {
			shallow := group
			shallow.profile.Depth = 1
			bytes := (group.worst() - shallow.worst()) * topic.chunkBytes
			if e := group.endpoint; e != nil {
				offer(bytes, e.WhereQoS("depth"), "lower the depth of %s's %s of %s from %d to 1", e.Process.Name, e.Role, topic.Name, e.QoS.Depth)
			} else {
				offer(bytes, topic.At("qos", "depth"), "lower the depth of %s from %d to 1", topic.Name, topic.QoS.Depth)
			}
		}
		offer(topic.Tools*topic.chunkBytes, topic.Position, "set tools = 0 on %s, if no viewer or recorder will read it", topic.Name)
		offer(topic.spread, topic.Position, "give %s a min_size, if its messages are always near their largest", topic.Name)
	}
	slices.SortStableFunc(savings, func(a, b Saving) int { return cmp.Compare(b.Bytes, a.Bytes) })
	return savings[:min(n, len(savings))]
}
