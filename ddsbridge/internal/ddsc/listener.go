package ddsc

import (
	"sync"

	"github.com/ebitengine/purego"
)

// Events are called on Cyclone's threads. They must be brief and must not close anything. Events during
// an entity's creation are missed, so look once afterwards.
type Events struct {
	// Matched is called when a peer comes or goes, and Data when a reader has samples.
	Matched, Data func()
}

// listening maps entities to their Events. A process has room for few callbacks, so all share two.
var listening sync.Map

var callbacks = sync.OnceValues(func() (matched, data uintptr) {
	dispatch := func(choose func(Events) func()) uintptr {
		// The entity is the first argument of every listener, and the rest can be left unread.
		return purego.NewCallback(func(e entity) {
			if events, ok := listening.Load(e); ok {
				choose(events.(Events))()
			}
		})
	}
	return dispatch(func(e Events) func() { return e.Matched }), dispatch(func(e Events) func() { return e.Data })
})

// listen creates an entity with a listener for the events that are not nil.
func listen(events Events, create func(listener pointer) entity) entity {
	matched, data := callbacks()
	listener := c.createListener(nil)
	defer c.deleteListener(listener)
	if events.Matched != nil {
		c.onReaderMatched(listener, matched)
		c.onWriterMatched(listener, matched)
	}
	if events.Data != nil {
		c.onData(listener, data)
	}
	e := create(listener)
	if e > 0 {
		listening.Store(e, events)
	}
	return e
}

// remove deletes an entity that listen made, and waits for its running events.
func remove(e entity) {
	listening.Delete(e)
	c.delete(e)
}
