// Package interop is one suite of behaviour, run over every pairing of a Go and a stock C++ process under
// both daemons. The tests themselves connect to nothing: they drive puppets, which are
// testdata/peers/puppet.cpp and its Go twin in the folder below.
//
// A puppet prints "= connected", and then answers each line "VERB LABEL [KEY[=VALUE]...]" with one line
// "= ANSWER". It leaves in order at the end of its input.
//
//	publisher, subscriber, client, server   make a port: topic=A/B/C, and options named as in rmwshm
//	discovery, gateway, node                make one of those
//	close                                   destroy it
//	on, off                                 offer, subscribe or connect, and the reverse
//	linked                                  whether the daemon has connected it
//	id                                      a publisher's id
//	send                                    count= messages of size= bytes from value= on; a server answers its to=N'th held request
//	loan                                    the same, but they stay on loan
//	fail                                    answer a held request with the error flag
//	take                                    describe one sample; with hold, keep it
//	drain                                   list the values of all that is queued
//	lost                                    whether the queue has overflowed since the last time
//	receive, call, serve                    wait for count= messages and check each; a response is its request plus 1
//	attach, detach                          as=state or event in the wait set, or callback, which prints "! LABEL VALUE"
//	wait                                    list what the wait set reports within ms=
//	find                                    list the publishers, or with servers the servers, that match topic=
//	next                                    a gateway's next announcement with the name service=
//	census, nodes                           in C++ only: watch the daemon's processes, and list the nodes of= one
//
// A payload is 64-bit words that start at its value and step by 0x9E3779B97F4A7C15. A user header starts at
// the value's complement.
package interop
