package layout

import "github.com/shmctl/shmctl/rmwshm/limits"

// Introspection describes the samples that a daemon publishes about itself.
type Introspection struct {
	Registry struct {
		Entries                       Vector
		FreeIndex, Size               uint64
		Publishers, Servers, HasValue uint64 // in an entry, after its Service
	}
	Pools struct {
		Segments       Vector
		Size, ID       uint64
		Writer, Reader Text
		Pools          Vector // of PoolInfo
	}
	Processes struct {
		List      Vector
		Size, Pid uint64
		Name      Text
		Nodes     Vector
		Node      Text
	}
	Ports struct {
		Subscribers, Publishers              Vector
		Size                                 uint64
		Runtime, Instance, Name, Event, Node Text
		ID, Interface                        uint64 // publishers only
	}
	Throughput struct {
		List Vector
		Size uint64
	}
	Queues struct {
		List Vector // of QueueInfo, in the order of Ports.Subscribers
		Size uint64
	}
}

// PoolInfo is a roudi::MemPoolInfo.
type PoolInfo struct{ Used, LeastFree, Count, ChunkSize, PayloadSize uint32 }

// QueueInfo is a roudi::SubscriberPortChangingData.
type QueueInfo struct {
	Size, Capacity uint64
	State          uint32
	Scope          uint16
}

const (
	groupNameLength = 32
	nodesPerProcess = 50
)

func (l *Layout) placeIntrospection() {
	publishers, subscribers := uint64(l.Build.Publishers), uint64(l.Build.Subscribers)

	registry, entry := &l.Introspection.Registry, l.class("roudi::ServiceRegistry::ServiceDescriptionEntry")
	entry.member("serviceDescription", l.Service.shape)
	registry.Publishers = entry.member("publisherCount", u64)
	registry.Servers = entry.member("serverCount", u64)
	c := l.class("roudi::ServiceRegistry")
	registry.Entries = c.vector("m_serviceDescriptions", optional(sized(entry, &registry.HasValue)), 2*publishers)
	registry.FreeIndex = c.member("m_freeIndex", u32)
	sized(c, &registry.Size)

	pools, segment := &l.Introspection.Pools, l.class("roudi::MemPoolIntrospectionInfo")
	pools.ID = segment.member("m_id", u32)
	pools.Writer = segment.text("m_writerGroupName", groupNameLength)
	pools.Reader = segment.text("m_readerGroupName", groupNameLength)
	pools.Pools = segment.vector("m_mempoolInfo", array(u32, 5), limits.PoolsPerSegment)
	c = l.class("roudi::MemPoolIntrospectionInfoContainer")
	pools.Segments = c.vector("m_data", segment.finish(), limits.Segments+1)
	sized(c, &pools.Size)

	processes, process := &l.Introspection.Processes, l.class("roudi::ProcessIntrospectionData")
	processes.Pid = process.member("m_pid", u32)
	processes.Name = process.text("m_name", limits.NameLength)
	node := l.class("NodeName_t")
	processes.Node = node.text("m_rawstring", limits.NameLength)
	processes.Nodes = process.vector("m_nodes", node.finish(), nodesPerProcess)
	c = l.class("roudi::ProcessIntrospectionFieldTopic")
	processes.List = c.vector("m_processList", process.finish(), limits.StockProcesses)
	sized(c, &processes.Size)

	ports, port := &l.Introspection.Ports, l.class("roudi::PortData")
	ports.Runtime = port.text("m_name", limits.NameLength)
	ports.Instance = port.text("m_caproInstanceID", limits.NameLength)
	ports.Name = port.text("m_caproServiceID", limits.NameLength)
	ports.Event = port.text("m_caproEventMethodID", limits.NameLength)
	ports.Node = port.text("m_node", limits.NameLength)
	publisher := port.derive("roudi::PublisherPortData")
	ports.ID = publisher.member("m_publisherPortID", u64)
	ports.Interface = publisher.member("m_sourceInterface", u16)
	c = l.class("roudi::PortIntrospectionFieldTopic")
	ports.Subscribers = c.vector("m_subscriberList", port.finish(), subscribers)
	ports.Publishers = c.vector("m_publisherList", publisher.finish(), publishers)
	sized(c, &ports.Size)

	c = l.class("roudi::PortThroughputIntrospectionFieldTopic")
	l.Introspection.Throughput.List = c.vector("m_throughputList", array(u64, 5), publishers)
	sized(c, &l.Introspection.Throughput.Size)

	c = l.class("roudi::SubscriberPortChangingIntrospectionFieldTopic")
	l.Introspection.Queues.List = c.vector("subscriberPortChangingDataList", array(u64, 3), subscribers)
	sized(c, &l.Introspection.Queues.Size)
}
