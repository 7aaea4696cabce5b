package interop

import "github.com/shmctl/shmctl/rmwshm/limits"

var calling = []scenario{
	{"responses carry their requests' ids", func(s *stage) {
		s.connect("alignment=64", "alignment=32")
		s.sender.do("send c value=10 size=300 count=3")
		s.receiver.says(described(10, 300, 64)+" id=0", "take s hold")
		s.receiver.says(described(11, 300, 64)+" id=1", "take s hold")
		s.receiver.says(described(12, 300, 64)+" id=2", "take s hold")
		s.receiver.do("send s to=2 value=22 size=5000")
		s.receiver.do("fail s to=1")
		s.receiver.do("send s to=0 value=20 size=1")
		s.sender.says(described(22, 5000, 32)+" id=2 failed=no", "take c")
		s.sender.says(described(0, 0, 32)+" id=1 failed=yes", "take c")
		s.sender.says(described(20, 1, 32)+" id=0 failed=no", "take c")
	}},
	{"each client gets its own responses", func(s *stage) {
		const each = 300
		s.connect("", "")
		second := s.anotherSender()
		second.do("client c topic=$/a/b")
		s.sender.begin("call c value=1000 size=40 count=%d", each)
		second.begin("call c value=2000 size=2000 count=%d", each)
		s.receiver.do("serve s size=90 count=%d", 2*each)
		s.sender.answered("ok")
		second.answered("ok")
	}},
	{"a client waits for its server", func(s *stage) {
		s.sender.do("client c topic=$/a/b")
		s.sender.says("no", "linked c")
		s.sender.says("not-connected", "send c")
		s.receiver.do("server s topic=$/a/b")
		s.sender.says("yes", "linked c")
		s.receiver.says("yes", "linked s")
		s.sender.do("send c value=1")
		s.receiver.says("1", "drain s")
	}},
	{"serving and connecting at run time", func(s *stage) {
		s.connect("inactive", "inactive")
		s.sender.do("on c")
		s.sender.says("not-connected", "send c")
		s.receiver.do("on s")
		s.sender.comesToSay("yes", "linked c")
		s.sender.do("send c value=1")
		s.sender.do("off c")
		s.sender.says("not-connected", "send c")
		s.receiver.comesToSay("no", "linked s")
		s.sender.do("on c")
		s.receiver.comesToSay("yes", "linked s")
		s.sender.comesToSay("yes", "linked c")
		s.sender.do("send c value=2")
		s.receiver.says("1 2", "drain s")
		s.receiver.do("off s")
		s.sender.comesToSay("no", "linked c")
	}},
	{"a new server takes over the clients", func(s *stage) {
		s.connect("", "")
		s.receiver.do("close s")
		s.sender.comesToSay("no", "linked c")
		s.receiver.do("server s topic=$/a/b")
		s.sender.do("send c value=1")
		s.receiver.says("1", "drain s")
	}},
	{"a response to a client that has gone", func(s *stage) {
		s.connect("", "")
		s.sender.do("send c")
		s.receiver.ask("take s hold")
		s.sender.do("close c")
		s.receiver.comesToSay("no", "linked s")
		s.sender.do("client c topic=$/a/b")
		s.receiver.says("not-connected", "send s")
		s.sender.says("none", "take c")
	}},
	{"full queues drop the oldest request and response", func(s *stage) {
		s.connect("capacity=3", "capacity=2")
		s.sender.do("send c value=1 count=5")
		s.receiver.says("yes", "lost s")
		s.receiver.says(described(4, 8, 8)+" id=3", "take s hold")
		s.receiver.do("send s value=1 count=5")
		s.sender.says("yes", "lost c")
		s.sender.says("3 4 5", "drain c")
	}},
	{"the longest queues of requests and responses", func(s *stage) {
		s.connect("", "")
		s.sender.do("send c value=1 count=%d", limits.RequestQueueCapacity+1)
		s.receiver.says(described(2, 8, 8)+" id=1", "take s hold")
		s.receiver.says(values(3, limits.RequestQueueCapacity+1), "drain s")
		s.receiver.do("send s value=0 count=%d", limits.ResponseQueueCapacity+1)
		s.sender.says(values(1, limits.ResponseQueueCapacity), "drain c")
	}},
	{"blocking queues hold back client and server", func(s *stage) {
		s.connect("blocking backpressure capacity=1", "blocking backpressure capacity=1")
		s.sender.do("send c value=1")
		s.sender.begin("send c value=2")
		s.receiver.says(described(1, 8, 8)+" id=0", "take s hold")
		s.sender.answered("ok")
		s.receiver.says("2", "drain s")
		s.receiver.do("send s value=3")
		s.receiver.begin("send s value=4")
		s.sender.says(described(3, 8, 8)+" id=0 failed=no", "take c")
		s.receiver.answered("ok")
		s.sender.says("4", "drain c")
	}},
	{"a blocking queue needs backpressure from the other side", func(s *stage) {
		s.connect("", "blocking")
		s.sender.do("client fussy topic=$/a/b backpressure blocking")
		s.sender.says("not-connected", "send c")
		s.sender.says("not-connected", "send fussy")
		s.receiver.says("no", "linked s")
	}},
	{"one server a service", func(s *stage) {
		s.connect("", "")
		rival := startPuppet(s.T, s.pairing.from, s.sender.service)
		rival.begin("server s topic=$/a/b")
		// A stock client aborts when it is refused.
		rival.Expect(`the service has a server already|no valid server port`)
		if rival.Wait() != 0 {
			rival.clearAway()
		}
		s.sender.do("send c value=1")
		s.receiver.says("1", "drain s")
	}},
}
