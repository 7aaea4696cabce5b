// Package cyclone judges the configuration of Cyclone DDS as Cyclone itself would, and writes
// configuration that turns shared memory on or off over a user's own.
package cyclone

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/shmctl/shmctl/config/internal/source"
	"github.com/shmctl/shmctl/internal/finding"
)

// A Version is a series of Cyclone DDS releases. The zero Version means V010.
type Version string

// The versions whose grammar is known.
const (
	V010 Version = "0.10"
	V11  Version = "11"
)

// Options describe the process that reads a configuration.
type Options struct {
	// Env is its environment as KEY=VALUE, where a later entry wins. It supplies ${VARIABLE}, the
	// domain (ROS_DOMAIN_ID, else 0) and ROS_LOCALHOST_ONLY.
	Env []string
	// Dir is its working folder. Empty means ours.
	Dir     string
	Version Version
}

// A Config is what Cyclone makes of its configuration.
type Config struct {
	// Findings has an error for what Cyclone refuses to read, and a warning for what it silently
	// misreads or reads but cannot start with.
	Findings []finding.Finding
	// Files lists the paths that the configuration names, as they can be opened from our folder.
	Files []string

	version Version
	grammar *grammar
	top     *scope
	// domains lists the fixed ids that blocks are limited to, skipped ones included.
	domains []uint32
	// openTags is the number of elements that the last inline fragment leaves open.
	openTags int
}

// CheckURI judges a value of CYCLONEDDS_URI and the files that it names.
func CheckURI(uri string, options Options) *Config {
	r := newReader(options)
	r.list(&source.File{Name: uriVariable, Text: uri})
	return r.finish()
}

// CheckText judges the contents of a file as the only item of CYCLONEDDS_URI.
func CheckText(name string, raw []byte, options Options) *Config {
	r := newReader(options)
	r.fileText(name, raw)
	return r.finish()
}

// Accepted reports whether Cyclone reads the configuration without an error.
func (c *Config) Accepted() bool { return !finding.Any(c.Findings, finding.Error) }

// SharedMemory reports whether the configuration is accepted and turns on iceoryx.
func (c *Config) SharedMemory() bool { return c.Accepted() && c.usesIceoryx() }

func (c *Config) usesIceoryx() bool {
	return c.top.is("SharedMemory/Enable", "true") || slices.ContainsFunc(c.top.lists[pluginPath], isIceoryxPlugin)
}

func isIceoryxPlugin(plugin *scope) bool { return plugin.is("@type", "iox", "iox2") }

// A Setting is one value in effect.
type Setting struct {
	// Name is the path below Domain, such as "Discovery/Peers/Peer[2]/@Address".
	Name  string `json:"name"`
	Value string `json:"value"`
	// Origin is where the value was set, or nil for a default.
	Origin *finding.Position `json:"origin"`
	// Number is the value of an integer, a size in bytes or a time in nanoseconds.
	Number int64 `json:"-"`
}

// Settings returns every setting, defaults included, in the order of Cyclone's manual. The values of
// passwords and private keys are withheld.
func (c *Config) Settings() []Setting {
	var settings []Setting
	var walk func(parent *rule, in *scope, prefix string)
	walk = func(parent *rule, in *scope, prefix string) {
		for _, r := range parent.parts {
			name := prefix + r.path[strings.LastIndexByte(r.path, '/')+1:]
			if r.isMoved || r.path == "@Id" {
				continue
			}
			if r.isList {
				for i, item := range in.lists[r.path] {
					walk(r, item, fmt.Sprintf("%s[%d]/", name, i+1))
				}
				continue
			}
			if r.kind != nil {
				settings = append(settings, in.valueOf(r).setting(name, r.isSecret))
			}
			walk(r, in, name+"/")
		}
	}
	walk(c.grammar.domain, c.top, "")
	return settings
}

// A scope holds the values of the whole configuration, or of one item of a list.
type scope struct {
	grammar *grammar
	// prefix is the path of the list, with a slash, or empty.
	prefix string
	at     source.Place
	values map[*rule]*value
	lists  map[string][]*scope
}

type value struct {
	text   string
	number int64
	// at is nowhere for a default.
	at source.Place
	// blocks has a bit for each block that set the value. Cyclone lets a block override it only when
	// that block's bit is greater than all of them together.
	blocks uint32
	// taken says that the value cannot be set again in the same block.
	taken bool
	reach reach
}

func (v value) isSet() bool { return v.at.File != nil }

func (v value) setting(name string, secret bool) Setting {
	s := Setting{Name: name, Value: v.text, Number: v.number}
	if v.isSet() {
		s.Origin = new(v.at.Line())
		if secret {
			s.Value = "(withheld)"
		}
	}
	return s
}

func (s *scope) valueOf(r *rule) value {
	if v := s.values[r]; v != nil && v.isSet() {
		return *v
	}
	return value{text: r.defaultValue, number: r.kind(r.defaultValue).number}
}

// get returns the value at a path below the scope, or its default.
func (s *scope) get(path string) value { return s.valueOf(s.grammar.byPath[s.prefix+path]) }

func (s *scope) is(path string, words ...string) bool { return containsFold(words, s.get(path).text) }

// place returns where the first of paths that is set was set.
func (s *scope) place(paths ...string) source.Place {
	at := source.Place{}
	for _, path := range paths {
		at = cmp.Or(at, s.get(path).at)
	}
	return cmp.Or(at, s.at)
}

func environment(entries []string) map[string]string {
	env := make(map[string]string, len(entries))
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	return env
}

func domainOf(env map[string]string) uint32 {
	id, _ := strconv.ParseUint(strings.TrimSpace(env[domainVariable]), 10, 32)
	return uint32(id)
}
