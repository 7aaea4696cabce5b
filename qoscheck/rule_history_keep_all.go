package qoscheck

import "github.com/shmctl/shmctl/ddsbridge/qos"

var historyKeepAll = obstacleRule(qos.RuleKeepAll,
	"An endpoint keeps all messages, which takes it off shared memory.",
	"An iceoryx queue has a fixed length, so it cannot keep everything.",
	"use keep_last, with a depth of at most 256")
