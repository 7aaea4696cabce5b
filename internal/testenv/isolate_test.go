package testenv

import (
	"net"
	"os"
	"testing"
)

func TestIsolateHidesTheMachine(t *testing.T) {
	if !Isolate(t) {
		if exists("/dev/shm/isolation-probe") {
			t.Error("a file made in the sandbox is visible outside")
		}
		return
	}
	must(t, os.WriteFile("/dev/shm/isolation-probe", nil, 0o600))
	interfaces, err := net.Interfaces()
	must(t, err)
	for _, each := range interfaces {
		if up := each.Flags&net.FlagUp != 0; up != (each.Name == "lo") {
			t.Errorf("interface %s: up = %v", each.Name, up)
		}
	}
	if pid := Stock.Start(t).Pid(); pid > 1000 {
		t.Errorf("the daemon has process id %d, so it shares the machine's", pid)
	}
}
