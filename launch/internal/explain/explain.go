// Package explain recognises the complaints of iceoryx, Cyclone DDS and ROS 2 in a process's output.
package explain

import (
	"bytes"
	"sync"
)

// A Symptom is a complaint, what it means and what to do about it.
type Symptom struct {
	// Signs are pieces of the message. Any one identifies it.
	Signs  []string
	Cause  string
	Fix    string
	Detail Detail
}

// A Detail is what the running system can add to a cause.
type Detail int

// The details.
const (
	_ Detail = iota
	DryPools
	LargestPool
)

// Symptoms are all that we know.
var Symptoms = []Symptom{
	{
		Signs:  []string{"POOL_IS_RUNNING_OUT_OF_CHUNKS"},
		Cause:  "a message was lost because the smallest pool that fits it is empty; larger pools are never tried",
		Fix:    "list the topic's subscribers and their depths in the manifest, or find the one that has stopped reading",
		Detail: DryPools,
	},
	{
		Signs:  []string{"GETCHUNK_CHUNK_IS_TOO_LARGE"},
		Cause:  "a message is larger than the largest pool",
		Fix:    "give its topic bounds or a max_size in the manifest",
		Detail: LargestPool,
	},
	{
		Signs: []string{"TOO_MANY_CHUNKS_HELD_IN_PARALLEL"},
		Cause: "a subscription holds 256 unread messages, which is all that iceoryx allows, and takes no more",
		Fix:   "spin its node, lower its depth below 256, or give the process shm = \"off\"",
	},
	{
		Signs: []string{"Failed to attach iox subscriber to iox listener"},
		Cause: "it has 256 shared-memory subscriptions, services and clients, which is all that one process can have, and may hang on exit",
		Fix:   "split the process, or give it shm = \"off\"",
	},
	{
		Signs: []string{"PUBLISHER_LIST_FULL", "SUBSCRIBER_LIST_FULL", "CONDITION_VARIABLE_LIST_FULL", "ROUDI_OUT_OF_CLIENTS", "ROUDI_OUT_OF_SERVERS"},
		Cause: "RouDi has no port left; every ROS 2 node takes about seven publishers and seven subscribers of its own",
		Fix:   "use shmctl's daemon, which has more than iox-roudi, or give processes with only small topics shm = \"off\"",
	},
	{
		Signs: []string{"OVERFLOW_OF_QUEUE_CONTAINER"},
		Cause: "a publisher has 256 shared-memory subscribers and cannot serve another; /parameter_events has one for each rclcpp node",
		Fix:   "give processes with only small topics shm = \"off\"",
	},
	{
		Signs: []string{"NO_WRITABLE_SHM_SEGMENT", "USER_WITH_MORE_THAN_ONE_WRITE_SEGMENT"},
		Cause: "its user must be in the writer group of exactly one segment, and is not",
		Fix:   "run 'shmctl doctor' as that user",
	},
	{
		Signs: []string{"RouDi not found - waiting", "REG_ROUDI_NOT_AVAILABLE", "REG_UNABLE_TO_WRITE_TO_ROUDI_CHANNEL"},
		Cause: "it cannot reach RouDi's socket, /tmp/roudi: it has another /tmp or another user, or SHMCTL_DOMAIN is set, which only Go programs follow",
		Fix:   "run 'shmctl doctor' where the process runs",
	},
	{
		Signs: []string{"REG_ACK_NO_RESPONSE", "Version mismatch from"},
		Cause: "RouDi did not accept a client; iox-roudi ignores those of another iceoryx version, and cannot answer another user",
		Fix:   "use shmctl's daemon, which takes any 2.0.x, and one user for all; 'shmctl doctor' compares them",
	},
	{
		Signs: []string{"SHM_APP_MAPP_ERR", "SHM_APP_SEGMENT_MAPP_ERR"},
		Cause: "it reached RouDi but cannot open its memory: /dev/shm is not shared, or the files were removed or are another group's",
		Fix:   "run 'shmctl doctor' where the process runs",
	},
	{
		Signs: []string{"SAME_NAME_STILL_RUNNING", "SAME_RUNTIME_NAME_STILL_RUNNING", "COULD_NOT_ACQUIRE_FILE_LOCK"},
		Cause: "its runtime name is taken: another process has it, or another user left its lock file in /tmp",
		Fix:   "give each process its own name; 'shmctl doctor --fix' removes what is left over",
	},
	{
		Signs: []string{"Error in sending keep alive"},
		Cause: "the RouDi it registered with has gone; messages still flow, but its next publisher or subscription will abort it",
		Fix:   "restart the process, and let 'shmctl up' run the daemon so that it is restarted",
	},
	{
		Signs: []string{"milliseconds ago) --> removing it"},
		Cause: "iox-roudi evicted a process that was silent for 1.5 s; if it was only paused, it must not go on",
		Fix:   "restart that process; shmctl's daemon never takes silence for death",
	},
	{
		Signs: []string{"CLEANUP_DEADLOCK_BECAUSE_BAD_APPLICATION_TERMINATION", "POPO__CHUNK_LOCKING_ERROR"},
		Cause: "a port's lock is unusable: a process died holding it, or was built with other IOX_MAX_* limits than RouDi",
		Fix:   "restart the system under shmctl's daemon; 'shmctl doctor' compares the builds",
	},
	{
		Signs: []string{"MEMPOOL_POSSIBLE_DOUBLE_FREE", "INVALID_CHUNK_TO_"},
		Cause: "a chunk was given back twice, or used after it was given back or published",
		Fix:   "do not keep a loaned message past its callback; remove loans = true to be sure",
	},
	{
		Signs: []string{"SharedMemory: unknown element"},
		Cause: "its Cyclone DDS was built without iceoryx",
		Fix:   "give the process shm = \"off\"",
	},
	{
		Signs: []string{"does not match an available interface"},
		Cause: "CYCLONEDDS_URI names a network interface that is absent or down",
		Fix:   "run 'shmctl doctor', which lists the ones there are",
	},
	{
		Signs: []string{"Failed to find a free participant index"},
		Cause: "without multicast, as on loopback under ROS_LOCALHOST_ONLY, Cyclone DDS allows ten processes, with or without shared memory",
		Fix:   "raise Discovery/MaxAutoParticipantIndex in CYCLONEDDS_URI, or: sudo ip link set lo multicast on",
	},
	{
		Signs: []string{"failed to increase socket receive buffer size to at least"},
		Cause: "CYCLONEDDS_URI demands a larger socket buffer than the kernel allows",
		Fix:   "run 'shmctl doctor', which gives the sysctl setting",
	},
	{
		Signs: []string{"librmw_cyclonedds_cpp.so: cannot open"},
		Cause: "the RMW for Cyclone DDS is not installed",
		Fix:   "apt install ros-$ROS_DISTRO-rmw-cyclonedds-cpp",
	},
}

// A Watcher reports each symptom once. It is safe for concurrent use.
type Watcher struct {
	Report func(Symptom)
	seen   sync.Map
}

// Watch looks at whole lines of output.
func (w *Watcher) Watch(lines []byte) {
	for i := range Symptoms {
		for _, sign := range Symptoms[i].Signs {
			if !bytes.Contains(lines, []byte(sign)) {
				continue
			}
			if _, again := w.seen.LoadOrStore(i, nil); !again {
				w.Report(Symptoms[i])
			}
		}
	}
}
