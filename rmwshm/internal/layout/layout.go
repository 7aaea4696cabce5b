// Package layout knows where iceoryx 2.0 keeps everything in shared memory, and is the only package
// that does. Structures that depend on the build options or the architecture are computed as the C++
// compiler would; the others are Go structs.
package layout

import (
	"fmt"

	"github.com/shmctl/shmctl/rmwshm/limits"
)

// Layout holds offsets, each from the start of the structure that names it.
type Layout struct {
	Build limits.Build

	Service    Service
	Base       Base
	Publisher  Publisher
	Subscriber Subscriber
	Client     Peer
	Server     Peer
	Condition  Condition
	Node       Node
	Interface  Interface
	PortPool   PortPool

	Memory        Memory
	Introspection Introspection

	// Facts restate the offsets above for the C++ compiler.
	Facts []Fact

	mutex cxxType
}

// mutexSizes is sizeof(pthread_mutex_t) in glibc, the only difference between the architectures.
var mutexSizes = map[string]uint64{"amd64": 40, "arm64": 48}

// largestLimit keeps the computed sizes far from overflow.
const largestLimit = 1 << 16

// New computes the layout of an iceoryx build for a GOARCH.
func New(build limits.Build, arch string) (*Layout, error) {
	mutexSize, ok := mutexSizes[arch]
	if !ok {
		return nil, fmt.Errorf("iceoryx's layout is known for amd64 and arm64, not for %s", arch)
	}
	for _, option := range build.Options() {
		if *option.Value < 1 || *option.Value > largestLimit {
			return nil, fmt.Errorf("%s is %d; it must be from 1 to %d", option.Name, *option.Value, largestLimit)
		}
	}
	l := &Layout{Build: build, mutex: cxxType{mutexSize, 8}}
	l.placePorts()
	l.placeMemory()
	l.placeIntrospection()
	return l, nil
}

func (l *Layout) class(name string) *class { return &class{name: name, facts: &l.Facts} }

// memberClass describes the type of a member, which spares spelling out its template arguments.
func (l *Layout) memberClass(owner, member string) *class {
	return l.class("decltype(" + owner + "::" + member + ")")
}
