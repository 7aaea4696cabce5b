package bridge

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/shmctl/shmctl/ddsbridge/internal/ddsc"
	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/rmwshm"
)

const (
	topicPrefix = "shmctl_bridge"
	typeName    = "shmctl::bridge::Sample1"
)

// A lane is a DDS topic that carries one service. Its name includes the QoS, so that an importer can
// mirror that, and exporters who disagree get a lane each.
type lane struct {
	service     rmwshm.Service
	reliability qos.Reliability
	history     int
}

// topic returns a name such as shmctl_bridge/reliable/0/Radar/Front_2dLeft/Objects.
func (l lane) topic() string {
	s := l.service
	return strings.Join([]string{topicPrefix, l.reliability.String(), strconv.Itoa(l.history), escape(s.Name), escape(s.Instance), escape(s.Event)}, "/")
}

func parseLane(topic string) (l lane, ok bool) {
	parts := strings.Split(topic, "/")
	if len(parts) != 6 || l.reliability.UnmarshalText([]byte(parts[1])) != nil {
		return l, false
	}
	history, err := strconv.ParseUint(parts[2], 10, 8)
	l.history, l.service = int(history), rmwshm.Service{Name: unescape(parts[3]), Instance: unescape(parts[4]), Event: unescape(parts[5])}
	return l, err == nil && history <= maxHistory && l.topic() == topic
}

// escape writes every byte that DDS does not allow in a name as _ and two digits.
func escape(part string) string {
	var name []byte
	for _, c := range []byte(part) {
		if 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' {
			name = append(name, c)
		} else {
			name = hex.AppendEncode(append(name, '_'), []byte{c})
		}
	}
	return string(name)
}

// unescape reverses escape, and makes nonsense of anything else.
func unescape(name string) string {
	pieces := strings.Split(name, "_")
	part := []byte(pieces[0])
	for _, piece := range pieces[1:] {
		digits := min(2, len(piece))
		part, _ = hex.AppendDecode(part, []byte(piece[:digits]))
		part = append(part, piece[digits:]...)
	}
	return string(part)
}

// spec ignores our own writers, so that nothing exported comes back.
func (l lane) spec(queue int) ddsc.Spec {
	profile := qos.Profile{Depth: max(queue, l.history), Reliability: l.reliability, IgnoreLocal: true}
	if l.history > 0 {
		profile.Durability, profile.ServiceDepth = qos.TransientLocal, l.history
	}
	return ddsc.Spec{Topic: l.topic(), Type: typeName, QoS: profile}
}

// An envelope precedes a sample's user header and payload. It is little-endian.
type envelope struct {
	Encoding [4]byte
	// Run is random for each export, and Count numbers its samples from 1.
	Run, Count uint64
	// Identity is the same whenever a latched sample is exported again.
	Identity                uint64
	Alignment               uint32
	HeaderSize, PayloadSize uint32
}

var littleEndianCDR = [4]byte{0, 1, 0, 0}

var errMalformed = errors.New("malformed sample")

func (e envelope) append(to []byte) []byte {
	e.Encoding = littleEndianCDR
	to, _ = binary.Append(to, binary.LittleEndian, e) // its size is fixed
	return to
}

func openEnvelope(data []byte) (e envelope, header, payload []byte, err error) {
	n, err := binary.Decode(data, binary.LittleEndian, &e)
	if err != nil || e.Encoding != littleEndianCDR {
		return e, nil, nil, fmt.Errorf("%w: it has no envelope", errMalformed)
	}
	rest := data[n:]
	if size := uint64(e.HeaderSize) + uint64(e.PayloadSize); size > uint64(len(rest)) {
		return e, nil, nil, fmt.Errorf("%w: it claims %d bytes and has %d", errMalformed, size, len(rest))
	}
	return e, rest[:e.HeaderSize], rest[e.HeaderSize:][:e.PayloadSize], nil
}
