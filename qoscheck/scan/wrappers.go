package scan

import (
	"path"
	"slices"
	"strings"

	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/qoscheck"
	"github.com/shmctl/shmctl/qoscheck/internal/syntax"
)

// The classes of tf2, message_filters and image_transport that create endpoints.
const (
	tfListener          = "TransformListener"
	tfBroadcaster       = "TransformBroadcaster"
	tfStaticBroadcaster = "StaticTransformBroadcaster"
	filterSubscriber    = "Subscriber"
	imageFilter         = "SubscriberFilter"
	imageTransport      = "ImageTransport"
)

const (
	tfType         = "tf2_msgs/msg/TFMessage"
	imageType      = "sensor_msgs/msg/Image"
	cameraInfoType = "sensor_msgs/msg/CameraInfo"
)

var wrapperLibraries = map[string]string{
	tfListener: "tf2_ros", tfBroadcaster: "tf2_ros", tfStaticBroadcaster: "tf2_ros",
	filterSubscriber: "message_filters", imageFilter: "image_transport", imageTransport: "image_transport",
}

// wrapperClass returns the wrapper that a name is, or "". Subscriber is too common a name to go without
// its namespace.
func wrapperClass(name string) string {
	root, last := split(name)
	if library, isWrapper := wrapperLibraries[last]; isWrapper && (root == library || root == "" && last != filterSubscriber) {
		return last
	}
	return ""
}

// wrapperOf returns the wrapper that a type is, and the message type of a filter.
func (f *finder) wrapperOf(typeExpr *syntax.Expr, at *syntax.Statement) (class, message string) {
	if wrapperLibraries[typeExpr.LastName()] == "" {
		return "", ""
	}
	name := f.calleeName(typeExpr, at)
	if name == filterSubscriber && len(at.File.Mentions("message_filters")) > 0 {
		name = "message_filters::" + name
	}
	return wrapperClass(name), f.typeName(argument(typeExpr.Types, 0, ""), at)
}

// declared looks at a variable or a member whose type is a wrapper.
func (f *finder) declared(e *syntax.Expr, s *syntax.Statement) {
	class, message := f.wrapperOf(e.Of, s)
	if class == "" || e.Reference {
		return
	}
	if len(e.Args) > 0 && e.Args[0].Form == syntax.List {
		f.constructed(call{Expr: &syntax.Expr{Of: e.Of, Args: e.Args[0].Args}, at: s}, class, message)
	}
	if s.Parent.Kind != syntax.Class {
		return
	}
	for _, file := range append(f.unit.implementations(s.File), s.File) {
		for _, constructor := range f.methods(ownerOf(s), file, ownerOf(s)) {
			exprs, _ := f.parse(constructor)
			for _, init := range exprs {
				if init.Form == syntax.Initialize && init.Text == e.Text {
					f.constructed(call{Expr: &syntax.Expr{Of: init, Args: init.Args[0].Args}, at: constructor}, class, message)
				}
			}
		}
	}
}

// wrapperCall looks at a call that may construct a wrapper, or be a method of one.
func (f *finder) wrapperCall(c call, method string) {
	switch {
	case slices.Contains(holders, method) && len(c.Of.Types) > 0 && strings.HasPrefix(method, "make_"):
		c.Expr = &syntax.Expr{Of: c.Of.Types[0], Args: c.Args}
		fallthrough
	case wrapperLibraries[method] != "":
		if class, message := f.wrapperOf(c.Of, c.at); class != "" {
			f.constructed(c, class, message)
		}
	case triggers[method] && c.Of.Form == syntax.Member && !c.python() && len(c.Args) > 1:
		objects := f.eval(c.Of.Of, c.at)
		i := slices.IndexFunc(objects, func(v value) bool { return v.kind == wrapper })
		switch {
		case i < 0:
		case objects[i].text == imageTransport:
			f.imageTransportMethod(c, method)
		case method == "subscribe" && !strings.HasPrefix(objects[i].text, "Transform"):
			f.constructed(c, objects[i].text, objects[i].message)
		}
	}
}

