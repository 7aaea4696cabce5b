package scan_test

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"pgregory.net/rapid"

	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/qoscheck"
)

// A fixed seed makes a failure repeat. -rapid.seed=0 tries new cases.
func init() { _ = flag.Set("rapid.seed", "1") }

// A change is one statement on the variable q, in both languages, and what it does.
type change struct {
	cpp, python string
	apply       func(qos.Profile) qos.Profile
}

var changes = []change{
	{"q.best_effort();", "q.reliability = ReliabilityPolicy.BEST_EFFORT", func(p qos.Profile) qos.Profile { p.Reliability = qos.BestEffort; return p }},
	{"q.reliable();", "q.reliability = ReliabilityPolicy.RELIABLE", func(p qos.Profile) qos.Profile { p.Reliability = qos.Reliable; return p }},
	{"q.transient_local();", "q.durability = DurabilityPolicy.TRANSIENT_LOCAL", func(p qos.Profile) qos.Profile { p.Durability = qos.TransientLocal; return p }},
	{"q.keep_last(3);", "q.depth = 3", func(p qos.Profile) qos.Profile { p.Depth = 3; return p }},
	{"q = rclcpp::QoS(10);", "q = QoSProfile(depth=10)", func(qos.Profile) qos.Profile { return qos.Default() }},
	{"other();", "other()", func(p qos.Profile) qos.Profile { return p }},
}

type profiles map[qos.Profile]bool

func (ps profiles) with(others profiles) profiles {
	all := maps.Clone(ps)
	maps.Copy(all, others)
	return all
}

// A program is random code, and an interpreter of it that takes every path.
type program struct {
	cpp, python strings.Builder
	// seen holds the profiles that each publisher can be created with.
	seen []profiles
	// left holds those with which the innermost loop is left by break.
	left profiles
}

type runner func(profiles) profiles

func (p *program) line(depth int, cpp, python string) {
	p.cpp.WriteString(cpp + "\n")
	if python != "" {
		p.python.WriteString(strings.Repeat(" ", depth+1) + python + "\n")
	}
}

func (p *program) block(t *rapid.T, depth int, inLoop bool) runner {
	var steps []runner
	for range rapid.IntRange(1, 3).Draw(t, "statements") {
		steps = append(steps, p.statement(t, depth, inLoop))
	}
	return func(now profiles) profiles {
		for _, step := range steps {
			now = step(now)
		}
		return now
	}
}

func (p *program) statement(t *rapid.T, depth int, inLoop bool) runner {
	switch kind := rapid.IntRange(0, 7).Draw(t, "kind"); {
	case kind == 0:
		index := len(p.seen)
		p.seen = append(p.seen, profiles{})
		p.line(depth, fmt.Sprintf(`n.create_publisher<M>("t%d", q);`, index), fmt.Sprintf("n.create_publisher(M, 't%d', q)", index))
		return func(now profiles) profiles { maps.Copy(p.seen[index], now); return now }
	case kind <= 2 && depth < 3:
		p.line(depth, "if (a()) {", "if a():")
		then, otherwise := p.block(t, depth+1, inLoop), func(now profiles) profiles { return now }
		if kind == 2 {
			p.line(depth, "} else {", "else:")
			otherwise = p.block(t, depth+1, inLoop)
		}
		p.line(depth, "}", "")
		return func(now profiles) profiles { return then(now).with(otherwise(now)) }
	case kind == 3 && depth < 3:
		p.line(depth, "while (a()) {", "while a():")
		body := p.block(t, depth+1, true)
		p.line(depth, "}", "")
		return func(now profiles) profiles {
			outer := p.left
			p.left = profiles{}
			for size := -1; size != len(now); {
				size, now = len(now), now.with(body(now))
			}
			now, p.left = now.with(p.left), outer
			return now
		}
	case kind == 4 && inLoop:
		p.line(depth, "if (a()) {break;}", "if a(): break")
		return func(now profiles) profiles { maps.Copy(p.left, now); return now }
	}
	c := rapid.SampledFrom(changes).Draw(t, "change")
	p.line(depth, c.cpp, c.python)
	return func(now profiles) profiles {
		next := profiles{}
		for profile := range now {
			next[c.apply(profile)] = true
		}
		return next
	}
}

// TestEveryPathIsAnAlternative compares the scanner with an interpreter. Without a loop the two agree
// exactly. With one the scanner may know less, but never rules out what can happen.
func TestEveryPathIsAnAlternative(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(r *rapid.T) {
		var p program
		p.line(-1, "void f() { rclcpp::QoS q(10);", "def f():\n q = QoSProfile(depth=10)")
		body := p.block(r, 0, false)
		last := len(p.seen)
		p.line(0, fmt.Sprintf(`n.create_publisher<M>("t%d", q); }`, last), fmt.Sprintf("n.create_publisher(M, 't%d', q)", last))
		end := body(profiles{qos.Default(): true})
		p.seen = append(p.seen, end)

		files := []txtar.File{{Name: "f.cpp", Data: []byte(p.cpp.String())}, {Name: "f.py", Data: []byte(p.python.String())}}
		for i, result := range scanFiles(r, t, dir, files) {
			if len(result.Sites) != len(p.seen) {
				r.Fatalf("%d sites, want %d in\n%s", len(result.Sites), len(p.seen), files[i].Data)
			}
			for index, site := range result.Sites {
				for profile := range p.seen[index] {
					if !slices.ContainsFunc(site.QoS, func(q qoscheck.QoS) bool { return q.Differences(qoscheck.Exactly(profile)) == 0 }) {
						r.Fatalf("t%d can be %+v, which is not among %+v in\n%s", index, profile, site.QoS, files[i].Data)
					}
				}
				if !strings.Contains(p.cpp.String(), "while") && (len(site.QoS) != len(p.seen[index]) || !site.Resolved()) {
					r.Fatalf("t%d is %+v, want %+v in\n%s", index, site.QoS, p.seen[index], files[i].Data)
				}
			}
		}
	})
}
