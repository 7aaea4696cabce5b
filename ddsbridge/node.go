package ddsbridge

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/ddsbridge/rosname"
)

// A Node is a ROS 2 node: a name that owns publishers, subscriptions, services and clients.
type Node struct {
	session *session
	entry   *nodeEntry // its lists are guarded by the roster
	rules   []remapping

	mu        sync.Mutex
	endpoints map[GUID]endpoint // nil once closed
}

// An endpoint is a reader or a writer.
type endpoint interface{ close() error }

// NewNode joins the ROS 2 system that the environment describes: ROS_DOMAIN_ID, ROS_LOCALHOST_ONLY and
// CYCLONEDDS_URI. It uses shared memory if a RouDi runs, unless CYCLONEDDS_URI turns that off. The
// context bounds only this call.
func NewNode(ctx context.Context, name string, options ...Option) (*Node, error) {
	wanted := collect(options)
	rules, err := parseRemappings(wanted.arguments)
	if err != nil {
		return nil, err
	}
	name = remapped(rules, name, name, "__node", "__name")
	namespace := "/" + strings.TrimPrefix(remapped(rules, name, wanted.namespace, "__ns"), "/")
	if err := rosname.CheckNode(name); err != nil {
		return nil, err
	}
	if _, err := rosname.Resolve(namespace, "", ""); err != nil && namespace != "/" {
		return nil, fmt.Errorf("the namespace of %s: %w", name, err)
	}

	n := &Node{entry: &nodeEntry{namespace: namespace, name: name}, rules: rules, endpoints: map[GUID]endpoint{}}
	if n.session, err = join(ctx, wanted); err != nil {
		return nil, err
	}
	if err := n.session.changeRoster(func(r *roster) { r.nodes = append(r.nodes, n.entry) }); err != nil {
		_ = n.Close() // it fails for the same reason
		return nil, err
	}
	return n, nil
}

// Name returns the node's full name, such as "/robot1/camera".
func (n *Node) Name() string { return n.entry.fullName() }

// SharedMemory returns nil if the node has shared memory, and otherwise why not.
func (n *Node) SharedMemory() error { return n.session.whyNoShm }

// Resolve returns the full form of a topic or service name, after remapping.
func (n *Node) Resolve(name string) (string, error) {
	expand := func(name string) (string, error) { return rosname.Resolve(name, n.entry.namespace, n.entry.name) }
	full, err := expand(name)
	if err != nil {
		return "", err
	}
	for _, rule := range n.rules {
		if from, _ := expand(rule.from); from == full && rule.appliesTo(n.entry.name) {
			return expand(rule.to)
		}
	}
	return full, nil
}

func (n *Node) newWriter(spec endpointSpec) (w *writer, err error) {
	err = n.adopt(qos.Writer, func() (endpoint, GUID, error) {
		if w, err = n.session.newWriter(spec); err != nil {
			return nil, GUID{}, err
		}
		return w, w.dds.GUID, nil
	})
	return w, err
}

func (n *Node) newReader(spec endpointSpec) (r *reader, err error) {
	err = n.adopt(qos.Reader, func() (endpoint, GUID, error) {
		if r, err = n.session.newReader(spec); err != nil {
			return nil, GUID{}, err
		}
		return r, r.guid(), nil
	})
	return r, err
}

// adopt creates an endpoint unless the node is closed, and announces it.
func (n *Node) adopt(role qos.Role, create func() (endpoint, GUID, error)) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.endpoints == nil {
		return ErrClosed
	}
	e, guid, err := create()
	if err != nil {
		return err
	}
	n.endpoints[guid] = e
	list := &n.entry.readers
	if role == qos.Writer {
		list = &n.entry.writers
	}
	if err := n.session.changeRoster(func(*roster) { *list = append(*list, guid) }); err != nil {
		_ = n.removeLocked(guid) // it fails for the same reason
		return err
	}
	return nil
}

// remove closes an endpoint.
func (n *Node) remove(guid GUID) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.removeLocked(guid)
}

func (n *Node) removeLocked(guid GUID) error {
	e := n.endpoints[guid]
	if e == nil {
		return ErrClosed
	}
	delete(n.endpoints, guid)
	return errors.Join(e.close(), n.session.changeRoster(func(*roster) {
		n.entry.readers, n.entry.writers = without(n.entry.readers, guid), without(n.entry.writers, guid)
	}))
}

// Close closes the node's endpoints and leaves the system. Messages just published are given a moment
// to arrive, and up to a second to be acknowledged over the network.
func (n *Node) Close() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.endpoints == nil {
		return ErrClosed
	}
	var errs []error
	for _, e := range n.endpoints {
		errs = append(errs, e.close())
	}
	n.endpoints = nil
	errs = append(errs, n.session.changeRoster(func(r *roster) { r.nodes = without(r.nodes, n.entry) }))
	return errors.Join(append(errs, n.session.leave())...)
}
