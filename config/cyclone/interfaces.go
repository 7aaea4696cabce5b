package cyclone

import (
	"cmp"
	"strings"

	"github.com/shmctl/shmctl/config/internal/source"
	"github.com/shmctl/shmctl/internal/finding"
)

const (
	interfacePath    = "General/Interfaces/NetworkInterface"
	oldInterfacePath = "General/NetworkInterfaceAddress"
	// maxInterfaces is how many interfaces Cyclone uses at most. Shared memory counts as one.
	maxInterfaces = 4
)

// An Interface is a network interface that a configuration selects.
type Interface struct {
	// Name and Address identify it. An IPv4 address may be that of its network.
	Name, Address string
	// Automatic leaves the choice to Cyclone.
	Automatic bool
	// Optional lets Cyclone start without it.
	Optional bool
	// Position is where it is selected.
	Position finding.Position

	priority int32
	at       source.Place
}

// Interfaces returns the selected interfaces, in either notation. With none, Cyclone picks one.
func (c *Config) Interfaces() []Interface {
	var selected []Interface
	for _, item := range c.top.lists[interfacePath] {
		selected = append(selected, Interface{
			Name: item.get("@name").text, Address: item.get("@address").text,
			Automatic: item.is("@autodetermine", "true"), Optional: item.is("@presence_required", "false"),
			Position: item.at.Line(), priority: int32(item.get("@priority").number), at: item.at,
		})
	}
	if !c.usesOldInterfaceNotation() {
		return selected
	}
	old := c.top.get(oldInterfacePath)
	seen := map[string]bool{}
	for word := range strings.SplitSeq(old.text, ",") {
		next := Interface{Name: word, Position: old.at.Line(), at: old.at}
		if word != "" && strings.IndexByte(":0123456789", word[0]) >= 0 {
			next.Name, next.Address = "", word
		}
		// Cyclone takes a name after an address, or an address after a name, for a repetition.
		sameForm := selected == nil || (selected[0].Address == "") == (next.Address == "")
		if key := strings.ToLower(word); sameForm && !seen[key] {
			selected, seen[key] = append(selected, next), true
		}
	}
	return selected
}

func (c *Config) usesOldInterfaceNotation() bool { return !c.top.is(oldInterfacePath, "auto") }

func (i Interface) isLoopback() bool {
	return i.Name == "lo" || strings.HasPrefix(i.Address, "127.") || i.Address == "::1" || i.Address == "localhost"
}

// identity is equal for two selections of one interface, as far as that shows without the machine.
func (i Interface) identity() string {
	if i.Name == "lo" || i.isLoopback() && (i.Address == "127.0.0.1" || i.Address == "127.0.0.0" || i.Address[0] != '1') {
		return "lo"
	}
	return cmp.Or(i.Name, i.Address)
}
