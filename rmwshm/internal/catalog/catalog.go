// Package catalog is the part of the management segment that stock clients never see: where a daemon
// keeps its processes and ports. Our daemon keeps all its state there, so that the next one can carry
// on and so that others can watch.
package catalog

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync/atomic"

	"github.com/shmctl/shmctl/rmwshm/internal/layout"
	"github.com/shmctl/shmctl/rmwshm/internal/port"
	"github.com/shmctl/shmctl/rmwshm/internal/shm"
	"github.com/shmctl/shmctl/rmwshm/internal/wire"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

const (
	magic = "shmctl\x00\x00"
	// format changes whenever anything in this package moves.
	format = 1

	// Line is the size of a cache line.
	Line = 64
)

// Page is the size of a memory page.
var Page = uint64(os.Getpagesize())

// Tables besides those of the port kinds.
const (
	Processes = port.Kinds + iota
	Gates
	tables
)

// OwnPublishers is how many publishers the daemon has itself.
const OwnPublishers = limits.StockInternalPublishers

// Header starts the management segment.
type Header struct {
	Magic  [8]byte
	Format uint32
	// Complete is set once the segments are laid out.
	Complete atomic.Uint32
	Build    [8]uint32
	// SegmentsAt is the offset of the segment manager, and OwnMemoryAt of the daemon's memory manager.
	SegmentsAt, OwnMemoryAt uint64
	NextID                  uint64
	// PidNamespace is the one in which DaemonPid and the processes' Pid hold.
	PidNamespace uint64
	DaemonPid    uint32
	// Rows counts the rows of each table that have memory. The rest are holes, not to be touched.
	Rows [tables]atomic.Uint32
	// Inbox receives each request and is cleared once it has had its effect.
	Inbox [wire.MaxMessage + 8]byte
}

// Outbox holds each reply until it has gone, so that a client gets it exactly once even if the daemon dies:
// without it a stock client waits for ever, and a second would be taken for the answer to its next request.
type Outbox struct {
	// Receipt is set by the kernel; see shm.Courier.
	Receipt, _ uint32
	Pending    atomic.Uint32
	// EndsRequest says that the reply answers what is in the Inbox.
	EndsRequest bool
	Runtime     [limits.NameLength + 1]byte
	Reply       wire.Reply
}

// An Entry starts each row.
type Entry struct {
	InUse atomic.Uint32
	// Owner is a row of Processes, or NoOwner for the daemon.
	Owner uint32
	// Announced is set once the reply that names the port is on its way.
	Announced uint32
	Capacity  uint32
	// Publisher and Subscriber are the rows that a gate stands between.
	Publisher, Subscriber uint32
}

// NoOwner is the Owner of the daemon's own ports.
const NoOwner = ^uint32(0)

// A Process is the body of a row of Processes.
type Process struct {
	Name [limits.NameLength + 4]byte
	// Pid is in the daemon's namespace, or 0 if the process cannot be seen from there. StartTime tells
	// it from a later process with the same Pid.
	Pid       uint32
	StartTime uint64
	// ClaimedPid and UID are what the process said. KernelUID and KernelGID are what the kernel said.
	ClaimedPid, UID, KernelUID, KernelGID uint32
	Native, Left                          bool
}

// A Table is a run of equal rows: an Entry on a line of its own, then a body.
type Table struct {
	At, Stride uint64
	// Skew moves the body off the start of its line.
	Skew     uint64
	Capacity uint32
}

// Row returns the offset of row i.
func (t Table) Row(i uint32) uint64 { return t.At + uint64(i)*t.Stride }

// Body returns the offset of the port or process in row i.
func (t Table) Body(i uint32) uint64 { return t.Row(i) + Line + t.Skew }

// A Map says where the parts of a catalog lie.
type Map struct {
	// DoorbellAt is a condition that wakes the daemon.
	DoorbellAt uint64
	// OutboxAt starts a page.
	OutboxAt uint64
	Tables   [tables]Table
	// ProbeAt is the offset, within a row of Gates, of the page in the middle of its probe.
	ProbeAt uint64
	End     uint64
}

