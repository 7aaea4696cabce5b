package qos

import (
	"fmt"
	"time"
)

// A Mismatch is a policy in which a reader asks for more than a writer offers.
type Mismatch struct {
	// Key is the manifest's key for the policy.
	Key                string
	Offered, Requested string
}

func (m Mismatch) String() string {
	return fmt.Sprintf("the publisher's %s is %s and the subscription asks for %s", m.Key, m.Offered, m.Requested)
}

// Mismatches returns why DDS refuses to match the pair, or nothing when it matches them.
func Mismatches(writer, reader Profile) []Mismatch {
	var found []Mismatch
	if writer.Reliability == BestEffort && reader.Reliability == Reliable {
		found = append(found, Mismatch{"reliability", writer.Reliability.String(), reader.Reliability.String()})
	}
	if writer.Durability < reader.Durability {
		found = append(found, Mismatch{"durability", writer.Durability.String(), reader.Durability.String()})
	}
	if longer(writer.Deadline, reader.Deadline) {
		found = append(found, Mismatch{"deadline", spell(writer.Deadline), spell(reader.Deadline)})
	}
	if writer.Liveliness < reader.Liveliness {
		found = append(found, Mismatch{"liveliness", writer.Liveliness.String(), reader.Liveliness.String()})
	}
	if longer(writer.Lease, reader.Lease) {
		found = append(found, Mismatch{"lease", spell(writer.Lease), spell(reader.Lease)})
	}
	return found
}

// Connects reports whether iceoryx connects two eligible endpoints. It knows nothing of DDS matching,
// and refuses only a reader that asks for history from a writer that keeps none.
func Connects(writer, reader Profile) bool {
	return reader.HistoryRequest() == 0 || writer.Latched() > 0
}

func longer(a, b time.Duration) bool { return b != 0 && (a == 0 || a > b) }

func spell(d time.Duration) string {
	if d == 0 {
		return "infinite"
	}
	return d.String()
}
