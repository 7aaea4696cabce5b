package gen

import (
	"slices"

	"github.com/shmctl/shmctl/ddsbridge/rosidl"
)

const (
	cdrPath     = "github.com/shmctl/shmctl/ddsbridge/cdr"
	bundledPath = "github.com/shmctl/shmctl/ddsbridge/msgs"
)

// bundled lists the packages under bundledPath.
var bundled = []string{
	"action_msgs", "builtin_interfaces", "geometry_msgs", "nav_msgs", "rcl_interfaces", "rmw_dds_common",
	"sensor_msgs", "std_msgs", "std_srvs", "tf2_msgs", "unique_identifier_msgs",
}

// isBundled reports whether the type under bundledPath can stand for m.
func (g *generator) isBundled(m *rosidl.Message) bool {
	if pkg := packageOf(m); g.local[pkg] != nil || !slices.Contains(bundled, pkg) {
		return false
	}
	standard, err := g.builtIn.Message(m.Name)
	return err == nil && slices.EqualFunc(m.Fields, standard.Fields, func(a, b rosidl.Field) bool {
		return a.Name == b.Name && a.Type.String() == b.Type.String() && slices.Equal(a.Default, b.Default) &&
			(a.Type.Kind != rosidl.Nested || g.isBundled(a.Type.Message))
	})
}
