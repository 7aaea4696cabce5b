package bag

import (
	"math"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/shmctl/shmctl/ddsbridge/qos"
)

// An Offer is the QoS of one recorded publisher.
type Offer struct {
	qos.Profile
	// HistoryKnown is false if History and Depth are only ROS's defaults. Fast DDS, for one, does not
	// tell other processes about them.
	HistoryKnown bool
}

// recordedProfile is rmw_qos_profile_t. A policy is a number up to Iron, and a word since Jazzy.
type recordedProfile struct {
	History, Reliability, Durability, Liveliness string
	Depth                                        uint64
	Deadline, Lifespan                           recordedTime
	Lease                                        recordedTime `yaml:"liveliness_lease_duration"`
}

type recordedTime struct{ Sec, Nsec uint64 }

// duration is zero for infinity, which each middleware spells as 2^31-1 seconds or more.
func (t recordedTime) duration() time.Duration {
	if t.Sec >= math.MaxInt32 || t.Nsec > math.MaxUint32 {
		return 0
	}
	return time.Duration(t.Sec)*time.Second + time.Duration(t.Nsec)
}

func parseOffers(text string) ([]Offer, error) {
	var profiles []recordedProfile
	if err := yaml.Unmarshal([]byte(text), &profiles); err != nil {
		return nil, err
	}
	offers := make([]Offer, len(profiles))
	for i, profile := range profiles {
		offers[i] = profile.offer()
	}
	return offers, nil
}

func (p recordedProfile) offer() Offer {
	o := Offer{Profile: qos.Default()}
	o.Deadline, o.Lifespan, o.Lease = p.Deadline.duration(), p.Lifespan.duration(), p.Lease.duration()
	switch p.History {
	case "1", "keep_last":
		if p.Depth > 0 {
			o.Depth, o.HistoryKnown = int(min(p.Depth, math.MaxInt32)), true
		}
	case "2", "keep_all":
		o.History, o.HistoryKnown = qos.KeepAll, true
	}
	if p.Reliability == "2" || p.Reliability == "best_effort" {
		o.Reliability = qos.BestEffort
	}
	if p.Durability == "1" || p.Durability == "transient_local" {
		o.Durability = qos.TransientLocal
	}
	if p.Liveliness == "3" || p.Liveliness == "manual_by_topic" {
		o.Liveliness = qos.ManualByTopic
	}
	return o
}

// mergeOffers keeps of each profile as many as either list has.
func mergeOffers(known, more []Offer) []Offer {
	unmatched := map[Offer]int{}
	for _, offer := range known {
		unmatched[offer]++
	}
	for _, offer := range more {
		if unmatched[offer]--; unmatched[offer] < 0 {
			known = append(known, offer)
		}
	}
	return known
}
