package scan

import (
	"slices"
	"sort"

	"github.com/shmctl/shmctl/qoscheck/internal/syntax"
)

// A variable is a name, or with member one written as this->name or self.name.
type variable struct {
	name   string
	member bool
}

type traceKey struct {
	body *syntax.Statement
	variable
}

// A trace holds the values of one variable along one function, class body or module. It is made in one
// pass, so a variable that a thousand sites use is followed once.
type trace struct {
	// points are in the order of the text. Each state holds from its offset to the next point.
	points []point
	// outer is the value on entry, which is only looked up if something depends on it.
	outer func() values
	exit  state
}

type point struct {
	offset int
	state
}

// A state is what a variable can be at one place.
type state struct {
	values
	// untouched says that it can also still be what it was on entry.
	untouched bool
}

func (s state) join(other state) state {
	return state{s.union(other.values), s.untouched || other.untouched}
}

func (s state) equal(other state) bool {
	return s.untouched == other.untouched && slices.Equal(s.values, other.values)
}

func (t *trace) resolve(s state) values {
	if s.untouched {
		return t.outer().union(s.values)
	}
	return s.values
}

func (t *trace) at(offset int) values {
	i := sort.Search(len(t.points), func(i int) bool { return t.points[i].offset > offset })
	if i == 0 {
		return t.outer()
	}
	return t.resolve(t.points[i-1].state)
}

// bodyOf returns the function, or in Python also the class or module, whose variables a statement sees.
// It is nil for C++ outside any function.
func bodyOf(s *syntax.Statement) *syntax.Statement {
	var lambda *syntax.Statement
	for ; s != nil; s = s.Parent {
		switch {
		case s.Kind == syntax.Function, s.Kind > syntax.Function && s.File.Language == syntax.Python:
			return s
		case s.Kind == syntax.Lambda:
			lambda = s
		}
	}
	return lambda
}

// variableAt returns what a variable can be when the statement at starts.
func (f *frame) variableAt(v variable, at *syntax.Statement) values {
	body := bodyOf(at)
	if body == nil {
		return f.outside(v, at)
	}
	return f.traceOf(body, v).at(at.Start)
}

func (f *frame) traceOf(body *syntax.Statement, v variable) *trace {
	key := traceKey{body, v}
	if f.traces[key] == nil {
		var outer values
		looking := false
		f.follow(key, func() values {
			if outer == nil && !looking {
				looking = true
				outer = f.onEntry(body, v)
			}
			if outer == nil {
				return anything // It depends on itself.
			}
			return outer
		})
	}
	return f.traces[key]
}

// follow makes the trace of a variable. The trace is in use while it grows, since a statement can read
// the variable that it sets.
func (f *frame) follow(key traceKey, outer func() values) *trace {
	t := &trace{outer: outer}
	f.traces[key] = t
	w := walker{frame: f, trace: t, body: key.body, variable: key.variable}
	w.findMentions()
	end := w.block(key.body, state{untouched: true})
	t.exit = t.exit.join(end)
	return t
}

// A walker makes one trace.
type walker struct {
	*frame
	*trace
	body *syntax.Statement
	variable
	// mentions holds the offsets in body at which something may happen to the variable.
	mentions []int
	// stops adds the jumps, which decide where a state flows.
	stops []int
	// bare, own and foreign say whether the variable is meant by its name alone, by this->name, and by
	// other.name.
	bare, own, foreign bool
	// writers holds the other functions that change it.
	writers map[string]*syntax.Statement
	// broken and continued collect the states at the innermost loop's or switch's break and continue.
	broken, continued state
}

func within(offsets []int, span syntax.Span) []int {
	return offsets[sort.SearchInts(offsets, span.Start):sort.SearchInts(offsets, span.End)]
}

func (w *walker) mentioned(span syntax.Span) bool { return len(within(w.mentions, span)) > 0 }

func (w *walker) note(offset int, s state) {
	for len(w.points) > 0 && w.points[len(w.points)-1].offset >= offset {
		w.points = w.points[:len(w.points)-1]
	}
	w.points = append(w.points, point{offset, s})
}

// block walks the statements of parent, and returns the state in which its end is reached.
func (w *walker) block(parent *syntax.Statement, in state) state {
	now, shadowed := in, false
	var before state
	body := parent.Body
	// Lambdas among a constructor's initializers come before its body.
	if len(body) == 0 || body[0].Start >= parent.HeadEnd {
		w.note(parent.HeadEnd, now)
	}
	for i := w.next(body, 0); i < len(body); i = w.next(body, i+1) {
		s := body[i]
		previous := now
		switch s.Kind {
		case syntax.If, syntax.ElseIf, syntax.Else:
			for i > 0 && body[i].Kind != syntax.If && (body[i-1].Kind == syntax.If || body[i-1].Kind == syntax.ElseIf) {
				i--
			}
			now, i = w.branches(body, i, now)
		case syntax.Simple, syntax.Exit:
			var declares bool
			now, declares = w.simple(s, now)
			if declares && !shadowed && parent != w.body && s.File.Language == syntax.CPP {
				before, shadowed = previous, true
			}
			if declares && previous.untouched {
				previous = state{values: previous.values} // #if and #else each declare it.
			}
		default:
			now = w.compound(s, now)
		}
		if s.Guarded {
			now = now.join(previous)
		}
		w.note(body[i].End, now)
	}
	if shadowed {
		now = before
	}
	return w.leave(parent, now)
}

