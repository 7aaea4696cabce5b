package config

import (
	"encoding"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shmctl/shmctl/config/internal/tomltree"
	"github.com/shmctl/shmctl/internal/finding"
	"github.com/shmctl/shmctl/internal/suggest"
)

type value = tomltree.Value

// maxFindings keeps a file that is wrong throughout quick to refuse.
const maxFindings = 20

// A decoder turns TOML values into the model. Each method that meets a bad value records a finding
// and returns something harmless, so that one run reports every mistake.
type decoder struct {
	system   *System
	findings []finding.Finding

	topics    map[string]*Topic
	processes map[string]*Process
	env       map[string]string
}

func (d *decoder) source(v *value) Source { return Source{position(d.system.File, v.Place), v} }

func (d *decoder) fail(v *value, format string, args ...any) { d.failWithFix(v, "", format, args...) }

func (d *decoder) failWithFix(v *value, fix, format string, args ...any) {
	if !d.givenUp() {
		d.findings = append(d.findings, finding.Finding{
			Rule: RuleManifest, Severity: finding.Error, Position: d.source(v).Position,
			Message: fmt.Sprintf(format, args...), Fix: fix,
		})
	}
}

func (d *decoder) givenUp() bool { return len(d.findings) >= maxFindings }

// unknown reports a word that is none of the choices, with the nearest one or else the fallback.
func (d *decoder) unknown(v *value, what, word string, choices func() []string, fallback string) {
	if d.givenUp() {
		return
	}
	if nearest, ok := suggest.Nearest(word, choices()); ok {
		fallback = fmt.Sprintf("did you mean %q?", nearest)
	}
	d.failWithFix(v, fallback, "unknown %s %q", what, word)
}

func (d *decoder) is(v *value, kind tomltree.Kind) bool {
	if v.Kind != kind {
		d.fail(v, "%s must be %s, not %s", v.Key, kind, describe(v))
	}
	return v.Kind == kind
}

func describe(v *value) string {
	switch v.Kind {
	case tomltree.Table, tomltree.Array:
		return string(v.Kind)
	case tomltree.String:
		return fmt.Sprintf("the string %q", v.Text)
	}
	return v.Text
}

// A table hands out its members by key. It remembers the keys asked for, which are therefore the
// known ones when it is closed.
type table struct {
	*decoder
	value *value
	known []string
}

// table calls read with v, then reports the keys that read did not ask for.
func (d *decoder) table(v *value, what string, read func(*table)) {
	if !d.is(v, tomltree.Table) {
		return
	}
	t := table{decoder: d, value: v, known: make([]string, 0, 32)}
	read(&t)
	for _, member := range v.Items {
		if !slices.Contains(t.known, member.Key) {
			d.unknown(member, "key", member.Key, func() []string { return t.known }, fmt.Sprintf("the keys of %s are %s", what, strings.Join(t.known, ", ")))
		}
	}
}

func (t *table) get(key string) *value {
	t.known = append(t.known, key)
	return t.value.Get(key)
}

// set stores the decoded value of key in target, if the key is there.
func set[T any](t *table, key string, target *T, decode func(*value) T) {
	if v := t.get(key); v != nil {
		*target = decode(v)
	}
}

// each calls read for the elements of the array under key. One value counts as an array of it.
func (t *table) each(key string, read func(*value)) {
	if v := t.get(key); v != nil {
		for _, element := range elements(v) {
			read(element)
		}
	}
}

func elements(v *value) []*value {
	if v.Kind == tomltree.Array {
		return v.Items
	}
	return []*value{v}
}

func (t *table) nested(key string, read func(*table)) {
	if v := t.get(key); v != nil {
		t.table(v, key, read)
	}
}

// require reports whether all the keys are there, and complains about the first that is not.
func (t *table) require(keys ...string) bool {
	for _, key := range keys {
		if t.value.Get(key) == nil {
			t.fail(t.value, "%s needs the key %s", t.value.Key, key)
			return false
		}
	}
	return true
}

// exclusive complains if more than one of the keys is there.
func (t *table) exclusive(keys ...string) {
	var first *value
	for _, member := range t.value.Items {
		switch {
		case !slices.Contains(keys, member.Key):
		case first == nil:
			first = member
		default:
			t.fail(member, "%s and %s exclude each other", first.Key, member.Key)
		}
	}
}

