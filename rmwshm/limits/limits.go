// Package limits is the one table of iceoryx 2.0's capacities and of our daemon's.
package limits

// Defaults of the IOX_MAX_* build options. They shape the structures in shared memory, so every
// process on a machine must agree on them.
const (
	// StockPublishers is how many publishers iox-roudi serves, its own included.
	StockPublishers = 512
	// StockSubscribers is how many subscribers iox-roudi serves.
	StockSubscribers = 1024
	// Interfaces is how many gateways iox-roudi serves.
	Interfaces = 4
	// SubscribersPerPublisher is how many queues one publisher delivers to.
	SubscribersPerPublisher = 256
	// LoansPerPublisher is how many chunks a publisher may have on loan at once.
	LoansPerPublisher = 8
	// History is how many samples a publisher keeps for late subscribers.
	History = 16
	// QueueCapacity is the longest subscriber queue, and how many samples a subscriber may hold.
	QueueCapacity = 256
	// Notifiers is how many sources one wait set or listener watches. Cyclone DDS has one listener
	// a process, so this is also the number of shared-memory readers in a ROS 2 process.
	Notifiers = 256
)

// Capacities that no build option changes.
const (
	// NameLength is the most bytes in a runtime name, a node name or one part of a service.
	NameLength = 100
	// Segments is the most payload segments under one daemon.
	Segments = 100
	// PoolsPerSegment is the most pools in one segment.
	PoolsPerSegment = 32
	// PoolBytes bounds one pool, chunk headers included: stock clients locate a chunk in 32 bits.
	PoolBytes = 1<<32 - 1
	// ChunkHeaderSize is the bytes in front of every chunk. A pool's size does not count them.
	ChunkHeaderSize = 40
	// ChunkAlignment divides every pool size.
	ChunkAlignment = 8

	// StockProcesses is how many runtimes iox-roudi serves.
	StockProcesses = 300
	// StockInternalPublishers is how many of StockPublishers iox-roudi uses itself.
	StockInternalPublishers = 6
	// StockConditions is how many wait sets and listeners iox-roudi serves.
	StockConditions = 1024
	// StockNodes is how many nodes iox-roudi serves.
	StockNodes = 1000

	// ClientsPerServer is how many clients one server answers.
	ClientsPerServer = 256
	// RequestQueueCapacity is the longest queue of a server.
	RequestQueueCapacity = 1024
	// ResponseQueueCapacity is the longest queue of a client, and how many responses it may hold.
	ResponseQueueCapacity = 16
	// OpenRequests is how many requests a client may have on loan, or a server may be handling.
	OpenRequests = 4
)

// Capacities of our daemon. Its own publishers are not counted against them.
const (
	Publishers  = 4096
	Subscribers = 4096
	Processes   = 1024
)
