package ddsbridge

import (
	"crypto/rand"
	"errors"
	"strings"

	"github.com/shmctl/shmctl/ddsbridge/cdr"
	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/ddsbridge/rosname"
)

// A duplex is the reader and writer of a service or client. Both carry the same id in their user data,
// by which the other side pairs them.
type duplex struct {
	node *Node
	name string
	in   *reader
	out  *writer
}

// The keys of that id.
const (
	serviceKey = "serviceid"
	clientKey  = "clientid"
)

func (n *Node) newDuplex(key, name, typeName string, profile qos.Profile) (d duplex, err error) {
	if d.name, err = n.Resolve(name); err != nil {
		return d, err
	}
	in, out := rosname.Service(d.name, typeName)
	if key == clientKey {
		in, out = out, in
	}
	d.node = n
	id := key + "=" + rand.Text() + ";"
	if d.out, err = n.newWriter(endpointSpec{out, profile, id}); err != nil {
		return d, err
	}
	if d.in, err = n.newReader(endpointSpec{in, profile, id}); err != nil {
		return d, errors.Join(err, n.remove(d.out.dds.GUID))
	}
	return d, nil
}

func (d duplex) close() error {
	err := d.node.remove(d.in.guid())
	if errors.Is(err, ErrClosed) {
		return err
	}
	return errors.Join(err, d.node.remove(d.out.dds.GUID))
}

// userValue returns the value of key in user data of the form "key=value;key=value;".
func userValue(userData, key string) string {
	for pair := range strings.SplitSeq(userData, ";") {
		if name, value, _ := strings.Cut(pair, "="); name == key {
			return value
		}
	}
	return ""
}

// decodeCall reads a parcel into call, and releases it.
func decodeCall(p *parcel, call *cdr.Call) error {
	return errors.Join(cdr.Unmarshal(p.data, call), p.release())
}
