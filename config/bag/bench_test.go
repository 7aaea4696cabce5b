package bag

import (
	"flag"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

var bagSize = flag.Int("bag-mib", 256, "the MiB of messages in each recording that BenchmarkRead writes")

// workload repeats messages of some sizes. Their bytes are noisy enough to compress to about half.
func workload(sizes ...int) script {
	noise, random := make([]byte, 32<<20), rand.New(rand.NewPCG(3, 4))
	for i := range noise {
		if i%64 < 40 {
			noise[i] = byte(random.Uint32() & 0x3f)
		}
	}
	return script{mixed(0).channels, func(yield func(int, []byte) bool) {
		for i, left := 0, *bagSize<<20; left > 0; i++ {
			size := sizes[i%len(sizes)]
			left -= size
			if !yield(i%3, noise[random.IntN(len(noise)-size-64)&^63+60:][:size]) {
				return
			}
		}
	}}
}

// BenchmarkRead reports x-plain: how many times as fast Read is as reading the file from the page cache
// and undoing its compression, in turns and in CPU time.
func BenchmarkRead(b *testing.B) {
	for _, load := range []struct {
		name  string
		sizes []int
	}{
		{"robot", append(slices.Repeat([]int{324, 108, 724, 52}, 10), 921_672, 57_000, 2_100_000)},
		{"tiny", []int{324, 108, 52}},
	} {
		for _, form := range slices.Sorted(maps.Keys(forms)) {
			b.Run(load.name+"/"+form, func(b *testing.B) {
				s := workload(load.sizes...)
				path := forms[form](b, s, filepath.Join(b.TempDir(), "bag"))
				var frames [][]byte
				if strings.HasSuffix(form, "-messages") {
					for _, frame := range s.compressed(b, "zstd").messages {
						frames = append(frames, frame)
					}
				}
				var ours, plain time.Duration
				for b.Loop() {
					start := cpuTime(b)
					read(b, path)
					middle := cpuTime(b)
					readPlainly(b, path, form)
					unpack(b, frames)
					ours, plain = ours+middle-start, plain+cpuTime(b)-middle
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(plain.Seconds()/ours.Seconds(), "x-plain")
				b.ReportMetric(float64(b.N**bagSize)/ours.Seconds(), "MiB/s")
			})
		}
	}
}

// readPlainly does the least that yields every byte of the messages. Compressed messages are left
// to unpack.
func readPlainly(b *testing.B, path, form string) {
	file, err := os.Open(path)
	must(b, err)
	defer file.Close()
	var d decompressors
	defer d.close()
	in, buffer := newStream(file), make([]byte, bufferSize)
	drain := func(source io.Reader, err error) {
		for err == nil {
			_, err = source.Read(buffer)
		}
		if !endedEarly(err) {
			b.Fatal(err)
		}
	}
	switch {
	case strings.HasSuffix(form, "-file"):
		drain(d.chunk.open(in))
	case form == "mcap-zstd" || form == "mcap-lz4":
		must(b, in.skipTo(int64(len(mcapMagic))))
		for f := (fields{in: in, end: maxRecordSize}); f.err == nil; {
			op, length := f.bytes(1)[0], f.uint64()
			if op == opFooter {
				return
			}
			if op != opChunk {
				f.skip(int(length))
				continue
			}
			f.skip(28)
			drain(d.openChunk(f.string(), io.LimitReader(in, int64(f.uint64()))))
		}
	default:
		drain(file, nil)
	}
}

func unpack(b *testing.B, frames [][]byte) {
	decoder, err := newZstdReader(nil, 1)
	must(b, err)
	defer decoder.Close()
	var message []byte
	for _, frame := range frames {
		if message, err = decoder.DecodeAll(frame, message[:0]); err != nil {
			b.Fatal(err)
		}
	}
}

func cpuTime(b *testing.B) time.Duration {
	var now unix.Timespec
	must(b, unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &now))
	return time.Duration(now.Nano())
}
