package rosname_test

import (
	"strings"
	"testing"

	"github.com/shmctl/shmctl/ddsbridge/rosname"
)

func TestResolve(t *testing.T) {
	for _, test := range [][4]string{
		{"/scan", "/robot", "lidar", "/scan"},
		{"scan", "", "", "/scan"},
		{"scan", "/", "lidar", "/scan"},
		{"scan/raw", "robot/", "lidar", "/robot/scan/raw"},
		{"~/scan", "/robot", "lidar", "/robot/lidar/scan"},
		{"~", "/", "lidar", "/lidar"},
		{"{node}/scan", "/robot", "lidar", "/robot/lidar/scan"},
	} {
		if got, err := rosname.Resolve(test[0], test[1], test[2]); err != nil || got != test[3] {
			t.Errorf("%q: got %q, %v", test, got, err)
		}
	}
	for name, cause := range map[string]string{
		"": "empty", "/a//b": "empty", "/a/": "empty", "/3d": "digit", "/a-b": "'-'", "~a": "'~'", "/é": "'é'",
		"~/a": "node", "{robot}/a": "'{'", strings.Repeat("a", rosname.MaxLength): "limit",
	} {
		if _, err := rosname.Resolve(name, "", ""); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v, want an error about %s", name, err, cause)
		}
	}
}

func TestType(t *testing.T) {
	for _, name := range []string{"std_msgs/msg/String", "std_msgs/String", "std_msgs::msg::String", "std_msgs.msg.String"} {
		if got, err := rosname.Type(name, "msg"); err != nil || got != "std_msgs/msg/String" {
			t.Errorf("%q: got %q, %v", name, got, err)
		}
	}
	for _, name := range []string{"", "String", "a/b/c/d", "a b/C"} {
		if got, err := rosname.Type(name, "msg"); err == nil {
			t.Errorf("%q: got %q, want an error", name, got)
		}
	}
}

func TestIceoryxNames(t *testing.T) {
	request, reply := rosname.Service("/a/list_parameters", "rcl_interfaces/srv/ListParameters")
	action := rosname.Action("/fib", "demo/action/Fibonacci")
	for channel, want := range map[rosname.Channel][2]string{
		{Name: "/chatter", Type: "std_msgs/msg/String"}:                             {"std_msgs::msg::dds_::String_", "rt/chatter"},
		{Kind: rosname.Plain, Name: rosname.Discovery, Type: rosname.DiscoveryType}: {"rmw_dds_common::msg::dds_::ParticipantEntitiesInfo_", "ros_discovery_info"},
		{Kind: rosname.Plain, Name: "rtk", Type: "Gnss::Fix"}:                       {"Gnss::Fix", "rtk"},

		request:   {"rcl_interfaces::srv::dds_::ListParameters_Request_", "rq/a/list_parametersRequest"},
		reply:     {"rcl_interfaces::srv::dds_::ListParameters_Response_", "rr/a/list_parametersReply"},
		action[0]: {"demo::action::dds_::Fibonacci_SendGoal_Request_", "rq/fib/_action/send_goalRequest"},
		action[6]: {"demo::action::dds_::Fibonacci_FeedbackMessage_", "rt/fib/_action/feedback"},
	} {
		service, instance, event := channel.Iceoryx()
		if service != "DDS_CYCLONE" || [2]string{instance, event} != want {
			t.Errorf("%v: got %s %s %s", channel, service, instance, event)
		}
		if back, ok := rosname.FromIceoryx(service, instance, event); !ok || back != channel {
			t.Errorf("%v came back as %v", channel, back)
		}
	}
	if channel, ok := rosname.FromIceoryx("Radar", "FrontLeft", "rt/object"); ok {
		t.Errorf("a plain iceoryx name was taken for %v", channel)
	}
}
