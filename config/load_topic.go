package config

import (
	"fmt"
	"maps"
	"math"
	"math/bits"
	"slices"
	"strings"
	"time"

	"github.com/shmctl/shmctl/config/internal/tomltree"
	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/ddsbridge/rosidl"
	"github.com/shmctl/shmctl/ddsbridge/rosname"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

func readTopic(t *table) {
	topic := t.system.AddTopic("")
	topic.Source = t.source(t.value)
	if v := t.get("transport"); v != nil && oneOf(t.decoder, "dds", "iceoryx")(v) == "iceoryx" {
		topic.SetPlain()
	}
	if v := t.get("name"); t.require("name") {
		topic.Name = t.topicName(v, topic.Plain)
		if other := t.topics[topic.Name]; other != nil {
			t.fail(v, "topic %s is already declared on line %d", topic.Name, other.Line)
		}
		t.topics[topic.Name] = topic
	}
	readSize(t, topic)
	set(t, "zero_copy", &topic.ZeroCopy, t.flag)
	t.qos(&topic.QoS, topic.Plain)
	set(t, "loans", &topic.Loans, t.held(qos.Writer))
	set(t, "held", &topic.Held, t.held(qos.Reader))
	set(t, "publishers", &topic.OtherPublishers, t.count)
	set(t, "subscriptions", &topic.OtherSubscriptions, t.count)
	set(t, "tools", &topic.Tools, t.count)
	set(t, "segment", &topic.Segment, t.segment)
	set(t, "rules", &topic.Rules, t.rules)

	set(t, "user_header", &topic.UserHeader, func(v *value) uint32 { return uint32(t.between(0, math.MaxInt32)(v)) })
	set(t, "alignment", &topic.Alignment, t.alignment)
	if !topic.Plain {
		t.forbid(`is for topics with transport = "iceoryx"`, "user_header", "alignment")
	}
}

func (d *decoder) topicName(v *value, plain bool) string {
	name := d.name(v)
	if plain || name == "" || v.Kind != tomltree.String {
		return name
	}
	full, err := resolveTopic(name)
	if err != nil {
		d.fail(v, "%v", err)
		return name
	}
	return full
}

// resolveTopic leaves the DDS name of half a service as it is, since a ROS name cannot tell the two apart.
func resolveTopic(name string) (string, error) {
	if kind, service := rosname.FromDDSTopic(name); kind == rosname.Request || kind == rosname.Reply {
		_, err := rosname.Resolve(service, "", "")
		return name, err
	}
	return rosname.Resolve(name, "", "")
}

func readSize(t *table, topic *Topic) {
	set(t, "max_size", &topic.MaxSize, t.positiveSize)
	set(t, "type", &topic.Type, func(v *value) string {
		full, err := rosidl.CanonicalName(t.name(v))
		if err == nil {
			return full
		}
		if topic.MaxSize == 0 {
			t.fail(v, "%v", err)
		}
		return v.Text
	})
	if v := t.get("bounds"); v != nil && t.is(v, tomltree.Table) {
		t.bounds(v, "", topic)
		if topic.Type == "" && t.value.Get("image") == nil && t.value.Get("cloud") == nil {
			t.fail(v, "bounds needs a type")
		}
	}
	if v := t.get("image"); v != nil {
		t.image(v, topic)
	}
	t.nested("cloud", func(t *table) { readCloud(t, topic) })
	t.exclusive("image", "cloud", "max_size")
	set(t, "min_size", &topic.MinSize, t.size)
	if topic.MaxSize > 0 && topic.MinSize > topic.MaxSize {
		t.fail(t.value.Get("max_size"), "max_size (%d bytes) is less than min_size (%d bytes)", topic.MaxSize, topic.MinSize)
	}
}

// bounds reads header.frame_id = 8, which TOML nests, and "header.frame_id" = 8 alike.
func (d *decoder) bounds(v *value, prefix string, topic *Topic) {
	for _, member := range v.Items {
		if member.Kind == tomltree.Table {
			d.bounds(member, prefix+member.Key+".", topic)
		} else {
			d.bound(member, topic, prefix+member.Key, d.elementCount(member))
		}
	}
}

func (d *decoder) elementCount(v *value) uint64 {
	if v.Kind != tomltree.String {
		return d.size(v)
	}
	count, err := rosidl.ParseBound(v.Text)
	if err != nil {
		d.fail(v, "%s: %v", v.Key, err)
	}
	return count
}

func (d *decoder) bound(v *value, topic *Topic, path string, elements uint64) {
	if _, repeated := topic.Bounds[path]; repeated {
		d.fail(v, "%s is bounded twice", path)
	}
	if topic.Bounds == nil {
		topic.Bounds = map[string]uint64{}
	}
	topic.Bounds[path] = elements
}

func (d *decoder) alignment(v *value) uint32 {
	alignment := uint32(d.between(1, 1<<30)(v))
	if bits.OnesCount32(alignment) != 1 {
		d.fail(v, "alignment must be a power of two, not %d", alignment)
	}
	return alignment
}

func (d *decoder) held(role qos.Role) func(*value) int {
	if role == qos.Writer {
		return d.between(1, limits.LoansPerPublisher)
	}
	return d.between(1, limits.QueueCapacity)
}

// qos applies the table's qos key, a table or just a preset's name, to profile.
func (t *table) qos(profile *qos.Profile, plain bool) {
	v := t.get("qos")
	if v == nil {
		return
	}
	if v.Kind == tomltree.String {
		*profile = t.preset(v)
		return
	}
	t.table(v, "qos", func(t *table) {
		set(t, "preset", profile, t.preset)
		if t.value.Get("depth") != nil {
			profile.History = qos.KeepLast
		}
		t.policy("history", &profile.History)
		set(t, "depth", &profile.Depth, t.between(0, math.MaxInt32))
		t.policy("reliability", &profile.Reliability)
		t.policy("durability", &profile.Durability)
		t.policy("liveliness", &profile.Liveliness)
		set(t, "deadline", &profile.Deadline, t.period)
		set(t, "lifespan", &profile.Lifespan, t.period)
		set(t, "lease", &profile.Lease, t.period)
		set(t, "ignore_local", &profile.IgnoreLocal, t.flag)
		if plain {
			t.forbid("means nothing to a plain iceoryx topic, which has only depth and durability", "history", "liveliness", "deadline", "lifespan", "lease", "ignore_local")
		}
	})
}

func (d *decoder) preset(v *value) qos.Profile {
	profile, ok := qos.Preset(d.text(v))
	if !ok {
		d.unknown(v, "QoS preset", v.Text, qos.PresetNames, "the presets are "+strings.Join(qos.PresetNames(), ", "))
	}
	return profile
}

func (d *decoder) period(v *value) time.Duration {
	if word := strings.ToLower(v.Text); word == "inf" || word == "infinite" {
		return 0
	}
	return d.duration(v)
}

// endpoint reads a topic's name, or a table with one.
func (d *decoder) endpoint(v *value, process *Process, role qos.Role) {
	connect := func(name *value) *Endpoint {
		endpoint := process.Connect(role, d.topic(name))
		endpoint.Source = d.source(v)
		return endpoint
	}
	if v.Kind != tomltree.Table {
		connect(v)
		return
	}
	d.table(v, "a "+role.String(), func(t *table) {
		endpoint := &Endpoint{Topic: &Topic{}}
		if name := t.get("topic"); t.require("topic") {
			endpoint = connect(name)
		}
		t.qos(&endpoint.QoS, endpoint.Topic.Plain)
		set(t, heldKey(role), &endpoint.Held, t.held(role))
	})
}

func heldKey(role qos.Role) string {
	if role == qos.Writer {
		return "loans"
	}
	return "held"
}

// topic returns the declared topic that v names, or a stand-in.
func (d *decoder) topic(v *value) *Topic {
	if !d.is(v, tomltree.String) {
		return &Topic{}
	}
	if topic := d.topics[v.Text]; topic != nil {
		return topic
	}
	if topic := d.topics["/"+v.Text]; topic != nil {
		return topic
	}
	names := func() []string { return slices.Sorted(maps.Keys(d.topics)) }
	d.unknown(v, "topic", v.Text, names, fmt.Sprintf("declare it:\n[[topic]]\nname = %q\ntype = \"PACKAGE/msg/NAME\"", v.Text))
	return &Topic{}
}
