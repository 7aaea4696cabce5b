// Package setup decides from the environment how this process joins a DDS domain.
package setup

import (
	"crypto/sha256"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/shmctl/shmctl/config/cyclone"
	"github.com/shmctl/shmctl/ddsbridge/internal/ddsc"
	"github.com/shmctl/shmctl/ddsbridge/rosname"
)

// MaxDomain is the highest domain whose UDP ports exist.
const MaxDomain = 232

// Domain returns the chosen domain, or ROS_DOMAIN_ID if chosen is nil.
func Domain(chosen *int) (uint32, error) {
	source, text := "ROS_DOMAIN_ID", strings.TrimSpace(os.Getenv("ROS_DOMAIN_ID"))
	if chosen != nil {
		source, text = "the domain", strconv.Itoa(*chosen)
	} else if text == "" {
		return 0, nil
	}
	id, err := strconv.ParseUint(text, 10, 32)
	if err != nil || id > MaxDomain {
		return 0, fmt.Errorf("%s is %q, and must be a number from 0 to %d", source, text, MaxDomain)
	}
	return uint32(id), nil
}

// AfterHumble reports whether the sourced ROS 2 release is later than Humble.
func AfterHumble() bool {
	return !slices.Contains([]string{"", "foxy", "galactic", "humble"}, os.Getenv("ROS_DISTRO"))
}

// A Wish is what the user's Cyclone configuration says about shared memory.
type Wish int

// The wishes.
const (
	Unsaid Wish = iota
	On
	Off
)

// A Choice holds the two ways to join a domain.
type Choice struct {
	Wish Wish
	// Prefix is the first part of every iceoryx name.
	Prefix string

	domain  uint32
	env     []string
	network string
}

// Read reads CYCLONEDDS_URI and the variables of ROS.
func Read(domain uint32) (*Choice, error) {
	c := &Choice{Prefix: rosname.CycloneService, domain: domain, env: append(os.Environ(), fmt.Sprint("ROS_DOMAIN_ID=", domain))}
	off, err := cyclone.ProcessURI(cyclone.Process{Env: c.env})
	if err != nil {
		return nil, err
	}
	c.network = off.Value
	own := os.Getenv("CYCLONEDDS_URI")
	config := cyclone.CheckURI(own, cyclone.Options{Env: c.env})
	if own == off.Value { // as shmctl up sets it for shm = "off"
		c.Wish = Off
	}
	for _, setting := range config.Settings() {
		if setting.Name == "SharedMemory/Prefix" {
			c.Prefix = setting.Value
		} else if setting.Name == "SharedMemory/Enable" && setting.Origin != nil {
			c.Wish = Off
		}
	}
	if config.SharedMemory() {
		c.Wish = On
	}
	return c, nil
}

// oneReceiver is a default that the user's configuration can override. Cyclone stops its extra receive
// threads by sending them a packet, so with them it cannot be closed once the interface has gone.
const oneReceiver = `<Internal><MultipleReceiveThreads>false</MultipleReceiveThreads></Internal>,`

// Network returns the settings without shared memory.
func (c *Choice) Network() ddsc.Settings {
	return ddsc.Settings{Domain: c.domain, Config: oneReceiver + localhost() + c.network}
}

// SharedMemory returns the settings with shared memory. If uncured is not empty, it says why they send
// data over the network as well.
func (c *Choice) SharedMemory() (settings ddsc.Settings, uncured string, err error) {
	on, err := cyclone.ProcessURI(cyclone.Process{Env: c.env, SharedMemory: true})
	if err != nil {
		return settings, "", err
	}
	private, err := privateAddress()
	return ddsc.Settings{Domain: c.domain, Config: oneReceiver + localhost() + on.Value + private, SharedMemory: true}, on.Uncured, err
}

// localhost returns what the RMW puts in front of the configuration for ROS_LOCALHOST_ONLY. After Humble
// it keeps the interfaces and confines discovery instead.
func localhost() string {
	only := os.Getenv("ROS_LOCALHOST_ONLY") == "1"
	switch reach := os.Getenv("ROS_AUTOMATIC_DISCOVERY_RANGE"); {
	case !AfterHumble() && only:
		return `<General><Interfaces><NetworkInterface address="127.0.0.1"/></Interfaces></General>,`
	case AfterHumble() && (only || reach == "LOCALHOST" || reach == "OFF"):
		return `<General><AllowMulticast>false</AllowMulticast></General>,<Discovery><ParticipantIndex>auto</ParticipantIndex>` +
			`<MaxAutoParticipantIndex>32</MaxAutoParticipantIndex><Peers><Peer address="localhost"/></Peers></Discovery>,`
	}
	return ""
}

// privateAddress gives a private daemon an iceoryx address of its own. With the machine's, the clients
// of another daemon would take us for a shared-memory peer and send us nothing.
func privateAddress() (string, error) {
	daemon := os.Getenv("SHMCTL_DOMAIN")
	if daemon == "" {
		return "", nil
	}
	machine, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	sum := sha256.Sum256(append(machine, daemon...))
	return ",<SharedMemory><Locator>" + net.HardwareAddr(sum[:16]).String() + "</Locator></SharedMemory>", err
}
