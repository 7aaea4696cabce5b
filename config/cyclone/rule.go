package cyclone

import (
	"slices"
	"strings"
	"sync"
)

// A rule is one element or attribute that Cyclone knows.
type rule struct {
	name, alias string
	// path leads from Domain, as in "Internal/SocketReceiveBufferSize/@min".
	path  string
	parts []*rule
	// kind is nil for an element that takes no text.
	kind         valueKind
	defaultValue string
	isAttribute  bool
	isList       bool
	isRequired   bool
	isSecret     bool
	addsUp       bool
	// deprecation, if not empty, says what to do instead.
	deprecation string
	// isMoved marks an old name for the rule at path.
	isMoved bool
	onlyIn  Version
}

func section(names string, parts ...*rule) *rule {
	name, alias, _ := strings.Cut(names, "|")
	return &rule{name: name, alias: alias, parts: parts}
}

func list(names string, parts ...*rule) *rule {
	r := section(names, parts...)
	r.isList = true
	return r
}

func setting(names string, kind valueKind, defaultValue string, attributes ...*rule) *rule {
	r := section(names, attributes...)
	r.kind, r.defaultValue = kind, defaultValue
	return r
}

func attribute(names string, kind valueKind, defaultValue string) *rule {
	r := setting(names, kind, defaultValue)
	r.isAttribute = true
	return r
}

func requiredSetting(name string) *rule { return &rule{name: name, kind: anyText, isRequired: true} }

func requiredAttribute(name string) *rule {
	return &rule{name: name, kind: anyText, isRequired: true, isAttribute: true}
}

func moved(names, path string) *rule {
	r := section(names)
	r.isMoved, r.path = true, path
	return r
}

func (r *rule) only(v Version) *rule { r.onlyIn = v; return r }
func (r *rule) hidden() *rule        { r.isSecret = true; return r }
func (r *rule) accumulates() *rule   { r.addsUp = true; return r }

func (r *rule) deprecatedIf(deprecated bool, instead string) *rule {
	if deprecated {
		r.deprecation = instead
	}
	return r
}

// A grammar is all that one version of Cyclone knows.
type grammar struct {
	// document has the one part root, and root holds domain.
	document, root, domain *rule
	byPath                 map[string]*rule
	// inOrder lists the rules below Domain, without old names.
	inOrder []*rule
}

var grammars = map[Version]func() *grammar{
	V010: sync.OnceValue(func() *grammar { return compile(V010) }),
	V11:  sync.OnceValue(func() *grammar { return compile(V11) }),
}

func compile(v Version) *grammar {
	g := &grammar{document: newGrammar(v)}
	g.root = g.document.parts[0]
	g.domain, _ = g.root.find("Domain", false, false)
	g.byPath = map[string]*rule{"": g.domain}
	var index func(parent *rule)
	index = func(parent *rule) {
		parent.parts = slices.DeleteFunc(parent.parts, func(r *rule) bool { return r.onlyIn != "" && r.onlyIn != v })
		for _, r := range parent.parts {
			if r.isMoved {
				continue
			}
			r.path = r.name
			if r.isAttribute {
				r.path = "@" + r.name
			}
			r.path = strings.TrimPrefix(parent.path+"/"+r.path, "/")
			g.byPath[r.path], g.inOrder = r, append(g.inOrder, r)
			index(r)
		}
	}
	index(g.domain)
	return g
}

// find returns the part called name. With abbreviated, a name may be the longest common beginning of
// just one part; when several tie, they are returned instead.
func (r *rule) find(name string, isAttribute, abbreviated bool) (found *rule, tied []*rule) {
	longest := 0
	for _, part := range r.parts {
		if part.isAttribute != isAttribute {
			continue
		}
		if strings.EqualFold(name, part.name) || strings.EqualFold(name, part.alias) {
			return part, nil
		}
		if !abbreviated || part.deprecation != "" {
			continue
		}
		// A name that has an alias also matches with more letters after it.
		length := len(name)
		if part.alias != "" {
			length = min(length, len(part.name))
		}
		if length < longest || length > len(part.name) || !strings.EqualFold(name[:length], part.name[:length]) {
			continue
		}
		if length > longest {
			longest, tied = length, nil
		}
		tied = append(tied, part)
	}
	if len(tied) == 1 {
		return tied[0], nil
	}
	return nil, tied
}

func names(rules []*rule) []string {
	var names []string
	for _, r := range rules {
		names = append(names, r.name)
	}
	return names
}
