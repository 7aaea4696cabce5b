package shm

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/shmctl/shmctl/rmwshm/limits"
)

const (
	segmentFolder = "/dev/shm"
	socketFolder  = "/tmp"

	// DaemonName is the runtime name of RouDi.
	DaemonName = "roudi"
	// DomainVariable names the domain when a program does not.
	DomainVariable = "SHMCTL_DOMAIN"

	uniqueLockName = "iox-unique-roudi"
	// No iceoryx name holds an @, so a domain's files never meet stock ones.
	domainSeparator = "@"
	domainLength    = 32
	socketPathLimit = 107
)

// ErrName is wrapped by every complaint about a name.
var ErrName = errors.New("invalid name")

// A Domain names the files of one daemon and its clients. The empty domain is iceoryx's own.
type Domain string

// ChooseDomain checks name, taking it from the environment if it is empty.
func ChooseDomain(name string) (Domain, error) {
	if name == "" {
		name = os.Getenv(DomainVariable)
	}
	if name == "" {
		return "", nil
	}
	return Domain(name), checkFileName("domain", name, domainLength)
}

func (d Domain) path(folder, name string) string {
	if d != "" {
		name = string(d) + domainSeparator + name
	}
	return folder + "/" + name
}

// Socket returns the path of a runtime's socket.
func (d Domain) Socket(runtime string) string { return d.path(socketFolder, runtime) }

// Lock returns the path of the file whose lock reserves a runtime's name.
func (d Domain) Lock(runtime string) string { return d.Socket(runtime) + ".lock" }

// DaemonLock returns the path of the file whose lock reserves the segments.
func (d Domain) DaemonLock() string { return d.Lock(uniqueLockName) }

// Management returns the path of the management segment.
func (d Domain) Management() string { return d.Segment("iceoryx_mgmt") }

// Segment returns the path of a payload segment.
func (d Domain) Segment(name string) string {
	return d.path(segmentFolder, strings.ReplaceAll(name, "/", "_"))
}

// CheckRuntime reports why a client cannot have this name.
func (d Domain) CheckRuntime(name string) error {
	if name == DaemonName || name == uniqueLockName {
		return fmt.Errorf("%w: %q is the daemon's; choose another runtime name", ErrName, name)
	}
	return checkFileName("runtime name", name, min(limits.NameLength, socketPathLimit-len(d.Socket(""))))
}

func checkFileName(what, name string, limit int) error {
	if err := CheckText(what, name, limit); err != nil {
		return err
	}
	if !fileName.MatchString(name) {
		return fmt.Errorf("%w: the %s %q must be letters, digits and any of _-.: and not end in a dot", ErrName, what, name)
	}
	return nil
}

// fileName is what cxx::isValidFileName allows. iox-roudi cannot answer a runtime with any other name.
var fileName = regexp.MustCompile(`^[\w.:-]*[\w:-]$`)

// CheckText reports why text cannot travel in a message to the daemon, which escapes nothing.
func CheckText(what, text string, limit int) error {
	if len(text) > limit {
		return fmt.Errorf("%w: the %s %.40q... has %d bytes; shorten it to %d", ErrName, what, text, len(text), limit)
	}
	if i := strings.IndexAny(text, ",\x00"); i >= 0 {
		return fmt.Errorf("%w: the %s %q holds %q, which iceoryx cannot carry; remove it", ErrName, what, text, text[i])
	}
	return nil
}
