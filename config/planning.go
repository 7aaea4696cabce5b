package config

// Planning holds the settings of the planner.
type Planning struct {
	// Budget is the most bytes of /dev/shm, or zero.
	Budget uint64
	// Tools is how many occasional readers, such as rviz or a recorder, each ROS topic may have, and
	// ToolDepth is their depth.
	Tools, ToolDepth int
	// Nodes counts the nodes outside the listed processes, such as those of a launch file.
	Nodes int
	// Builtin is the allowance for traffic that the manifest does not list, by increasing size.
	Builtin []Allowance
}

// An Allowance sets chunks aside for messages of at most MaxSize bytes that are too large for the
// allowance before it.
type Allowance struct {
	MaxSize uint64
	// Chunks is the fixed part, and PerNode is added for every node in the system.
	Chunks, PerNode int
}

// defaultPlanning's figures are measured as docs/planning.md describes.
func defaultPlanning() Planning {
	return Planning{
		Tools:     1,
		ToolDepth: 5,
		Builtin: []Allowance{
			{MaxSize: 1 << 10, Chunks: 1024, PerNode: 256},
			{MaxSize: 16 << 10, Chunks: 32, PerNode: 8},
			{MaxSize: 64 << 10, Chunks: 8, PerNode: 2},
			{MaxSize: 256 << 10, Chunks: 16},
		},
	}
}
