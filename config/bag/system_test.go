package bag

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/ddsbridge/rosidl"
)

func TestOffersOfEveryDistribution(t *testing.T) {
	for text, want := range map[string]Offer{
		"- {history: 3, depth: 0, reliability: 1, durability: 2, deadline: {sec: 2147483647, nsec: 4294967295}}": {Profile: qos.Default()},
		"- {history: 1, depth: 5, reliability: 2, deadline: {sec: 9223372036, nsec: 854775807}, liveliness: 1}":  {qos.SensorData(), true},
		"- {history: keep_last, depth: 1, reliability: reliable, durability: transient_local}":                   {qos.Latching(1), true},
		"- {history: keep_all, liveliness: manual_by_topic, liveliness_lease_duration: {sec: 1, nsec: 5}}": {
			qos.Profile{History: qos.KeepAll, Depth: 10, Liveliness: qos.ManualByTopic, Lease: time.Second + 5}, true,
		},
	} {
		if got, err := parseOffers(text); err != nil || !slices.Equal(got, []Offer{want}) {
			t.Errorf("%s: got %+v, %v", text, got, err)
		}
	}
}

func TestSystem(t *testing.T) {
	registry, err := rosidl.OpenPrefixes(nil)
	must(t, err)
	offers := []Offer{{qos.SensorData(), true}, {qos.Latching(8), true}, {qos.Latching(1000), true}}
	recording := &Recording{Topics: []*Topic{
		{"/cloud", "acme_msgs/msg/Cloud", "cdr", offers, Sizes{9, 1000, 4001}, 0},
		{"cmd_vel", "geometry_msgs/msg/Twist", "cdr", nil, Sizes{9, 52, 52}, 0},
		{"/quiet_pod", "std_msgs/msg/Bool", "cdr", nil, Sizes{}, 0},
		{"/redefined", "geometry_msgs/msg/Twist", "cdr", nil, Sizes{9, 100, 100}, 128},
		{"/quiet", "std_msgs/msg/String", "cdr", nil, Sizes{}, 0},
		{"/json", "Pose", "json", nil, Sizes{1, 2, 2}, 0},
		{"/not a name", "std_msgs/msg/Bool", "cdr", nil, Sizes{1, 5, 5}, 0},
		{"/cmd_vel", "geometry_msgs/msg/Twist", "cdr", nil, Sizes{9, 52, 52}, 0},
	}}
	system, warnings, err := recording.System(registry, 10)
	must(t, err)
	var got []string
	for _, topic := range system.Topics {
		got = append(got, fmt.Sprint(topic.Name, " ", topic.MinSize, topic.MaxSize, topic.OtherPublishers, topic.QoS.Depth))
	}
	if want := []string{"/cloud 0 4402 3 8", "/cmd_vel 0 0 1 10", "/quiet_pod 0 0 1 10", "/redefined 90 128 1 10"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if len(warnings) != 4 || !strings.HasPrefix(warnings[0], "/quiet is left out: no message") {
		t.Errorf("warnings: %q", warnings)
	}
	if _, _, err := new(Recording).System(registry, 10); err == nil {
		t.Error("an empty recording gives a system")
	}
}

func TestLoanSizeComesFromTheStoredDefinition(t *testing.T) {
	// Padding makes the struct half as large again as the serialized message.
	definition := "Cell[100] cells\n" + strings.Repeat("=", 80) + "\nMSG: acme_msgs/Cell\nuint8 a\nfloat64 b\nuint8 c\n"
	s, folder := script{[]channel{{"/grid", "acme_msgs/msg/Grid", ""}}, mixed(0).messages}, t.TempDir()

	records := record(nil, opSchema, uint16(1), "acme_msgs/msg/Grid", "ros2msg", definition)
	records = record(records, opChannel, uint16(1), uint16(1), "/grid", "cdr", "")
	must(t, os.WriteFile(folder+"/a.mcap", slices.Concat(mcapMagic, records), 0o644))
	db, err := sql.Open("sqlite3", s.writeSQLite(t, folder+"/a.db3"))
	must(t, err)
	_, err = db.Exec(`CREATE TABLE message_definitions(topic_type, encoding, encoded_message_definition);
		INSERT INTO message_definitions VALUES ('acme_msgs/msg/Grid', 'ros2msg', ?)`, definition)
	must(t, errors.Join(err, db.Close()))

	for _, path := range []string{folder + "/a.mcap", folder + "/a.db3"} {
		if got := read(t, path).Topics[0].LoanSize; got != 2400 {
			t.Errorf("%s: got %d", path, got)
		}
	}
}
