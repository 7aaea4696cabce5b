package ddsc

import (
	"bytes"
	"errors"
	"fmt"
	"runtime"
	"unsafe"

	"github.com/shmctl/shmctl/ddsbridge/qos"
)

// The public API does not tell whether a peer is reached through iceoryx, or whether it has heard of
// us. Both come from Cyclone's index of entities. TestLayout holds every offset here against the headers.

type internalFunctions struct {
	defaultConfig func(config *byte)
	threadState   func() pointer
	awake         func(thread, globals pointer)
	asleep        func(thread pointer)
	lookup        func(index pointer, guid *[16]byte) pointer
	writerAcked   func(writer pointer, reader *[16]byte, deadline int64) int32
}

func (f *internalFunctions) list(table map[string]any) {
	table["ddsi_config_init_default"] = &f.defaultConfig
	table["lookup_thread_state"] = &f.threadState
	table["thread_state_awake"], table["thread_state_asleep"] = &f.awake, &f.asleep
	table["entidx_lookup_guid_untyped"] = &f.lookup
	table["ddsi_writer_wait_for_acks"] = &f.writerAcked
}

// offsets locates the fields that we read.
var offsets struct {
	index   uintptr // ddsi_domaingv.entity_index
	globals uintptr // ddsi_entity_common.gv
	// The words that hold is_iceoryx in ddsi_proxy_writer and ddsi_proxy_reader, and its bit in each.
	writerFlags, readerFlags uintptr
	writerBit, readerBit     uint32
}

// Values of ddsi_entity_kind.
const (
	kindProxyWriter = 4
	kindProxyReader = 6
)

func measureInternals(im *image) error {
	mutex, known := map[string]uintptr{"amd64": 40, "arm64": 48}[runtime.GOARCH]
	if !known {
		return fmt.Errorf("its layout on %s is unknown", runtime.GOARCH)
	}
	// The size of ddsi_config depends on the version and on many options, but the library clears all of it.
	config := bytes.Repeat([]byte{0xff}, 1<<14)
	c.defaultConfig(&config[0])
	configSize := (uintptr(len(bytes.TrimRight(config, "\xff"))) + 7) &^ 7

	const beforeConfig, word = 104, 8
	offsets.index = beforeConfig + configSize + word
	offsets.globals = 56 + mutex
	offsets.readerFlags = 96 + 2*mutex + 72
	for _, option := range []bool{im.typeDiscovery, im.security} {
		if option {
			offsets.readerFlags += word
		}
	}
	offsets.writerFlags = offsets.readerFlags + 36
	offsets.writerBit, offsets.readerBit = 1<<6, 1<<4
	if im.sourceSpecificMulticast {
		offsets.writerBit, offsets.readerBit = 1<<7, 1<<5
	}
	return nil
}

func field[T any](object pointer, offset uintptr) T { return *(*T)(unsafe.Add(object, offset)) }

// visit calls look with an entity, which Cyclone will not free meanwhile. It reports whether there is one.
func (p *Participant) visit(guid GUID, look func(e pointer)) bool {
	p.life.RLock()
	defer p.life.RUnlock()
	if p.closed {
		return false
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	thread, key := c.threadState(), guid.HostOrder()
	c.awake(thread, p.globals)
	defer c.asleep(thread)
	e := c.lookup(field[pointer](p.globals, offsets.index), &key)
	if e != nil {
		look(e)
	}
	return e != nil
}

// checkLayout finds the participant's own entity, which must point back at its domain.
func (p *Participant) checkLayout() error {
	sound := false
	p.visit(p.GUID, func(e pointer) { sound = field[pointer](e, offsets.globals) == p.globals })
	if !sound {
		return errors.Join(ErrUnsupported, errors.New("its entities are not laid out as in 0.10. "+installHint))
	}
	return nil
}

// findTransport sets e.Shared, and reports whether the endpoint still exists.
func (p *Participant) findTransport(e *Endpoint) bool {
	return p.visit(e.GUID, func(found pointer) {
		switch kind := field[int32](found, 0); {
		case !p.sharedMemory:
		case kind == kindProxyWriter:
			e.Shared = field[uint32](found, offsets.writerFlags)&offsets.writerBit != 0
		case kind == kindProxyReader:
			e.Shared = field[uint32](found, offsets.readerFlags)&offsets.readerBit != 0
		default:
			e.Shared = e.QoS.Eligible(e.Role)
		}
	})
}

// announcers holds the entity ids of the built-in writer and reader through which each role is discovered.
var announcers = map[qos.Role][2]uint32{qos.Writer: {0x3c2, 0x3c7}, qos.Reader: {0x4c2, 0x4c7}}

// KnownTo reports whether the participant of peer has acknowledged the announcements of all our endpoints.
func (p *Participant) KnownTo(peer GUID) bool {
	known := true
	for _, ids := range announcers {
		p.visit(p.GUID.withEntity(ids[0]), func(writer pointer) {
			reader := peer.withEntity(ids[1]).HostOrder()
			known = known && c.writerAcked(writer, &reader, 0) == 0
		})
	}
	return known
}
