package session

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/shmctl/shmctl/rmwshm/internal/wire"
)

// iox-roudi wants its own patch version and answers any other with silence, so we guess, and then try
// them all. Ours takes the first guess.
const (
	guessTimeout = 100 * time.Millisecond
	// A burst's replies must fit the ten that a socket queues by default.
	burst   = 8
	patches = 3 * burst
	// humblePatch is ROS 2's.
	humblePatch = 5
)

// acceptedPatch is one more than the last patch version that a daemon accepted from this process.
var acceptedPatch atomic.Uint32

func (s *Session) register(ctx context.Context) (wire.Reply, error) {
	deadline := time.Now().Add(answerTimeout)
	welcome, err := s.offer(ctx, guessPatch(), 1, guessTimeout)
	for timeout := guessTimeout; errors.Is(err, ErrNoAnswer) && time.Now().Before(deadline); timeout *= 2 {
		for first := uint16(0); first < patches && errors.Is(err, ErrNoAnswer); first += burst {
			_, err = s.offer(ctx, first, burst, timeout)
		}
		if err == nil {
			// Each miss that followed the hit removed the registration again.
			welcome, err = s.offer(ctx, s.Version.Patch, 1, answerTimeout)
		}
	}
	if errors.Is(err, ErrNoAnswer) {
		err = fmt.Errorf("%w: it may be stopped, not iceoryx 2.0, out of room for processes, or unable to reach %s", ErrNoAnswer, s.socket.Name())
	} else if err == nil {
		acceptedPatch.Store(uint32(s.Version.Patch) + 1)
	}
	return welcome, err
}

// offer registers as count patch versions, each with its own token, and notes which is accepted.
func (s *Session) offer(ctx context.Context, first, count uint16, timeout time.Duration) (wire.Reply, error) {
	request := wire.Request{
		Type: wire.Register, Pid: uint32(os.Getpid()), UID: uint32(os.Geteuid()),
		Version: wire.Version{Major: 2, Commit: wire.NativeCommit},
	}
	base, deadline := rand.Uint64N(1<<62), time.Now().Add(timeout)
	for i := range count {
		request.Version.Patch, request.Token = first+i, base+uint64(i)
		if err := s.send(ctx, &request, deadline); err != nil {
			return wire.Reply{}, err
		}
	}
	welcome, err := s.await(ctx, deadline, func(r wire.Reply) bool {
		return r.Type == wire.Refused || r.Type == wire.Register.Done() && r.Token-base < uint64(count)
	})
	if welcome.Type == wire.Refused {
		err = fmt.Errorf("%w the process: %s", ErrRefused, whyNoRoom(0, "it has no room for another, or another user's has that name; see its log"))
	}
	s.Version = wire.Version{Major: 2, Patch: first + uint16(welcome.Token-base)}
	return welcome, err
}

// guessPatch matters because iox-roudi logs an error for each miss.
func guessPatch() uint16 {
	if known := acceptedPatch.Load(); known != 0 {
		return uint16(known - 1)
	}
	for _, prefix := range append(filepath.SplitList(os.Getenv("AMENT_PREFIX_PATH")), "/usr/local", "/usr") {
		installed, _ := os.ReadDir(filepath.Join(prefix, "include", "iceoryx"))
		for _, entry := range installed {
			if patch, err := strconv.ParseUint(strings.TrimPrefix(entry.Name(), "v2.0."), 10, 16); err == nil {
				return uint16(patch)
			}
		}
	}
	return humblePatch
}
