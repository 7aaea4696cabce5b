package qoscheck

import "github.com/shmctl/shmctl/ddsbridge/qos"

var deadline = obstacleRule(qos.RuleDeadline,
	"An endpoint has a deadline, which takes it off shared memory.",
	"iceoryx does not watch deadlines.",
	"drop the deadline, and watch the topic's rate with a timer")
