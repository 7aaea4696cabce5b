package layout

import (
	"fmt"

	"github.com/shmctl/shmctl/rmwshm/limits"
)

// Service is a capro::ServiceDescription.
type Service struct {
	Name, Instance, Event  Text
	Hash, Scope, Interface uint64
	shape                  cxxType
}

// Base is what every port starts with. Its Service is at offset 0.
type Base struct {
	Runtime, Node Text
	ID, Destroy   uint64
}

// UsedList holds the chunks that a port's user has in hand.
type UsedList struct {
	UsedHead, FreeHead, Links, Slots, Capacity uint64
}

// Sender is the sending half of a port. Its mutex is at offset 0.
type Sender struct {
	HistoryCapacity uint64
	Queues, History Vector
	Policy, Memory  uint64
	UsedAt          uint64
	Used            UsedList
	Sequence, Last  uint64
}

// Queue is a concurrent::ResizeableLockFreeQueue. A ring is Length cells and then its Positions.
type Queue struct {
	Length                                    uint64
	FreeRing, UsedRing, Slots, Size, Capacity uint64
	Spares                                    Vector
}

// Receiver is the receiving half of a port. Its mutex is at offset 0.
type Receiver struct {
	ID, Type, QueueAt, Variant uint64
	Queue                      Queue
	Lost, Condition            uint64
	Notifier, HasNotifier      uint64
	Policy, UsedAt             uint64
	Used                       UsedList
	Size                       uint64
}

// Publisher is a popo::PublisherPortData.
type Publisher struct {
	SenderAt, OptionsAt uint64
	Sender              Sender
	Options             struct {
		History, OnCreate, Policy uint64
		Node                      Text
	}
	Wanted, Offered, Size uint64
}

// Subscriber is a popo::SubscriberPortData.
type Subscriber struct {
	ReceiverAt, OptionsAt uint64
	Receiver              Receiver
	Options               struct {
		Capacity, History, OnCreate, Policy, NeedsHistory uint64
		Node                                              Text
	}
	Wanted, State, Size uint64
}

// Peer is a popo::ClientPortData or popo::ServerPortData. State is a client's connection state and a
// server's offered flag.
type Peer struct {
	SenderAt, ReceiverAt uint64
	Sender               Sender
	Receiver             Receiver
	Wanted, State, Size  uint64
}

// Condition is a popo::ConditionVariableData.
type Condition struct {
	Initialised, Shared, Semaphore uint64
	Runtime                        Text
	Destroy, Notifiers, Size       uint64
}

// Node is a runtime::NodeData.
type Node struct {
	Runtime, Name Text
	Destroy, Size uint64
}

// Interface is a popo::InterfacePortData: a ring of offers for a gateway.
type Interface struct {
	Messages, Write, Read, Length, Size uint64
	Message                             struct{ Type, ServiceType, Service, History, Size uint64 }
}

// PortPool is where iox-roudi keeps its ports. Each element is a port and then a flag, set while it
// is in use.
type PortPool struct {
	Interfaces, Nodes, Conditions, Publishers, Subscribers, Servers, Clients Vector
	Size                                                                     uint64
}

const (
	senderMember   = "m_chunkSenderData"
	receiverMember = "m_chunkReceiverData"
)

var memoryInfo = array(u32, 2)

func (l *Layout) placePorts() {
	service := l.class("capro::ServiceDescription")
	l.Service = Service{
		Name:      service.text("m_serviceString", limits.NameLength),
		Instance:  service.text("m_instanceString", limits.NameLength),
		Event:     service.text("m_eventString", limits.NameLength),
		Hash:      service.member("m_classHash", array(u32, 4)),
		Scope:     service.member("m_scope", u16),
		Interface: service.member("m_interfaceSource", u16),
		shape:     service.finish(),
	}

	base := l.class("popo::BasePortData")
	base.member("m_serviceDescription", l.Service.shape)
	l.Base = Base{
		Runtime: base.text("m_runtimeName", limits.NameLength),
		Node:    base.text("m_nodeName", limits.NameLength),
		ID:      base.member("m_uniqueId", u64),
		Destroy: base.member("m_toBeDestroyed", flag),
	}

	b := l.Build
	ports := l.class("roudi::PortPoolData")
	list := func(name string, port cxxType, capacity int) Vector {
		return ports.vector(name, optional(port), uint64(capacity))
	}
	l.PortPool = PortPool{
		Interfaces:  list("m_interfacePortMembers", l.placeInterface(base), b.Interfaces),
		Nodes:       list("m_nodeMembers", l.placeNode(), limits.StockNodes),
		Conditions:  list("m_conditionVariableMembers", l.placeCondition(), limits.StockConditions),
		Publishers:  list("m_publisherPortMembers", l.placePublisher(base), b.Publishers),
		Subscribers: list("m_subscriberPortMembers", l.placeSubscriber(base), b.Subscribers),
		Servers:     list("m_serverPortMembers", l.placeServer(base), b.Publishers),
		Clients:     list("m_clientPortMembers", l.placeClient(base), b.Subscribers),
		Size:        ports.finish().size,
	}
}

