package wire

import (
	"errors"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/shmctl/shmctl/rmwshm/internal/port"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

const (
	service = "1:a1:b1:c1:11:21:31:41:01:5,"
	config  = "1:01:01:0,"
)

var abc = port.Service{Topic: port.Topic{Name: "a", Instance: "b", Event: "c"}, Hash: [4]uint32{1, 2, 3, 4}, Interface: 5}

var requests = map[string]Request{
	"1,r,7,8,9,1:21:01:31:04:date3:abc,": {
		Type: Register, Pid: 7, UID: 8, Token: 9, Version: Version{Major: 2, Patch: 3, BuildDate: "date", Commit: "abc"},
	},
	"3,r," + service + "2:161:n1:11:0," + config: {
		Type: 3, Spec: port.Spec{Kind: port.Publisher, Service: abc, History: 16, Node: "n", Active: true, Patient: true},
	},
	"5,r," + service + "3:2561:20:1:01:11:1," + config: {
		Type: 5, Spec: port.Spec{Kind: port.Subscriber, Service: abc, Capacity: 256, History: 2, NeedsHistory: true},
	},
	"7,r," + service + "1:40:1:11:01:1," + config: {
		Type: 7, Spec: port.Spec{Kind: port.Client, Service: abc, Capacity: 4, Active: true, BlockingQueue: true},
	},
	"9,r," + service + "1:40:1:11:11:0," + config: {
		Type: 9, Spec: port.Spec{Kind: port.Server, Service: abc, Capacity: 4, Active: true, Patient: true},
	},
	"11,r,5,n,":    {Type: 11, Spec: port.Spec{Kind: port.Interface, Service: port.Service{Interface: 5}, Node: "n"}},
	"13,r,":        {Type: 13, Spec: port.Spec{Kind: port.ConditionVariable}},
	"15,r,1:n1:0,": {Type: 15, Spec: port.Spec{Kind: port.Node, Node: "n"}},
	"17,r,":        {Type: KeepAlive},
}

var replies = map[string]Reply{
	"2,100,200,300,1,": {Type: Register.Done(), Size: 100, Offset: 200, Token: 300, Segment: 1},
	"6,4096,1,":        {Type: Create(port.Subscriber).Done(), Offset: 4096, Segment: 1},
	"19,":              {Type: Terminate.Done()},
	"22,17,":           {Type: Refused, Refusal: Exhausted(port.Publisher)},
}

func TestKnownMessages(t *testing.T) {
	for text, want := range requests {
		want.Spec.Runtime = "r"
		if got, err := DecodeRequest([]byte(text + "\x00")); got != want || err != nil || string(want.Encode()) != text+"\x00" {
			t.Errorf("%q reads as %+v, %v; %+v is written %q", text, got, err, want, want.Encode())
		}
	}
	for text, want := range replies {
		if got, err := DecodeReply([]byte(text + "\x00")); got != want || err != nil || string(want.Encode()) != text+"\x00" {
			t.Errorf("%q reads as %+v, %v; %+v is written %q", text, got, err, want, want.Encode())
		}
	}
}

func TestMalformedRequests(t *testing.T) {
	malformed := []string{
		"x,r,", "-1,r,", "256,r,", "17,r,extra,", "17," + strings.Repeat("r", limits.NameLength+1) + ",", "11,r,65536,n,",
		"15,r,9:n1:0,", "15,r,-1:n1:0,", "15,r,1:n1:01:0,", "3,r," + service + "2:161:n1:21:0," + config,
	}
	for text := range requests {
		for length := range len(text) {
			malformed = append(malformed, text[:length])
		}
	}
	for _, text := range malformed {
		if request, err := DecodeRequest([]byte(text)); !errors.Is(err, ErrMalformed) {
			t.Errorf("%q reads as %+v, %v", text, request, err)
		}
	}
}

func TestAnyAllowedNameSurvives(t *testing.T) {
	name := rapid.StringOfN(rapid.RuneFrom([]rune("0129:é \n/a")), 0, -1, limits.NameLength)
	rapid.Check(t, func(t *rapid.T) {
		want := Request{Type: Create(port.Subscriber), Spec: port.Spec{
			Kind: port.Subscriber, Runtime: name.Draw(t, "runtime"), Node: name.Draw(t, "node"), Capacity: rapid.Uint64().Draw(t, "capacity"),
			Service: port.Service{Topic: port.Topic{Name: name.Draw(t, "name"), Instance: name.Draw(t, "instance"), Event: name.Draw(t, "event")}},
		}}
		if got, err := DecodeRequest(want.Encode()); got != want || err != nil {
			t.Fatalf("%+v came back as %+v, %v", want, got, err)
		}
	})
}

// Whatever is accepted stays within the limits that the daemon relies on, and means the same when written again.
func FuzzDecode(f *testing.F) {
	for text := range requests {
		f.Add([]byte(text))
	}
	for text := range replies {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, message []byte) {
		if request, err := DecodeRequest(message); err == nil {
			spec := request.Spec
			for _, name := range []string{spec.Runtime, spec.Node, spec.Service.Name, spec.Service.Instance, spec.Service.Event} {
				if len(name) > limits.NameLength || strings.ContainsAny(name, ",\x00") || spec.Kind >= port.Kinds {
					t.Errorf("accepted %+v", request)
				}
			}
			if again, err := DecodeRequest(request.Encode()); again != request || err != nil {
				t.Errorf("%+v came back as %+v, %v", request, again, err)
			}
		}
		if reply, err := DecodeReply(message); err == nil {
			if again, err := DecodeReply(reply.Encode()); again != reply || err != nil {
				t.Errorf("%+v came back as %+v, %v", reply, again, err)
			}
		}
	})
}
