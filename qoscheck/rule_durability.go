package qoscheck

import "github.com/shmctl/shmctl/ddsbridge/qos"

var durability = obstacleRule(qos.RuleDurability,
	"An endpoint is transient or persistent, which takes it off shared memory.",
	"Only plain DDS programs have these, and iceoryx keeps nothing once its publisher is gone.",
	"use transient_local or volatile durability")
