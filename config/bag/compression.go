package bag

import (
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/shmctl/shmctl/ddsbridge/rosidl"
)

const (
	zstdMagic = "\x28\xb5\x2f\xfd"
	// maxWindow is the most history that zstd's strongest level needs, and what its own tool accepts.
	maxWindow = 128 << 20
	// fileWorkers lets a compressed file be unpacked ahead of its reader.
	fileWorkers = 4
)

func newZstdReader(source io.Reader, workers int) (*zstd.Decoder, error) {
	return zstd.NewReader(source, zstd.WithDecoderConcurrency(workers), zstd.WithDecoderLowmem(false), zstd.WithDecoderMaxWindow(maxWindow))
}

// decompressors keeps the decoders that a file needs again and again.
type decompressors struct {
	chunk, message zstdDecoder
	lz4            *lz4.Reader
}

func (d *decompressors) close() {
	for _, z := range []zstdDecoder{d.chunk, d.message} {
		if z.decoder != nil {
			z.decoder.Close()
		}
	}
}

func (d *decompressors) openChunk(compression string, source io.Reader) (io.Reader, error) {
	switch compression {
	case "zstd":
		return d.chunk.open(source)
	case "lz4":
		if d.lz4 == nil {
			d.lz4 = lz4.NewReader(nil)
		}
		d.lz4.Reset(source)
		return d.lz4, nil
	}
	return nil, fmt.Errorf("the compression %.40q is unknown", compression)
}

type zstdDecoder struct{ decoder *zstd.Decoder }

func (z *zstdDecoder) open(source io.Reader) (_ io.Reader, err error) {
	if z.decoder != nil {
		return z.decoder, z.decoder.Reset(source)
	}
	// With one goroutine the decoder reads its source only while it is being read itself.
	z.decoder, err = newZstdReader(source, 1)
	return z.decoder, err
}

// isCompressed recognizes a file or a message that rosbag2 compressed. CDR starts with a zero byte.
func isCompressed(message []byte) bool {
	return len(message) >= len(zstdMagic) && string(message[:len(zstdMagic)]) == zstdMagic
}

// originalSize returns the length of a compressed message. Its head nearly always states that; if
// not, whole is called for all of it.
func (d *decompressors) originalSize(head []byte, whole func() (io.Reader, error)) (uint64, error) {
	var header zstd.Header
	if err := header.Decode(head); err != nil {
		return 0, fmt.Errorf("a compressed message is damaged: %s", err.Error())
	}
	if header.HasFCS {
		return checkSize(header.FrameContentSize)
	}
	source, err := whole()
	if err == nil {
		source, err = d.message.open(source)
	}
	if err != nil {
		return 0, err
	}
	size, err := io.Copy(io.Discard, io.LimitReader(source, rosidl.MaxSize+1))
	if err != nil {
		return 0, err
	}
	return checkSize(uint64(size))
}

func checkSize(size uint64) (uint64, error) {
	if size > rosidl.MaxSize {
		return 0, fmt.Errorf("a message claims %d bytes, and none can have 4 GiB", size)
	}
	return size, nil
}
