package cyclone

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/shmctl/shmctl/config/cyclone/internal/dialect"
	"github.com/shmctl/shmctl/config/internal/source"
)

// maxDepth is how deep Cyclone lets elements nest, the implied ones of a fragment included.
const maxDepth = 8

// A reader applies files and fragments to a Config, in order.
type reader struct {
	source.Report
	expander
	config  *Config
	grammar *grammar
	version Version
	dir     string
	repairs []repair

	// The item being read.
	text   *source.File
	inline bool

	// The block being read. Each has one bit of 32, as in Cyclone.
	block   uint32
	wrapped bool // the bits have run out and started again
	isFresh bool // nothing has been set in it
	reach   reach
}

// A reach says to which processes a block applies, from the most to the fewest.
type reach int

const (
	everyDomain reach = iota
	oneDomain
	oneDomainUnlessLocalhostOnly
)

func newReader(options Options) *reader {
	env := environment(options.Env)
	version := cmp.Or(options.Version, V010)
	g := grammars[version]()
	r := &reader{
		expander: expander{env: env, domain: domainOf(env)},
		config:   &Config{version: version, grammar: g, top: &scope{grammar: g}},
		grammar:  g, version: version, dir: options.Dir,
	}
	if env[localhostVariable] == "1" && addsLocalhostFragment(env) {
		r.list(&source.File{Name: localhostVariable + "=1", Text: localhostFragment})
	}
	return r
}

func (r *reader) finish() *Config {
	r.judgeCombinations()
	if !r.Failed() {
		r.judgeStart()
	}
	r.Sort()
	r.config.Findings = r.Findings
	return r.config
}

func (r *reader) nextBlock() {
	r.wrapped = r.wrapped || r.block == 1<<31
	r.block = max(r.block<<1, 1)
}

func (r *reader) document(text *source.File, parsed dialect.Document, inline bool) {
	r.text, r.inline, r.isFresh, r.reach = text, inline, true, everyDomain
	if root := parsed.Root; root != nil {
		parent, depth := r.grammar.document, 1
		if inline && !strings.EqualFold(root.Name, "CycloneDDS") {
			r.nextBlock()
			if parent, depth = r.grammar.root, 2; !strings.EqualFold(root.Name, "Domain") {
				parent, depth = r.grammar.domain, 3
			}
		}
		r.judgeDepth(root, depth)
		r.element(root, parent, r.config.top)
	}
	if err := parsed.Err; err != nil {
		r.Error(text.At(err.Offset), "cyclone-syntax", err.Message, err.Fix)
	}
}

func (r *reader) judgeDepth(e *dialect.Element, depth int) {
	if depth > maxDepth {
		r.Error(r.text.At(e.Start), "cyclone-syntax", fmt.Sprintf("elements are nested more than %d deep", maxDepth), "close the elements that should have ended")
		return
	}
	for _, child := range e.Children {
		r.judgeDepth(child, depth+1)
	}
}

// element applies e and reports whether it limits its parent to another domain.
func (r *reader) element(e *dialect.Element, parent *rule, in *scope) (skipParent bool) {
	at := r.text.At(e.Start)
	known := r.resolve(parent, e.Name, false, at, e)
	switch {
	case known == nil:
		return false
	case known == r.grammar.root, known == r.grammar.domain:
		if known == r.grammar.root || !r.isFresh {
			r.nextBlock()
		}
		r.isFresh, r.reach = true, everyDomain
	case known.isList:
		item := &scope{grammar: r.grammar, prefix: known.path + "/", at: at}
		if in.lists == nil {
			in.lists = map[string][]*scope{}
		}
		in.lists[known.path] = append(in.lists[known.path], item)
		if in = item; e.End != 0 {
			defer r.requireParts(known, item)
		}
	}
	for _, a := range e.Attributes {
		at := r.text.At(a.Offset)
		if part := r.resolve(known, a.Name, true, at, nil); part != nil && r.set(part, in, at, a.Value) {
			return false
		}
	}
	for _, child := range e.Children {
		if r.element(child, known, in) {
			return false
		}
	}
	if e.Text.Text == "" {
		r.judgeEmpty(e, known)
		return false
	}
	if known.kind == nil {
		if e.End != 0 { // otherwise the syntax error says it better
			r.Error(r.text.At(e.Text.Start), "cyclone-value", fmt.Sprintf("%s takes no text of its own", known.name), partsAdvice(known))
		}
		return false
	}
	if e.Unclosed && strings.Contains(e.Text.Text, ",") && known.kind("?").expected == "" {
		r.Warn(r.text.At(e.Text.Start), "cyclone-misread", fmt.Sprintf("the comma does not end the item: it becomes part of %s", known.name), "close the element with </> before the comma")
	}
	return r.set(known, in, at, e.Text)
}

