package shm

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A File is a mapped file in /dev/shm.
type File struct {
	Region
	Path     string
	Writable bool
	// Owner is the user who made the file.
	Owner uint32

	file *os.File
}

// Create replaces whatever is at path with a sparse file of size bytes, which only its owner can open
// until [File.Grant].
func Create(path string, size uint64) (*File, error) {
	if err := os.Remove(path); err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	if err := file.Truncate(int64(size)); err != nil {
		return nil, errors.Join(err, file.Close(), os.Remove(path))
	}
	mapped, err := mapFile(file, true)
	if err != nil {
		return nil, errors.Join(err, os.Remove(path))
	}
	return mapped, nil
}

// Open maps the whole of an existing file. It follows no symbolic link.
func Open(path string, writable bool) (*File, error) {
	mode := os.O_RDONLY
	if writable {
		mode = os.O_RDWR
	}
	file, err := os.OpenFile(path, mode|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	return mapFile(file, writable)
}

func mapFile(file *os.File, writable bool) (*File, error) {
	protection := unix.PROT_READ
	if writable {
		protection |= unix.PROT_WRITE
	}
	var status unix.Stat_t
	var start unsafe.Pointer
	err := unix.Fstat(int(file.Fd()), &status)
	if err == nil {
		start, err = unix.MmapPtr(int(file.Fd()), 0, nil, uintptr(status.Size), protection, unix.MAP_SHARED)
	}
	if err != nil {
		return nil, errors.Join(&os.PathError{Op: "map", Path: file.Name(), Err: err}, file.Close())
	}
	region := unsafe.Slice((*byte)(start), status.Size)
	return &File{Region: region, Path: file.Name(), Writable: writable, Owner: status.Uid, file: file}, nil
}

// Commit reserves memory for a range, so that touching it cannot raise SIGBUS.
func (f *File) Commit(offset, size uint64) error { return f.allocate(0, offset, size) }

// Forget makes a range read as zero and count as untouched, and keeps it committed.
func (f *File) Forget(offset, size uint64) error {
	if err := f.allocate(unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, offset, size); err != nil {
		return err
	}
	return f.Commit(offset, size)
}

func (f *File) allocate(mode uint32, offset, size uint64) error {
	// tmpfs undoes an interrupted call, and Go's own signals interrupt, so work in steps.
	const step = 16 << 20
	for end := offset + size; offset < end; {
		n := min(step, end-offset)
		switch err := unix.Fallocate(int(f.file.Fd()), mode, int64(offset), int64(n)); {
		case err == nil:
			offset += n
		case !errors.Is(err, unix.EINTR):
			return &os.PathError{Op: "reserve memory for", Path: f.Path, Err: err}
		}
	}
	return nil
}

// Touched reports whether any process has read or written the page at offset since it was committed
// or forgotten.
func (f *File) Touched(offset uint64) bool {
	var resident byte
	_, _, errno := unix.Syscall(unix.SYS_MINCORE, uintptr(unsafe.Pointer(&f.Region[offset])), 1, uintptr(unsafe.Pointer(&resident)))
	return errno != 0 || resident&1 != 0
}

// Current reports whether the file has not been removed or replaced.
func (f *File) Current() bool {
	var status unix.Stat_t
	return unix.Fstat(int(f.file.Fd()), &status) == nil && status.Nlink > 0
}

// Close unmaps the file. Nothing may point into it any more.
func (f *File) Close() error {
	return errors.Join(unmap(f.Region), f.file.Close())
}

// Retire lets go of the file while pointers into it may remain: they now lead to private, zeroed
// memory, where a late access harms nobody. The addresses are given back once f is unreachable.
func (f *File) Retire() error {
	_, err := unix.MmapPtr(-1, 0, unsafe.Pointer(&f.Region[0]), uintptr(len(f.Region)), unix.PROT_READ|unix.PROT_WRITE,
		unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_FIXED|unix.MAP_NORESERVE)
	if err != nil {
		err = fmt.Errorf("unmap %s: %w", f.Path, err)
	}
	runtime.AddCleanup(f, func(r Region) { _ = unmap(r) }, f.Region)
	return errors.Join(err, f.file.Close())
}

func unmap(r Region) error { return unix.MunmapPtr(unsafe.Pointer(&r[0]), uintptr(len(r))) }

// Free returns the bytes left in the file system of segments.
func Free() (uint64, error) {
	var status unix.Statfs_t
	if err := unix.Statfs(segmentFolder, &status); err != nil {
		return 0, &os.PathError{Op: "statfs", Path: segmentFolder, Err: err}
	}
	if status.Blocks == 0 { // a tmpfs without a size
		return ^uint64(0), nil
	}
	return status.Bavail * uint64(status.Bsize), nil
}
