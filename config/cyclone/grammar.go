package cyclone

import (
	"math"
	"time"
)

// The names, kinds and defaults below are those of Cyclone DDS 0.10.5 and 11.0.1, built as Debian and
// ROS 2 build them: with security, TLS, network partitions and iceoryx.

// forVersion picks between what 0.10 and 11 have.
func forVersion[T any](v Version, in010, in11 T) T {
	if v == V11 {
		return in11
	}
	return in010
}

func newGrammar(v Version) *rule {
	domain := section("Domain",
		attribute("Id", domainID, "any"),
		moved("Id", "@Id"),
		generalRules(),
		securityRules(),
		partitioningRules(),
		section("Threads", list("Thread",
			requiredAttribute("Name"),
			section("Scheduling",
				setting("Class", oneOf("realtime", "timeshare", "default"), "default"),
				setting("Priority", priority, "default"),
				setting("Affinity", commaList(integer(0, math.MaxUint32)), "").only(V11)),
			setting("StackSize", or(size, "default"), "default"))),
		section("Sizing",
			setting("ReceiveBufferSize", size, "1 MiB"),
			setting("ReceiveBufferChunkSize", size, "128 KiB")),
		section("Compatibility",
			setting("StandardsConformance", oneOf("pedantic", "strict", "lax"), "lax"),
			setting("ExplicitlyPublishQosSetToDefault", boolean, "false"),
			setting("ManySocketsMode", oneOf("single", "none", "many", "false", "true"), "single"),
			setting("AssumeRtiHasPmdEndpoints", boolean, "false"),
			setting("ProtocolVersion", oneOf("2.1", "2.5"), "2.5").only(V11),
			setting("AllowInvalidTryConstruct", boolean, "false").only(V11),
			setting("IgnoreTypeInformation", commaList(vendorID), "").only(V11)),
		discoveryRules(v),
		section("Tracing",
			setting("Category|EnableCategory", flags(append(
				[]string{"fatal", "error", "warning", "info", "config", "discovery", "data", "radmin", "timing", "traffic", "topic", "tcp", "plist", "whc", "throttle", "rhc", "content", "malformed", "trace"},
				forVersion(v, []string{"shm"}, []string{"user", "user1", "user2", "user3"})...)...), "").accumulates(),
			setting("Verbosity", oneOf("finest", "finer", "fine", "config", "info", "warning", "severe", "none"), "none").accumulates(),
			setting("OutputFile", anyText, "cyclonedds.log"),
			setting("AppendToFile", boolean, "false"),
			setting("PacketCaptureFile", anyText, "")),
		internalRules(v),
		section("TCP",
			setting("Enable", optionalBoolean, "default"),
			setting("NoDelay", boolean, "true"),
			setting("Port", integer(-1, math.MaxUint16), "-1"),
			setting("ReadTimeout", upToAnHour, "2 s"),
			setting("WriteTimeout", upToAnHour, "2 s"),
			setting("AlwaysUsePeeraddrForUnicast", boolean, "false")),
		section("SSL",
			setting("Enable", boolean, "false"),
			setting("CertificateVerification", boolean, "true"),
			setting("VerifyClient", boolean, "true"),
			setting("SelfSignedCertificates", boolean, "false"),
			setting("KeystoreFile", anyText, "keystore"),
			setting("KeyPassphrase", anyText, "secret").hidden(),
			setting("Ciphers", anyText, "ALL:!ADH:!LOW:!EXP:!MD5:@STRENGTH"),
			setting("EntropyFile", anyText, ""),
			setting("MinimumTLSVersion", oneOf("1.2", "1.3"), "1.3")),
		section("SharedMemory",
			setting("Enable", boolean, "false").deprecatedIf(v == V11, usePlugin),
			setting("Locator", anyText, "").deprecatedIf(v == V11, usePlugin),
			setting("Prefix", anyText, defaultPrefix).deprecatedIf(v == V11, usePlugin),
			setting("LogLevel", logLevel, "info").deprecatedIf(v == V11, usePlugin)))
	root := section("CycloneDDS",
		attribute("xmlns", anyText, ""),
		attribute("xmlns:xsi", anyText, ""),
		attribute("xsi:schemaLocation", anyText, ""),
		attribute("xsi:noNamespaceSchemaLocation", anyText, ""),
		domain,
		moved("General", "General"),
		moved("Partitioning", "Partitioning"),
		moved("Threads", "Threads"),
		moved("Sizing", "Sizing"),
		moved("Compatibility", "Compatibility"),
		moved("Discovery", "Discovery"),
		moved("Tracing", "Tracing"),
		moved("Internal|Unsupported", "Internal"),
		moved("TCP", "TCP"),
		moved("DDSSecurity", "Security"),
		moved("SSL", "SSL"),
		moved("SharedMemory", "SharedMemory"),
		moved("DDSI2E|DDSI2", ""))
	return section("", root)
}