func (l *Layout) placePublisher(base *class) cxxType {
	p, c := &l.Publisher, base.derive("popo::PublisherPortData")
	p.SenderAt, p.Sender = l.placeSender(c, l.Build.SubscribersPerPublisher, l.Build.History, l.Build.LoansPerPublisher)
	options := l.class("popo::PublisherOptions")
	p.Options.History = options.member("historyCapacity", u64)
	p.Options.Node = options.text("nodeName", limits.NameLength)
	p.Options.OnCreate = options.member("offerOnCreate", flag)
	p.Options.Policy = options.member("subscriberTooSlowPolicy", flag)
	p.OptionsAt = c.member("m_options", options.finish())
	p.Wanted = c.member("m_offeringRequested", flag)
	p.Offered = c.member("m_offered", flag)
	return sized(c, &p.Size)
}

func (l *Layout) placeSubscriber(base *class) cxxType {
	s, c := &l.Subscriber, base.derive("popo::SubscriberPortData")
	s.ReceiverAt, s.Receiver = l.placeReceiver(c, l.Build.QueueCapacity, l.Build.QueueCapacity)
	options := l.class("popo::SubscriberOptions")
	s.Options.Capacity = options.member("queueCapacity", u64)
	s.Options.History = options.member("historyRequest", u64)
	s.Options.Node = options.text("nodeName", limits.NameLength)
	s.Options.OnCreate = options.member("subscribeOnCreate", flag)
	s.Options.Policy = options.member("queueFullPolicy", flag)
	s.Options.NeedsHistory = options.member("requiresPublisherHistorySupport", flag)
	s.OptionsAt = c.member("m_options", options.finish())
	s.Wanted = c.member("m_subscribeRequested", flag)
	s.State = c.member("m_subscriptionState", u32)
	return sized(c, &s.Size)
}

func (l *Layout) placeClient(base *class) cxxType {
	p, c := &l.Client, base.derive("popo::ClientPortData")
	p.SenderAt, p.Sender = l.placeSender(c, 1, 1, limits.OpenRequests)
	p.ReceiverAt, p.Receiver = l.placeReceiver(c, limits.ResponseQueueCapacity, limits.ResponseQueueCapacity)
	p.Wanted = c.member("m_connectRequested", flag)
	p.State = c.member("m_connectionState", u32)
	return sized(c, &p.Size)
}

func (l *Layout) placeServer(base *class) cxxType {
	p, c := &l.Server, base.derive("popo::ServerPortData")
	p.SenderAt, p.Sender = l.placeSender(c, limits.ClientsPerServer, 1, limits.OpenRequests)
	p.ReceiverAt, p.Receiver = l.placeReceiver(c, limits.RequestQueueCapacity, limits.OpenRequests)
	p.Wanted = c.member("m_offeringRequested", flag)
	p.State = c.member("m_offered", flag)
	return sized(c, &p.Size)
}

func (l *Layout) placeSender(port *class, queues, history, loans int) (uint64, Sender) {
	c := l.memberClass(port.name, senderMember)
	c.member("m_mutex", l.mutex)
	s := Sender{
		HistoryCapacity: c.member("m_historyCapacity", u64),
		Queues:          c.vector("m_queues", pointer, uint64(queues)),
		History:         c.vector("m_history", u64, uint64(history)),
		Policy:          c.member("m_consumerTooSlowPolicy", flag),
		Memory:          c.member("m_memoryMgr", pointer),
	}
	c.member("m_memoryInfo", memoryInfo)
	s.UsedAt, s.Used = l.placeUsedList(c, loans)
	s.Sequence = c.member("m_sequenceNumber", u64)
	s.Last = c.member("m_lastChunkUnmanaged", u64)
	return port.member(senderMember, c.finish()), s
}

