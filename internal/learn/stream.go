package learn

import (
	"regexp"
	"strings"

	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/ddsbridge/rosname"
	"github.com/shmctl/shmctl/internal/terminal"
	"github.com/shmctl/shmctl/internal/watch"
	"github.com/shmctl/shmctl/rmwshm/inspect"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

// A stream is the samples of a topic, or of one direction of an iceoryx call.
type stream struct {
	streamKey
	// name is whole if discovery has told it, where the key's is as iceoryx cuts it.
	name watch.Name
	sent uint64
	sizes
}

type streamKey struct {
	cut       watch.Name
	responses bool
}

// sizes are the payloads that were seen.
type sizes struct {
	seen              bool
	smallest, largest uint64
	// A sample that we missed was larger than missedOver, and at most missedUpTo.
	missedOver, missedUpTo uint64
	userHeader, alignment  uint32
}

// streamsOf returns nil for a direction that the endpoint does not have.
func (o *Observation) streamsOf(e *watch.End) (sends, receives *stream) {
	along := o.stream(e.Topic, false)
	var back *stream
	if e.Topic.Kind == watch.Call {
		back = o.stream(e.Topic, true)
	}
	if e.Announced {
		along.name = e.Topic
	}
	if e.Role == qos.Writer {
		return along, back
	}
	return back, along
}

func (o *Observation) stream(name watch.Name, responses bool) *stream {
	key := streamKey{name.Cut(), responses}
	if o.streams[key] == nil {
		o.streams[key] = &stream{streamKey: key, name: name}
	}
	return o.streams[key]
}

func (s *sizes) note(samples *inspect.Samples, pools []*inspect.Pool) {
	if samples == nil {
		return
	}
	seen := sizes{true, uint64(samples.Smallest), uint64(samples.Largest), 0, 0, samples.UserHeaderSize, samples.Alignment}
	// A sender takes a chunk from the smallest pool that fits, so one from a larger pool was taken for a
	// larger sample and then used again.
	overhead := limits.PayloadOverhead(uint64(samples.UserHeaderSize), uint64(samples.Alignment))
	for i, pool := range pools {
		if i > 0 && pool.Size == samples.LargestChunk && pool.Segment == pools[i-1].Segment {
			if below := uint64(pools[i-1].Size); below >= seen.largest+overhead {
				seen.missedOver, seen.missedUpTo = below-overhead, uint64(pool.Size)-overhead
			}
		}
	}
	s.add(seen)
}

func (s *sizes) add(other sizes) {
	switch {
	case !other.seen:
	case !s.seen:
		*s = other
	default:
		*s = sizes{
			true, min(s.smallest, other.smallest), max(s.largest, other.largest), max(s.missedOver, other.missedOver), max(s.missedUpTo, other.missedUpTo),
			max(s.userHeader, other.userHeader), max(s.alignment, other.alignment),
		}
	}
}

// missed reports whether there was a sample larger than any whose size we saw.
func (s *sizes) missed() bool { return s.missedUpTo > 0 && s.missedOver >= s.largest }

// proven is the least that the largest sample can have been.
func (s *sizes) proven() uint64 {
	if s.missed() {
		return s.missedOver + 1
	}
	return s.largest
}

func (s *stream) plain() bool {
	_, isDDS := s.name.Channel()
	return !isDDS
}

var notInROSNames = regexp.MustCompile(`[^A-Za-z0-9]+`)

// manifestName is the name of the stream's topic in a manifest, which takes any name for plain iceoryx
// and only ROS's for DDS.
func (s *stream) manifestName() string {
	channel, isDDS := s.name.Channel()
	switch {
	case s.responses:
		return terminal.Text(s.name.Name) + " response"
	case s.name.Kind == watch.Call:
		return terminal.Text(s.name.Name) + " request"
	case !isDDS:
		return terminal.Text(s.name.Name)
	}
	full, err := rosname.Resolve(channel.Name, "", "")
	switch {
	case err != nil:
		name := "/dds_" + strings.Trim(notInROSNames.ReplaceAllString(channel.Name, "_"), "_")
		return name[:min(len(name), rosname.MaxLength)]
	case channel.Kind == rosname.Request || channel.Kind == rosname.Reply:
		return rosname.DDSTopic(channel.Kind, full)
	}
	return full
}
