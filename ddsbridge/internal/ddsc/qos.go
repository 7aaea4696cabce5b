package ddsc

import (
	"math"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/shmctl/shmctl/ddsbridge/qos"
)

type qosFunctions struct {
	createQoS func() pointer
	deleteQoS func(q pointer)
	free      func(memory *byte)

	setHistory                    func(q pointer, kind, depth int32)
	setReliability, setLiveliness func(q pointer, kind int32, duration int64)
	setDurability, setIgnoreLocal func(q pointer, kind int32)
	setDeadline, setLifespan      func(q pointer, duration int64)
	setService                    func(q pointer, cleanup int64, kind, depth, samples, instances, perInstance int32)
	setAutoDispose                func(q pointer, on bool)
	setUserData                   func(q pointer, data string, size uintptr)

	getHistory                    func(q pointer, kind, depth *int32) bool
	getReliability, getLiveliness func(q pointer, kind *int32, duration *int64) bool
	getDurability, getIgnoreLocal func(q pointer, kind *int32) bool
	getDeadline, getLifespan      func(q pointer, duration *int64) bool
	getService                    func(q pointer, cleanup *int64, kind, depth, samples, instances, perInstance *int32) bool
	getUserData                   func(q pointer, data **byte, size *uintptr) bool
	getProperty                   func(q pointer, name string, value **byte) bool
}

func (f *qosFunctions) list(table map[string]any) {
	table["dds_create_qos"], table["dds_delete_qos"], table["dds_free"] = &f.createQoS, &f.deleteQoS, &f.free
	table["dds_qset_writer_data_lifecycle"], table["dds_qget_prop"] = &f.setAutoDispose, &f.getProperty
	for policy, pair := range map[string][2]any{
		"history": {&f.setHistory, &f.getHistory}, "reliability": {&f.setReliability, &f.getReliability},
		"liveliness": {&f.setLiveliness, &f.getLiveliness}, "durability": {&f.setDurability, &f.getDurability},
		"deadline": {&f.setDeadline, &f.getDeadline}, "lifespan": {&f.setLifespan, &f.getLifespan},
		"ignorelocal": {&f.setIgnoreLocal, &f.getIgnoreLocal}, "userdata": {&f.setUserData, &f.getUserData},
		"durability_service": {&f.setService, &f.getService},
	} {
		table["dds_qset_"+policy], table["dds_qget_"+policy] = pair[0], pair[1]
	}
}

// Package qos numbers the kinds of history, durability and liveliness as DDS does, but not these.
const (
	bestEffort, reliable = 0, 1
	ignoreParticipant    = 1
	unlimited            = -1
	infinite             = math.MaxInt64
)

func toDDS(d time.Duration) int64 {
	if d == 0 {
		return infinite
	}
	return int64(d)
}

func fromDDS(nanoseconds int64) time.Duration {
	if nanoseconds == infinite {
		return 0
	}
	return time.Duration(nanoseconds)
}

// newQoS asks for what rmw_cyclonedds asks for, but for the blocking time. The caller deletes the result.
func newQoS(p qos.Profile, userData string) pointer {
	q := c.createQoS()
	kind, depth := int32(p.History), int32(min(p.Kept(), math.MaxInt32))
	if p.History == qos.KeepAll {
		depth = unlimited
	}
	c.setHistory(q, kind, depth)
	switch {
	case p.ServiceDepth == qos.ServiceKeepAll:
		kind, depth = int32(qos.KeepAll), unlimited
	case p.ServiceDepth > 0:
		kind, depth = int32(qos.KeepLast), int32(min(p.ServiceDepth, math.MaxInt32))
	}
	if c.setDurability(q, int32(p.Durability)); p.Durability != qos.Volatile {
		c.setService(q, 0, kind, depth, unlimited, unlimited, unlimited)
	}
	if p.Reliability == qos.Reliable {
		c.setReliability(q, reliable, int64(blockingSlice))
	} else {
		c.setReliability(q, bestEffort, 0)
	}
	c.setLiveliness(q, int32(p.Liveliness), toDDS(p.Lease))
	c.setDeadline(q, toDDS(p.Deadline))
	c.setLifespan(q, toDDS(p.Lifespan))
	c.setAutoDispose(q, false)
	if p.IgnoreLocal {
		c.setIgnoreLocal(q, ignoreParticipant)
	}
	setUserData(q, userData)
	return q
}

func setUserData(q pointer, data string) {
	if data != "" {
		c.setUserData(q, data, uintptr(len(data)))
	}
}

func profileOf(q pointer) (p qos.Profile) {
	var kind, depth int32
	var duration int64
	if c.getHistory(q, &kind, &depth) {
		if p.History = qos.History(kind); p.History == qos.KeepLast {
			p.Depth = int(depth)
		}
	}
	if c.getReliability(q, &kind, nil) && kind == bestEffort {
		p.Reliability = qos.BestEffort
	}
	if c.getDurability(q, &kind) {
		p.Durability = qos.Durability(kind)
	}
	if p.Durability != qos.Volatile && c.getService(q, nil, &kind, &depth, nil, nil, nil) {
		if qos.History(kind) == qos.KeepAll && p.History != qos.KeepAll {
			p.ServiceDepth = qos.ServiceKeepAll
		} else if qos.History(kind) == qos.KeepLast && int(depth) != p.Depth {
			p.ServiceDepth = int(depth)
		}
	}
	if c.getLiveliness(q, &kind, &duration) {
		p.Liveliness, p.Lease = qos.Liveliness(kind), fromDDS(duration)
	}
	if c.getDeadline(q, &duration) {
		p.Deadline = fromDDS(duration)
	}
	if c.getLifespan(q, &duration) {
		p.Lifespan = fromDDS(duration)
	}
	p.IgnoreLocal = c.getIgnoreLocal(q, &kind) && kind != 0
	return p
}

func userDataOf(q pointer) string {
	var data *byte
	var size uintptr
	if !c.getUserData(q, &data, &size) || data == nil {
		return ""
	}
	defer c.free(data)
	return string(unsafe.Slice(data, size))
}

func propertyOf(q pointer, name string) string {
	var value *byte
	if !c.getProperty(q, name, &value) {
		return ""
	}
	defer c.free(value)
	return unix.BytePtrToString(value)
}
