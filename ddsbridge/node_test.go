package ddsbridge

import (
	"errors"
	"strings"
	"testing"

	"github.com/shmctl/shmctl/config/cyclone"
	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/internal/testenv"
	"github.com/shmctl/shmctl/rmwshm"
)

func TestNamesAreResolvedAndRemapped(t *testing.T) {
	if !isolated(t) {
		return
	}
	node := newNode(t, "camera", Namespace("/ignored"), Arguments(strings.Fields(
		"program -r scan:=/not_for_ros --ros-args -r __node:=left --remap __ns:=/robot -r image:=raw -r other:info:=/no -r left:/tf:=tf -p a:=1 -- -r odom:=/no")))
	if node.Name() != "/robot/left" {
		t.Errorf("the node is %s", node.Name())
	}
	for name, want := range map[string]string{
		"image": "/robot/raw", "/robot/image": "/robot/raw", "/tf": "/robot/tf",
		"~/status": "/robot/left/status", "scan": "/robot/scan", "info": "/robot/info", "odom": "/robot/odom",
	} {
		if got, err := node.Resolve(name); got != want {
			t.Errorf("%s is %q (%v), want %s", name, got, err, want)
		}
	}
	if _, err := NewPublisher[blob](node, "two words", qos.Default()); err == nil {
		t.Error("a name with a space was accepted")
	}
	if _, err := NewPublisher[blob](node, "test", qos.Profile{Depth: -1}); err == nil {
		t.Error("a negative depth was accepted")
	}
}

func TestLongNamesThatIceoryxCutsStayApart(t *testing.T) {
	if !isolated(t) {
		return
	}
	startDaemon(t, testenv.Ours)
	node, stem := newNode(t, "go"), strings.Repeat("long", 30)
	sub := must(NewSubscription[blob](node, stem+"_a", keepLast(100)))
	check(t, must(NewPublisher[blob](node, stem+"_b", keepLast(10))).Publish(newBlob(77, 1)))
	startWriter(t, true, sub, "")
	expectBlobs(t, sub, 0, 9, SharedMemory)
}

func TestBadSettingsAreExplained(t *testing.T) {
	if !isolated(t) {
		return
	}
	for _, c := range []struct {
		name, variable, value string
		option                Option
		want                  string
	}{
		{"9lives", "UNUSED", "", Namespace(""), "9lives"},
		{"go", "UNUSED", "", Namespace("/a//b"), "namespace"},
		{"go", "UNUSED", "", Domain(233), "0 to 232"},
		{"go", "UNUSED", "", Arguments([]string{"--ros-args", "-r"}), "FROM:=TO"},
		{"go", "ROS_DOMAIN_ID", "seven", Namespace(""), `ROS_DOMAIN_ID is "seven"`},
		{"go", "CYCLONEDDS_URI", "<General><Nonsense/></General>", Namespace(""), "Nonsense"},
		{"go", "CYCLONEDDS_URI", "<SharedMemory><Enable>true</Enable></SharedMemory>", Namespace(""), rmwshm.ErrNoDaemon.Error()},
	} {
		setenv(t, c.variable, c.value)
		if _, err := NewNode(patient(t), c.name, c.option); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want an error with %q", err, c.want)
		}
		setenv(t, c.variable, "")
	}
}

func TestTheConfigurationCanTurnSharedMemoryOff(t *testing.T) {
	if !isolated(t) {
		return
	}
	startDaemon(t, testenv.Ours)
	for uri, shared := range map[string]bool{
		"": true,
		"<SharedMemory><Enable>false</Enable></SharedMemory>":               false,
		must(cyclone.ProcessURI(cyclone.Process{})).Value:                   false,
		must(cyclone.ProcessURI(cyclone.Process{SharedMemory: true})).Value: true,
	} {
		setenv(t, "CYCLONEDDS_URI", uri)
		node := newNode(t, "go")
		if why := node.SharedMemory(); (why == nil) != shared {
			t.Errorf("with %q: %v", uri, why)
		}
		check(t, node.Close())
	}
}

func TestAMissingOrForeignLibrarySaysWhatToInstall(t *testing.T) {
	for library, want := range map[string]error{"libnothing.so": ErrNoLibrary, "libc.so.6": ErrUnsupported} {
		t.Run(library, func(t *testing.T) {
			if !isolated(t) {
				return
			}
			setenv(t, "SHMCTL_LIBDDSC", library)
			if _, err := NewNode(patient(t), "go"); !errors.Is(err, want) || !strings.Contains(err.Error(), "libddsc0debian") {
				t.Errorf("got %v, want %v", err, want)
			}
		})
	}
}
