package rosname

import "strings"

// A Kind says which of the DDS topics behind a ROS name is meant.
type Kind uint8

// The kinds.
const (
	// Topic is a ROS topic.
	Topic Kind = iota
	// Request and Reply are the two halves of a service.
	Request
	Reply
	// Plain is a DDS topic that does not follow ROS's convention, such as Discovery.
	Plain
)

var kinds = [...]struct{ word, prefix, suffix string }{
	Topic:   {"topic", "rt", ""},
	Request: {"request", "rq", "Request"},
	Reply:   {"reply", "rr", "Reply"},
	Plain:   {"dds", "", ""},
}

func (k Kind) String() string { return kinds[k].word }

// The Plain topic on which ROS processes announce their nodes, and its type.
const (
	Discovery     = "ros_discovery_info"
	DiscoveryType = "rmw_dds_common/msg/ParticipantEntitiesInfo"
)

// DDSTopic returns the DDS topic behind a full ROS name: rt/chatter for the Topic /chatter.
func DDSTopic(kind Kind, name string) string { return kinds[kind].prefix + name + kinds[kind].suffix }

// FromDDSTopic reverses DDSTopic.
func FromDDSTopic(topic string) (Kind, string) {
	for kind := range Plain {
		rest, hasPrefix := strings.CutPrefix(topic, kinds[kind].prefix)
		name, hasSuffix := strings.CutSuffix(rest, kinds[kind].suffix)
		if hasPrefix && hasSuffix && strings.HasPrefix(name, "/") {
			return kind, name
		}
	}
	return Plain, topic
}

// DDSType returns the DDS name of a full ROS type name: std_msgs::msg::dds_::String_ for
// std_msgs/msg/String. A service's types are NAME_Request and NAME_Response. A name without a slash
// is returned as it is.
func DDSType(name string) string {
	slash := strings.LastIndexByte(name, '/')
	if slash < 0 {
		return name
	}
	return strings.ReplaceAll(name[:slash], "/", "::") + "::dds_::" + name[slash+1:] + "_"
}

// FromDDSType reverses DDSType. It returns false, and the name as it is, for a type that is not ROS's.
func FromDDSType(name string) (string, bool) {
	scope, rest, hasScope := strings.Cut(name, "::dds_::")
	base, hasSuffix := strings.CutSuffix(rest, "_")
	if !hasScope || !hasSuffix {
		return name, false
	}
	return strings.ReplaceAll(scope, "::", "/") + "/" + base, true
}

// CycloneService is the first part of the iceoryx name of every DDS topic, unless Cyclone's
// SharedMemory/Prefix changes it.
const CycloneService = "DDS_CYCLONE"

// A Channel is one DDS topic under its ROS names.
type Channel struct {
	Kind Kind
	// Name is the topic's or the service's full name.
	Name string
	// Type is the message's full name, such as example_interfaces/srv/AddTwoInts_Request.
	Type string
}

// Iceoryx returns the three parts of the channel's iceoryx name. Each is cut at limits.NameLength
// bytes by iceoryx, not here.
func (c Channel) Iceoryx() (service, instance, event string) {
	return CycloneService, DDSType(c.Type), DDSTopic(c.Kind, c.Name)
}

// FromIceoryx reverses Channel.Iceoryx. It returns false for a name that Cyclone did not make. Under
// another prefix than CycloneService only ROS's types are recognised.
func FromIceoryx(service, instance, event string) (Channel, bool) {
	typeName, isROS := FromDDSType(instance)
	if !isROS && service != CycloneService {
		return Channel{}, false
	}
	kind, name := FromDDSTopic(event)
	return Channel{Kind: kind, Name: name, Type: typeName}, true
}

// Service returns the two channels of a service whose type is PKG/srv/NAME.
func Service(name, typeName string) (request, reply Channel) {
	return Channel{Request, name, typeName + "_Request"}, Channel{Reply, name, typeName + "_Response"}
}

// Action returns the channels of an action whose type is PKG/action/NAME: its three services' requests
// and replies, then feedback and status.
func Action(name, typeName string) []Channel {
	name += "/_action/"
	var channels []Channel
	for _, service := range [][2]string{
		{"send_goal", typeName + "_SendGoal"},
		{"get_result", typeName + "_GetResult"},
		{"cancel_goal", "action_msgs/srv/CancelGoal"},
	} {
		request, reply := Service(name+service[0], service[1])
		channels = append(channels, request, reply)
	}
	return append(channels,
		Channel{Topic, name + "feedback", typeName + "_FeedbackMessage"},
		Channel{Topic, name + "status", actionStatusType})
}

// actionStatusType is the type of every action's status topic.
const actionStatusType = "action_msgs/msg/GoalStatusArray"
