package cyclone

import (
	"net"
	"net/netip"
	"slices"
)

// A link is one address of a network interface that is up.
type link struct {
	name   string
	flags  net.Flags
	prefix netip.Prefix
}

// A machine is the links that Cyclone would find, in its order.
type machine []link

func thisMachine() (machine, error) {
	interfaces, err := net.Interfaces()
	if err != nil {
		return nil, err
	}
	var m machine
	for _, i := range interfaces {
		if i.Flags&net.FlagUp == 0 {
			continue
		}
		addresses, err := i.Addrs()
		if err != nil {
			return nil, err
		}
		for _, address := range addresses {
			if prefix, err := netip.ParsePrefix(address.String()); err == nil {
				m = append(m, link{i.Name, i.Flags, prefix})
			}
		}
	}
	return m, nil
}

func (m machine) family(ipv6 bool) machine {
	return slices.DeleteFunc(slices.Clone(m), func(l link) bool { return l.prefix.Addr().Is6() != ipv6 })
}

// choice returns the interface that Cyclone picks by itself, or nothing if that is loopback.
func (m machine) choice() string {
	best, bestRank := "", 0
	for _, l := range m {
		rank := 1
		switch {
		case l.flags&net.FlagLoopback != 0:
			continue
		case l.flags&net.FlagMulticast != 0:
			rank = 3
		case l.flags&net.FlagPointToPoint == 0:
			rank = 2
		}
		if address := l.prefix.Addr(); address.Is4() || !address.IsLinkLocalUnicast() {
			rank += 3
		}
		if rank > bestRank {
			best, bestRank = l.name, rank
		}
	}
	return best
}

// has reports whether Cyclone would find the interface. A host name is taken to resolve.
func (m machine) has(i Interface) bool {
	address, err := netip.ParseAddr(i.Address)
	return slices.ContainsFunc(m, func(l link) bool {
		return (i.Name == "" || i.Name == l.name) && (err != nil || address == l.prefix.Addr() || address == l.prefix.Masked().Addr())
	})
}

// AbsentInterfaces returns the required interfaces that this machine lacks or has down, and the names
// of those that it has.
func (c *Config) AbsentInterfaces() (absent []Interface, present []string, err error) {
	links, err := thisMachine()
	for _, l := range links {
		present = append(present, l.name)
	}
	absent = slices.DeleteFunc(c.Interfaces(), func(i Interface) bool { return i.Optional || i.Automatic || links.has(i) })
	return absent, slices.Compact(present), err
}
