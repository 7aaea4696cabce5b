package interop

import "fmt"

var discovering = []scenario{
	{"finding services", func(s *stage) {
		s.sender.do("publisher p1 topic=$/left/image")
		s.sender.do("publisher p2 topic=$/left/depth")
		s.receiver.do("discovery d")
		s.sender.do("publisher p3 topic=$/right/image")
		s.sender.do("publisher twin topic=$/right/image")
		s.sender.do("publisher idle topic=$/right/depth inactive")
		s.sender.do("subscriber s topic=$/rear/image")
		s.sender.do("server v topic=$/left/calibrate")
		s.receiver.says("$/left/depth $/left/image $/right/image", "find d topic=$/*/*")
		s.receiver.says("$/left/depth $/left/image", "find d topic=$/left/*")
		s.receiver.says("$/left/image $/right/image", "find d topic=$/*/image")
		s.receiver.says("$/left/depth", "find d topic=$/left/depth")
		s.receiver.says("none", "find d topic=$/rear/*")
		s.receiver.says("$/left/calibrate", "find d topic=$/*/* servers")
		s.receiver.says("ServiceDiscovery/RouDi_ID/ServiceRegistry", "find d topic=*/RouDi_ID/ServiceRegistry")

		s.sender.do("close twin")
		s.sender.do("off p1")
		s.sender.do("on idle")
		s.receiver.comesToSay("$/left/depth $/right/depth $/right/image", "find d topic=$/*/*")
		s.sender.leave()
		s.receiver.comesToSay("none", "find d topic=$/*/*")
		s.receiver.comesToSay("none", "find d topic=$/*/* servers")
	}},
	{"a change of services wakes a wait set", func(s *stage) {
		s.receiver.do("discovery d")
		s.receiver.do("attach d")
		s.receiver.says("none", "find d topic=$/*/*")
		s.sender.do("publisher p topic=$/a/b")
		s.receiver.says("d", "wait -")
		s.receiver.says("$/a/b", "find d topic=$/*/*")
	}},
	{"a gateway hears of offers", func(s *stage) {
		const dds, mqtt = 5, 4
		next := "next g service=$"
		s.sender.do("publisher early topic=$/a/early")
		s.receiver.do("gateway g interface=%d", dds)
		s.receiver.comesToSay("offered publisher $/a/early from=0", next)
		s.sender.do("publisher echo topic=$/a/echo interface=%d", dds)
		s.sender.do("publisher foreign topic=$/a/foreign interface=%d", mqtt)
		s.sender.do("server v topic=$/a/server")
		s.receiver.says("offered publisher $/a/foreign from=4", "%s", next)
		s.receiver.says("offered server $/a/server from=0", "%s", next)
		s.receiver.says("none", "%s", next)
		s.sender.do("off early")
		s.receiver.comesToSay("withdrawn publisher $/a/early from=0", next)
		s.sender.do("close v")
		s.receiver.comesToSay("withdrawn server $/a/server from=0", next)
	}},
	{"a gateway does not get its own samples back", func(s *stage) {
		// Stock stops looking for matches at any port of the same interface, so each pairing has its own.
		via := fmt.Sprint("interface=", []int{1, 2, 3, 6}[s.pairing.number])
		s.pair(via, "")
		s.receiver.do("subscriber same topic=$/a/b %s", via)
		s.sender.do("send p value=1")
		s.receiver.says("1", "drain s")
		s.receiver.says("none", "drain same")
	}},
}
