package roudi

import (
	"fmt"
	"os"
	"os/user"
	"slices"
	"strconv"

	"github.com/shmctl/shmctl/rmwshm/internal/pool"
)

type group struct {
	name string
	id   uint32
}

// lookUpGroup finds a group by name, or the daemon's own for "".
func lookUpGroup(name string) (group, error) {
	own := strconv.Itoa(os.Getegid())
	found, err := user.LookupGroup(name)
	if name == "" || err != nil && name == own {
		if found, err = user.LookupGroupId(own); err != nil {
			// Containers often run under an id without a name. Go clients need none.
			found, err = &user.Group{Name: own, Gid: own}, nil
		}
	}
	if err != nil {
		return group{}, fmt.Errorf("the group %q of a segment does not exist; create it or change the configuration", name)
	}
	id, err := strconv.ParseUint(found.Gid, 10, 32)
	return group{found.Name, uint32(id)}, err
}

// writableSegment returns the segment that a user's publishers loan from, or nil. Stock clients map
// segments by the user database, not by the process's groups, so that decides; the files' access lists
// are what enforces it.
func writableSegment(segments []*pool.Segment, uid, kernelGID uint32) *pool.Segment {
	groups := []string{strconv.Itoa(int(kernelGID))}
	if account, err := user.LookupId(strconv.Itoa(int(uid))); err == nil {
		listed, _ := account.GroupIds() // without them the primary group still counts
		groups = slices.Concat([]string{account.Gid}, listed, groups)
	}
	for _, gid := range groups {
		for _, segment := range segments {
			if strconv.Itoa(int(segment.Writer)) == gid {
				return segment
			}
		}
	}
	return nil
}
