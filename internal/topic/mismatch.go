package topic

import (
	"fmt"
	"io"
	"time"

	"github.com/shmctl/shmctl/ddsbridge"
	"github.com/shmctl/shmctl/ddsbridge/qos"
)

// ExplainMismatches says once of each peer on a topic why it does not match the node's endpoint there,
// which would otherwise look like a silent topic. It goes on until stop is called.
func ExplainMismatches(graph *ddsbridge.Graph, node, name string, notes io.Writer) (stop func()) {
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		explained := map[ddsbridge.GUID]bool{}
		for {
			select {
			case <-stopping:
				return
			case <-time.After(500 * time.Millisecond):
			}
			t, _ := Find(graph.Snapshot(), name)
			for _, own := range t.Endpoints {
				if own.Node != node {
					continue
				}
				for _, peer := range t.Endpoints {
					if reason := mismatch(own, peer); reason != "" && !explained[peer.GID] {
						explained[peer.GID] = true
						(&printer{w: notes}).line("%s %s does not match: %s", peer.Kind, peer.who(), reason)
					}
				}
			}
		}
	}()
	return func() {
		close(stopping)
		<-stopped
	}
}

// mismatch returns what keeps a publisher and a subscription apart, or "".
func mismatch(own, peer Endpoint) string {
	if own.Kind == peer.Kind {
		return ""
	}
	if own.Type != peer.Type {
		return fmt.Sprintf("its type is %s, not %s", peer.Type, own.Type)
	}
	writer, reader := own, peer
	if own.Kind == qos.Reader {
		writer, reader = peer, own
	}
	if found := qos.Mismatches(writer.QoS.profile(), reader.QoS.profile()); len(found) > 0 {
		return found[0].String()
	}
	return ""
}
