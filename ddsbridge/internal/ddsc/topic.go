package ddsc

import (
	"fmt"
	"structs"
	"sync"
	"unsafe"
)

// Cyclone's type support for its own liveliness messages ("pserop") keeps a sample's bytes as they came,
// in either byte order, and runs a program over them. With the empty program it carries any type, and
// Cyclone's threads never call into Go for a sample.

// sertype is ddsi_sertype_pserop.
type sertype struct {
	_          structs.HostLayout
	_          [5]uintptr
	globals    pointer
	_          [3]uintptr
	iceoryx    [8]byte // absent from a library without shared memory
	parameters programParameters
}

type programParameters struct {
	_                structs.HostLayout
	encoding         uint16
	sampleSize       uintptr
	steps            uintptr
	program          pointer
	keySteps, keyOps uintptr
}

// serdata is the start of ddsi_serdata.
type serdata struct {
	_          structs.HostLayout
	_          [4]uintptr
	timestamp  int64
	statusInfo uint32
}

type iovec struct {
	_      structs.HostLayout
	base   *byte
	length uintptr
}

// emptyProgram is the single step XSTOP, which is zero.
var emptyProgram = sync.OnceValue(func() pointer { return c.alloc(4) })

type topic struct {
	handle  entity
	sertype pointer
}

func (p *Participant) newTopic(name, typeName string) (topic, error) {
	// Cyclone offers shared memory only for a type that has a fixed size or can serialize into a chunk.
	const noKey, fixedSize = 1, 4
	support := (*sertype)(c.alloc(unsafe.Sizeof(sertype{})))
	c.initSertype(support, typeName, c.opaqueTypeOps, c.opaqueDataOps, noKey|fixedSize)
	parameters := &support.parameters
	if !HasSharedMemory() {
		parameters = (*programParameters)(pointer(&support.iceoryx))
	}
	*parameters = programParameters{sampleSize: 1, steps: 1, program: emptyProgram()}

	t := topic{sertype: pointer(support)}
	if t.handle = c.createTopic(p.handle, name, &t.sertype, nil, nil, nil); t.handle < 0 {
		c.unrefSertype(pointer(support))
	}
	return t, check(t.handle, fmt.Sprintf("create the topic %q of type %q", name, typeName))
}
