package scan

import (
	"slices"
	"strings"

	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/ddsbridge/rosname"
	"github.com/shmctl/shmctl/qoscheck"
	"github.com/shmctl/shmctl/qoscheck/internal/syntax"
)

// A call is one that may create endpoints.
type call struct {
	*syntax.Expr
	at *syntax.Statement
	// holder is the name under which its result is stored, or empty.
	holder string
}

func (c call) arg(position int, keyword string) *syntax.Expr {
	return argument(c.Args, position, keyword)
}

func (c call) python() bool { return c.at.File.Language == syntax.Python }

// An endpoint is what a call is found to create, before its alternatives are spelled out.
type endpoint struct {
	role             qos.Role
	topics           values
	typeName, via    string
	profiles, extras values
}

func (f *finder) called(c call) {
	method := c.Of.LastName()
	role := qos.Writer
	if strings.HasSuffix(method, "subscription") {
		role = qos.Reader
	}
	root, _ := split(c.Of.Text)
	switch method {
	case "create_publisher", "create_subscription", "create_lifecycle_publisher":
		switch {
		case c.python():
			f.rclpyEndpoint(c, role)
		case len(c.Of.Types) > 0:
			f.rclcppEndpoint(c, role, f.typeName(c.Of.Types[0], c.at), c.Args)
		case root == "image_transport":
			f.imageTransportFunction(c, role, false)
		case len(c.Args) > 1 && (root != "" || c.Of.Form == syntax.Member): // A framework's own, whose type we cannot tell.
			f.rclcppEndpoint(c, role, "", c.Args)
		}
	case "create_camera_publisher", "create_camera_subscription":
		f.imageTransportFunction(c, role, true)
	case "create_generic_publisher", "create_generic_subscription":
		if first := len(c.Args) - len(withoutNode(c, c.Args)); len(c.Args) >= first+3 {
			written, _ := f.eval(c.Args[first+1], c.at).only(text)
			typeName, _ := rosname.Type(written, "msg")
			f.rclcppEndpoint(c, role, typeName, slices.Delete(slices.Clone(c.Args), first+1, first+2))
		}
	case "create_service", "create_client", "create_server", "ActionServer", "ActionClient":
		f.service(c, method, root)
	default:
		f.wrapperCall(c, method)
	}
}

// withoutNode drops the node that the free functions of rclcpp take first.
func withoutNode(c call, args []*syntax.Expr) []*syntax.Expr {
	if root, _ := split(c.Of.Text); root != "" && !strings.Contains(c.Of.Text, "Node::") && len(args) > 0 {
		return args[1:]
	}
	return args
}

func (f *finder) rclcppEndpoint(c call, role qos.Role, typeName string, args []*syntax.Expr) {
	args = withoutNode(c, args)
	topics := f.eval(argument(args, 0, ""), c.at)
	// The node may also come as two interfaces, or to a function that a using directive brought in.
	if c.Of.Form == syntax.Name && len(args) > 2 && !topics.has(text) && f.eval(args[1], c.at).has(text) {
		args = args[1:]
		topics = f.eval(args[0], c.at)
	}
	e := endpoint{role: role, topics: topics, typeName: typeName, profiles: f.qosArgument(argument(args, 1, ""), c.at)}
	optionsAt, callbackAt := 2, 2
	if role == qos.Reader {
		optionsAt = 3
		// Some frameworks put the callback before the QoS.
		if len(args) == 2 || e.profiles.has(callback) || e.profiles.has(unknown) && f.eval(argument(args, 2, ""), c.at).has(profile) {
			e.profiles, callbackAt, optionsAt = f.qosArgument(argument(args, 2, ""), c.at), 1, len(args)
		}
	}
	if len(args) == 1 || len(args) == 2 && role == qos.Reader {
		e.profiles = f.frameworkDefault(c)
	}
	if extra := argument(args, optionsAt, ""); extra != nil && (extra.Form != syntax.List || len(extra.Args) > 0) {
		e.extras = f.eval(extra, c.at)
	}
	site := f.add(c, e)
	if role == qos.Writer {
		site.Borrow = f.borrowOf(c.holder, c.at)
		return
	}
	site.SharedCallback = slices.ContainsFunc(f.callback(argument(args, callbackAt, ""), c.at), func(v value) bool {
		return v.kind == callback && (strings.Contains(v.text, "SharedPtr") || strings.Contains(v.text, "shared_ptr"))
	})
}

