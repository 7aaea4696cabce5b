package gen

import "github.com/shmctl/shmctl/ddsbridge/rosidl"

// traits is what the generated code needs to know about an element type.
type traits struct {
	// least is the fewest bytes it takes in CDR, padding aside.
	least uint64
	// packedAlign is its alignment if it is the same in memory and in CDR wherever it stands, else 0.
	packedAlign uint64
	hasDefaults bool
}

func (g *generator) elementTraits(t rosidl.Type) traits {
	size := uint64(t.Kind.Size())
	switch {
	case t.Kind == rosidl.Nested:
		return g.messageTraits(t.Message)
	case t.Kind.IsString():
		return traits{least: 4}
	case t.Kind == rosidl.Bool:
		return traits{least: size}
	}
	return traits{least: size, packedAlign: size}
}

func (g *generator) messageTraits(m *rosidl.Message) traits {
	if known, ok := g.traits[m]; ok {
		return known
	}
	var all traits
	packed := m.POD() && len(m.Fields) > 0
	for i, field := range m.Fields {
		element := g.elementTraits(field.Type)
		if i == 0 {
			all.packedAlign = element.packedAlign
		}
		// CDR aligns a struct by its first number and C by its widest.
		packed = packed && element.packedAlign > 0 && element.packedAlign <= all.packedAlign
		all.hasDefaults = all.hasDefaults || len(field.Default) > 0
		if field.Type.Shape == rosidl.Sequence {
			all.least += 4
			continue
		}
		all.least += element.least * max(field.Type.Length, 1)
		all.hasDefaults = all.hasDefaults || element.hasDefaults
	}
	if !packed || all.least != m.CSize() {
		all.packedAlign = 0
	}
	all.least = max(all.least, 1)
	g.traits[m] = all
	return all
}
