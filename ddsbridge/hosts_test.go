package ddsbridge

import (
	"testing"

	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/internal/testenv"
)

// twoHosts returns a second host at the end of a cable.
func twoHosts(t *testing.T) testenv.Host {
	far := testenv.NewHost(t)
	here.Connect(t, far, "net0", "10.0.0.1/24", "10.0.0.2/24")
	return far
}

func TestRemoteAndLocalPeersAcrossALossyLink(t *testing.T) {
	testenv.EachDaemon(t, func(t *testing.T, daemon testenv.Daemon) {
		far := twoHosts(t)
		startDaemon(t, daemon)
		node := newNode(t, "go")
		pub := must(NewPublisher[blob](node, "out", keepLast(200)))
		sub := must(NewSubscription[blob](node, "in", keepLast(200)))
		remote := startPeer(t, far, false, "sub topic=rt/out count=0 depth=200")
		local := startPeer(t, here, true, "sub topic=rt/out count=0 depth=200")
		check(t, pub.WaitForSubscriptions(patient(t), 2))
		// This writer shares our RouDi but not our iceoryx address, as one in a container may. So each of
		// its messages reaches our process twice.
		writer := startPeer(t, far, true, "pub topic=rt/in count=100 depth=200 size=3000 probe=1")
		must(sub.Receive(patient(t)))

		here.Lose(t, "net0", 10)
		far.Lose(t, "net0", 10)
		writer.Say("")
		for i := range 100 {
			check(t, pub.Publish(newBlob(i, 3000)))
		}
		expectBlobs(t, sub, 0, 99, Network)
		expectSilence(t, sub)
		check(t, pub.Flush(patient(t)))
		expectPeerGot(t, remote, 0, 99)
		expectPeerGot(t, local, 0, 99)
	})
}

func TestACutLinkStopsNobodyAndHeals(t *testing.T) {
	if !isolated(t) {
		return
	}
	far := twoHosts(t)
	startDaemon(t, testenv.Ours)
	node := newNode(t, "go")
	pub := must(NewPublisher[blob](node, "test", keepLast(50)))
	local := must(NewSubscription[blob](node, "test", keepLast(50)))
	remote := startPeer(t, far, false, "sub count=0 depth=50")
	check(t, pub.WaitForSubscriptions(patient(t), 2))
	check(t, pub.Publish(newBlob(0, 10)))
	check(t, pub.Flush(patient(t)))

	here.IP(t, "link set net0 down")
	for i := 1; i < 20; i++ {
		check(t, pub.Publish(newBlob(i, 2000)))
	}
	expectBlobs(t, local, 0, 19, SharedMemory)
	here.IP(t, "link set net0 up")
	expectPeerGot(t, remote, 0, 19)
}

func TestLatchedMessagesSurviveAnExpiredLease(t *testing.T) {
	if !isolated(t) {
		return
	}
	far := twoHosts(t)
	setenv(t, "CYCLONEDDS_URI", "<Discovery><LeaseDuration>2s</LeaseDuration><SPDPInterval>200ms</SPDPInterval></Discovery>")
	startDaemon(t, testenv.Ours)
	pub := must(NewPublisher[blob](newNode(t, "go"), "test", qos.Latching(1)))
	remote := startPeer(t, far, false, "sub count=0 durability=transient_local")
	check(t, pub.WaitForSubscriptions(patient(t), 1))
	here.Lose(t, "net0", 100)
	far.Lose(t, "net0", 100)
	testenv.Eventually(t, "the reader's lease expires", func() bool { _, n := pub.Subscriptions(); return n == 0 })
	check(t, pub.Publish(newBlob(7, 10)))
	here.Lose(t, "net0", 0)
	far.Lose(t, "net0", 0)
	expectPeerGot(t, remote, 7, 7)
}

func TestCloseReturnsWhenTheInterfaceHasGone(t *testing.T) {
	if !isolated(t) {
		return
	}
	twoHosts(t)
	node := must(NewNode(patient(t), "go"))
	here.IP(t, "link delete net0")
	closed := make(chan error, 1)
	go func() { closed <- node.Close() }()
	testenv.Eventually(t, "Close returns", func() bool { return len(closed) > 0 })
	check(t, <-closed)
}

func TestLocalhostOnlyKeepsOffTheCable(t *testing.T) {
	if !isolated(t) {
		return
	}
	twoHosts(t)
	startDaemon(t, testenv.Ours)
	setenv(t, "ROS_LOCALHOST_ONLY", "1")
	before := here.Sent(t)["net0"]
	sub := must(NewSubscription[blob](newNode(t, "go"), "test", keepLast(10)))
	startWriter(t, true, sub, "rmw=1")
	expectBlobs(t, sub, 0, 9, SharedMemory)
	if sent := here.Sent(t)["net0"] - before; sent > 0 {
		t.Errorf("%d bytes left the machine", sent)
	}
}

func TestAPrivateDaemonIsNotTakenForTheMachines(t *testing.T) {
	if !isolated(t) {
		return
	}
	startDaemon(t, testenv.Stock)
	setenv(t, "SHMCTL_DOMAIN", "private")
	startDaemon(t, testenv.Ours)
	node := newNode(t, "go")
	check(t, node.SharedMemory())
	sub := must(NewSubscription[blob](node, "test", keepLast(10)))
	startWriter(t, true, sub, "")
	expectBlobs(t, sub, 0, 9, Network)
}

func TestGraphNamesAnotherHost(t *testing.T) {
	if !isolated(t) {
		return
	}
	far := twoHosts(t)
	graph := newGraph(t)
	testenv.StartCommand(t, far.Command(t, testenv.Program(t, "unshare"), "--uts", "sh", "-c", `hostname rover && exec "$0" sub`, testenv.Peer(t, "ddspeer")))
	if e := awaitEndpoint(t, graph, "/test"); e.Process.Local || e.Transport != Network || e.Reason != "it is on another host, rover" {
		t.Errorf("got %s (%s) in %+v", e.Transport, e.Reason, *e.Process)
	}
}
