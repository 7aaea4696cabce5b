package inspect

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/shmctl/shmctl/rmwshm/internal/catalog"
	"github.com/shmctl/shmctl/rmwshm/internal/layout"
	"github.com/shmctl/shmctl/rmwshm/internal/pool"
	"github.com/shmctl/shmctl/rmwshm/internal/port"
	"github.com/shmctl/shmctl/rmwshm/internal/shm"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

// A view is one daemon's segments, mapped read-only. One of ours and stock is set.
type view struct {
	space *pool.Space
	ours  *catalog.Catalog
	stock *catalog.Stock
	// known keeps what does not change about each port, by offset.
	known map[uint64]*knownPort
}

type knownPort struct {
	*port.Port
	id   uint64
	spec port.Spec
	// lost is the highest count so far, since one look can fall short.
	lost uint64
}

var errStarting = fmt.Errorf("%w: RouDi is still making its segments", ErrChanged)

func openView(domain shm.Domain) (*view, error) {
	management, err := shm.Open(domain.Management(), false)
	if errors.Is(err, unix.EINVAL) { // an empty file cannot be mapped
		return nil, errStarting
	}
	if err != nil {
		return nil, err
	}
	v, handedOver := &view{}, false
	err = surviveFaults(func() error {
		l, segmentsAt, err := v.identify(management)
		if err == nil {
			v.space, err = pool.Open(l, domain, management, segmentsAt)
			handedOver = true
		}
		return err
	})
	if err == nil {
		return v, nil
	}
	if !handedOver {
		err = errors.Join(err, management.Close())
	}
	return nil, err
}

func (v *view) identify(management *shm.File) (l *layout.Layout, segmentsAt uint64, err error) {
	if v.ours, err = catalog.Open(management.Region); err == nil {
		return v.ours.Layout, v.ours.SegmentsAt, nil
	}
	if !errors.Is(err, catalog.ErrStock) {
		if shm.At[catalog.Header](management.Region, 0).Complete.Load() == 0 {
			err = errStarting
		}
		return nil, 0, err
	}
	// iox-roudi fills its segment, and reading a hole would give it memory.
	var status unix.Stat_t
	if err := unix.Lstat(management.Path, &status); err != nil {
		return nil, 0, &os.PathError{Op: "stat", Path: management.Path, Err: err}
	}
	if status.Blocks*512 < status.Size {
		return nil, 0, errStarting
	}
	build, err := limits.FromEnvironment()
	if err != nil {
		return nil, 0, err
	}
	if v.stock, err = catalog.OpenStock(management.Region, build); err != nil {
		return nil, 0, err
	}
	return v.stock.Layout, v.stock.SegmentsAt, nil
}

func (v *view) current() bool { return v.space.Management.Current() }

// places calls yield with the offset of each port of a kind, and under our daemon its catalog entry.
func (v *view) places(kind port.Kind, yield func(at uint64, entry *catalog.Entry)) {
	if v.stock != nil {
		for _, at := range v.stock.Ports(kind) {
			yield(at, nil)
		}
		return
	}
	for _, row := range v.ours.InUse(kind) {
		yield(v.ours.Tables[kind].Body(row), v.ours.Entry(kind, row))
	}
}

// portAt returns nil for a port that is only half made.
func (v *view) portAt(kind port.Kind, at uint64) *knownPort {
	if k := v.known[at]; k != nil && k.ID() == k.id {
		return k
	}
	p := port.Open(v.space, kind, at)
	if p == nil {
		return nil
	}
	k := &knownPort{Port: p, id: p.ID(), spec: p.Spec()}
	if k.id == 0 || k.spec.Runtime == "" || !p.Supported() || p.Receiver != nil && k.spec.Capacity == 0 || k.spec != p.Spec() || k.id != p.ID() {
		return nil
	}
	return k
}
