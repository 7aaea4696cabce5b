package watch

import (
	"slices"
	"time"
)

// rateWindow is long enough that a topic of 1 Hz does not flicker.
const rateWindow = 4 * time.Second

// A meter turns the readings of one port's counters into rates.
type meter struct {
	topic    Name
	readings []reading
	// taken is how many samples the port had taken at the latest reading.
	taken int
}

type reading struct {
	at         time.Time
	sent, lost uint64
}

// read returns nil rates for a first reading.
func (m *meter) read(now reading) (sendRate, lossRate *float64) {
	// Keep the newest reading that is a whole window old.
	young := slices.IndexFunc(m.readings, func(r reading) bool { return now.at.Sub(r.at) < rateWindow })
	if young < 0 {
		young = len(m.readings)
	}
	m.readings = append(slices.Delete(m.readings, 0, max(young-1, 0)), now)
	then := m.readings[0]
	seconds := now.at.Sub(then.at).Seconds()
	if seconds <= 0 || now.sent < then.sent || now.lost < then.lost {
		return nil, nil
	}
	return new(float64(now.sent-then.sent) / seconds), new(float64(now.lost-then.lost) / seconds)
}

func (m *meter) latest() reading { return m.readings[len(m.readings)-1] }
