package rosidl

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// folder writes files into a new folder.
func folder(t testing.TB, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for name, text := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func open(t testing.TB, folders ...string) *Registry {
	t.Helper()
	registry, err := OpenPrefixes(nil, folders...)
	if err != nil {
		t.Fatal(err)
	}
	return registry
}

func message(t testing.TB, registry *Registry, name string) *Message {
	t.Helper()
	m, err := registry.Message(name)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// describe spells out an interface without its comments and positions.
func describe(t testing.TB, registry *Registry, name string) string {
	t.Helper()
	declared, err := registry.Interface(name)
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, m := range declared.Messages {
		lines = append(lines, m.Name)
		for _, c := range m.Constants {
			lines = append(lines, fmt.Sprintf("%s %s=%s", c.Kind, c.Name, c.Kind.Format(c.Value)))
		}
		for _, f := range m.Fields {
			line := fmt.Sprintf("%s %s", f.Type, f.Name)
			for _, value := range f.Default {
				line += " <" + f.Type.Kind.Format(value) + ">"
			}
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}
