package qoscheck

import "github.com/shmctl/shmctl/ddsbridge/qos"

var ignoreLocal = obstacleRule(qos.RuleIgnoreLocal,
	"An endpoint ignores local publications, which takes it off shared memory.",
	"iceoryx delivers to every subscriber, in the publisher's process or not.",
	"leave ignore_local_publications off, and tell your own messages apart in the callback")