// constructed records what a wrapper creates when it is given its node.
func (f *finder) constructed(c call, class, message string) {
	const listed = historyAndDepth | qoscheck.Reliability
	switch {
	case len(c.Args) == 0:
	case class == tfListener && c.python():
		f.tf(c, qos.Reader, "/tf", "DynamicListenerQoS", c.arg(-1, "qos"), nil, 0)
		f.tf(c, qos.Reader, "/tf_static", "StaticListenerQoS", c.arg(-1, "static_qos"), nil, 0)
	case class == tfListener:
		first := 3
		if len(c.Args) > 4 && strings.HasPrefix(c.Args[1].Of.LastName(), "get_node_") {
			first = 6
		}
		f.tf(c, qos.Reader, "/tf", "DynamicListenerQoS", c.arg(first, ""), c.arg(first+2, ""), listed|qoscheck.Durability)
		f.tf(c, qos.Reader, "/tf_static", "StaticListenerQoS", c.arg(first+1, ""), c.arg(first+3, ""), listed)
	case class == tfBroadcaster, class == tfStaticBroadcaster:
		first := 1
		if strings.HasPrefix(c.Args[0].Of.LastName(), "get_node_") {
			first = 2
		}
		if class == tfBroadcaster {
			f.tf(c, qos.Writer, "/tf", "DynamicBroadcasterQoS", c.arg(first, "qos"), c.arg(first+1, ""), listed|qoscheck.Durability)
		} else {
			f.tf(c, qos.Writer, "/tf_static", "StaticBroadcasterQoS", c.arg(first, "qos"), c.arg(first+1, ""), listed)
		}
	case len(c.Args) < 2:
	case class == filterSubscriber && c.python():
		f.add(c, endpoint{
			role: qos.Reader, via: "message_filters", typeName: f.typeName(c.arg(1, "msg_type"), c.at), topics: f.eval(c.arg(2, "topic"), c.at),
			profiles: f.qosOr(c.arg(3, "qos_profile"), qos.Default(), c.at), extras: f.rclpyOptions(c),
		})
	case class == filterSubscriber:
		f.add(c, endpoint{
			role: qos.Reader, via: "message_filters", typeName: message, topics: f.eval(c.Args[1], c.at),
			profiles: f.qosOr(c.arg(2, ""), qos.Default(), c.at), extras: f.options(c.arg(3, ""), c.at),
		})
	case class == imageFilter:
		f.images(c, endpoint{role: qos.Reader, topics: f.eval(c.Args[1], c.at), profiles: f.qosOr(c.arg(3, ""), qos.Default(), c.at), extras: f.options(c.arg(4, ""), c.at)}, c.arg(2, ""), false)
	}
}

// qosOr evaluates an optional QoS argument.
func (f *finder) qosOr(e *syntax.Expr, fallback qos.Profile, at *syntax.Statement) values {
	if e == nil {
		return values{profileOf(fallback)}
	}
	return f.qosArgument(e, at).each(func(v value) value {
		if v.kind == unset && at.File.Language == syntax.Python {
			return profileOf(fallback)
		}
		return v
	})
}

func (f *finder) options(e *syntax.Expr, at *syntax.Statement) values {
	if e == nil {
		return nil
	}
	return f.eval(e, at)
}

func (f *finder) tf(c call, role qos.Role, topic, preset string, profile, extra *syntax.Expr, overridable qoscheck.Policies) {
	site := f.add(c, endpoint{
		role: role, via: "tf2", typeName: tfType, topics: values{{kind: text, text: topic}},
		profiles: f.qosOr(profile, presetClasses[preset], c.at), extras: f.options(extra, c.at),
	})
	if extra == nil && !c.python() {
		site.Overridable = overridable
	}
}

// imageTransportFunction reads create_publisher(node, topic, qos) and create_subscription(node, topic,
// callback, transport, qos), and their camera forms.
func (f *finder) imageTransportFunction(c call, role qos.Role, camera bool) {
	if len(c.Args) < 2 || c.python() {
		return
	}
	position, transport := 2, (*syntax.Expr)(nil)
	if role == qos.Reader {
		position, transport = 4, c.arg(3, "")
	}
	f.images(c, endpoint{
		role: role, topics: f.eval(c.Args[1], c.at),
		profiles: f.qosOr(c.arg(position, ""), qos.Default(), c.at), extras: f.options(c.arg(position+1, ""), c.at),
	}, transport, camera)
}

// imageTransportMethod reads advertise(topic, depth) and subscribe(topic, depth, callback). The latch
// argument of the first is ignored by image_transport itself.
func (f *finder) imageTransportMethod(c call, method string) {
	role := qos.Writer
	if strings.HasPrefix(method, "subscribe") {
		role = qos.Reader
	}
	f.images(c, endpoint{role: role, topics: f.eval(c.Args[0], c.at), profiles: f.qosArgument(c.Args[1], c.at)}, nil, strings.HasSuffix(method, "Camera"))
}

// images records the raw image topic, and for a camera the camera_info beside it. The topics of other
// transports depend on the plugins that are installed.
func (f *finder) images(c call, e endpoint, transport *syntax.Expr, camera bool) {
	e.via, e.typeName = "image_transport", imageType
	image := e
	if name, known := f.eval(transport, c.at).only(text); known && name != "raw" {
		image.typeName, image.topics = "", f.binary("+", e.topics, &syntax.Expr{Form: syntax.String, Text: "/" + name}, c.at)
	}
	f.add(c, image)
	if camera {
		e.typeName, e.topics = cameraInfoType, e.topics.each(func(v value) value {
			v.text = path.Join(path.Dir(v.text), "camera_info")
			return v
		})
		f.add(c, e)
	}
}
