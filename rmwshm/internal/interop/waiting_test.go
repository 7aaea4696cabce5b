package interop

// A notification that races with a stock wait set can make its next wait sleep, so such a wait comes last.
var waiting = []scenario{
	{"a wait set reports a state while it lasts", func(s *stage) {
		s.pair("", "")
		s.receiver.do("attach s as=state")
		s.receiver.says("none", "wait - ms=5")
		s.sender.do("send p value=1 count=2")
		s.receiver.says("s", "wait -")
		s.receiver.ask("take s")
		s.receiver.says("s", "wait -")
		s.receiver.says("2", "drain s")
		s.receiver.says("none", "wait - ms=5")
		s.receiver.begin("wait -")
		s.sender.do("send p")
		s.receiver.answered("s")
	}},
	{"a wait set reports an event once", func(s *stage) {
		s.pair("", "")
		s.receiver.do("attach s as=event")
		s.sender.do("send p count=2")
		s.receiver.says("s", "wait -")
		s.receiver.says("none", "wait - ms=5")
		s.receiver.begin("wait -")
		s.sender.do("send p")
		s.receiver.answered("s")
	}},
	{"a wait set tells its sources apart", func(s *stage) {
		// More than eight, so that their flags span words.
		for i := range 20 {
			s.receiver.do("subscriber s%d topic=$/a/%d", i, i)
			s.receiver.do("attach s%d as=event", i)
			s.sender.do("publisher p%d topic=$/a/%d", i, i)
		}
		for _, i := range []int{0, 7, 8, 19} {
			s.sender.do("send p%d", i)
		}
		s.receiver.says("s0 s19 s7 s8", "wait -")
		s.receiver.do("detach s7")
		s.receiver.do("close s8")
		for _, i := range []int{6, 7, 8} {
			s.sender.do("send p%d", i)
		}
		s.receiver.says("s6", "wait -")
	}},
	{"a listener calls back", func(s *stage) {
		s.pair("", "")
		s.receiver.do("attach s as=callback")
		s.sender.do("send p value=1 count=3")
		s.receiver.Expect(`^! s 1\n! s 2\n! s 3\n`)
		s.sender.do("send p value=4")
		s.receiver.Expect(`^! s 4\n`)
	}},
	{"clients and servers can be waited for", func(s *stage) {
		s.connect("", "")
		s.receiver.do("attach s as=state")
		s.receiver.begin("wait -")
		s.sender.do("attach c as=callback")
		s.sender.do("send c value=1")
		s.receiver.answered("s")
		s.receiver.ask("take s hold")
		s.receiver.do("send s value=2")
		s.sender.Expect(`^! c 2\n`)
	}},
}
