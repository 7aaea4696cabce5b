package qos

import "time"

// Default returns ROS's default: keep the last 10, reliable, volatile.
func Default() Profile { return Profile{Depth: 10} }

// SensorData returns rmw_qos_profile_sensor_data.
func SensorData() Profile { return Profile{Depth: 5, Reliability: BestEffort} }

// Services returns rmw_qos_profile_services_default.
func Services() Profile { return Profile{Depth: 10} }

// Parameters returns the profile of the parameter services and of /parameter_events.
func Parameters() Profile { return Profile{Depth: 1000} }

// Clock returns the profile with which nodes read /clock.
func Clock() Profile { return Profile{Depth: 1, Reliability: BestEffort} }

// Rosout returns the profile of /rosout.
func Rosout() Profile {
	return Profile{Depth: 1000, Durability: TransientLocal, Lifespan: 10 * time.Second}
}

// Latching returns a reliable profile that keeps depth samples for late readers.
func Latching(depth int) Profile { return Profile{Depth: depth, Durability: TransientLocal} }

var presets = []struct {
	name    string
	profile Profile
}{
	{"default", Default()},
	{"sensor_data", SensorData()},
	{"services_default", Services()},
	{"parameters", Parameters()},
	{"parameter_events", Parameters()},
	{"system_default", Profile{Depth: 1}},
	{"action_status_default", Latching(1)},
	{"clock", Clock()},
	{"rosout", Rosout()},
}

// Preset returns the profile that ROS calls name, such as sensor_data or SensorData.
func Preset(name string) (Profile, bool) {
	word := fold(name)
	for _, preset := range presets {
		if full := fold(preset.name); word == full || word+"default" == full || word == full+"s" {
			return preset.profile, true
		}
	}
	return Profile{}, false
}

// PresetNames lists the names that Preset knows.
func PresetNames() []string {
	names := make([]string, len(presets))
	for i, preset := range presets {
		names[i] = preset.name
	}
	return names
}