// Lay computes the Map for a layout.
func Lay(l *layout.Layout) Map {
	const headerRoom = 1024
	m := Map{DoorbellAt: headerRoom}
	m.OutboxAt = layout.AlignUp(m.DoorbellAt+l.Condition.Size, Page)
	const outboxRoom = 256
	m.End = m.OutboxAt + outboxRoom
	add := func(table port.Kind, capacity int, body, alignment uint64) {
		skew := skewOf(l, table)
		t := Table{At: layout.AlignUp(m.End, alignment), Stride: layout.AlignUp(Line+skew+body, alignment), Skew: skew, Capacity: uint32(capacity)}
		m.Tables[table], m.End = t, t.Row(t.Capacity)
	}
	add(Processes, limits.Processes, 3*Line, Line)
	for kind, capacity := range [port.Kinds]int{
		port.Publisher:         max(limits.Publishers, l.Build.Publishers) + OwnPublishers,
		port.Subscriber:        max(limits.Subscribers, l.Build.Subscribers),
		port.Client:            l.Build.Subscribers,
		port.Server:            l.Build.Publishers,
		port.Interface:         2 * l.Build.Interfaces,
		port.ConditionVariable: limits.Subscribers + limits.Processes,
		port.Node:              limits.StockNodes + limits.Processes,
	} {
		add(port.Kind(kind), capacity, port.Kind(kind).Size(l), Line)
	}
	// A gate's row has a queue, a record and the start of a probe; then two more pages of the probe.
	const gates = 2048
	m.ProbeAt = layout.AlignUp(Line+l.Subscriber.Receiver.Size+3*Line, Page)
	add(Gates, gates, m.ProbeAt+2*Page-Line, Page)
	return m
}

// skewOf puts a line's edge between the read and write positions of a queue, which different cores write.
func skewOf(l *layout.Layout, table port.Kind) uint64 {
	writePosition := func(at uint64, r *layout.Receiver) uint64 { return at + r.QueueAt + r.Queue.Slots - 8 }
	return -map[port.Kind]uint64{
		port.Subscriber: writePosition(l.Subscriber.ReceiverAt, &l.Subscriber.Receiver),
		port.Client:     writePosition(l.Client.ReceiverAt, &l.Client.Receiver),
		port.Server:     writePosition(l.Server.ReceiverAt, &l.Server.Receiver),
	}[table] % Line
}

// A Catalog is a view of our daemon's management segment.
type Catalog struct {
	Map
	*Header
	Layout *layout.Layout

	region shm.Region
}

// Create starts a catalog in zeroed memory.
func Create(r shm.Region, l *layout.Layout) *Catalog {
	c := &Catalog{Map: Lay(l), Header: shm.At[Header](r, 0), Layout: l, region: r}
	copy(c.Magic[:], magic)
	c.Format = format
	build := l.Build
	for i, option := range build.Options() {
		c.Build[i] = uint32(*option.Value)
	}
	return c
}

// ErrStock says that a management segment is not our daemon's.
var ErrStock = errors.New("the segment is iox-roudi's")

// Open returns the catalog in a management segment.
func Open(r shm.Region) (*Catalog, error) {
	header := shm.At[Header](r, 0)
	if header == nil || string(header.Magic[:]) != magic {
		return nil, ErrStock
	}
	if header.Format != format {
		return nil, fmt.Errorf("the daemon keeps its state in format %d and this program knows format %d; use one release of shmctl for both", header.Format, format)
	}
	var build limits.Build
	for i, option := range build.Options() {
		*option.Value = int(header.Build[i])
	}
	l, err := layout.New(build, runtime.GOARCH)
	if err != nil {
		return nil, err
	}
	c := &Catalog{Map: Lay(l), Header: header, Layout: l, region: r}
	if header.Complete.Load() == 0 || c.End > uint64(len(r)) {
		return nil, errors.New("the daemon has not finished its management segment")
	}
	return c, nil
}

// Entry returns the entry of a row that has memory.
func (c *Catalog) Entry(table port.Kind, row uint32) *Entry {
	return shm.At[Entry](c.region, c.Tables[table].Row(row))
}

// Process returns the body of a row of Processes.
func (c *Catalog) Process(row uint32) *Process {
	return shm.At[Process](c.region, c.Tables[Processes].Body(row))
}

// Committed returns how many rows of a table have memory.
func (c *Catalog) Committed(table port.Kind) uint32 {
	return min(c.Rows[table].Load(), c.Tables[table].Capacity)
}

// InUse lists the rows of a table that are in use.
func (c *Catalog) InUse(table port.Kind) []uint32 {
	var rows []uint32
	for row := range c.Committed(table) {
		if c.Entry(table, row).InUse.Load() != 0 {
			rows = append(rows, row)
		}
	}
	return rows
}
