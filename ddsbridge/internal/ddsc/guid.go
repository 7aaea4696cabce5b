package ddsc

import (
	"encoding/binary"
	"encoding/hex"
)

// A GUID identifies a participant, reader or writer. Its bytes are in network order.
type GUID [16]byte

// Participant returns the GUID of the participant that g belongs to.
func (g GUID) Participant() GUID { return g.withEntity(0x1c1) }

func (g GUID) withEntity(id uint32) GUID {
	binary.BigEndian.PutUint32(g[12:], id)
	return g
}

// HostOrder returns g as Cyclone keeps it in memory and in chunks: four words in this machine's order.
func (g GUID) HostOrder() (words [16]byte) {
	for i := 0; i < len(g); i += 4 {
		binary.NativeEndian.PutUint32(words[i:], binary.BigEndian.Uint32(g[i:]))
	}
	return words
}

// String returns the bytes in hexadecimal with dots between them, as ROS prints a GID.
func (g GUID) String() string {
	text := make([]byte, 0, 3*len(g))
	for i := range g {
		text = append(hex.AppendEncode(text, g[i:i+1]), '.')
	}
	return string(text[:len(text)-1])
}

// MarshalText returns the same as String.
func (g GUID) MarshalText() ([]byte, error) { return []byte(g.String()), nil }
