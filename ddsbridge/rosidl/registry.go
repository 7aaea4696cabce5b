package rosidl

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/shmctl/shmctl/internal/suggest"
)

// A Registry finds definitions by name, and reads each once, when it is first needed. It is safe for
// concurrent use.
type Registry struct {
	folders  []catalogue
	prefixes []string

	mutex     sync.Mutex
	installed map[string][]catalogue
	parsed    map[string]parseResult
	failures  map[*Message]error
	allNames  func() []string
	related   func() map[string][]string
}

type parseResult struct {
	declared *Interface
	err      error
}

// Open returns a registry that searches folders in order, then AMENT_PREFIX_PATH, then its built-in
// table of the standard packages. A folder can be a source tree, an installed prefix or share folder,
// or hold plain PKG/msg folders.
func Open(folders ...string) (*Registry, error) {
	return OpenPrefixes(filepath.SplitList(os.Getenv("AMENT_PREFIX_PATH")), folders...)
}

// OpenPrefixes is Open with prefixes in place of AMENT_PREFIX_PATH.
func OpenPrefixes(prefixes []string, folders ...string) (*Registry, error) {
	r := &Registry{
		prefixes:  slices.DeleteFunc(slices.Clone(prefixes), func(prefix string) bool { return prefix == "" }),
		installed: map[string][]catalogue{},
		parsed:    map[string]parseResult{},
		failures:  map[*Message]error{},
	}
	r.allNames, r.related = sync.OnceValue(r.listAll), sync.OnceValue(r.indexNames)
	for _, folder := range folders {
		found, err := scanFolder(folder)
		if err != nil {
			return nil, fmt.Errorf("searching for message definitions: %w", err)
		}
		r.folders = append(r.folders, found)
	}
	return r, nil
}

// Names lists every interface that the registry can find, in order.
func (r *Registry) Names() []string { return slices.Clone(r.allNames()) }

// LocalNames lists the interfaces in the folders given to Open, in order.
func (r *Registry) LocalNames() []string { return sortedNames(nil, r.folders) }

func (r *Registry) listAll() []string {
	catalogues := slices.Clone(r.folders)
	for _, prefix := range r.prefixes {
		catalogues = append(catalogues, scanPackage(prefix, "*"))
	}
	return sortedNames(slices.Collect(maps.Keys(standard())), catalogues)
}

func sortedNames(names []string, catalogues []catalogue) []string {
	for _, found := range catalogues {
		names = slices.AppendSeq(names, maps.Keys(found))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Message returns a message, or a part of a service or an action such as
// "std_srvs/srv/SetBool_Request". It takes any spelling that [CanonicalName] does.
func (r *Registry) Message(name string) (*Message, error) {
	name, err := canonicalOrUnknown(name)
	if err != nil {
		return nil, err
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	message, err := r.message(name)
	if err == nil {
		err = r.resolve(message, nil)
	}
	if err != nil {
		return nil, err
	}
	return message, nil
}

// Interface returns a message, a service or an action, given its name or that of one of its parts.
func (r *Registry) Interface(name string) (*Interface, error) {
	name, err := canonicalOrUnknown(name)
	if err != nil {
		return nil, err
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	declared, err := r.load(interfaceOf(name))
	if err != nil {
		return nil, err
	}
	if name != declared.Name {
		if _, err := r.message(name); err != nil {
			return nil, err
		}
	}
	for _, message := range declared.Messages {
		if err := r.resolve(message, nil); err != nil {
			return nil, err
		}
	}
	return declared, nil
}

func canonicalOrUnknown(name string) (string, error) {
	canonical, err := CanonicalName(name)
	if err != nil {
		return "", fmt.Errorf("%w: %w", ErrUnknownType, err)
	}
	return canonical, nil
}

func (r *Registry) message(name string) (*Message, error) {
	declared, err := r.load(interfaceOf(name))
	if err != nil {
		return nil, err
	}
	var names []string
	for _, message := range declared.Messages {
		if message.Name == name {
			return message, nil
		}
		names = append(names, message.Name)
	}
	return nil, fmt.Errorf("%w %s: the messages of %s are %s", ErrUnknownType, name, declared.Name, strings.Join(names, ", "))
}

func (r *Registry) load(name string) (*Interface, error) {
	result, ok := r.parsed[name]
	if !ok {
		var file, text string
		if file, text, result.err = r.read(name); result.err == nil {
			result.declared, result.err = parse(name, file, text)
		}
		r.parsed[name] = result
	}
	return result.declared, result.err
}

func (r *Registry) read(name string) (file, text string, err error) {
	pkg, _, _ := SplitName(name)
	if _, ok := r.installed[pkg]; !ok {
		for _, prefix := range r.prefixes {
			r.installed[pkg] = append(r.installed[pkg], scanPackage(prefix, pkg))
		}
	}
	for _, found := range slices.Concat(r.folders, r.installed[pkg]) {
		if len(found[name]) > 0 {
			return found.read(name)
		}
	}
	if text, ok := standardDefinition(name); ok {
		return "", text, nil
	}
	return "", "", fmt.Errorf("%w %s%s", ErrUnknownType, name, r.hint(name))
}

// hint suggests a near name among those that share the package or the last part.
func (r *Registry) hint(name string) string {
	pkg, _, base := SplitName(name)
	related := r.related()
	for _, known := range related[base] {
		// A bare Header is how ROS 1 wrote it.
		if strings.HasPrefix(known, pkg+"/") || known == "std_msgs/msg/Header" {
			return fmt.Sprintf("; did you mean %q?", known)
		}
	}
	if hint := suggest.Hint(name, slices.Concat(related[pkg], related[base])); hint != "" {
		return hint
	}
	return "; give the folder that defines it as one of the interfaces, or source the workspace that installs it"
}

func (r *Registry) indexNames() map[string][]string {
	index := map[string][]string{}
	for _, name := range r.allNames() {
		pkg, _, base := SplitName(name)
		index[pkg], index[base] = append(index[pkg], name), append(index[base], name)
	}
	return index
}

// resolve links the nested types of m and lays it out. outer lists the messages that lead to m.
func (r *Registry) resolve(m *Message, outer []*Message) error {
	if m.layout.depth > 0 {
		return nil
	}
	if err, ok := r.failures[m]; ok {
		return err
	}
	err := r.link(m, append(outer, m))
	if err == nil {
		err = m.arrange()
	}
	// How deep the search went says nothing about the messages on the way.
	if err != nil && !errors.Is(err, errTooDeep) {
		r.failures[m] = err
	}
	return err
}

var errTooDeep = fmt.Errorf("messages nest more than %d deep", MaxDepth)

func (r *Registry) link(m *Message, chain []*Message) error {
	for i := range m.Fields {
		field := &m.Fields[i]
		if field.Type.Kind != Nested {
			continue
		}
		if len(chain) >= MaxDepth {
			return &Error{field.Position, errTooDeep}
		}
		inner, err := r.message(field.Type.Name)
		if errors.Is(err, ErrUnknownType) {
			return field.Position.errorf("%s", err.Error())
		} else if err != nil {
			return err
		}
		if start := slices.Index(chain, inner); start >= 0 {
			var loop strings.Builder
			for _, message := range chain[start:] {
				loop.WriteString(message.Name + " -> ")
			}
			return field.Position.errorf("a message cannot contain itself: %s%s", loop.String(), inner.Name)
		}
		if err := r.resolve(inner, chain); err != nil {
			return err
		}
		field.Type.Message = inner
	}
	return nil
}
