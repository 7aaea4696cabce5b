package topic

import (
	"context"

	"github.com/shmctl/shmctl/ddsbridge"
	"github.com/shmctl/shmctl/ddsbridge/cdr/dynamic"
	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/ddsbridge/rosidl"
)

// EchoOptions say how to print messages.
type EchoOptions struct {
	dynamic.Format
	// JSON prints each whole message on one line.
	JSON bool
	// Times is how many to print, or zero for no end.
	Times int
}

// Echo prints the topic's messages.
func (w *Watch) Echo(ctx context.Context, definition *rosidl.Message, profile qos.Profile, options EchoOptions) error {
	// A mistyped field is reported at once, and not with the first message.
	empty, err := dynamic.New(definition)
	if err == nil {
		_, err = options.format(nil, empty)
	}
	if err != nil {
		return err
	}
	sub, err := ddsbridge.NewDynamicSubscription(w.Node, w.Name, definition, profile)
	if err != nil {
		return err
	}
	var text []byte
	printed := 0
	return receive(ctx, w, sub, func(sample ddsbridge.Sample[dynamic.Message]) (more bool, err error) {
		if text, err = options.format(text[:0], sample.Value()); err == nil {
			_, err = w.Out.Write(text)
		}
		printed++
		return printed != options.Times, err
	})
}

func (o EchoOptions) format(out []byte, m *dynamic.Message) ([]byte, error) {
	if o.JSON {
		line, err := m.MarshalJSON()
		return append(line, '\n'), err
	}
	out, err := m.AppendYAML(out, o.Format)
	return append(out, "---\n"...), err
}
