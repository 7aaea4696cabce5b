package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/shmctl/shmctl/config/cyclone"
	"github.com/shmctl/shmctl/config/rouditoml"
	"github.com/shmctl/shmctl/internal/generated"
)

// The names of the generated files. The two for Cyclone DDS have shared memory on and off.
const (
	RouDiFile        = "roudi.toml"
	SharedMemoryFile = "cyclonedds.xml"
	NetworkFile      = "cyclonedds-network.xml"
)

// Files are the configuration files of a plan.
type Files struct {
	generated.Set
	// Caveat, if set, says which machines cyclonedds.xml suits, or why it cannot keep reliable network
	// traffic flowing.
	Caveat string
}

// Files returns the three files, each saying that it came from origin. Equal plans give equal bytes.
func (p *Plan) Files(origin string) (Files, error) {
	// Its blocks would be taken for the user's own, and would override the new ones or be added again.
	if base, err := generated.Read(p.System.Cyclone.Base); err == nil && generated.Sealed(base) {
		return Files{}, fmt.Errorf("%s was generated, so it cannot be the base: give a file with only your own settings", p.System.Cyclone.Base)
	}
	header := generated.Header("shmctl plan", origin)
	var files Files
	files.Add(RouDiFile, p.roudiTOML(header))
	options := cyclone.FileOptions{Version: cyclone.V010, Header: header, Base: p.System.Cyclone.Base, Interface: p.System.Cyclone.Interface}
	if p.System.Cyclone.Version == "11" {
		options.Version = cyclone.V11
	}
	for _, name := range []string{SharedMemoryFile, NetworkFile} {
		options.SharedMemory = name == SharedMemoryFile
		file, err := cyclone.Generate(options)
		if err != nil {
			return Files{}, err
		}
		if files.Add(name, file.Text); options.SharedMemory {
			files.Caveat = cmp.Or(file.Uncured, file.Note)
		}
	}
	return files, nil
}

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
