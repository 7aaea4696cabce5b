package ddsbridge

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/shmctl/shmctl/config/cyclone"
	"github.com/shmctl/shmctl/ddsbridge/cdr"
	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/internal/testenv"
)

// blob and plain are the types of testdata/peers/ddspeer.idl. Every byte of data equals the number.
type blob struct {
	Number uint32
	Data   []byte
}

func (*blob) CDRType() cdr.Type { return cdr.Type{Name: "ddspeer::Blob"} }
func (b *blob) SetDefaults()    { *b = blob{} }

func (b *blob) EncodeCDR(e *cdr.Encoder) {
	e.Uint32(b.Number)
	e.Length(len(b.Data))
	cdr.EncodeNumbers(e, b.Data)
}

func (b *blob) DecodeCDR(d *cdr.Decoder) {
	d.Uint32(&b.Number)
	cdr.DecodeNumbers(d, &b.Data, cdr.Unbounded)
}

func newBlob(number, size int) *blob {
	return &blob{uint32(number), bytes.Repeat([]byte{byte(number)}, size)}
}

type plain struct {
	Number uint32
	Data   [4092]byte
}

func (*plain) CDRType() cdr.Type { return cdr.Type{Name: "ddspeer::Plain", CSize: 4096} }
func (p *plain) SetDefaults()    { *p = plain{} }

func (p *plain) EncodeCDR(e *cdr.Encoder) {
	e.Uint32(p.Number)
	cdr.EncodeNumbers(e, p.Data[:])
}

func (p *plain) DecodeCDR(d *cdr.Decoder) {
	d.Uint32(&p.Number)
	cdr.FillNumbers(d, p.Data[:])
}

func (p *plain) set(number int) {
	p.Number = uint32(number)
	copy(p.Data[:], bytes.Repeat([]byte{byte(number)}, len(p.Data)))
}

// must is for calls that only a broken test lets fail.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func patient(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), testenv.Patience)
	t.Cleanup(cancel)
	return ctx
}

// isolated is testenv.Isolate for a test that runs beside the others.
func isolated(t *testing.T) bool {
	t.Parallel()
	return testenv.Isolate(t)
}

// startDaemon starts a daemon with small pools, which is quicker.
func startDaemon(t testing.TB, daemon testenv.Daemon) {
	daemon.Start(t, "-c", testenv.Path(t, "ddsbridge", "testdata", "roudi.toml"))
}

func newNode(t testing.TB, name string, options ...Option) *Node {
	t.Helper()
	node, err := NewNode(patient(t), name, options...)
	check(t, err)
	t.Cleanup(func() {
		if err := node.Close(); err != nil && !errors.Is(err, ErrClosed) {
			t.Error(err)
		}
	})
	return node
}

// environment returns the test's own with shared memory on or off, as shmctl up would set it.
func environment(shared bool) []string {
	uri := must(cyclone.ProcessURI(cyclone.Process{Env: os.Environ(), SharedMemory: shared}))
	return append(os.Environ(), "CYCLONEDDS_URI="+uri.Value)
}

// startPeer starts ddspeer on a host. It must end by itself or through Wait, or else is killed.
func startPeer(t testing.TB, host testenv.Host, shared bool, args string) *testenv.Process {
	t.Helper()
	cmd := host.Command(t, testenv.Peer(t, "ddspeer"), strings.Fields(args)...)
	cmd.Env = append(environment(shared), "LD_PRELOAD="+framing(t))
	peer := testenv.StartCommand(t, cmd)
	peer.Expect("^ready")
	return peer
}

// startWriter starts a publishing peer, and lets it begin once its probes reach sub.
func startWriter(t testing.TB, shared bool, sub *Subscription[blob], args string) {
	t.Helper()
	peer := startPeer(t, here, shared, "pub probe=1 topic=rt"+sub.Topic()+" "+args)
	_, err := sub.Receive(patient(t))
	check(t, err)
	peer.Say("")
}

var framingLibrary string

// framing builds testdata/framing.c, once in each isolated test.
func framing(t testing.TB) string {
	t.Helper()
	if framingLibrary == "" {
		headers := must(filepath.Glob("/usr/include/iceoryx/v2.0.*"))
		library := filepath.Join(t.TempDir(), "framing.so")
		gcc := testenv.Start(t, testenv.Program(t, "gcc"), "-shared", "-fPIC", "-I"+strings.Join(headers, ""), "-o", library,
			testenv.Path(t, "ddsbridge", "testdata", "framing.c"), "-lddsc")
		if gcc.Wait() != 0 {
			t.Fatal("cannot build framing.c")
		}
		framingLibrary = library
	}
	return framingLibrary
}

// setenv is for isolated tests, which have a process each but count as parallel.
func setenv(t testing.TB, name, value string) { check(t, os.Setenv(name, value)) } //nolint:usetesting // see above

var here testenv.Host

func keepLast(depth int) qos.Profile { return qos.Profile{Depth: depth} }

var keepAll = qos.Profile{History: qos.KeepAll}

// expectBlobs takes the numbers from first to last, in order and by the given way.
func expectBlobs(t testing.TB, sub *Subscription[blob], first, last int, way Transport) {
	t.Helper()
	for want, ctx := first, patient(t); want <= last; {
		sample, err := sub.Take(ctx)
		if err != nil {
			t.Fatalf("waiting for %d: %v", want, err)
		}
		const probe = 1<<32 - 1
		if got := sample.Value(); got.Number != probe {
			if int(got.Number) != want || sample.Transport() != way || bytes.Count(got.Data, []byte{byte(want)}) != len(got.Data) {
				t.Fatalf("got %d by %s, want an intact %d by %s", got.Number, sample.Transport(), want, way)
			}
			want++
		}
		check(t, sample.Release())
	}
}

// expectSilence fails if another message, such as a duplicate, comes soon.
func expectSilence[T any](t testing.TB, sub *Subscription[T]) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 150*time.Millisecond)
	defer cancel()
	if sample, err := sub.Take(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("got %+v, %v; want nothing more", sample.Value(), err)
	}
}

// expectPeerGot ends a subscribing peer started with count=0, which must have had first to last once each.
func expectPeerGot(t testing.TB, peer *testenv.Process, first, last int) {
	t.Helper()
	for want := first; want <= last; want++ {
		if got := peer.Expect(`^got (\d+) `)[1]; got != strconv.Itoa(want) {
			t.Fatalf("the peer got %s, want %d", got, want)
		}
	}
	time.Sleep(50 * time.Millisecond) // for a duplicate
	if status := peer.Wait(); status != 0 || !strings.Contains(peer.Output(), "received "+strconv.Itoa(last-first+1)+"\n") {
		t.Fatalf("the peer ended with %d, or got more than %d", status, last-first+1)
	}
}
