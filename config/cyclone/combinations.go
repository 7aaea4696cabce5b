package cyclone

import (
	"fmt"
	"strings"
)

// judgeCombinations reports the settings that Cyclone refuses together, once it has read them all.
func (r *reader) judgeCombinations() {
	r.judgeTransport()
	r.judgePartitions()
	r.judgeOldInterfaceSettings()
	if plugins := r.config.top.lists[pluginPath]; plugins != nil && r.config.top.is("SharedMemory/Enable", "true") {
		const fix = "keep either SharedMemory or PubSubMessageExchange"
		at, note := r.config.top.place("SharedMemory/Enable"), plugins[0].at.Note("the plugin")
		if plugins[0].is("@type", "iox") {
			r.Warn(at, "cyclone-override", "SharedMemory silently replaces the list of plugins", fix, note)
		} else {
			r.Error(at, "cyclone-conflict", "SharedMemory cannot be combined with a plugin of another type", fix, note)
		}
	}
}

// transport returns the transport in effect, which two older settings choose when Transport does not.
func (c *Config) transport() string {
	if !c.top.is("General/Transport", "default") {
		return strings.ToLower(c.top.get("General/Transport").text)
	}
	transport := "udp"
	if c.top.is("TCP/Enable", "true") {
		transport = "tcp"
	}
	if c.top.is("General/UseIPv6", "true") {
		transport += "6"
	}
	return transport
}

func (r *reader) judgeTransport() {
	top, transport := r.config.top, r.config.transport()
	for _, old := range []struct {
		path    string
		implied bool
	}{{"TCP/Enable", strings.HasPrefix(transport, "tcp")}, {"General/UseIPv6", strings.HasSuffix(transport, "6")}} {
		if top.is(old.path, fmt.Sprint(!old.implied)) {
			r.Error(top.place(old.path), "cyclone-conflict", fmt.Sprintf("%s contradicts the transport %.20s", old.path, transport), "remove it; Transport says it all", top.place("General/Transport").Note("the transport"))
		}
	}
}

func (r *reader) judgePartitions() {
	defined := map[string]*scope{}
	for _, partition := range r.config.top.lists["Partitioning/NetworkPartitions/NetworkPartition"] {
		name := strings.ToLower(partition.get("@Name").text)
		if first := defined[name]; first != nil && r.version == V11 {
			r.Error(partition.at, "cyclone-repeated", fmt.Sprintf("there are two network partitions called %.60q", name), "rename or merge them", first.at.Note("the first one"))
		}
		defined[name] = partition
	}
	for _, mapping := range r.config.top.lists["Partitioning/PartitionMappings/PartitionMapping"] {
		if name := mapping.get("@NetworkPartition"); name.isSet() && defined[strings.ToLower(name.text)] == nil {
			r.Error(name.at, "cyclone-missing", fmt.Sprintf("there is no network partition called %.60q", name.text), "define it under Partitioning/NetworkPartitions")
		}
	}
}

func (r *reader) judgeOldInterfaceSettings() {
	top := r.config.top
	assumed := top.get("Internal/AssumeMulticastCapable")
	listed := top.lists[interfacePath]
	if listed == nil {
		// Cyclone mistakes the success of this setting's conversion for a failure, and the reverse.
		if assumed.text != "*" && strings.ContainsAny(assumed.text, "*?") {
			r.Warn(assumed.at, "cyclone-ignored", "patterns in AssumeMulticastCapable have no effect", useInterfaces)
		} else if assumed.text != "" {
			r.Error(assumed.at, "cyclone-value", "Cyclone fails on AssumeMulticastCapable and prints only that it is deprecated", useInterfaces)
		}
		return
	}
	for _, old := range []struct {
		path string
		used bool
	}{
		{oldInterfacePath, r.config.usesOldInterfaceNotation()},
		{"General/PreferMulticast", top.is("General/PreferMulticast", "true")},
		{"Internal/AssumeMulticastCapable", assumed.text != ""},
	} {
		if old.used {
			r.Error(top.place(old.path), "cyclone-conflict", old.path+" cannot be combined with General/Interfaces", useInterfaces, listed[0].at.Note("an interface is selected here"))
		}
	}
}
