// Package survival holds the tests of what our daemon outlives: clients that are killed, paused or broken,
// its own death, and Cyclone DDS's races.
package survival