// resolve returns the rule for a name in parent, or reports that there is none.
func (r *reader) resolve(parent *rule, name string, isAttribute bool, at source.Place, e *dialect.Element) *rule {
	found, tied := parent.find(name, isAttribute, r.inline)
	switch {
	case tied != nil:
		r.Error(at, "cyclone-unknown", fmt.Sprintf("%.40s is short for more than one name", name), "write one of "+strings.Join(names(tied), ", "))
	case found == nil:
		r.unknown(parent, name, isAttribute, at, e)
	case found.isMoved:
		r.Info(at, "cyclone-deprecated", fmt.Sprintf("%s has moved, and Cyclone warns about it at every start", found.name), "write it as "+strings.TrimSuffix("Domain/"+found.path, "/"))
		return r.grammar.byPath[found.path]
	case found.deprecation != "":
		r.Info(at, "cyclone-deprecated", fmt.Sprintf("%s is deprecated, and Cyclone warns about it at every start", found.name), found.deprecation)
	case strings.EqualFold(name, found.alias):
		r.Info(at, "cyclone-deprecated", fmt.Sprintf("%s is an old name, and Cyclone warns about it at every start", found.alias), "write "+found.name)
	}
	return found
}

func (r *reader) requireParts(parent *rule, item *scope) {
	for _, part := range parent.parts {
		if part.isRequired && item.values[part] == nil {
			r.Error(item.at, "cyclone-missing", fmt.Sprintf("%s is required here", strings.TrimPrefix(part.path, item.prefix)), "add it, or remove the whole element")
		}
		r.requireParts(part, item)
	}
}

func (r *reader) judgeEmpty(e *dialect.Element, known *rule) {
	if e.Children != nil || e.Attributes != nil || e.End == 0 {
		return
	}
	at := r.text.At(e.Start)
	if known.path == "SharedMemory" {
		r.Warn(at, "cyclone-empty", "an empty SharedMemory does not turn shared memory on", "put <Enable>true</Enable> in it")
	} else if known.defaultValue != "" {
		r.Warn(at, "cyclone-empty", fmt.Sprintf("an empty %s counts as not set; the default is %s", known.name, known.defaultValue), "give it a value, or remove it")
	}
}

// set gives a setting its value, and reports whether that limits the block to another domain.
func (r *reader) set(setting *rule, in *scope, at source.Place, written dialect.Value) (skipBlock bool) {
	text, read, ok := r.read(setting, at, written)
	wasFresh := r.isFresh
	r.isFresh = false
	if setting.path == "@Id" {
		return ok && r.chooseDomain(uint32(read.number), wasFresh, at, written)
	}
	if in.values == nil {
		in.values = map[*rule]*value{}
	}
	old := cmp.Or(in.values[setting], &value{})
	if old.taken && r.block <= old.blocks {
		where := "in one Domain block"
		if r.wrapped {
			where = "and past 32 blocks Cyclone no longer lets a later one win"
		}
		r.Error(at, "cyclone-repeated", fmt.Sprintf("%s is set twice %s", setting.name, where), "remove one of the two", old.at.Note("first set here"))
		return false
	}
	if old.taken {
		// Overriding an element frees its attributes to be set again as well.
		for _, part := range setting.parts {
			if v := in.values[part]; v != nil {
				v.taken = false
			}
		}
	}
	if setting.addsUp && old.isSet() {
		if text = old.text + "," + text; len(text) > maxAccumulated {
			text = old.text
		}
	} else if ok && old.isSet() && setting.path != "" && !strings.EqualFold(text, old.text) {
		r.judgeOverride(setting, old, at)
	}
	in.values[setting] = &value{text: text, number: read.number, at: at, blocks: old.blocks | r.block, taken: true, reach: r.reach}
	return false
}

// maxAccumulated bounds the text that is shown for a setting whose values add up.
const maxAccumulated = 1024

func (r *reader) judgeOverride(setting *rule, old *value, at source.Place) {
	switch note := old.at.Note("the value that is lost"); {
	case r.reach > old.reach:
		// An exception after the general rule.
	case r.inline || old.at.File != at.File:
		r.Info(at, "cyclone-override", fmt.Sprintf("this overrides the %s of an earlier item", setting.name), "if that is not meant, remove one of the two", note)
	default:
		r.Warn(at, "cyclone-override", fmt.Sprintf("this silently overrides the %s of an earlier block: order decides, not the domain id", setting.name), "remove one of the two, or put the block that should win last", note)
	}
}

func (r *reader) chooseDomain(id uint32, first bool, at source.Place, written dialect.Value) (skipBlock bool) {
	if id == anyDomain {
		return false
	}
	followsProcess := strings.Contains(written.Text, "${"+domainVariable) || strings.Contains(written.Text, "${CYCLONEDDS_DOMAIN_ID")
	if !followsProcess && id <= maxDomain && !slices.Contains(r.config.domains, id) {
		r.config.domains = append(r.config.domains, id)
	}
	if r.reach = oneDomain; strings.HasPrefix(written.Text, unlessLocalhostOnly) {
		r.reach = oneDomainUnlessLocalhostOnly
	}
	switch {
	case id == r.domain:
		return false
	case !first:
		r.Error(at, "cyclone-domain", fmt.Sprintf("the id %d comes after something that was already applied to domain %d", id, r.domain), fmt.Sprintf(`write it once, as <Domain Id="%d">`, id))
		return false
	case r.reach == oneDomain:
		r.Warn(at, "cyclone-domain", fmt.Sprintf("this block is for domain %d, so in domain %d Cyclone skips it silently and unread", id, r.domain),
			fmt.Sprintf(`write Id="any" to apply it everywhere, or judge it with %s=%d`, domainVariable, id))
	}
	r.isFresh = true
	return true
}
