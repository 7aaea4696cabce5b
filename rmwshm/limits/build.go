package limits

import (
	"fmt"
	"os"
	"strconv"
)

// Build holds the IOX_MAX_* options that an iceoryx installation was compiled with.
type Build struct {
	Publishers              int
	Subscribers             int
	Interfaces              int
	SubscribersPerPublisher int
	LoansPerPublisher       int
	History                 int
	QueueCapacity           int
	Notifiers               int
}

// Default returns the options of Debian's and ROS 2's iceoryx packages.
func Default() Build {
	return Build{
		Publishers:              StockPublishers,
		Subscribers:             StockSubscribers,
		Interfaces:              Interfaces,
		SubscribersPerPublisher: SubscribersPerPublisher,
		LoansPerPublisher:       LoansPerPublisher,
		History:                 History,
		QueueCapacity:           QueueCapacity,
		Notifiers:               Notifiers,
	}
}

// An Option is a field of a Build under its name in iceoryx's CMake files.
type Option struct {
	Name  string
	Value *int
}

// Options lists the fields of b.
func (b *Build) Options() []Option {
	return []Option{
		{"IOX_MAX_PUBLISHERS", &b.Publishers},
		{"IOX_MAX_SUBSCRIBERS", &b.Subscribers},
		{"IOX_MAX_INTERFACE_NUMBER", &b.Interfaces},
		{"IOX_MAX_SUBSCRIBERS_PER_PUBLISHER", &b.SubscribersPerPublisher},
		{"IOX_MAX_CHUNKS_ALLOCATED_PER_PUBLISHER_SIMULTANEOUSLY", &b.LoansPerPublisher},
		{"IOX_MAX_PUBLISHER_HISTORY", &b.History},
		{"IOX_MAX_CHUNKS_HELD_PER_SUBSCRIBER_SIMULTANEOUSLY", &b.QueueCapacity},
		{"IOX_MAX_NUMBER_OF_NOTIFIERS", &b.Notifiers},
	}
}

// FromEnvironment returns Default, changed by any environment variable that has an option's name.
func FromEnvironment() (Build, error) {
	build := Default()
	for _, option := range build.Options() {
		text := os.Getenv(option.Name)
		if text == "" {
			continue
		}
		var err error
		if *option.Value, err = strconv.Atoi(text); err != nil {
			return Build{}, fmt.Errorf("%s is %q; it must be a whole number", option.Name, text)
		}
	}
	return build, nil
}
