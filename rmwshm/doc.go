// Package rmwshm is zero-copy messaging between processes, binary-compatible with Eclipse iceoryx 2.0.
//
// A process connects to a daemon, RouDi, which owns pools of shared memory and matches ports. After
// that the daemon is out of the way: a publisher loans a chunk, fills it in place and publishes it, and
// each subscriber reads those same bytes and releases them.
//
// # Types
//
// Ports are generic. A message type may hold numbers, arrays and structs, which Go lays out as C does;
// anything that points elsewhere is refused. Use [Bytes] for messages of any size.
//
// # Lifetimes
//
// A [Loan] is yours until you publish or discard it, and a [Sample] until you release it. Closing the
// port ends both. Do not use their memory afterwards. A second Release is an error and changes nothing.
// If a process dies, the daemon takes back all that it held.
//
// # Goroutines
//
// Every type is safe for concurrent use unless it says otherwise. Close ends the calls that wait.
package rmwshm
