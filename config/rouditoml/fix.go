package rouditoml

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/shmctl/shmctl/config/internal/source"
)

// Fix returns raw with the repairs that cannot change what its author meant, and a line about each.
// It drops a byte order mark, unquotes numbers, rounds sizes up, sorts pools and merges equal ones.
// Comments stay with their pools.
func Fix(raw []byte) (fixed []byte, repairs []string) {
	r := read("", raw)
	if r.file.Text != string(raw) {
		repairs = append(repairs, "removed the byte order mark")
	}
	for _, step := range []func(text string, s segment) ([]source.Edit, []string){unquoteNumbers, alignSizes, orderPools} {
		var edits []source.Edit
		for _, s := range r.segments {
			more, done := step(r.file.Text, s)
			edits, repairs = append(edits, more...), append(repairs, done...)
		}
		if len(edits) > 0 {
			r = read("", []byte(source.Apply(r.file.Text, edits)))
		}
	}
	if len(repairs) > 0 && r.segments == nil && read("", raw).segments != nil {
		return raw, nil // moving the pools separated a table from its parent
	}
	return []byte(r.file.Text), repairs
}

func replace(n *node, number uint64) source.Edit {
	return source.Edit{Start: n.start, End: n.end, Text: strconv.FormatUint(number, 10)}
}

func unquoteNumbers(_ string, s segment) (edits []source.Edit, repairs []string) {
	if s.complete {
		return nil, nil
	}
	for _, table := range s.table.fields["mempool"].items {
		for _, key := range []string{"size", "count"} {
			if field := table.fields[key]; field != nil {
				quoted, _ := field.value.(string)
				if number, err := strconv.ParseUint(quoted, 10, 32); err == nil {
					edits = append(edits, replace(field, number))
					repairs = append(repairs, fmt.Sprintf("took the quotes off the %s %d", key, number))
				}
			}
		}
	}
	return edits, repairs
}

func alignSizes(_ string, s segment) (edits []source.Edit, repairs []string) {
	for _, p := range s.pools {
		if size := aligned(p.Size); size != uint64(p.Size) && size <= maxSize {
			edits = append(edits, replace(p.table.fields["size"], size))
			repairs = append(repairs, fmt.Sprintf("rounded the size %d up to %d", p.Size, size))
		}
	}
	return edits, repairs
}

// orderPools deals the pools' texts, sorted, into the places that the pools have now.
func orderPools(text string, s segment) (edits []source.Edit, repairs []string) {
	if !s.complete {
		return nil, nil
	}
	bySize := func(a, b pool) int { return cmp.Compare(a.Size, b.Size) }
	if !slices.IsSortedFunc(s.pools, bySize) {
		repairs = append(repairs, "sorted the pools by size")
	}
	sorted := slices.SortedStableFunc(slices.Values(s.pools), bySize)
	texts := make([]string, len(sorted))
	for first, next := 0, 0; first < len(sorted); first = next {
		keeper, count := sorted[first], uint64(sorted[first].Count)
		for next = first + 1; next < len(sorted) && sorted[next].Size == keeper.Size && count+uint64(sorted[next].Count) <= math.MaxUint32; next++ {
			count += uint64(sorted[next].Count)
			if table := sorted[next].table; !table.inline {
				texts[next] = commentOut(text[table.start:table.end])
			}
		}
		texts[first] = text[keeper.table.start:keeper.table.end]
		if next > first+1 {
			edit := replace(keeper.table.fields["count"], count)
			texts[first] = text[keeper.table.start:edit.Start] + edit.Text + text[edit.End:keeper.table.end]
			repairs = append(repairs, fmt.Sprintf("merged %d pools of size %d", next-first, keeper.Size))
		}
	}
	if len(repairs) == 0 {
		return nil, nil
	}
	texts = slices.DeleteFunc(texts, func(text string) bool { return text == "" })
	for i, place := range s.pools {
		edit := source.Edit{Start: place.table.start, End: place.table.end}
		if i < len(texts) {
			edit.Text = texts[i]
			if !place.table.inline && !strings.HasSuffix(edit.Text, "\n") {
				edit.Text += "\n"
			}
		} else if rest, found := strings.CutPrefix(strings.TrimLeft(text[edit.End:], " \t\r\n"), ","); found {
			edit.End = len(text) - len(rest)
		}
		edits = append(edits, edit)
	}
	return edits, repairs
}

func commentOut(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		out.WriteString("# merged above: " + line)
	}
	return out.String()
}
