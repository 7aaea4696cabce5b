package roudi

import (
	"errors"
	"fmt"

	"github.com/shmctl/shmctl/rmwshm/internal/catalog"
	"github.com/shmctl/shmctl/rmwshm/internal/port"
	"github.com/shmctl/shmctl/rmwshm/internal/shm"
)

// A table hands out the rows of one of the catalog's tables.
type table struct {
	catalog.Table
	memory *memory
	kind   port.Kind
	// Our own count, since clients can write the catalog's.
	committed uint32
	vacant    []uint32
}

func (m *memory) table(kind port.Kind) *table {
	t := &table{Table: m.catalog.Tables[kind], memory: m, kind: kind, committed: m.catalog.Committed(kind)}
	for row := range t.committed {
		if t.entry(row).InUse.Load() == 0 {
			t.vacant = append(t.vacant, row)
		}
	}
	return t
}

func (t *table) entry(row uint32) *catalog.Entry { return t.memory.catalog.Entry(t.kind, row) }

// take returns a row with memory and a cleared entry. It counts as in use once the caller marks it.
func (t *table) take() (uint32, error) {
	if last := len(t.vacant) - 1; last >= 0 {
		row := t.vacant[last]
		t.vacant = t.vacant[:last]
		*t.entry(row) = catalog.Entry{}
		return row, nil
	}
	if t.committed == t.Capacity {
		return 0, fmt.Errorf("all %d places are taken", t.Capacity)
	}
	if err := t.memory.Management.Commit(t.Row(t.committed), t.Stride); err != nil {
		return 0, fmt.Errorf("/dev/shm is full: %w", err)
	}
	t.committed++
	t.memory.catalog.Rows[t.kind].Store(t.committed)
	return t.committed - 1, nil
}

// prepare gives the next row its memory and takes its page faults, which are half the cost of a port. It runs
// while the client is busy with the last one.
func (t *table) prepare() {
	if len(t.vacant) > 0 {
		return
	}
	if row, err := t.takeIfRoomy(); err == nil {
		clear(t.memory.Management.Part(t.Row(row), t.Stride))
		t.free(row)
	}
}

// takeIfRoomy is take for a row that we can do without. A stock client aborts if a port is refused, so the last of
// /dev/shm is kept for those.
func (t *table) takeIfRoomy() (uint32, error) {
	const keptFree = 1 << 20
	if free, err := shm.Free(); len(t.vacant) == 0 && err == nil && free < keptFree+t.Stride {
		return 0, errors.New("/dev/shm is nearly full")
	}
	return t.take()
}

func (t *table) full() bool { return len(t.vacant) == 0 && t.committed == t.Capacity }

func (t *table) free(row uint32) {
	t.entry(row).InUse.Store(0)
	t.vacant = append(t.vacant, row)
}
