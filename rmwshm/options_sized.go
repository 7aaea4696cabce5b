package rmwshm

import (
	"github.com/shmctl/shmctl/rmwshm/internal/port"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

// UserHeaderSize is [UserHeader] for a gateway, which learns the size only at run time.
func UserHeaderSize(n int) Option {
	return Option{"UserHeaderSize", []port.Kind{port.Publisher}, func(s *portSettings) error {
		s.shape.UserHeaderSize = uint32(n)
		return within(n, 0, limits.PoolBytes)
	}}
}
