package plan

import (
	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/ddsbridge/rosidl"
)

// A Summary is a plan in the form of its JSON report.
type Summary struct {
	Pools    []Pool           `json:"pools"`
	Topics   []topicSummary   `json:"topics"`
	Segments []segmentSummary `json:"segments"`
	// Bytes is the /dev/shm total under each daemon.
	Bytes   map[config.Daemon]uint64 `json:"shm_bytes"`
	Docker  string                   `json:"docker_shm_size"`
	Savings []Saving                 `json:"savings"`
}

// topicSummary has null for what is unknown.
type topicSummary struct {
	Name    string         `json:"name"`
	Type    *string        `json:"type"`
	POD     *bool          `json:"pod"`
	MinSize *uint64        `json:"min_size"`
	MaxSize *uint64        `json:"max_size"`
	Worst   uint64         `json:"worst"`
	Typical uint64         `json:"typical"`
	Bytes   uint64         `json:"bytes"`
	Assumed []rosidl.Bound `json:"assumed,omitempty"`
}

type segmentSummary struct {
	Name   string `json:"name"`
	Reader string `json:"reader"`
	Writer string `json:"writer"`
}

// Summary returns the plan for encoding as JSON.
func (p *Plan) Summary() Summary {
	summary := Summary{
		Pools:   p.Pools,
		Topics:  make([]topicSummary, len(p.Topics)),
		Bytes:   map[config.Daemon]uint64{config.OurDaemon: p.Bytes(config.OurDaemon), config.StockDaemon: p.Bytes(config.StockDaemon)},
		Docker:  p.DockerFlag(),
		Savings: p.Savings(shownSavings),
	}
	for i := range p.Topics {
		topic := &p.Topics[i]
		s := topicSummary{Name: topic.Name, Worst: topic.Worst(), Typical: topic.Typical, Bytes: topic.Bytes, Assumed: topic.Size.Assumed}
		if topic.Type != "" {
			s.Type = &topic.Type
		}
		if topic.Size.Message != nil {
			s.POD = new(topic.Size.Message.POD())
		}
		if topic.Size.Known {
			s.MinSize, s.MaxSize = &topic.Size.Min, &topic.Size.Max
		}
		summary.Topics[i] = s
	}
	for _, segment := range p.System.Segments {
		summary.Segments = append(summary.Segments, segmentSummary{segment.Name, segment.Reader, segment.Writer})
	}
	return summary
}
