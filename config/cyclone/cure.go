package cyclone

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/beevik/etree"
)

// With shared memory on, Cyclone 0.10 gives each endpoint an iceoryx address beside its UDP ones. A
// peer keeps them in a balanced tree and sends heartbeats, acknowledgements and retransmissions to
// the one at the root (nn_xmsg_setdstPRD, nn_xmsg_setdstPWR). The iceoryx address is inserted first
// and nothing is ever sent to it, so with one UDP address reliable UDP stalls. There are two ways out:
//
//   - RedundantNetworking makes peers send to every address. That is always correct, but beside any
//     interface other than loopback the data goes over UDP as well (wras_calc_cover).
//   - With a second UDP address the tree rotates. The iceoryx address sorts last, so it leaves the root
//     for good. Loopback is the one second interface that puts nothing on a wire.
//
// So redundancy is the baseline, and a second interface replaces it where one can be added.

// Cured reports whether the configuration by itself keeps reliable UDP flowing beside shared memory,
// on a machine that has the interfaces it selects.
func (c *Config) Cured() bool {
	return c.version == V11 || !c.usesIceoryx() || c.top.is("General/RedundantNetworking", "true") ||
		len(c.Interfaces()) >= 2 && c.top.is("Compatibility/ManySocketsMode", "single", "false")
}

// A cure is what the configuration of one domain needs.
type cure struct {
	redundant bool
	// add lists the attributes of each NetworkInterface to select.
	add [][]etree.Attr
	// replacesOld says that add includes what NetworkInterfaceAddress selected.
	replacesOld bool
	// baseline says that redundancy must be on when add does not apply.
	baseline bool
	// obstacle says why data cannot be kept off UDP, or why Cyclone cannot start.
	obstacle string
}

// A site is what is known of the machine on which a configuration will be used.
type site struct {
	// links is nil for a file, which should not depend on them.
	links machine
	// network selects the interface to use when the user has selected none. It is nil with no network.
	network func(ipv6 bool) []etree.Attr
}

func attrs(pairs ...string) (list []etree.Attr) {
	for pair := range slices.Chunk(pairs, 2) {
		list = append(list, etree.Attr{Key: pair[0], Value: pair[1]})
	}
	return list
}

// loopback selects lo behind all others. Cyclone sends to Peers through its first interface and
// decides about multicast by it, and one interface without multicast turns it off for all. Linux
// does multicast on lo although it does not say so.
func loopback(others []Interface) []etree.Attr {
	var lowest int32
	for _, other := range others {
		lowest = min(lowest, other.priority)
	}
	return attrs("name", "lo", "priority", strconv.Itoa(int(max(lowest, math.MinInt32+1)-1)), "multicast", "true")
}

func (s site) cure(c *Config) cure {
	fallback := func(format string, args ...any) cure {
		return cure{redundant: true, obstacle: fmt.Sprintf(format, args...)}
	}
	transport := c.transport()
	network := s.network(transport == "udp6")
	selected := c.Interfaces()
	var networks, certain int
	var hasLoopback bool
	for _, i := range selected {
		switch {
		case i.Optional && !i.Automatic && s.links != nil && !s.links.family(transport == "udp6").has(i):
			continue
		case i.isLoopback() || i.Automatic && network == nil:
			hasLoopback = true
		default:
			networks++
		}
		if !i.Optional || s.links != nil {
			certain++
		}
	}
	switch {
	case certain >= maxInterfaces:
		return fallback("the configuration selects %d interfaces, and Cyclone cannot start with shared memory beside more than %d", certain, maxInterfaces-1)
	case !c.top.is("General/ExternalNetworkMask", "0.0.0.0"):
		return fallback("Cyclone cannot start with both ExternalNetworkMask and shared memory")
	case transport != "udp" && transport != "udp6":
		return fallback("the transport is %s, and reliable delivery beside shared memory is mended only for UDP", transport)
	case c.top.is("Compatibility/ManySocketsMode", "none"):
		return fallback("Cyclone cannot start with both ManySocketsMode none and shared memory")
	case c.top.is("General/RedundantNetworking", "true"), networks == 0 && (selected != nil || network == nil):
		return cure{redundant: true}
	case c.top.is("Compatibility/ManySocketsMode", "many", "true"):
		return fallback("with ManySocketsMode many, an endpoint has only one UDP address, so reliable topics work beside shared memory only if all data goes over UDP too")
	case certain >= 2 || hasLoopback:
		return cure{}
	case transport == "udp6" && !c.top.is("General/AllowMulticast", "false"):
		return fallback("loopback cannot be added as a second interface: it carries no IPv6 multicast, and AllowMulticast is not false")
	case selected == nil:
		return cure{baseline: true, add: [][]etree.Attr{network, loopback(nil)}}
	case networks >= maxInterfaces-1:
		return fallback("the configuration selects %d optional interfaces, which leaves no room for loopback beside shared memory", networks)
	case c.usesOldInterfaceNotation():
		only := selected[0]
		converted := attrs("name", only.Name, "address", only.Address, "prefer_multicast", c.top.get("General/PreferMulticast").text)
		converted = slices.DeleteFunc(converted, func(a etree.Attr) bool { return a.Value == "" || a.Value == "false" })
		return cure{replacesOld: true, add: [][]etree.Attr{converted, loopback(nil)}}
	}
	return cure{add: [][]etree.Attr{loopback(selected)}}
}
