package ddsc

import (
	"fmt"
	"os"
	"strings"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// Peers use shared memory with an endpoint only if it announces Cyclone's iceoryx address, and Cyclone
// announces that only when its own shared memory is on. So we turn it on and point its calls to iceoryx
// at functions that do nothing. Cyclone then matches as it always does and keeps shared-memory pairs
// off the network, while the ports themselves are rmwshm's. No iceoryx C++ code runs, so none can wait
// for a daemon or abort the process.

// listenerSuccess is ListenerResult_SUCCESS of iceoryx 2.0.
const listenerSuccess = 5

// substitutes returns the function that replaces each of iceoryx's, or 0 for one that stays.
func substitutes() func(name string) uintptr {
	returning := func(value uintptr) uintptr { return purego.NewCallback(func() uintptr { return value }) }
	// Cyclone stores a pointer in the word before each subscriber, and reads it only to free a chunk.
	subscriber := returning(uintptr(c.alloc(16)) + 8)
	success, null := returning(listenerSuccess), returning(0)
	return func(name string) uintptr {
		switch {
		case strings.HasPrefix(name, "iox_cfg_"): // constants, which decide who is eligible
			return 0
		case name == "iox_sub_init":
			return subscriber
		case strings.HasPrefix(name, "iox_listener_attach"):
			return success
		}
		return null // above all from iox_pub_init: a writer without a publisher writes to the network only
	}
}

func (im *image) disconnectIceoryx() error {
	substitute := substitutes()
	for offset, name := range im.iceoryxSlots {
		if function := substitute(name); function != 0 {
			if err := im.store(offset, function); err != nil {
				return fmt.Errorf("redirect %s: %w", name, err)
			}
		}
	}
	return nil
}

func (im *image) store(offset uint64, value uintptr) error {
	size := uint64(os.Getpagesize())
	start := offset &^ (size - 1)
	page := unsafe.Slice((*byte)(unsafe.Add(im.base, start)), size)
	if err := unix.Mprotect(page, unix.PROT_READ|unix.PROT_WRITE); err != nil {
		return err
	}
	*(*uintptr)(unsafe.Add(im.base, offset)) = value
	// The loader seals only the pages that end within the range.
	if offset >= im.sealedFrom && start+size <= im.sealedTo {
		return unix.Mprotect(page, unix.PROT_READ)
	}
	return nil
}
