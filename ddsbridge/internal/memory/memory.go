// Package memory views values as bytes and bytes as values. Every type given to it must be free of
// pointers.
package memory

import "unsafe"

// SizeOf returns the size of a T.
func SizeOf[T any]() int {
	var value *T
	return int(unsafe.Sizeof(*value))
}

// Bytes returns the memory of values.
func Bytes[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*SizeOf[T]())
}

// Values returns the whole Ts in data, with no spare capacity. They need not be aligned, which
// x86-64 and aarch64 allow for all but atomic access.
func Values[T any](data []byte) []T {
	count := len(data) / SizeOf[T]()
	if count == 0 {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), count)
}

// Aligned reports whether a T can start where data does.
func Aligned[T any](data []byte) bool {
	var value *T
	return uintptr(unsafe.Pointer(unsafe.SliceData(data)))%unsafe.Alignof(*value) == 0
}

// BytesOf returns the memory of one value.
func BytesOf[T any](value *T) []byte { return Bytes(unsafe.Slice(value, 1)) }
