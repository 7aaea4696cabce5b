package port

import (
	"github.com/shmctl/shmctl/rmwshm/internal/layout"
	"github.com/shmctl/shmctl/rmwshm/internal/shm"
)

// A Listing is an entry of the roudi::ServiceRegistry that a daemon publishes on RegistryTopic.
//
// Our daemon serves more ports than that structure holds. It puts the other entries behind it in the
// same sample, where stock clients do not look.
type Listing struct {
	Service             Service
	Publishers, Servers uint64
}

// RegistrySize returns the bytes of a sample with count listings.
func RegistrySize(l *layout.Layout, count int) uint64 {
	r := &l.Introspection.Registry
	return r.Size + (max(uint64(count), r.Entries.Capacity)-r.Entries.Capacity)*r.Entries.Stride
}

func registryEntry(sample shm.Region, l *layout.Layout, i uint64) shm.Region {
	r := &l.Introspection.Registry
	if i < r.Entries.Capacity {
		return sample.Element(r.Entries, i)
	}
	return sample.Part(r.Size+(i-r.Entries.Capacity)*r.Entries.Stride, r.Entries.Stride)
}

// WriteRegistry fills a sample of RegistrySize bytes.
func WriteRegistry(sample shm.Region, l *layout.Layout, listings []*Listing) {
	r := &l.Introspection.Registry
	*sample.Word(r.Entries.Count) = min(uint64(len(listings)), r.Entries.Capacity)
	*shm.At[uint32](sample, r.FreeIndex) = uint32(r.Entries.Capacity)
	for i := range listings {
		entry := registryEntry(sample, l, uint64(i))
		listings[i].Service.Write(entry, &l.Service)
		*entry.Word(r.Publishers), *entry.Word(r.Servers), entry[r.HasValue] = listings[i].Publishers, listings[i].Servers, 1
	}
}

// ReadRegistry returns the listings in a sample, and false if it is too short to be one.
func ReadRegistry(sample shm.Region, l *layout.Layout) ([]Listing, bool) {
	r := &l.Introspection.Registry
	if sample.Part(0, r.Size) == nil {
		return nil, false
	}
	var listings []Listing
	for i := range sample.Len(r.Entries) + (uint64(len(sample))-r.Size)/r.Entries.Stride {
		if entry := registryEntry(sample, l, i); entry[r.HasValue] != 0 {
			listings = append(listings, Listing{ReadService(entry, &l.Service), *entry.Word(r.Publishers), *entry.Word(r.Servers)})
		}
	}
	return listings, true
}
