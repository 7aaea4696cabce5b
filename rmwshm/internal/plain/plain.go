// Package plain views shared bytes as Go values, for types that mean the same in every process.
package plain

import (
	"fmt"
	"reflect"
	"sync"
	"unsafe"
)

var verdicts sync.Map // reflect.Type to error

// Check reports the first part of T that refers to memory outside it.
func Check[T any]() error {
	t := reflect.TypeFor[T]()
	verdict, known := verdicts.Load(t)
	if !known {
		verdict, _ = verdicts.LoadOrStore(t, check(t, t.String()))
	}
	err, _ := verdict.(error)
	return err
}

func check(t reflect.Type, path string) error {
	switch t.Kind() {
	case reflect.Array:
		return check(t.Elem(), path+"[]")
	case reflect.Struct:
		for field := range t.Fields() {
			if err := check(field.Type, path+"."+field.Name); err != nil {
				return err
			}
		}
	case reflect.Pointer, reflect.UnsafePointer, reflect.Slice, reflect.String, reflect.Map, reflect.Chan, reflect.Func, reflect.Interface:
		return fmt.Errorf("%s is a %s, which means nothing in another process; use numbers, arrays and structs", path, t.Kind())
	}
	return nil
}

// Fits reports whether bytes are long enough and aligned for a T.
func Fits[T any](bytes []byte) bool {
	var t *T
	return uintptr(len(bytes)) >= unsafe.Sizeof(*t) && Aligned(bytes, int(unsafe.Alignof(*t)))
}

// Aligned reports whether bytes start at a multiple of alignment, a power of two.
func Aligned(bytes []byte, alignment int) bool {
	return uintptr(unsafe.Pointer(unsafe.SliceData(bytes)))&uintptr(alignment-1) == 0
}

// View returns bytes as a T that has passed Check, or nil if they do not fit.
func View[T any](bytes []byte) *T {
	if !Fits[T](bytes) {
		return nil
	}
	return (*T)(unsafe.Pointer(unsafe.SliceData(bytes)))
}

// Shape returns the size and alignment of T.
func Shape[T any]() (size, alignment int) {
	var t *T
	return int(unsafe.Sizeof(*t)), int(unsafe.Alignof(*t))
}

// Bytes returns the memory of a T that has passed Check.
func Bytes[T any](value *T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(value)), unsafe.Sizeof(*value))
}
