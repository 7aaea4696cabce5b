// Package packaging holds the systemd units and the script that the Makefile makes packages with. Its tests
// install shmctl in each way that docs/install.md gives, and use it.
package packaging