// forbid complains about each of the keys that is there.
func (t *table) forbid(why string, keys ...string) {
	for _, key := range keys {
		if v := t.value.Get(key); v != nil {
			t.fail(v, "%s %s", key, why)
		}
	}
}

func (d *decoder) text(v *value) string {
	if d.is(v, tomltree.String) && strings.ContainsRune(v.Text, 0) {
		d.fail(v, "%s holds a NUL character", v.Key)
	}
	return v.Text
}

func (d *decoder) name(v *value) string {
	if v.Kind == tomltree.String && v.Text == "" {
		d.fail(v, "%s is empty", v.Key)
	}
	return d.text(v)
}

// word reads any scalar as it was written, since 30 and "30" are the same to a program.
func (d *decoder) word(v *value) string {
	if v.Kind == tomltree.Table || v.Kind == tomltree.Array || v.Kind == tomltree.String {
		return d.text(v)
	}
	return v.Text
}

func (d *decoder) words(v *value) []string {
	if v.Kind != tomltree.Array {
		d.failWithFix(v, `no shell splits it: write each word apart, as in ["./camera", "--fps", "30"]`, "%s must be an array, not %s", v.Key, describe(v))
		return nil
	}
	words := make([]string, len(v.Items))
	for i, item := range v.Items {
		words[i] = d.word(item)
	}
	return words
}

func (d *decoder) path(v *value) string {
	path := d.name(v)
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			d.fail(v, "%s: %v", v.Key, err)
		}
		return filepath.Join(home, rest)
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(d.system.Dir, path)
}

func (d *decoder) paths(v *value) []string {
	var paths []string
	for _, element := range elements(v) {
		paths = append(paths, d.path(element))
	}
	return paths
}

func (d *decoder) flag(v *value) bool { return d.is(v, tomltree.Bool) && v.Text == "true" }

// between returns a decoder of whole numbers in a range.
func (d *decoder) between(least, most int) func(*value) int {
	return func(v *value) int {
		if !d.is(v, tomltree.Integer) {
			return least
		}
		n, err := strconv.ParseInt(v.Text, 0, 0)
		if err != nil || int(n) < least || int(n) > most {
			d.fail(v, "%s must be between %d and %d, not %s", v.Key, least, most, v.Text)
			return least
		}
		return int(n)
	}
}

func (d *decoder) count(v *value) int { return d.between(0, maxCount)(v) }

func (d *decoder) size(v *value) uint64 {
	if v.Kind == tomltree.Integer {
		return uint64(d.between(0, maxBytes)(v))
	}
	if v.Kind != tomltree.String {
		d.fail(v, `%s must be a whole number or a string such as "2 MiB", not %s`, v.Key, describe(v))
		return 1
	}
	size, err := ParseSize(v.Text)
	if err == nil && size > maxBytes {
		err = fmt.Errorf("%q is more than %s", v.Text, FormatSize(maxBytes))
	}
	if err != nil {
		d.fail(v, "%s: %v", v.Key, err)
		return 1
	}
	return size
}

func (d *decoder) positiveSize(v *value) uint64 {
	size := d.size(v)
	if size == 0 {
		d.fail(v, "%s must be at least 1 byte", v.Key)
	}
	return size
}

func (d *decoder) duration(v *value) time.Duration {
	duration, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(v.Text, " ", "")))
	if err != nil || duration < 0 {
		d.fail(v, `%s must be a time with a unit, such as "100ms" or "1.5s", not %s`, v.Key, describe(v))
		return 0
	}
	return duration
}

// oneOf returns a decoder of a word in any letter case, with - and _ alike. A boolean reads as on or off.
func oneOf[T ~string](d *decoder, choices ...T) func(*value) T {
	return func(v *value) T {
		word := T(strings.ReplaceAll(strings.ToLower(v.Text), "_", "-"))
		if v.Kind == tomltree.Bool {
			word = map[T]T{"true": "on", "false": "off"}[word]
		}
		if !slices.Contains(choices, word) {
			d.fail(v, "%s must be one of %q, not %s", v.Key, choices, describe(v))
			return choices[0]
		}
		return word
	}
}

func (t *table) policy(key string, target encoding.TextUnmarshaler) {
	if v := t.get(key); v != nil && t.is(v, tomltree.String) {
		if err := target.UnmarshalText([]byte(v.Text)); err != nil {
			t.fail(v, "%s: %v", key, err)
		}
	}
}
