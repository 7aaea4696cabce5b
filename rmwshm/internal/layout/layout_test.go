package layout

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/shmctl/shmctl/internal/testenv"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

const prelude = `
#include <cstddef>
#include "iceoryx_posh/internal/mepoo/segment_manager.hpp"
#include "iceoryx_posh/internal/roudi/port_pool_data.hpp"
#include "iceoryx_posh/internal/roudi/service_registry.hpp"
#include "iceoryx_posh/popo/rpc_header.hpp"
#include "iceoryx_posh/roudi/introspection_types.hpp"
using namespace iox;
template <uint64_t N> using Queue = concurrent::ResizeableLockFreeQueue<mepoo::ShmSafeUnmanagedChunk, N>;
`

// fixedFacts pairs the fields of the Go structs with the C++ members in order.
func fixedFacts() []Fact {
	var facts []Fact
	describe := func(goType reflect.Type, size uint64, cxx, members string) {
		if size != 0 {
			facts = append(facts, Fact{"sizeof(" + cxx + ")", size}, Fact{"sizeof(" + cxx + ")", uint64(goType.Size())})
		}
		for i, member := range strings.Fields(members) {
			facts = append(facts, Fact{fmt.Sprintf("offsetof(%s, %s)", cxx, member), uint64(goType.Field(i).Offset)})
		}
	}
	describe(reflect.TypeFor[Pointer](), PointerSize, "rp::BaseRelativePointer", "m_id m_offset")
	describe(reflect.TypeFor[Pool](), PoolSize, "mepoo::MemPool", `m_rawMemory m_chunkSize m_numberOfChunks m_usedChunks
		m_minFree m_freeIndices.m_size m_freeIndices.m_invalidIndex m_freeIndices.m_head m_freeIndices.m_nextFreeIndex`)
	describe(reflect.TypeFor[Record](), RecordSize, "mepoo::ChunkManagement", "m_chunkHeader m_referenceCounter m_mempool m_chunkManagementPool")
	describe(reflect.TypeFor[ChunkHeader](), limits.ChunkHeaderSize, "mepoo::ChunkHeader", `m_chunkSize m_chunkHeaderVersion m_reserved
		m_userHeaderId m_originId m_sequenceNumber m_userHeaderSize m_userPayloadSize m_userPayloadAlignment m_userPayloadOffset`)
	describe(reflect.TypeFor[RequestHeader](), RequestHeaderSize, "popo::RequestHeader",
		"m_rpcHeaderVersion m_lastKnownClientQueueIndex m_uniqueClientQueueId m_sequenceId")
	describe(reflect.TypeFor[ResponseHeader](), ResponseHeaderSize, "popo::ResponseHeader", "m_rpcHeaderVersion m_hasServerError")
	describe(reflect.TypeFor[PoolInfo](), 20, "roudi::MemPoolInfo", "m_usedChunks m_minFreeChunks m_numChunks m_chunkSize m_chunkPayloadSize")
	describe(reflect.TypeFor[QueueInfo](), 24, "roudi::SubscriberPortChangingData", "fifoSize fifoCapacity subscriptionState propagationScope")
	describe(reflect.TypeFor[Mutex](), 0, "pthread_mutex_t", "__data.__lock __data.__owner __data.__nusers __data.__kind")
	return facts
}

// headersFor returns include folders for Debian's iceoryx as if built with other options.
func headersFor(t *testing.T, build limits.Build) []string {
	t.Helper()
	installed, _ := filepath.Glob("/usr/include/iceoryx/v2.0.*")
	if len(installed) == 0 {
		testenv.Missing(t, "iceoryx's headers")
	}
	if build == limits.Default() {
		return []string{"-isystem", installed[0]}
	}
	const deployment = "iceoryx_posh/iceoryx_posh_deployment.hpp"
	text, err := os.ReadFile(filepath.Join(installed[0], deployment))
	if err != nil {
		t.Fatal(err)
	}
	for _, option := range build.Options() {
		text = regexp.MustCompile(`\b`+option.Name+` =[^;]*;`).ReplaceAll(text, fmt.Appendf(nil, "%s = %d;", option.Name, *option.Value))
	}
	override := t.TempDir()
	if err := os.Mkdir(filepath.Join(override, "iceoryx_posh"), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(override, deployment), text, 0o644); err != nil {
		t.Fatal(err)
	}
	return []string{"-isystem", override, "-isystem", installed[0]}
}

func TestLayoutAgreesWithTheCompiler(t *testing.T) {
	odd := limits.Build{
		Publishers: 701, Subscribers: 1501, Interfaces: 3, SubscribersPerPublisher: 33,
		LoansPerPublisher: 5, History: 7, QueueCapacity: 100, Notifiers: 1021,
	}
	compilers := map[string]string{"amd64": "x86_64-linux-gnu-g++", "arm64": "aarch64-linux-gnu-g++"}
	for _, c := range []struct {
		name, arch string
		build      limits.Build
	}{
		{"default", runtime.GOARCH, limits.Default()},
		{"other limits", runtime.GOARCH, odd},
		{"aarch64", "arm64", limits.Default()},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			l, err := New(c.build, c.arch)
			if err != nil {
				t.Fatal(err)
			}
			var source strings.Builder
			source.WriteString(prelude)
			for _, fact := range append(l.Facts, fixedFacts()...) {
				fmt.Fprintf(&source, "static_assert(%s == %d);\n", fact.Expression, fact.Value)
			}
			// The cross-compiler takes sys/acl.h, which has no machine-specific part, from the host.
			args := append(headersFor(t, c.build), "-idirafter", "/usr/include",
				"-std=c++17", "-fsyntax-only", "-fno-access-control", "-Wno-invalid-offsetof", "-xc++", "-")
			compile := exec.Command(testenv.Program(t, compilers[c.arch]), args...)
			compile.Stdin = strings.NewReader(source.String())
			if output, err := compile.CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, output)
			}
		})
	}
}

func TestNewRefusesWhatItCannotLayOut(t *testing.T) {
	if _, err := New(limits.Default(), "riscv64"); err == nil || !strings.Contains(err.Error(), "riscv64") {
		t.Errorf("an unknown architecture gave %v", err)
	}
	build := limits.Default()
	build.History = 0
	if _, err := New(build, "amd64"); err == nil || !strings.Contains(err.Error(), "IOX_MAX_PUBLISHER_HISTORY is 0") {
		t.Errorf("a history of 0 gave %v", err)
	}
}