const (
	defaultPrefix = "DDS_CYCLONE"
	usePlugin     = `list <PubSubMessageExchange type="iox"/> under General/Interfaces, unless 0.10 must read the file too`
	useInterfaces = `write <Interfaces><NetworkInterface name="…"/></Interfaces>, with address, multicast or prefer_multicast as needed`
	removeIt      = "remove it"
)

var (
	int32Number  = integer(math.MinInt32, math.MaxInt32)
	uint32Number = integer(0, math.MaxUint32)
	natural      = integer(0, math.MaxInt32)
	priority     = or(integer(math.MinInt64, math.MaxInt64), "default")
	size         = bytesUpTo(math.MaxInt32)
	upToAnHour   = duration(time.Millisecond, 0, time.Hour)
	anyDuration  = or(duration(0, 0, math.MaxInt64-1), "inf")
	logLevel     = oneOf("off", "fatal", "error", "warn", "info", "debug", "verbose")
	multicastUse = or(flags("false", "spdp", "asm", "ssm", "true"), "default")
)

func generalRules() *rule {
	costs := func(kind valueKind, defaults ...string) *rule {
		rules := section("AddrsetCosts").only(V11)
		for i, name := range []string{"uc", "mc", "ssm", "delivered", "discarded", "redundant_psmx"} {
			rules.parts = append(rules.parts, setting(name, kind, defaults[i%len(defaults)]))
		}
		return rules
	}
	return section("General",
		setting("MulticastRecvNetworkInterfaceAddresses", anyText, "preferred"),
		section("Interfaces",
			list("NetworkInterface",
				attribute("autodetermine", boolean, "false"),
				attribute("name", anyText, ""),
				attribute("address", anyText, ""),
				attribute("priority", priority, "default"),
				attribute("prefer_multicast", boolean, "false"),
				attribute("presence_required", boolean, "true"),
				attribute("multicast", optionalBoolean, "default"),
				attribute("allow_multicast", multicastUse, "default").only(V11),
				costs(priority, "default")),
			list("PubSubMessageExchange",
				attribute("type|name", anyText, ""),
				attribute("library", anyText, ""),
				attribute("priority", priority, "default"),
				attribute("config", anyText, "")).only(V11)),
		setting("NetworkInterfaceAddress", anyText, "auto").deprecatedIf(true, useInterfaces),
		setting("ExternalNetworkAddress", anyText, "auto"),
		setting("ExternalNetworkMask", anyText, "0.0.0.0"),
		setting("AllowMulticast", multicastUse, "default"),
		setting("PreferMulticast", boolean, "false").deprecatedIf(true, useInterfaces),
		setting("MulticastTimeToLive", integer(0, math.MaxUint8), "32"),
		setting("DontRoute", boolean, "false"),
		setting("UseIPv6", optionalBoolean, "default"),
		setting("Transport", oneOf("default", "udp", "udp6", "tcp", "tcp6", "raweth", "none"), "default"),
		setting("EnableMulticastLoopback", boolean, "true"),
		setting("MaxMessageSize", size, "14720 B"),
		setting("MaxRexmitMessageSize", size, "1456 B"),
		setting("FragmentSize", bytesUpTo(math.MaxUint16), "1344 B"),
		setting("RedundantNetworking", boolean, "false"),
		setting("EntityAutoNaming", oneOf("empty", "fancy"), "empty", attribute("seed", anyText, "")),
		costs(int32Number, "2", "3", "2", "-1", "1", "0"))
}

