package roudi

// A Pool is a set of equal chunks. A loan uses the smallest pool that fits and no other.
type Pool struct {
	// Size is the bytes of a chunk after its header: user header, padding and payload.
	Size uint32
	// Count is the number of chunks.
	Count uint32
}

// A Segment is one file of pools in /dev/shm, named after its writer group.
type Segment struct {
	// Reader and Writer name the groups with access. Empty means the daemon's effective group.
	Reader, Writer string
	// Pools are in strictly increasing order of size.
	Pools []Pool
}

// DefaultSegments returns the pools that iox-roudi reserves when it has no configuration.
func DefaultSegments() []Segment {
	return []Segment{{Pools: []Pool{
		{Size: 128, Count: 10000},
		{Size: 1 << 10, Count: 5000},
		{Size: 16 << 10, Count: 1000},
		{Size: 128 << 10, Count: 200},
		{Size: 512 << 10, Count: 50},
		{Size: 1 << 20, Count: 30},
		{Size: 4 << 20, Count: 10},
	}}}
}
