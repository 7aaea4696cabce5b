// Package rouditoml reads, judges, repairs and writes the pool configuration of a RouDi daemon.
package rouditoml

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/shmctl/shmctl/config/internal/source"
	"github.com/shmctl/shmctl/internal/finding"
	"github.com/shmctl/shmctl/internal/suggest"
	"github.com/shmctl/shmctl/internal/textfile"
	"github.com/shmctl/shmctl/rmwshm/roudi"
)

// Load reads the file at path for a daemon. It takes what iox-roudi takes, with or without a byte
// order mark.
func Load(path string) ([]roudi.Segment, error) {
	text, err := textfile.Read(path, source.MaxBytes)
	if err != nil {
		return nil, err
	}
	segments, findings := Check(path, text)
	return segments, source.Refusal(findings)
}

// Check judges the bytes of a file as iox-roudi 2.0 would: an error is what it refuses or aborts on,
// and a warning is what it silently misreads. Segments are returned only when there is no error.
func Check(name string, raw []byte) ([]roudi.Segment, []finding.Finding) {
	r := read(name, raw)
	if r.Failed() {
		return nil, r.Findings
	}
	segments := make([]roudi.Segment, len(r.segments))
	for i, s := range r.segments {
		segments[i] = roudi.Segment{Reader: s.reader, Writer: s.writer}
		for _, p := range s.pools {
			segments[i].Pools = append(segments[i].Pools, p.Pool)
		}
	}
	return segments, r.Findings
}

type segment struct {
	table          *node
	reader, writer string
	pools          []pool
	// complete says that every pool has a usable size and count.
	complete bool
}

type pool struct {
	roudi.Pool
	table *node
}

type reader struct {
	source.Report
	file     *source.File
	segments []segment
}

func read(name string, raw []byte) *reader {
	r := &reader{}
	r.file = r.Open(name, raw, "RouDi")
	if at := strings.IndexByte(r.file.Text, '\r'); at >= 0 && !strings.Contains(r.file.Text, "\n") {
		r.Error(r.file.At(at), "roudi-syntax", "lines end with a carriage return alone, so RouDi sees one line", "save the file with LF or CRLF line ends")
		return r
	}
	root, err := parse(r.file.Text)
	if err != nil {
		r.Error(r.file.At(err.offset), "roudi-syntax", err.message, err.fix)
		return r
	}
	r.ignoreOthers(root, "at the top level", "general", "segment")
	r.version(root)
	for _, table := range r.tables(root, "segment", "segment", maxSegments) {
		r.segments = append(r.segments, r.segment(table))
	}
	r.judgeWriters()
	r.Sort()
	return r
}

func (r *reader) at(n *node) source.Place { return r.file.At(n.keyAt) }

func (r *reader) version(root *node) {
	const fix = "start the file with the lines [general] and version = 1"
	general := root.fields["general"]
	if general == nil || general.kind != tableNode {
		r.Error(r.at(root), "roudi-version", "there is no [general] table", fix)
		return
	}
	r.ignoreOthers(general, "in [general]", "version")
	if version := general.fields["version"]; version == nil {
		r.Error(r.at(general), "roudi-version", "[general] has no version", fix)
	} else if version.value != int64(1) {
		r.Error(r.at(version), "roudi-version", "the version is not the integer 1", "write version = 1")
	}
}

// tables returns the array of tables under key, which is written [[header]].
func (r *reader) tables(parent *node, key, header string, limit int) []*node {
	list := parent.fields[key]
	switch {
	case list == nil:
		r.Error(r.at(parent), "roudi-missing", fmt.Sprintf("there is no [[%s]]", header), fmt.Sprintf("add a [[%s]] table", header))
		return nil
	case list.kind != tablesNode:
		r.Error(r.at(list), "roudi-missing", fmt.Sprintf("%s is not a list of tables", header), fmt.Sprintf("start each one with [[%s]], in double brackets", header))
		return nil
	case len(list.items) > limit:
		r.Error(r.at(list.items[limit]), "roudi-limit", fmt.Sprintf("there are %d of [[%s]], and RouDi takes %d", len(list.items), header, limit), "merge some of them")
	}
	return list.items
}

func (r *reader) segment(table *node) segment {
	r.ignoreOthers(table, "on a segment", "reader", "writer", "mempool")
	s := segment{table: table, reader: r.group(table, "reader"), writer: r.group(table, "writer"), complete: true}
	for _, item := range r.tables(table, "mempool", "segment.mempool", maxPools) {
		r.ignoreOthers(item, "on a pool", "size", "count")
		size, sized := r.number(item, "size")
		count, counted := r.number(item, "count")
		if sized && counted {
			s.pools = append(s.pools, pool{roudi.Pool{Size: size, Count: count}, item})
		} else {
			s.complete = false
		}
	}
	r.judgeSegment(s)
	return s
}

func (r *reader) group(table *node, key string) string {
	field := table.fields[key]
	if field == nil {
		return ""
	}
	name, ok := field.value.(string)
	switch {
	case !ok:
		r.Warn(r.at(field), "roudi-ignored", fmt.Sprintf("%s is not a string, so RouDi ignores it and uses its own group", key), "write the group's name in quotes")
	case name == "" && key == "writer":
		r.Error(r.at(field), "roudi-group", "the writer group is empty, and RouDi aborts on a group that does not exist", "name a group, or remove the line to use RouDi's own")
	case name == "":
		r.Warn(r.at(field), "roudi-group", "the reader group is empty, so no group gets read access", "name a group, or remove the line to use RouDi's own")
	}
	return name
}

func (r *reader) number(table *node, key string) (uint32, bool) {
	field := table.fields[key]
	if field == nil {
		r.Error(r.at(table), "roudi-missing", "the pool has no "+key, fmt.Sprintf("add %s = NUMBER, in lower case", key))
		return 0, false
	}
	number, ok := field.value.(int64)
	switch {
	case !ok:
		r.Error(r.at(field), "roudi-value", fmt.Sprintf("%s is not an integer, which RouDi reports as a missing %[1]s", key), "write a whole number with no quotes, point or unit")
	case number < 1 || number > math.MaxUint32:
		r.Error(r.at(field), "roudi-value", fmt.Sprintf("RouDi aborts on a %s of %d", key, number), fmt.Sprintf("use a %s from 1 to %d, or remove the pool", key, uint32(math.MaxUint32)))
	default:
		return uint32(number), true
	}
	return 0, false
}

// homes says where each key that RouDi reads belongs.
var homes = map[string]string{
	"version": "under [general]",
	"reader":  "directly below [[segment]], above the first pool",
	"writer":  "directly below [[segment]], above the first pool",
	"size":    "below a [[segment.mempool]] header",
	"count":   "below a [[segment.mempool]] header",
	"mempool": "into a segment, as [[segment.mempool]]",
}

func (r *reader) ignoreOthers(table *node, where string, known ...string) {
	for _, key := range table.keys {
		if slices.Contains(known, key) {
			continue
		}
		fix := fmt.Sprintf("remove it; the keys read here are %s", strings.Join(known, ", "))
		if home, ok := homes[key]; ok {
			fix = "move it " + home
		} else if nearest, ok := suggest.Nearest(key, known); ok {
			fix = fmt.Sprintf("did you mean %s?", nearest)
		}
		r.Warn(r.at(table.fields[key]), "roudi-ignored", fmt.Sprintf("RouDi ignores %.60q %s", key, where), fix)
	}
}
