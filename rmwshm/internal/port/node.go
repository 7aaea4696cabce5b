package port

import (
	"github.com/shmctl/shmctl/rmwshm/internal/layout"
	"github.com/shmctl/shmctl/rmwshm/internal/pool"
	"github.com/shmctl/shmctl/rmwshm/internal/shm"
)

// A NodeData is a view of a runtime::NodeData, a name that shows up in introspection.
type NodeData struct {
	Destroy shm.Flag

	layout *layout.Node
	region shm.Region
}

// OpenNode returns the node at an offset in the management segment, or nil.
func OpenNode(space *pool.Space, at uint64) *NodeData {
	l := &space.Layout.Node
	r := space.Management.Part(at, l.Size)
	if r == nil {
		return nil
	}
	return &NodeData{Destroy: r.Flag(l.Destroy), layout: l, region: r}
}

// Init makes the memory a new node.
func (n *NodeData) Init(spec *Spec) {
	clear(n.region)
	n.region.SetText(n.layout.Runtime, spec.Runtime)
	n.region.SetText(n.layout.Name, spec.Node)
}

// Spec reads back what the node was made with.
func (n *NodeData) Spec() Spec {
	return Spec{Kind: Node, Runtime: n.region.Text(n.layout.Runtime), Node: n.region.Text(n.layout.Name)}
}
