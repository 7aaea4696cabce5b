package qoscheck

import "github.com/shmctl/shmctl/ddsbridge/qos"

var transientLocalDepth = obstacleRule(qos.RuleLatchedDepth,
	"A transient_local publisher deeper than 16 is off shared memory.",
	"An iceoryx publisher keeps at most 16 messages for late subscribers.",
	"use a depth of at most 16, or volatile durability")
