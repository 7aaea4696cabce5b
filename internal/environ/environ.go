// Package environ reads and changes lists of KEY=VALUE settings.
package environ

import (
	"maps"
	"slices"
	"strings"
)

// A List is a process's environment. Its methods never change it in place.
type List []string

// Lookup returns the value of key. As in os/exec, the last setting wins.
func (l List) Lookup(key string) (string, bool) {
	for _, setting := range slices.Backward(l) {
		if value, ok := strings.CutPrefix(setting, key+"="); ok {
			return value, true
		}
	}
	return "", false
}

// Get returns the value of key, or nothing.
func (l List) Get(key string) string {
	value, _ := l.Lookup(key)
	return value
}

// Without returns the list with key unset.
func (l List) Without(key string) List {
	return slices.DeleteFunc(slices.Clone(l), func(setting string) bool { return strings.HasPrefix(setting, key+"=") })
}

// With returns the list with key set to value.
func (l List) With(key, value string) List { return append(l.Without(key), key+"="+value) }

// WithAll returns the list with all of values set.
func (l List) WithAll(values map[string]string) List {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		l = l.With(key, values[key])
	}
	return l
}
