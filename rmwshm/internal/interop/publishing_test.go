package interop

import (
	"fmt"
	"strings"

	"github.com/shmctl/shmctl/rmwshm/internal/interop/pattern"
)

var publishing = []scenario{
	{"payloads", func(s *stage) {
		s.pair("", "")
		origin := s.sender.ask("id p")
		for i, size := range []int{0, 1, 7, 8, 128, 129, 1024, 1025, largest, 3} {
			s.sender.do("send p value=%d size=%d", 100+i, size)
			s.receiver.says(fmt.Sprintf("%s header=%s origin=%s sequence=%d", described(100+i, size, 8), pattern.Digest(nil), origin, i), "take s")
		}
		s.receiver.says("none", "take s")
	}},
	{"user headers and alignment", func(s *stage) {
		s.receiver.do("subscriber s topic=$/a/b")
		for _, header := range []int{0, 1, 13, 56, 1000} {
			for _, alignment := range []int{8, 16, 64, 4096} {
				s.sender.do("publisher p topic=$/a/b alignment=%d header=%d", alignment, header)
				origin := s.sender.ask("id p")
				// Several at once, so that they lie in chunks with different padding.
				s.sender.do("send p value=5 size=100 count=3")
				for i := range 3 {
					userHeader := pattern.Digest(pattern.Of(^uint64(5+i), header))
					s.receiver.says(fmt.Sprintf("%s header=%s origin=%s sequence=%d", described(5+i, 100, alignment), userHeader, origin, i), "take s")
				}
				s.sender.do("close p")
			}
		}
	}},
	{"only equal services match", func(s *stage) {
		long := strings.Repeat("x", 100)
		others := []string{"$x/" + long + "/b", "$/" + long[1:] + "/b", "$/" + long + "/B", "$/" + long + "/"}
		for i, topic := range append(others, "$/"+long+"/b") {
			s.receiver.do("subscriber s%d topic=%s", i, topic)
		}
		s.sender.do("publisher p topic=$/%s/b", long)
		s.sender.do("send p value=1")
		for i := range others {
			s.receiver.says("none", "drain s%d", i)
		}
		s.receiver.says("1", "drain s%d", len(others))
	}},
	{"history", func(s *stage) {
		s.sender.do("publisher p topic=$/a/b history=3")
		s.sender.do("send p value=1 count=5")
		for i, c := range [][2]string{{"", "6"}, {"history=2", "5 6 7"}, {"history=5", "5 6 7 8"}, {"history=3 capacity=2", "8 9"}} {
			s.receiver.do("subscriber s%d topic=$/a/b %s", i, c[0])
			s.sender.do("send p value=%d", 6+i)
			s.receiver.says(c[1], "drain s%d", i)
		}
	}},
	{"the longest history", func(s *stage) {
		s.sender.do("publisher p topic=$/a/b history=%d", s.build.History)
		s.sender.do("send p value=1 count=40")
		s.receiver.do("subscriber s topic=$/a/b history=%d", s.build.History)
		s.receiver.says(values(41-s.build.History, 40), "drain s")
	}},
	{"requiring history", func(s *stage) {
		s.pair("", "require-history history=1")
		s.sender.do("publisher keeper topic=$/a/b history=1")
		s.sender.do("send p value=1")
		s.sender.do("send keeper value=2")
		s.receiver.says("2", "drain s")
		s.sender.says("no", "linked p")
	}},
	{"a full queue drops its oldest", func(s *stage) {
		s.sender.do("publisher p topic=$/a/b")
		for _, capacity := range []int{1, 3, s.build.QueueCapacity} {
			s.receiver.do("subscriber s topic=$/a/b capacity=%d", capacity)
			s.sender.do("send p value=1 count=%d", capacity)
			s.receiver.says("no", "lost s")
			s.sender.do("send p value=%d count=600", capacity+1) // more than twice round the rings
			s.receiver.says("yes", "lost s")
			s.receiver.says(values(601, 600+capacity), "drain s")
			s.receiver.says("no", "lost s")
			s.receiver.do("close s")
		}
	}},
	{"several publishers", func(s *stage) {
		s.pair("", "")
		second := s.anotherSender()
		second.do("publisher p topic=$/a/b")
		for value := 1; value < 6; value += 2 {
			s.sender.do("send p value=%d", value)
			second.do("send p value=%d", value+1)
		}
		s.receiver.says(values(1, 6), "drain s")
	}},
	{"many subscribers", func(s *stage) {
		// The four pairings together must fit under iox-roudi.
		count := min(s.build.SubscribersPerPublisher, s.build.Subscribers/16)
		s.sender.do("publisher p topic=$/a/b")
		for i := range count {
			s.receiver.do("subscriber s%d topic=$/a/b", i)
		}
		s.sender.do("send p value=1 count=2")
		for i := range count {
			s.receiver.says("1 2", "drain s%d", i)
		}
	}},
	{"a held sample is not reused", func(s *stage) {
		s.pair("", "capacity=1")
		s.sender.do("subscriber witness topic=$/a/b")
		s.sender.do("send p value=1 size=100")
		first := s.receiver.ask("take s hold")
		s.sender.do("send p value=2 size=100 count=20")
		s.sender.says(first, "take witness")
	}},
	{"too many loans", func(s *stage) {
		s.pair("", "")
		s.sender.do("loan p count=%d", s.build.LoansPerPublisher)
		s.sender.says("too-many-loans", "loan p")
		s.receiver.says("none", "take s")
	}},
	{"a blocking queue loses nothing", func(s *stage) {
		const each = 100
		s.pair("backpressure", "blocking capacity=16")
		second := s.anotherSender()
		second.do("publisher p topic=$/a/b backpressure")
		for _, p := range []*puppet{s.sender, second} {
			p.begin("send p count=%d size=200", each)
		}
		s.receiver.do("receive s count=%d", 2*each)
		s.sender.answered("ok")
		second.answered("ok")
		s.receiver.says("no", "lost s")
	}},
	{"a blocking queue needs backpressure", func(s *stage) {
		s.pair("", "blocking")
		s.sender.do("send p")
		s.sender.says("no", "linked p")
		s.receiver.says("none", "take s")
	}},
	{"backpressure spares an ordinary queue", func(s *stage) {
		s.pair("backpressure", "capacity=1")
		s.sender.do("send p value=1 count=3")
		s.receiver.says("3", "drain s")
	}},
	{"closing a blocking queue frees its publisher", func(s *stage) {
		s.pair("backpressure", "blocking capacity=1")
		s.receiver.do("subscriber witness topic=$/a/b")
		s.sender.do("send p value=1")
		s.receiver.says("1", "drain witness")
		s.sender.begin("send p value=2 count=2")
		s.receiver.comesToSay("2", "drain witness")
		s.receiver.says("none", "drain witness")
		s.receiver.do("close s")
		s.sender.answered("ok")
		s.receiver.says("3", "drain witness")
	}},
	{"offering at run time", func(s *stage) {
		s.pair("inactive history=2", "history=2")
		s.sender.do("send p value=1 count=3")
		s.sender.says("no", "linked p")
		s.receiver.says("none", "drain s")
		s.sender.do("on p")
		s.receiver.do("attach s as=state")
		s.receiver.says("s", "wait -")
		s.sender.do("send p value=4")
		s.receiver.says("2 3 4", "drain s")
		s.sender.do("off p")
		s.sender.comesToSay("no", "linked p")
		s.sender.do("send p value=5")
		s.receiver.says("none", "drain s")
	}},
	{"subscribing at run time", func(s *stage) {
		s.pair("", "inactive")
		s.sender.do("send p value=1")
		s.receiver.says("no", "linked s")
		s.receiver.do("on s")
		s.receiver.comesToSay("yes", "linked s")
		s.sender.comesToSay("yes", "linked p")
		s.sender.do("send p value=2")
		s.receiver.do("off s")
		s.sender.comesToSay("no", "linked p")
		s.sender.do("send p value=3")
		s.receiver.says("2", "drain s")
	}},
	{"samples outlive their publisher", func(s *stage) {
		s.pair("history=2", "")
		s.sender.do("send p value=1 count=3")
		s.sender.do("loan p count=2")
		s.sender.leave()
		next := s.anotherSender()
		next.do("publisher p topic=$/a/b")
		next.do("send p value=4 count=3")
		s.receiver.says(values(1, 6), "drain s")
	}},
	{"a subscriber leaves with samples", func(s *stage) {
		s.pair("", "")
		s.sender.do("send p value=1 count=4")
		s.receiver.ask("take s hold")
		s.receiver.leave()
		s.sender.comesToSay("no", "linked p")
		s.sender.do("send p")
	}},
}
