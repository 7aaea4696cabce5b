package roslaunch

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/google/renameio/v2"
)

// Sign notes in the register, a folder, which program the calling process is about to become.
func Sign(register, executable string) error {
	return renameio.Symlink(executable, filepath.Join(register, strconv.Itoa(os.Getpid())))
}

// Labels gives launched processes their names back. Launch names a process after the first word of
// its command, which the prefix has taken over: talker-1 would be shmctl-1.
type Labels struct {
	register       string
	label, started *regexp.Regexp

	mu     sync.Mutex
	names  map[string]string // by launch's label
	logDir string
}

// NewLabels prepares for a prefix command that is called program and signs the register.
func NewLabels(program, register string) *Labels {
	label := regexp.QuoteMeta(filepath.Base(program)) + `-\d+`
	return &Labels{
		register: register,
		label:    regexp.MustCompile(label),
		started:  regexp.MustCompile(`\[INFO\] \[(` + label + `)\]: process started with pid \[(\d+)\]`),
		names:    map[string]string{},
	}
}

// Restore returns a line of launch's output with the true names. It must see every line, in order.
func (l *Labels) Restore(line []byte) []byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	if dir, ok := bytes.CutPrefix(line, []byte("[INFO] [launch]: All log files can be found below ")); ok {
		l.logDir = string(dir)
	}
	if match := l.started.FindSubmatch(line); match != nil {
		label := string(match[1])
		if executable := l.awaitSignature(string(match[2])); executable != "" {
			l.names[label] = executable + label[strings.LastIndexByte(label, '-'):]
		}
	}
	return l.rename(line)
}

// awaitSignature waits because launch announces a process before the prefix has had time to run.
func (l *Labels) awaitSignature(pid string) string {
	for deadline := time.Now().Add(10 * time.Second); ; time.Sleep(time.Millisecond) {
		_, gone := os.Stat("/proc/" + pid)
		executable, err := os.Readlink(filepath.Join(l.register, pid))
		if err == nil || gone != nil || time.Now().After(deadline) {
			return executable
		}
	}
}

func (l *Labels) rename(text []byte) []byte {
	return l.label.ReplaceAllFunc(text, func(label []byte) []byte {
		if name, ok := l.names[string(label)]; ok {
			return []byte(name)
		}
		return label
	})
}

// RestoreFiles does the same for the log files of a launch that has ended, and for their names.
func (l *Labels) RestoreFiles() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	defer clear(l.names)
	if len(l.names) == 0 {
		return nil
	}
	files, err := os.ReadDir(l.logDir)
	for _, file := range files {
		path := filepath.Join(l.logDir, file.Name())
		if renamed := string(l.rename([]byte(file.Name()))); renamed != file.Name() {
			err = errors.Join(err, os.Rename(path, filepath.Join(l.logDir, renamed)))
		} else if file.Name() == "launch.log" {
			err = errors.Join(err, l.rewrite(path))
		}
	}
	return err
}

func (l *Labels) rewrite(path string) error {
	old, err := os.Open(path)
	if err != nil {
		return err
	}
	defer old.Close()
	fresh, err := renameio.NewPendingFile(path, renameio.WithTempDir(l.logDir), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer fresh.Cleanup() //nolint:errcheck // only a temporary file could be left
	in, out := bufio.NewReader(old), bufio.NewWriter(fresh)
	for err == nil || errors.Is(err, bufio.ErrBufferFull) {
		var line []byte
		line, err = in.ReadSlice('\n')
		_, _ = out.Write(l.rename(line)) // Flush reports it
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	if err := out.Flush(); err != nil {
		return err
	}
	return fresh.CloseAtomicallyReplace()
}
