package cdr_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"reflect"
	"runtime"
	"testing"

	"github.com/shmctl/shmctl/ddsbridge/cdr"
	"github.com/shmctl/shmctl/ddsbridge/cdr/dynamic"
	"github.com/shmctl/shmctl/ddsbridge/rosidl"
)

// eachSpecimen calls check with fillers of many seeds for each type.
func eachSpecimen(t *testing.T, seeds uint64, check func(t *testing.T, like cdr.Message, definition *rosidl.Message, f *filler)) {
	for _, like := range specimens {
		t.Run(like.CDRType().Name, func(t *testing.T) {
			definition := definitionOf(t, like)
			for seed := range seeds {
				if check(t, like, definition, newFiller(seed)); t.Failed() {
					t.Fatalf("with seed %d", seed)
				}
			}
		})
	}
}

func TestCodecsAgreeWithTheReference(t *testing.T) {
	eachSpecimen(t, 100, func(t *testing.T, like cdr.Message, definition *rosidl.Message, f *filler) {
		m := f.make(like, definition)
		want := reference(m, definition, binary.LittleEndian)
		dirty := bytes.Repeat([]byte{0xaa}, len(want)+1)
		if n, err := cdr.Encode(dirty, m); err != nil || !bytes.Equal(dirty[:n], want) || dirty[n] != 0xaa {
			t.Errorf("encoded %x, %v; want %x", dirty, err, want)
		}
		if n, err := cdr.Encode(dirty[:f.IntN(len(want))], m); !errors.Is(err, io.ErrShortBuffer) || n != len(want) {
			t.Errorf("a short buffer gives %d, %v", n, err)
		}
		for _, data := range [][]byte{want, reference(m, definition, binary.BigEndian)} {
			copied, viewed := f.make(like, definition), f.make(like, definition)
			untyped, err := dynamic.New(definition)
			must(t, errors.Join(err, cdr.Unmarshal(data, copied), cdr.View(data, viewed), cdr.Unmarshal(data, untyped)))
			if !reflect.DeepEqual(copied, m) {
				t.Errorf("decoded %+v, want %+v", copied, m)
			}
			if !bytes.Equal(marshal(t, viewed), want) || !bytes.Equal(marshal(t, untyped), want) {
				t.Errorf("%x came back as\n%x when viewed and\n%x when untyped", want, marshal(t, viewed), marshal(t, untyped))
			}
		}
	})
}

func TestSizesAreTrueAndTightBounds(t *testing.T) {
	eachSpecimen(t, 100, func(t *testing.T, like cdr.Message, definition *rosidl.Message, f *filler) {
		random := f.length
		f.length = func(most int) int { return most }
		full := len(marshal(t, f.make(like, definition)))
		size, err := definition.Size(f.bounds)
		must(t, err)
		if empty := len(marshal(t, fresh(like))); size.Min != uint64(empty) || size.Max != uint64(full) {
			t.Errorf("sizes are %d to %d, want %d to %d", size.Min, size.Max, empty, full)
		}
		f.length = func(most int) int { return max(most-random(1), random(most)) }
		for range 10 {
			if n := uint64(len(marshal(t, f.make(like, definition)))); n < size.Min || n > size.Max {
				t.Errorf("a message has %d bytes, outside %d to %d", n, size.Min, size.Max)
			}
		}
	})
}

func TestWhatEchoPrintsCanBePublished(t *testing.T) {
	eachSpecimen(t, 30, func(t *testing.T, like cdr.Message, definition *rosidl.Message, f *filler) {
		want := marshal(t, f.make(like, definition))
		m, err := dynamic.New(definition)
		must(t, errors.Join(err, cdr.Unmarshal(want, m)))
		asYAML, yamlErr := m.AppendYAML(nil, dynamic.Format{})
		asJSON, jsonErr := m.MarshalJSON()
		must(t, errors.Join(yamlErr, jsonErr))
		for _, text := range [][]byte{asYAML, asJSON} {
			m.SetDefaults()
			if err := m.SetYAML(text); err != nil || !bytes.Equal(marshal(t, m), want) {
				t.Errorf("%v: this reads back differently:\n%s", err, text)
			}
		}
	})
}

func TestGeneratedTypesFollowTheirDefinitions(t *testing.T) {
	eachSpecimen(t, 3, func(t *testing.T, like cdr.Message, definition *rosidl.Message, f *filler) {
		m := f.make(like, definition)
		untyped, err := dynamic.New(definition)
		must(t, err)
		if m.SetDefaults(); m.CDRType() != untyped.CDRType() || !bytes.Equal(marshal(t, m), marshal(t, untyped)) {
			t.Errorf("%+v has the defaults %+v", m.CDRType(), m)
		}
		if !definition.POD() {
			return
		}
		value := reflect.ValueOf(m).Elem()
		for i, member := range goFields(value) {
			if offset := uint64(member.UnsafeAddr() - value.UnsafeAddr()); offset != definition.Fields[i].Offset {
				t.Errorf("%s is at %d in Go and %d in C", definition.Fields[i].Name, offset, definition.Fields[i].Offset)
			}
		}
		if uint64(value.Type().Size()) != definition.CSize() {
			t.Errorf("the size is %d in Go and %d in C", value.Type().Size(), definition.CSize())
		}
	})
}

func TestEveryTruncationIsAnError(t *testing.T) {
	eachSpecimen(t, 2, func(t *testing.T, like cdr.Message, definition *rosidl.Message, f *filler) {
		data := marshal(t, f.make(like, definition))
		untyped, err := dynamic.New(definition)
		must(t, err)
		for length := range data {
			for _, m := range []cdr.Message{fresh(like), untyped} {
				if err := cdr.Unmarshal(data[:length], m); !errors.Is(err, cdr.ErrMalformed) {
					t.Fatalf("%d of %d bytes: %v", length, len(data), err)
				}
			}
		}
	})
}

func FuzzDecode(f *testing.F) {
	definitions := make([]*rosidl.Message, len(specimens))
	for i, like := range specimens {
		definitions[i] = definitionOf(f, like)
		for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
			f.Add(uint8(i), reference(newFiller(1).make(like, definitions[i]), definitions[i], order))
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		i := int(which) % len(specimens)
		typed, viewed := fresh(specimens[i]), fresh(specimens[i])
		untyped, err := dynamic.New(definitions[i])
		must(t, err)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		typedErr, viewErr, untypedErr := cdr.Unmarshal(data, typed), cdr.View(data, viewed), cdr.Unmarshal(data, untyped)
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > uint64(64*len(data)+1<<20) {
			t.Errorf("%d bytes made the decoders allocate %d", len(data), allocated)
		}
		if (typedErr == nil) != (viewErr == nil) || (typedErr == nil) != (untypedErr == nil) {
			t.Fatalf("the decoders disagree: %v; %v; %v", typedErr, viewErr, untypedErr)
		}
		_, err = untyped.AppendYAML(nil, dynamic.Format{Truncate: 2})
		must(t, err)
		// A string over its bound can be read but not written.
		if again, err := cdr.Marshal(typed); typedErr == nil && err == nil && !bytes.Equal(again, marshal(t, untyped)) {
			t.Errorf("typed gives %x and untyped %x", again, marshal(t, untyped))
		}
	})
}
