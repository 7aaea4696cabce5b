package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shmctl/shmctl/config/rouditoml"
)

// RouDiTOML returns the pools as a file for either daemon's -c flag.
func (p *Plan) RouDiTOML() []byte { return p.roudiTOML("Pools planned by shmctl.") }

func (p *Plan) roudiTOML(header string) []byte {
	return rouditoml.Marshal(p.Segments(), rouditoml.Comments{
		Header: header,
		Pool: func(segment, index int) string {
			first := slices.IndexFunc(p.Pools, func(pool Pool) bool { return pool.Segment == segment })
			return p.Pools[first+index].users(8)
		},
	})
}

// users names what the pool is for, with at most limit topics.
func (p Pool) users(limit int) string {
	names := slices.Clone(p.Topics[:min(limit, len(p.Topics))])
	if rest := len(p.Topics) - len(names); rest > 0 {
		names = append(names, fmt.Sprintf("%d more", rest))
	}
	if p.Builtin {
		names = append(names, "built-in")
	}
	return strings.Join(names, ", ")
}
