// Twin is the Go counterpart of testdata/peers/puppet.cpp. Package interop lists its commands.
package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shmctl/shmctl/rmwshm"
)

type args map[string]string

func (a args) has(key string) bool {
	_, ok := a[key]
	return ok
}

func (a args) number(key string, otherwise int) int {
	if n, err := strconv.Atoi(a[key]); err == nil {
		return n
	}
	return otherwise
}

func (a args) service() rmwshm.Service {
	parts := append(strings.Split(a["topic"], "/"), "", "")
	return rmwshm.Service{Name: parts[0], Instance: parts[1], Event: parts[2]}
}

// commands are what one object obeys, by verb.
type commands map[string]func(args) string

func closing(c io.Closer, verbs commands) commands {
	verbs["close"] = does(c.Close)
	return verbs
}

func does(do func() error) func(args) string { return func(args) string { return outcome(do()) } }

func asks(question func() bool) func(args) string {
	return func(args) string { return yesNo(question()) }
}

func yesNo(answer bool) string { return map[bool]string{true: "yes", false: "no"}[answer] }

func list(words []string) string { return cmp.Or(strings.Join(words, " "), "none") }

func outcome(err error) string {
	for sentinel, word := range map[error]string{
		nil: "ok", rmwshm.ErrNoSample: "none", rmwshm.ErrPoolEmpty: "pool-empty", rmwshm.ErrTooManyLoans: "too-many-loans",
		rmwshm.ErrNotConnected: "not-connected",
	} {
		if errors.Is(err, sentinel) {
			return word
		}
	}
	return "error: " + strings.ReplaceAll(err.Error(), "\n", "; ")
}

type puppet struct {
	rt       *rmwshm.Runtime
	objects  map[string]commands
	labels   map[rmwshm.Source]string
	waitSet  *rmwshm.WaitSet
	listener *rmwshm.Listener
}

func (p *puppet) obey(line string) string {
	words := strings.Fields(line)
	verb, label, a := words[0], words[1], args{}
	for _, word := range words[2:] {
		key, value, _ := strings.Cut(word, "=")
		a[key] = value
	}
	create, creates := map[string]func(string, args) (commands, error){
		"publisher": p.publisher, "subscriber": p.subscriber, "client": p.client, "server": p.server,
		"discovery": p.discovery, "gateway": p.gateway, "node": p.node,
	}[verb]
	switch {
	case verb == "wait":
		return p.wait(a)
	case creates:
		var err error
		p.objects[label], err = create(label, a)
		return outcome(err)
	}
	return p.objects[label][verb](a)
}

func (p *puppet) wait(a args) string {
	ctx, cancel := context.WithTimeout(context.Background(), time.Duration(a.number("ms", 60000))*time.Millisecond)
	defer cancel()
	sources, err := p.waitSet.Wait(ctx)
	if err != nil && ctx.Err() == nil {
		return outcome(err)
	}
	var ready []string
	for _, source := range sources {
		ready = append(ready, p.labels[source])
	}
	slices.Sort(ready)
	return list(ready)
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	rt := must(rmwshm.Connect(context.Background(), os.Args[1]))
	p := &puppet{
		rt: rt, objects: map[string]commands{}, labels: map[rmwshm.Source]string{},
		waitSet: must(rmwshm.NewWaitSet(rt)), listener: must(rmwshm.NewListener(rt)),
	}
	fmt.Println("= connected")
	for input := bufio.NewScanner(os.Stdin); input.Scan(); {
		fmt.Println("=", p.obey(input.Text()))
	}
	if err := rt.Close(); err != nil {
		log.Fatal(err)
	}
}
