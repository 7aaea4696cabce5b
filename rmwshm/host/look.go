package host

import (
	"github.com/shmctl/shmctl/rmwshm/inspect"
	"github.com/shmctl/shmctl/rmwshm/roudi"
)

// Look takes one snapshot of the running system, and also returns its pools as they were configured.
func (h Host) Look() (*inspect.Snapshot, []roudi.Segment, error) {
	inspector, err := inspect.Open(h.Domain())
	if err != nil {
		return nil, nil, err
	}
	defer inspector.Close()
	snapshot, err := inspector.Snapshot()
	if err != nil {
		return nil, nil, err
	}
	var segments []roudi.Segment
	for _, pool := range snapshot.Pools {
		if len(segments) == 0 || segments[len(segments)-1].Writer != pool.Segment {
			segments = append(segments, roudi.Segment{Writer: pool.Segment})
		}
		last := &segments[len(segments)-1]
		last.Pools = append(last.Pools, roudi.Pool{Size: pool.Size, Count: pool.Count})
	}
	return snapshot, segments, nil
}