func (l *Layout) placeReceiver(port *class, queueLength, held int) (uint64, Receiver) {
	c := l.memberClass(port.name, receiverMember)
	c.member("m_mutex", l.mutex)
	queue, shape := l.placeQueue(uint64(queueLength))
	r := Receiver{
		ID:          c.member("m_uniqueId", u64),
		Type:        c.member("m_queue.m_type", u64),
		QueueAt:     c.member("m_queue.m_fifo.m_storage", shape),
		Queue:       queue,
		Variant:     c.member("m_queue.m_fifo.m_type_index", u64),
		Lost:        c.member("m_queueHasLostChunks", flag),
		Condition:   c.member("m_conditionVariableDataPtr", pointer),
		Notifier:    c.member("m_conditionVariableNotificationIndex.m_data", u64),
		HasNotifier: c.member("m_conditionVariableNotificationIndex.m_hasValue", array(flag, 8)),
		Policy:      c.member("m_queueFullPolicy", flag),
	}
	c.member("m_memoryInfo", memoryInfo)
	// One more than the limit, so that a user at the limit can take before releasing.
	r.UsedAt, r.Used = l.placeUsedList(c, held+1)
	at := port.member(receiverMember, sized(c, &r.Size))
	return at, r
}

func (l *Layout) placeQueue(length uint64) (Queue, cxxType) {
	c := l.class(fmt.Sprintf("Queue<%d>", length))
	ring := array(u64, length+2)
	q := Queue{
		Length:   length,
		FreeRing: c.member("m_freeIndices", ring),
		UsedRing: c.member("m_usedIndices", ring),
		Slots:    c.member("m_buffer", array(u64, length)),
		Size:     c.member("m_size", u64),
		Capacity: c.member("m_capacity", u64),
	}
	c.member("m_resizeInProgress", flag)
	q.Spares = c.vector("m_unusedIndices", u64, length)
	return q, c.finish()
}

func (l *Layout) placeUsedList(owner *class, capacity int) (uint64, UsedList) {
	c := l.memberClass(owner.name, "m_chunksInUse")
	c.member("m_synchronizer", flag)
	u := UsedList{
		UsedHead: c.member("m_usedListHead", u32),
		FreeHead: c.member("m_freeListHead", u32),
		Links:    c.member("m_listIndices", array(u32, uint64(capacity))),
		Slots:    c.member("m_listData", array(u64, uint64(capacity))),
		Capacity: uint64(capacity),
	}
	return owner.member("m_chunksInUse", c.finish()), u
}

func (l *Layout) placeCondition() cxxType {
	v, c := &l.Condition, l.class("popo::ConditionVariableData")
	v.Initialised = c.member("m_semaphore.m_isInitialized", flag)
	c.member("m_semaphore.m_errorValue", u32)
	c.text("m_semaphore.m_name", 128)
	c.member("m_semaphore.m_isCreated", flag)
	c.member("m_semaphore.m_isNamedSemaphore", flag)
	v.Shared = c.member("m_semaphore.m_isShared", flag)
	v.Semaphore = c.member("m_semaphore.m_handle", array(u64, 4))
	c.member("m_semaphore.m_handlePtr", u64)
	v.Runtime = c.text("m_runtimeName", limits.NameLength)
	v.Destroy = c.member("m_toBeDestroyed", flag)
	v.Notifiers = c.member("m_activeNotifications", array(flag, uint64(l.Build.Notifiers)))
	return sized(c, &v.Size)
}

func (l *Layout) placeNode() cxxType {
	n, c := &l.Node, l.class("runtime::NodeData")
	n.Runtime = c.text("m_runtimeName", limits.NameLength)
	n.Name = c.text("m_nodeName", limits.NameLength)
	c.member("m_nodeDeviceIdentifier", u64)
	n.Destroy = c.member("m_toBeDestroyed", flag)
	return sized(c, &n.Size)
}

func (l *Layout) placeInterface(base *class) cxxType {
	i, message := &l.Interface, l.class("capro::CaproMessage")
	i.Message.Type = message.member("m_type", flag)
	i.Message.ServiceType = message.member("m_serviceType", flag)
	i.Message.Service = message.member("m_serviceDescription", l.Service.shape)
	message.member("m_chunkQueueData", u64)
	i.Message.History = message.member("m_historyCapacity", u64)

	c := base.derive("popo::InterfacePortData")
	i.Length = uint64(l.Build.Publishers)
	i.Messages = c.member("m_caproMessageFiFo.m_data", array(sized(message, &i.Message.Size), i.Length))
	i.Write = c.member("m_caproMessageFiFo.m_write_pos", u64)
	i.Read = c.member("m_caproMessageFiFo.m_read_pos", u64)
	c.member("m_doInitialOfferForward", flag)
	return sized(c, &i.Size)
}

func sized(c *class, size *uint64) cxxType {
	t := c.finish()
	*size = t.size
	return t
}
