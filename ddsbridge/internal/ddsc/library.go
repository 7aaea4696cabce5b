// Package ddsc drives Cyclone DDS 0.10, which it loads at run time. Cyclone does discovery, matching
// and the network; samples are opaque bytes.
//
// Three things go beyond Cyclone's public API, each in a file of its own: its calls to iceoryx are
// disconnected (iceoryx.go), a built-in type support carries the bytes (topic.go), and a few fields of
// its entities are read (internals.go).
package ddsc

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
)

// LibraryVariable names the environment variable that holds the library's path.
const LibraryVariable = "SHMCTL_LIBDDSC"

// Errors of loading the library.
var (
	ErrNoLibrary   = errors.New("cannot load Cyclone DDS")
	ErrUnsupported = errors.New("unsupported Cyclone DDS library")
)

// ErrClosed says that an entity, or its participant, was closed.
var ErrClosed = errors.New("closed")

const installHint = "Source a ROS 2 installation that has rmw_cyclonedds_cpp, install Cyclone DDS 0.10 " +
	"(apt install libddsc0debian), or set " + LibraryVariable + " to the path of libddsc.so"

type (
	entity  = int32
	pointer = unsafe.Pointer
)

// c is the library. It is set once, by Load, and never unloaded.
var c struct {
	strretcode func(code int32) string
	alloc      func(size uintptr) pointer

	createDomain      func(id uint32, config string) entity
	createParticipant func(domain uint32, qos, listener pointer) entity
	createTopic       func(participant entity, name string, sertype *pointer, qos, listener, plist pointer) entity
	createWriter      func(participant, topic entity, qos, listener pointer) entity
	createReader      func(participant, topic entity, qos, listener pointer) entity
	delete            func(e entity) int32
	getGUID           func(e entity, guid *GUID) int32

	createListener                            func(argument pointer) pointer
	deleteListener                            func(listener pointer)
	onData, onReaderMatched, onWriterMatched  func(listener pointer, callback uintptr)
	matchedReaders, matchedWriters            func(e entity, handles *uint64, room uintptr) int32
	matchedReaderData, matchedWriterData      func(e entity, handle uint64) *builtinEndpoint
	freeEndpoint                              func(*builtinEndpoint)
	forward                                   func(writer entity, sample *serdata) int32
	waitForAcks                               func(writer entity, timeout int64) int32
	assertLiveliness                          func(writer entity) int32
	takeBytes                                 func(reader entity, sample **serdata, count uint32, info *sampleInfo, mask uint32) int32
	take                                      func(reader entity, sample *pointer, info *sampleInfo, room uintptr, count uint32) int32
	returnLoan                                func(reader entity, sample *pointer, count int32) int32
	initSertype                               func(t *sertype, name string, ops, dataOps uintptr, flags uint32)
	unrefSertype                              func(t pointer)
	serdataFrom                               func(t pointer, kind int32, count uintptr, parts *iovec, size uintptr) *serdata
	serdataSize                               func(*serdata) uint32
	serdataCopy                               func(d *serdata, offset, size uintptr, to *byte)
	serdataUnref                              func(*serdata)
	opaqueTypeOps, opaqueDataOps, proxyMarker uintptr

	qosFunctions
	internalFunctions

	image *image
}

func symbols() map[string]any {
	table := map[string]any{
		"dds_strretcode": &c.strretcode, "dds_alloc": &c.alloc, "dds_delete": &c.delete, "dds_get_guid": &c.getGUID,
		"dds_create_domain": &c.createDomain, "dds_create_participant": &c.createParticipant,
		"dds_create_topic_sertype": &c.createTopic, "dds_create_writer": &c.createWriter, "dds_create_reader": &c.createReader,

		"dds_create_listener": &c.createListener, "dds_delete_listener": &c.deleteListener, "dds_lset_data_available": &c.onData,
		"dds_lset_subscription_matched": &c.onReaderMatched, "dds_lset_publication_matched": &c.onWriterMatched,
		"dds_get_matched_subscriptions": &c.matchedReaders, "dds_get_matched_subscription_data": &c.matchedReaderData,
		"dds_get_matched_publications": &c.matchedWriters, "dds_get_matched_publication_data": &c.matchedWriterData,
		"dds_builtintopic_free_endpoint": &c.freeEndpoint,

		"dds_forwardcdr": &c.forward, "dds_wait_for_acks": &c.waitForAcks, "dds_assert_liveliness": &c.assertLiveliness,
		"dds_takecdr": &c.takeBytes, "dds_take": &c.take, "dds_return_loan": &c.returnLoan,

		"ddsi_sertype_init_flags": &c.initSertype, "ddsi_sertype_unref": &c.unrefSertype,
		"ddsi_sertype_ops_pserop": &c.opaqueTypeOps, "ddsi_serdata_ops_pserop": &c.opaqueDataOps,
		"ddsi_serdata_from_ser_iov": &c.serdataFrom, "ddsi_serdata_size": &c.serdataSize,
		"ddsi_serdata_to_ser": &c.serdataCopy, "ddsi_serdata_unref": &c.serdataUnref,

		// The library states no version. This name came with 0.10, and entidx_lookup_guid_untyped went with it.
		"ddsi_new_proxy_writer": &c.proxyMarker,
	}
	c.qosFunctions.list(table)
	c.internalFunctions.list(table)
	return table
}

// Load loads the library once. Every error says what to install.
var Load = sync.OnceValue(func() error {
	handle, name, err := open()
	if err != nil {
		return err
	}
	if err := bind(handle); err != nil {
		return fmt.Errorf("%w: %s: %w. %s", ErrUnsupported, name, err, installHint)
	}
	return nil
})

func open() (handle uintptr, name string, err error) {
	names := []string{"libddsc.so.0", "libddsc.so.0debian"}
	if chosen := os.Getenv(LibraryVariable); chosen != "" {
		names = []string{chosen}
	}
	// The reason for a failure is kept by the thread, and fetched in a second call.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var reasons []string
	for _, name := range names {
		if handle, err = purego.Dlopen(name, purego.RTLD_NOW|purego.RTLD_LOCAL); err == nil {
			return handle, name, nil
		}
		reasons = append(reasons, err.Error())
	}
	return 0, "", fmt.Errorf("%w (%s). %s", ErrNoLibrary, strings.Join(reasons, "; "), installHint)
}

func bind(handle uintptr) (err error) {
	for name, target := range symbols() {
		address, err := purego.Dlsym(handle, name)
		if err != nil {
			return errors.New("it is not of the 0.10 series")
		}
		if data, ok := target.(*uintptr); ok {
			*data = address
		} else {
			purego.RegisterFunc(target, address)
		}
	}
	if c.image, err = readImage(c.proxyMarker); err != nil {
		return err
	}
	if err := measureInternals(c.image); err != nil {
		return err
	}
	return c.image.disconnectIceoryx()
}

// HasSharedMemory reports whether the loaded library was built with iceoryx support.
func HasSharedMemory() bool { return len(c.image.iceoryxSlots) > 0 }

// check turns Cyclone's negative return codes into errors.
func check(code int32, action string) error {
	if code < 0 {
		return fmt.Errorf("%s: Cyclone DDS says %q", action, c.strretcode(code))
	}
	return nil
}
