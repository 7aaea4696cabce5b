package cdr

// A Service describes a service type. Its type parameters let a call infer them.
type Service[Request, Response any] struct {
	// Name is the full name, such as "std_srvs/srv/SetBool".
	Name string
}

// An Action describes an action type. The two services and the feedback message that carry it are
// generated beside it.
type Action[Goal, Result, Feedback any] struct {
	// Name is the full name, such as "tf2_msgs/action/LookupTransform".
	Name string
}

// A Call is a request or a reply as rmw_cyclonedds sends it. A reply repeats its request's Client and
// Sequence. It is always serialized, even if Body is POD.
type Call struct {
	Client   uint64
	Sequence int64
	Body     Message
}

// CDRType names the body's type.
func (c *Call) CDRType() Type { return Type{Name: c.Body.CDRType().Name} }

// SetDefaults resets the body.
func (c *Call) SetDefaults() { c.Body.SetDefaults() }

// EncodeCDR implements [Message].
func (c *Call) EncodeCDR(e *Encoder) {
	e.Uint64(c.Client)
	e.Int64(c.Sequence)
	c.Body.EncodeCDR(e)
}

// DecodeCDR implements [Message].
func (c *Call) DecodeCDR(d *Decoder) {
	d.Uint64(&c.Client)
	d.Int64(&c.Sequence)
	c.Body.DecodeCDR(d)
}
