// Package qos describes a ROS 2 endpoint's quality of service, and what Cyclone DDS 0.10 makes of it:
// whether the endpoint gets shared memory, and whether two endpoints match.
package qos

import "time"

// A Profile is the quality of service of one publisher or subscription. The zero value of each field
// but Depth is ROS's default, and a zero duration means infinite.
type Profile struct {
	History History
	// Depth is how many samples KeepLast keeps. Zero is ROS's "system default", which keeps one.
	Depth       int
	Reliability Reliability
	Durability  Durability
	Liveliness  Liveliness
	Deadline    time.Duration
	Lifespan    time.Duration
	// Lease is the liveliness lease duration.
	Lease time.Duration
	// IgnoreLocal hides publications of the endpoint's own participant.
	IgnoreLocal bool
	// ServiceDepth is the durability service's depth, or ServiceKeepAll. Only plain DDS programs set
	// it. Zero means the same as Depth, which is what ROS asks for.
	ServiceDepth int
}

// ServiceKeepAll is the ServiceDepth of a durability service that keeps every sample.
const ServiceKeepAll = -1

// Kept returns how many samples a KeepLast history holds.
func (p Profile) Kept() int { return max(p.Depth, 1) }

// Latched returns how many samples a writer keeps in shared memory for late readers.
func (p Profile) Latched() int {
	switch {
	case p.Durability == Volatile, p.ServiceDepth == ServiceKeepAll:
		return 0
	case p.ServiceDepth > 0:
		return p.ServiceDepth
	}
	return p.Kept()
}

// A Role is the end of a topic that an endpoint is.
type Role uint8

// The roles.
const (
	Writer Role = iota
	Reader
)

// String returns ROS's word for the role.
func (r Role) String() string {
	if r == Writer {
		return "publisher"
	}
	return "subscription"
}

// MarshalText returns ROS's word for the role.
func (r Role) MarshalText() ([]byte, error) { return []byte(r.String()), nil }