func securityRules() *rule {
	library := func(path, function string) *rule {
		return section("Library",
			attribute("path", anyText, path),
			attribute("initFunction", anyText, "init_"+function),
			attribute("finalizeFunction", anyText, "finalize_"+function))
	}
	return list("Security|DDSSecurity",
		section("Authentication",
			library("dds_security_auth", "authentication"),
			requiredSetting("IdentityCertificate"),
			requiredSetting("IdentityCA"),
			requiredSetting("PrivateKey").hidden(),
			setting("Password", anyText, "").hidden(),
			setting("TrustedCADirectory", anyText, ""),
			setting("CRL", anyText, ""),
			setting("IncludeOptionalFields", boolean, "false")),
		section("AccessControl",
			library("dds_security_ac", "access_control"),
			setting("PermissionsCA", anyText, ""),
			setting("Governance", anyText, ""),
			setting("Permissions", anyText, "")),
		section("Cryptographic", library("dds_security_crypto", "crypto")))
}

func partitioningRules() *rule {
	return section("Partitioning",
		section("NetworkPartitions", list("NetworkPartition",
			requiredAttribute("Name"),
			requiredAttribute("Address"),
			attribute("Interface", anyText, "").only(V11))),
		section("IgnoredPartitions", list("IgnoredPartition",
			requiredAttribute("DCPSPartitionTopic"))),
		section("PartitionMappings", list("PartitionMapping",
			requiredAttribute("NetworkPartition"),
			requiredAttribute("DCPSPartitionTopic"))))
}

func discoveryRules(v Version) *rule {
	return section("Discovery",
		setting("Tag", anyText, ""),
		setting("ExternalDomainId", priority, "default"),
		setting("DSGracePeriod", anyDuration, "30 s"),
		section("Peers",
			attribute("AddLocalhost", optionalBoolean, "default").only(V11),
			list("Peer",
				requiredAttribute("Address"),
				attribute("PruneDelay", or(anyDuration, "default"), "default").only(V11))),
		setting("ParticipantIndex", or(integer(0, 120), "auto", "none"), "none").only(V010),
		setting("ParticipantIndex", or(natural, "auto", "none", "default"), "default").only(V11),
		setting("MaxAutoParticipantIndex", natural, forVersion(v, "9", "99")),
		setting("SPDPMulticastAddress", anyText, "239.255.0.1"),
		setting("SPDPInterval", upToAnHour, "30 s").only(V010),
		setting("SPDPInterval", or(upToAnHour, "default"), "default").only(V11),
		setting("DefaultMulticastAddress", anyText, "auto"),
		section("Ports",
			setting("Base", uint32Number, "7400"),
			setting("DomainGain", uint32Number, "250"),
			setting("ParticipantGain", uint32Number, "2"),
			setting("MulticastMetaOffset", uint32Number, "0"),
			setting("UnicastMetaOffset", uint32Number, "10"),
			setting("MulticastDataOffset", uint32Number, "1"),
			setting("UnicastDataOffset", uint32Number, "11")),
		setting("EnableTopicDiscoveryEndpoints", boolean, "false"),
		setting("LeaseDuration", upToAnHour, "10 s"),
		setting("InitialLocatorPruneDelay", anyDuration, "30 s").only(V11),
		setting("DiscoveredLocatorPruneDelay", anyDuration, "60 s").only(V11))
}

