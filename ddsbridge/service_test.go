package ddsbridge

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/shmctl/shmctl/ddsbridge/internal/testmsgs/sample_msgs"
	"github.com/shmctl/shmctl/ddsbridge/msgs/std_srvs"
	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/internal/testenv"
)

func serve[Req, Res any](t *testing.T, service *Service[Req, Res], handle func(*Req, *Res)) {
	ended := make(chan error)
	go func() { ended <- service.Serve(t.Context(), handle) }()
	t.Cleanup(func() { check(t, <-ended) })
}

func TestConcurrentCallsGetTheirOwnAnswers(t *testing.T) {
	testenv.EachDaemon(t, func(t *testing.T, daemon testenv.Daemon) {
		startDaemon(t, daemon)
		node := newNode(t, "go", Namespace("robot"))
		service := must(NewService(node, "find", sample_msgs.Find_Service, keepLast(100)))
		serve(t, service, func(request *sample_msgs.Find_Request, response *sample_msgs.Find_Response) {
			response.Found = len(request.Key)%2 == 0
			response.Entry.Key = request.Key
		})
		var callers sync.WaitGroup
		for c, profile := range []qos.Profile{qos.Services(), qos.Services(), keepAll} { // the last is on the network
			profile.Depth = 250 // every client gets all 240 responses
			client := must(NewClient(node, "/robot/find", sample_msgs.Find_Service, profile))
			for caller := range 10 {
				callers.Go(func() {
					for i := range 8 {
						key := fmt.Sprint(c, caller, i)
						got, err := client.Call(patient(t), &sample_msgs.Find_Request{Key: key})
						if err != nil || got.Entry.Key != key || got.Found != (len(key)%2 == 0) {
							t.Errorf("%s: got %+v, %v", key, got, err)
							return
						}
					}
				})
			}
		}
		callers.Wait()
		if dropped := service.Dropped(); dropped > 0 {
			t.Errorf("%d requests were dropped", dropped)
		}
	})
}

func TestACallEndsWithItsServerOrContextOrClient(t *testing.T) {
	if !isolated(t) {
		return
	}
	startDaemon(t, testenv.Ours)
	node := newNode(t, "go")
	client := must(NewClient(node, "trigger", std_srvs.Trigger_Service, qos.Services()))
	call := func(ctx context.Context) <-chan error {
		ended := make(chan error, 1)
		go func() { _, err := client.Call(ctx, &std_srvs.Trigger_Request{}); ended <- err }()
		return ended
	}
	expect := func(ended <-chan error, want error) {
		t.Helper()
		if err := <-ended; !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}

	ctx, cancel := context.WithCancel(t.Context())
	ended := call(ctx)
	cancel()
	expect(ended, context.Canceled)

	ended = call(patient(t)) // before the server exists
	service := must(NewService(node, "trigger", std_srvs.Trigger_Service, qos.Services()))
	testenv.Eventually(t, "the request is queued", func() bool { return service.duplex.in.shm.Queued() == 1 })
	check(t, service.Close())
	expect(ended, ErrServerGone)

	ended = call(patient(t))
	check(t, client.Close())
	expect(ended, ErrClosed)
}
