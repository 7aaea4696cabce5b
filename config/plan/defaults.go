package plan

import (
	"fmt"
	"sort"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/rmwshm/roudi"
)

const (
	// imageHeaders is room for an image's other fields.
	imageHeaders = 1 << 10
	// Room is left for the ports of this many processes.
	generalProcesses, portsEach = 16, 12
)

// generalPools suit a system that we know nothing about. Fourteen chunks serve one topic whose reader,
// of ROS's default depth, lags behind for good; with fewer than three a topic cannot flow at all.
var generalPools = []struct{ payload, wanted, fewest uint64 }{
	{1 << 10, 8192, 1024},
	{16 << 10, 512, 32},
	{128 << 10, 128, 8},
	{1 << 20, 28, 4},
	{1280*720*4 + imageHeaders, 14, 3},
	{1920*1080*4 + imageHeaders, 14, 3},
	{3840*2160*4 + imageHeaders, 14, 3},
}

// Default returns pools for a system without a manifest, which take at most budget bytes of /dev/shm
// under our daemon. They take a 4K RGBA image. In a small budget their counts shrink, and then the
// largest pools go.
func Default(budget uint64) ([]roudi.Pool, error) {
	const steps = 1000
	ports := roudi.PortFootprint(generalProcesses, generalProcesses*portsEach, generalProcesses*portsEach)
	footprint := func(pools []roudi.Pool) uint64 { return roudi.Footprint([]roudi.Segment{{Pools: pools}}) + ports }
	for kinds := len(generalPools); kinds > 0; kinds-- {
		scaled := func(step int) []roudi.Pool {
			pools := make([]roudi.Pool, kinds)
			for i, pool := range generalPools[:kinds] {
				pools[i] = roudi.Pool{Size: uint32(cycloneSize(pool.payload)), Count: uint32(max(pool.wanted*uint64(step)/steps, pool.fewest))}
			}
			return pools
		}
		if tooLarge := sort.Search(steps+1, func(step int) bool { return footprint(scaled(step)) > budget }); tooLarge > 0 {
			return scaled(tooLarge - 1), nil
		}
	}
	smallest := []roudi.Pool{{Size: uint32(cycloneSize(generalPools[0].payload)), Count: uint32(generalPools[0].fewest)}}
	return nil, fmt.Errorf("%s of /dev/shm is too little: the smallest pools need %s", config.FormatSize(budget), config.FormatSize(footprint(smallest)))
}