// next returns the index of the first statement from i on with a stop in it. Those between are
// not visited, which keeps a function with many variables from costing their number squared.
func (w *walker) next(body []*syntax.Statement, i int) int {
	for i < len(body) {
		rest := w.stops[sort.SearchInts(w.stops, body[i].Start):]
		if len(rest) == 0 {
			break
		}
		if rest[0] < body[i].End {
			return i
		}
		i += sort.Search(len(body)-i, func(j int) bool { return body[i+j].End > rest[0] })
	}
	return len(body)
}

// leave accounts for a block that ends by jumping away.
func (w *walker) leave(block *syntax.Statement, now state) state {
	if len(block.Body) == 0 || block.Kind == syntax.Lambda {
		return now
	}
	switch last := block.Body[len(block.Body)-1]; {
	case last.Guarded:
	case last.Kind == syntax.Exit:
		if syntax.FirstWord(last.Head()) == "return" {
			w.exit = w.exit.join(now)
		}
		return state{}
	case last.Kind == syntax.Break && syntax.FirstWord(last.Head()) == "continue":
		w.continued = w.continued.join(now)
		return state{}
	case last.Kind == syntax.Break:
		w.broken = w.broken.join(now)
		return state{}
	}
	return now
}

// branches walks the chain of if and else that starts at body[i], and returns the index of its last.
func (w *walker) branches(body []*syntax.Statement, i int, in state) (state, int) {
	var out state
	for {
		s := body[i]
		w.note(s.Start, in)
		in, _ = w.head(s, in)
		out = out.join(w.block(s, in))
		if s.Kind == syntax.Else && i > 0 && (body[i-1].Kind == syntax.If || body[i-1].Kind == syntax.ElseIf) {
			return out, i
		}
		if s.Kind == syntax.Else || i+1 == len(body) || body[i+1].Kind != syntax.ElseIf && body[i+1].Kind != syntax.Else {
			return out.join(in), i
		}
		i++
	}
}

func (w *walker) simple(s *syntax.Statement, in state) (out state, declares bool) {
	out, declares = w.head(s, in)
	for i := w.next(s.Body, 0); i < len(s.Body); i = w.next(s.Body, i+1) {
		out = w.compound(s.Body[i], out)
	}
	return out, declares
}

func (w *walker) compound(s *syntax.Statement, in state) state {
	if s.Kind >= syntax.Function {
		if s.Name == w.name && w.bare && s.File.Language == syntax.Python {
			return state{values: values{{kind: symbol, text: definitionSymbol(s)}}}
		}
		return w.nested(s, in)
	}
	entry, declares := w.head(s, in)
	var out state
	switch s.Kind {
	case syntax.Loop:
		out = w.loop(s, entry)
	case syntax.Switch:
		out = w.cases(s, entry)
	case syntax.Block:
		out = w.block(s, entry)
		if syntax.FirstWord(s.Head()) == "try" && !w.handlersCover(s) {
			out = out.join(in)
		}
	default: // A lambda or a handler may or may not run.
		exit := w.exit
		out = w.block(s, entry).join(in)
		if s.Kind == syntax.Lambda {
			out, w.exit = out.join(w.exit), exit
		}
	}
	if declares {
		return in
	}
	return out
}

// handlersCover reports whether each handler of a try block deals with the variable or jumps away.
func (w *walker) handlersCover(try *syntax.Statement) bool {
	siblings := try.Parent.Body
	i := sort.Search(len(siblings), func(i int) bool { return siblings[i].Start > try.Start })
	for ; i < len(siblings) && siblings[i].Kind == syntax.Catch; i++ {
		handler := siblings[i]
		if !w.mentioned(handler.Span) && (len(handler.Body) == 0 || handler.Body[len(handler.Body)-1].Kind != syntax.Exit) {
			return false
		}
	}
	return true
}

// nested accounts for a Python function inside the one that is walked, which sees its variables and may run.
func (w *walker) nested(s *syntax.Statement, in state) state {
	if w.body.Kind == syntax.Function && w.writes(s, w.variable) {
		return in.join(state{values: anything})
	}
	return in
}

// loop walks a body until another round adds nothing, and gives up on a value that keeps changing.
func (w *walker) loop(s *syntax.Statement, in state) state {
	broken, continued := w.broken, w.continued
	defer func() { w.broken, w.continued = broken, continued }()
	const rounds = 3
	for round := 1; ; round++ {
		w.broken, w.continued = state{}, state{}
		next := in.join(w.block(s, in)).join(w.continued)
		if next.equal(in) || round > rounds {
			return next.join(w.broken)
		}
		if in = next; round == rounds || w.steps < 0 {
			in, round = state{values: anything}, rounds
		}
	}
}

// cases walks a switch. Each label is entered from the head and from the statement above it.
func (w *walker) cases(s *syntax.Statement, in state) state {
	outer := w.broken
	defer func() { w.broken = outer }()
	w.broken = state{}
	var now state
	complete := false
	for i := 0; i < len(s.Body); {
		label := s.Body[i]
		complete = complete || label.Kind == syntax.Default
		end := i + 1
		for end < len(s.Body) && s.Body[end].Kind != syntax.Case && s.Body[end].Kind != syntax.Default {
			end++
		}
		now = w.block(&syntax.Statement{Kind: syntax.Block, File: s.File, HeadEnd: label.End, Body: s.Body[i+1 : end]}, now.join(in))
		i = end
	}
	if !complete {
		now = now.join(in)
	}
	return now.join(w.broken)
}
