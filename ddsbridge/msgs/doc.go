// Package msgs holds, in the folders below it, Go types for the standard ROS 2 Humble interfaces,
// which were designed by the ROS 2 contributors. "shmctl gen" writes the same for any other package.
package msgs