func internalRules(v Version) *rule {
	return section("Internal|Unsupported",
		moved("MaxMessageSize", "General/MaxMessageSize"),
		moved("FragmentSize", "General/FragmentSize"),
		setting("DeliveryQueueMaxSamples", uint32Number, "256"),
		setting("PrimaryReorderMaxSamples", uint32Number, "128"),
		setting("SecondaryReorderMaxSamples", uint32Number, "128"),
		setting("DefragUnreliableMaxSamples", uint32Number, "4"),
		setting("DefragReliableMaxSamples", uint32Number, "16"),
		setting("BuiltinEndpointSet", forVersion(v, oneOf("full", "writers", "minimal"), oneOf("full", "writers")), "writers"),
		setting("MeasureHbToAckLatency", boolean, "false"),
		setting("UnicastResponseToSPDPMessages", boolean, "true").only(V010),
		setting("SynchronousDeliveryPriorityThreshold", int32Number, "0"),
		setting("SynchronousDeliveryLatencyBound", anyDuration, "inf"),
		setting("MaxParticipants", natural, "0"),
		setting("AccelerateRexmitBlockSize", uint32Number, "0"),
		setting("RetransmitMerging", oneOf("never", "adaptive", "always"), "never"),
		setting("RetransmitMergingPeriod", duration(time.Microsecond, 0, time.Second), "5 ms"),
		setting("HeartbeatInterval", anyDuration, "100 ms",
			attribute("min", anyDuration, "5 ms"),
			attribute("minsched", anyDuration, "20 ms"),
			attribute("max", anyDuration, "8 s")),
		setting("MaxQueuedRexmitBytes", size, "512 kB"),
		setting("MaxQueuedRexmitMessages", uint32Number, "200"),
		moved("LeaseDuration", "Discovery/LeaseDuration"),
		setting("WriterLingerDuration", upToAnHour, "1 s"),
		moved("MinimumSocketReceiveBufferSize", "Internal/SocketReceiveBufferSize/@min"),
		moved("MinimumSocketSendBufferSize", "Internal/SocketSendBufferSize/@min"),
		section("SocketReceiveBufferSize",
			attribute("min", or(size, "default"), "default"),
			attribute("max", or(size, "default"), "default")),
		section("SocketSendBufferSize",
			attribute("min", or(size, "default"), "64 KiB"),
			attribute("max", or(size, "default"), "default")),
		setting("NackDelay", upToAnHour, "100 ms"),
		setting("AckDelay", upToAnHour, "10 ms"),
		setting("AutoReschedNackDelay", anyDuration, "3 s"),
		setting("PreEmptiveAckDelay", upToAnHour, "10 ms"),
		setting("ScheduleTimeRounding", upToAnHour, "0 ms").deprecatedIf(v == V11, removeIt),
		setting("DDSI2DirectMaxThreads", uint32Number, "1").only(V010),
		setting("SquashParticipants", boolean, "false"),
		setting("SPDPResponseMaxDelay", duration(time.Millisecond, 0, time.Second), "0 ms"),
		setting("LateAckMode", boolean, "false"),
		setting("RetryOnRejectBestEffort", boolean, "false"),
		setting("GenerateKeyhash", boolean, "false"),
		setting("MaxSampleSize", size, "2147483647 B"),
		setting("WriteBatch", boolean, "false").deprecatedIf(v == V11, "ask for batching in the writer's QoS"),
		setting("LivelinessMonitoring", boolean, "false",
			attribute("StackTraces", boolean, "true"),
			attribute("Interval", duration(0, 100*time.Millisecond, time.Hour), "1 s")),
		setting("MonitorPort", int32Number, "-1"),
		setting("AssumeMulticastCapable", anyText, "").deprecatedIf(true, useInterfaces),
		setting("PrioritizeRetransmit", boolean, "true"),
		setting("UseMulticastIfMreqn", int32Number, "0"),
		setting("RediscoveryBlacklistDuration", anyDuration, "0 s", attribute("enforce", boolean, "false")),
		setting("MultipleReceiveThreads", optionalBoolean, "default", attribute("maxretries", uint32Number, "4294967295")),
		section("ControlTopic",
			attribute("Enable", boolean, "false").deprecatedIf(true, removeIt),
			attribute("InitialReset", anyDuration, "inf").deprecatedIf(true, removeIt),
			setting("Deaf", boolean, "false").deprecatedIf(true, removeIt),
			setting("Mute", boolean, "false").deprecatedIf(true, removeIt)),
		section("Test", setting("XmitLossiness", int32Number, "0")),
		section("Watermarks",
			setting("WhcLow", size, "1 kB"),
			setting("WhcHigh", size, "500 kB"),
			setting("WhcHighInit", or(size, "default"), "30 kB"),
			setting("WhcAdaptive|WhcAdaptative", boolean, "true")),
		section("BurstSize",
			setting("MaxRexmit", size, "1 MiB"),
			setting("MaxInitTransmit", uint32Number, "4294967295"),
			setting("MaxFragsRexmitSample", integer(1, math.MaxUint32), "1").only(V11)),
		setting("EnableExpensiveChecks", flags("whc", "rhc", "xevent", "all"), "").accumulates(),
		setting("ExtendedPacketInfo", optionalBoolean, "default").only(V11))
}
