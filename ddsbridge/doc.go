// Package ddsbridge makes Go programs ROS 2 nodes, with zero copy on the same machine.
//
// Cyclone DDS 0.10, loaded at run time, does discovery and the network. When a RouDi runs, messages
// between endpoints that Cyclone would connect through iceoryx go through package rmwshm instead, and
// never through C. Each subscription gets each message once, by one way or the other.
//
// # Messages
//
// Message types come from the packages under msgs or from "shmctl gen". A POD type, one without
// strings or sequences, can be loaned and is read in place. Any other is serialized once into a chunk,
// and its sequences of numbers, such as an image's pixels, are read in place.
//
// # Lifetimes
//
// A [Loan] is yours until you publish or discard it, and a [Sample] until you release it. Closing the
// publisher, the subscription or their node ends both. [Subscription.Receive] returns a copy instead.
//
// # Goroutines
//
// Every type is safe for concurrent use. Close ends the calls that wait.
package ddsbridge
