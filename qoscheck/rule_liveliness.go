package qoscheck

import "github.com/shmctl/shmctl/ddsbridge/qos"

var liveliness = obstacleRule(qos.RuleLiveliness,
	"An endpoint has manual liveliness, which takes it off shared memory.",
	"iceoryx cannot carry assertions of liveliness.",
	"use automatic liveliness")