// frameworkDefault returns the QoS of a call that gives none. rclcpp has no default, so the call is to a
// function of the workspace with the same name.
func (f *finder) frameworkDefault(c call) values {
	var defaults values
	for file := range f.unit.filesWith(c.Of.LastName()) {
		for _, list := range f.parameterListsIn(file, c.Of.LastName()) {
			position := slices.IndexFunc(list.parameters, func(p *syntax.Expr) bool { return p.Of.LastName() == "QoS" })
			if position == len(c.Args) && len(list.parameters[position].Args) > 0 {
				defaults = defaults.union(f.passed(list, position, nil, c.at))
			}
		}
	}
	if len(defaults) != 1 {
		return anything
	}
	return defaults
}

func (f *finder) qosArgument(e *syntax.Expr, at *syntax.Statement) values {
	if e != nil && e.Form == syntax.List && at.File.Language == syntax.CPP {
		return f.rclcppQoS(e.Args, at)
	}
	return f.depthOrProfile(e, at)
}

func (f *finder) rclpyEndpoint(c call, role qos.Role) {
	if len(c.Args) < 3 && !slices.ContainsFunc(c.Args, func(arg *syntax.Expr) bool { return arg.Form == syntax.Splat }) {
		return // A method of the same name in some other class.
	}
	position := map[qos.Role]int{qos.Writer: 2, qos.Reader: 3}[role]
	f.add(c, endpoint{
		role: role, typeName: f.typeName(c.arg(0, "msg_type"), c.at), topics: f.eval(c.arg(1, "topic"), c.at),
		profiles: f.qosArgument(c.arg(position, "qos_profile"), c.at), extras: f.rclpyOptions(c),
	})
}

func (f *finder) rclpyOptions(c call) values {
	list := c.arg(-1, "qos_overriding_options")
	if list == nil {
		return nil
	}
	return f.eval(list, c.at).each(func(v value) value {
		extra := defaultOptions
		extra.overridable = v.policies()
		return extra
	})
}

// add records a site with the alternatives of its topic and of its QoS.
func (f *finder) add(c call, e endpoint) *qoscheck.Site {
	site := &qoscheck.Site{Place: f.place(c.at, c.Of.Offset), Role: e.role, Type: e.typeName, Via: e.via}
	for _, topic := range e.topics {
		if topic.kind != text {
			topic = value{}
		}
		if site.DefaultTopic = site.DefaultTopic || topic.byDefault; !slices.Contains(site.Topics, topic.text) {
			site.Topics = append(site.Topics, topic.text)
		}
	}
	if e.extras == nil {
		e.extras = values{defaultOptions}
	}
	for _, v := range e.profiles.combine(e.extras, func(q, extra value) value {
		site.Overridable |= extra.policies()
		if e.role == qos.Writer {
			extra = defaultOptions // Only a subscription can ignore local publications.
		}
		return value{kind: profile, qos: q.asProfile().qos.With(qoscheck.IgnoreLocal, extra.qos)}
	}) {
		site.QoS, site.DefaultQoS = append(site.QoS, v.qos), site.DefaultQoS || v.byDefault && v.qos.Known&^qoscheck.IgnoreLocal != 0
	}
	f.Sites = append(f.Sites, site)
	return site
}

func (f *finder) service(c call, method, root string) {
	kind := map[string]qoscheck.ServiceKind{
		"create_service": qoscheck.Server, "create_client": qoscheck.Client,
		"create_server": qoscheck.ActionServer, "ActionServer": qoscheck.ActionServer, "ActionClient": qoscheck.ActionClient,
	}[method]
	var typeArgument, name *syntax.Expr
	switch {
	case len(c.Args) == 0, c.python() && (len(c.Args) < 2 || method == "create_server"), !c.python() && (len(c.Of.Types) == 0 || method[0] == 'A'):
		return
	case c.python() && method[0] == 'A':
		typeArgument, name = c.arg(1, "action_type"), c.arg(2, "action_name")
	case c.python():
		typeArgument, name = c.arg(0, "srv_type"), c.arg(1, "srv_name")
	default:
		typeArgument, name = c.Of.Types[0], c.Args[0]
		if root == "rclcpp_action" && kind == qoscheck.Client {
			kind = qoscheck.ActionClient
		}
		// A free function takes the node first, or several of its interfaces.
		position := slices.IndexFunc(c.Args, func(arg *syntax.Expr) bool {
			return arg.Form != syntax.Call || !strings.HasPrefix(arg.Of.LastName(), "get_node_")
		})
		if len(withoutNode(c, c.Args)) < len(c.Args) || kind == qoscheck.ActionServer {
			name = c.arg(max(position, 1), "")
		}
	}
	written, _ := f.eval(name, c.at).only(text)
	f.Services = append(f.Services, &qoscheck.Service{Place: f.place(c.at, c.Of.Offset), Kind: kind, Name: written, Type: f.typeName(typeArgument, c.at)})
}
