package cyclone

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/shmctl/shmctl/config/internal/source"
)

// maxDomain is the last domain whose ports fit the standard mapping.
const maxDomain = 232

// cannotStart reports what Cyclone reads without complaint and then fails on, on every machine.
func (r *reader) cannotStart(at source.Place, cause, fix string, notes ...source.Note) {
	r.Warn(at, "cyclone-start", "Cyclone reads this and then fails to start: "+cause, fix, notes...)
}

// oldLocator is 16 hexadecimal bytes joined by colons, after an optional transport name.
var oldLocator = sync.OnceValue(func() *regexp.Regexp {
	const bytes = `(?:\s*(?:0[xX])?0*[[:xdigit:]]{1,2}:){15}\s*(?:0[xX])?0*[[:xdigit:]]{1,2}`
	return regexp.MustCompile(`^(?:iceoryx/)?(?:` + bytes + `|\[` + bytes + `\])$`)
})

func (r *reader) judgeStart() {
	top := r.config.top
	r.judgeInterfaces()
	r.judgePorts()
	threads := append([]string{"recv", "tev", "gc", "lease", "dq.builtins", "xmit.user", "dq.user", "debmon", "fsm"}, forVersion(r.version, nil, []string{"recvUC", "recvMC"})...)
	for _, thread := range top.lists["Threads/Thread"] {
		if name := thread.get("@Name"); !slices.Contains(threads, name.text) {
			r.cannotStart(name.at, fmt.Sprintf("version %s has no thread called %.40q", r.version, name.text), "use one of "+strings.Join(threads, ", "))
		}
	}
	const low, initial, high = "Internal/Watermarks/WhcLow", "Internal/Watermarks/WhcHighInit", "Internal/Watermarks/WhcHigh"
	marks := []int64{top.get(low).number, top.get(initial).number, top.get(high).number}
	if top.is(initial, "default") {
		marks[1] = marks[0]
	}
	if !slices.IsSorted(marks) {
		r.cannotStart(top.place(initial, high, low), fmt.Sprintf("WhcLow, WhcHighInit and WhcHigh are %d, %d and %d bytes", marks[0], marks[1], marks[2]), "set all three, in increasing order")
	}
	if top.is("Internal/BuiltinEndpointSet", "minimal") && top.is("Compatibility/ManySocketsMode", "many", "true") {
		r.cannotStart(top.place("Internal/BuiltinEndpointSet"), "the minimal endpoint set does not work with many sockets", "remove it, or remove Compatibility/ManySocketsMode")
	}
	if categories := top.get("Tracing/Category"); r.version == V010 && strings.Contains(strings.ToLower(categories.text), "malformed") {
		r.Warn(categories.at, "cyclone-value", "Cyclone 0.10.5 knows the category malformed, but 0.10.2 refuses it", "remove it if any machine has the older release")
	}
	if at := top.place("SharedMemory/LogLevel", "SharedMemory/Prefix", "SharedMemory/Locator"); at.File != nil && !top.get("SharedMemory/Enable").isSet() {
		r.Warn(at, "cyclone-ignored", "this has no effect, because SharedMemory has no Enable and so stays off", "add <Enable>true</Enable>")
	}
	if r.version == V11 {
		r.judgePlugins()
	} else if r.config.usesIceoryx() {
		r.judgeSharedMemory()
	}
}

func (r *reader) judgeSharedMemory() {
	top := r.config.top
	if locator := top.get("SharedMemory/Locator"); locator.text != "" && !oldLocator().MatchString(locator.text) {
		r.cannotStart(locator.at, "the Locator is not 16 hexadecimal bytes joined by colons", "add ten bytes of :00 to a MAC address, or remove it")
	}
	if !top.is("General/ExternalNetworkMask", "0.0.0.0") {
		r.cannotStart(top.place("General/ExternalNetworkMask"), "ExternalNetworkMask needs a single interface, and shared memory counts as a second", "remove the mask, or turn shared memory off")
	}
	if top.is("Compatibility/ManySocketsMode", "none") {
		r.cannotStart(top.place("Compatibility/ManySocketsMode"), "it crashes on shared memory with ManySocketsMode none", "remove ManySocketsMode")
	}
	if top.is("General/Transport", "none") {
		r.cannotStart(top.place("General/Transport"), "shared memory needs a transport for discovery", "remove Transport, and select the interface lo to stay on this machine")
	}
	if top.is("General/RedundantNetworking", "true") && slices.ContainsFunc(r.config.Interfaces(), func(i Interface) bool { return i.identity() != "" && !i.isLoopback() }) {
		r.Info(top.place("General/RedundantNetworking"), "cyclone-redundant", "beside an interface other than loopback, this sends shared-memory data over UDP as well", "remove it unless you have redundant networks")
	}
	if !r.config.Cured() {
		r.Info(top.place("SharedMemory/Enable"), "cyclone-stall", "with shared memory and one network interface, reliable UDP stalls between processes: node names, and topics whose writer cannot use shared memory, are lost",
			"run under shmctl up, or pass this file to shmctl plan --out DIR --base")
	}
}

func (r *reader) judgeInterfaces() {
	first := map[string]Interface{}
	room := maxInterfaces
	if r.config.usesIceoryx() && r.version == V010 {
		room--
	}
	for _, selected := range r.config.Interfaces() {
		identity := selected.identity()
		other, twice := first[identity]
		switch {
		case selected.Automatic && identity != "":
			r.cannotStart(selected.at, "an interface has both autodetermine and a name or address", "keep one of them")
		case !selected.Automatic && identity == "":
			r.cannotStart(selected.at, "an interface has no name or address", `give it one, or write autodetermine="true"`)
		case twice && !selected.Automatic:
			r.cannotStart(selected.at, fmt.Sprintf("the interface %.60s is selected twice", identity), "remove one; ROS_LOCALHOST_ONLY=1 selects lo by itself", other.at.Note("first selected here"))
		case !selected.Optional:
			if room--; room == -1 && r.version == V010 {
				r.cannotStart(selected.at, fmt.Sprintf("it takes %d interfaces, and shared memory counts as one", maxInterfaces), "select fewer")
			}
		}
		first[identity] = selected
	}
}

func (r *reader) judgePorts() {
	top := r.config.top
	port := func(name string) float64 { return float64(top.get("Discovery/Ports/" + name).number) }
	domain := float64(r.domain)
	if !top.is("Discovery/ExternalDomainId", "default") {
		domain = float64(uint32(top.get("Discovery/ExternalDomainId").number))
	}
	offsets := []float64{port("MulticastMetaOffset"), port("MulticastDataOffset")}
	if !top.is("Discovery/ParticipantIndex", "none", "default") {
		participant := port("ParticipantGain") * float64(top.get("Discovery/ParticipantIndex").number)
		offsets = append(offsets, participant+port("UnicastMetaOffset"), participant+port("UnicastDataOffset"))
	} else if top.is("General/AllowMulticast", "false") {
		return // the system picks every port
	}
	base := port("Base") + port("DomainGain")*domain
	if strings.HasPrefix(r.config.transport(), "udp") && (base+slices.Min(offsets) < 1 || base+slices.Max(offsets) > math.MaxUint16) {
		at := top.place("Discovery/Ports/Base", "Discovery/Ports/DomainGain", "Discovery/ExternalDomainId", "Discovery/ParticipantIndex")
		r.cannotStart(at, fmt.Sprintf("domain %.0f maps to the ports %.0f to %.0f", domain, base+slices.Min(offsets), base+slices.Max(offsets)), "choose a domain and port numbers that stay within 1 to 65535")
	}
}
