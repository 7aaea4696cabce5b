// Package pattern makes and sums up the bytes that the puppets exchange.
package pattern

import (
	"encoding/binary"
	"fmt"
	"hash/fnv"
)

// Fill writes the pattern of a value.
func Fill(memory []byte, value uint64) {
	var word [8]byte
	for ; len(memory) > 0; value += 0x9E3779B97F4A7C15 {
		binary.LittleEndian.PutUint64(word[:], value)
		memory = memory[copy(memory, word[:]):]
	}
}

// Of returns size bytes of the pattern of a value.
func Of(value uint64, size int) []byte {
	memory := make([]byte, size)
	Fill(memory, value)
	return memory
}

// Digest returns "SIZE:HASH".
func Digest(memory []byte) string {
	hash := fnv.New64a()
	hash.Write(memory)
	return fmt.Sprintf("%d:%d", len(memory), hash.Sum64())
}
