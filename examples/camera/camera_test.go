package main

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/shmctl/shmctl/internal/testenv"
)

func TestTheBallIsFoundWhereItWasDrawn(t *testing.T) {
	frame := new(Frame)
	for number := uint64(0); number < 700; number += 70 {
		drawBall(frame, number)
		wantX, wantY := ballAt(number)
		if x, y := findBall(frame); max(int(x)-wantX, wantX-int(x), int(y)-wantY, wantY-int(y)) > 2 {
			t.Errorf("frame %d: found at %d,%d, drawn at %d,%d", number, x, y, wantX, wantY)
		}
	}
}

func TestTheDemoRunsInDockersSharedMemory(t *testing.T) {
	if !testenv.Isolate(t) {
		return
	}
	testenv.LimitShm(t, "64m")
	folder := t.TempDir()
	manifest, err := os.ReadFile("shm.toml")
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(folder, "shm.toml"), manifest, 0o644); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(testenv.GoProgram(t, "examples/camera"), filepath.Join(folder, "camera")); err != nil {
		t.Fatal(err)
	}
	up := testenv.Start(t, testenv.Shmctl(t), "up", folder)
	up.Expect(`display.* fps .* latency .*ball at [1-9]\d+,[1-9]\d+`)
	up.Signal(syscall.SIGINT)
	up.Wait()
	if left, _ := filepath.Glob("/dev/shm/*"); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}
