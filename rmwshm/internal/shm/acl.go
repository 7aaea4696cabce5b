package shm

import (
	"encoding/binary"
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// The kernel's form of an access control list: a version, then entries in order of tag and id.
const (
	aclVersion = 2

	tagOwner       = 0x01
	tagOwningGroup = 0x04
	tagGroup       = 0x08
	tagMask        = 0x10
	tagOthers      = 0x20

	mayRead  = 4
	mayWrite = 4 | 2
)

type aclEntry struct {
	Tag, Permissions uint16
	ID               uint32
}

// Grant lets the owner and the writer group write the file, the reader group read it, and nobody else
// open it.
func (f *File) Grant(reader, writer uint32) error {
	if reader == writer && writer == uint32(os.Getegid()) {
		// The mode can say that, even where there are no ACLs.
		return errors.Join(f.file.Chown(-1, int(writer)), f.file.Chmod(0o660))
	}
	groups := []aclEntry{{tagGroup, mayWrite, writer}}
	if readers := (aclEntry{tagGroup, mayRead, reader}); reader < writer {
		groups = []aclEntry{readers, groups[0]}
	} else if reader > writer {
		groups = append(groups, readers)
	}
	entries := append([]aclEntry{{Tag: tagOwner, Permissions: mayWrite}, {Tag: tagOwningGroup}}, groups...)
	entries = append(entries, aclEntry{Tag: tagMask, Permissions: mayWrite}, aclEntry{Tag: tagOthers})
	acl, err := binary.Append(binary.LittleEndian.AppendUint32(nil, aclVersion), binary.LittleEndian, entries)
	if err == nil {
		err = unix.Fsetxattr(int(f.file.Fd()), "system.posix_acl_access", acl, 0)
	}
	if err != nil {
		return &os.PathError{Op: "set the access list of", Path: f.Path, Err: err}
	}
	return nil
}
