package scan

import (
	"slices"
	"strings"

	"github.com/shmctl/shmctl/qoscheck/internal/syntax"
)

// mostTimes keeps the product of nested loops within an int.
const mostTimes = 1 << 20

// times returns how often a statement is sure to run when its function does.
func (f *finder) times(s *syntax.Statement) int {
	times := 1
	for ; s != nil && s.Kind < syntax.Function; s = s.Parent {
		switch {
		case s.Guarded:
			return 0
		case s.Kind == syntax.Loop:
			times = min(times*f.rounds(s), mostTimes)
		case s.Kind >= syntax.If && s.Kind != syntax.Block:
			return 0
		}
	}
	return times
}

// rounds returns the length of for (T i = A; i < B; ++i) or for i in range(A, B), or else 0.
func (f *finder) rounds(loop *syntax.Statement) int {
	exprs, _ := f.parse(loop)
	var from, to *syntax.Expr
	inclusive := 0
	switch {
	case len(exprs) == 3 && exprs[0].Form == syntax.Declare && exprs[1].Form == syntax.Binary && exprs[2].Form == syntax.Assign:
		counter, test, step := exprs[0], exprs[1], exprs[2]
		if test.Args[0].LastName() != counter.Text || step.Of.LastName() != counter.Text || step.Text != "+=" || step.Args[0].Text != "1" || !slices.Contains([]string{"<", "<=", "!="}, test.Text) {
			return 0
		}
		from, to, inclusive = argument(counter.Args, 0, ""), test.Args[1], strings.Count(test.Text, "<=")
	case len(exprs) == 1 && exprs[0].Form == syntax.Assign && len(exprs[0].Args[0].Args) == 1:
		over := exprs[0].Args[0].Args[0]
		if over.Form != syntax.Call || over.Of.LastName() != "range" || len(over.Args) == 0 || len(over.Args) > 2 {
			return 0
		}
		bounds := append([]*syntax.Expr{{Form: syntax.Number, Text: "0"}}, over.Args...)
		from, to = bounds[len(bounds)-2], bounds[len(bounds)-1]
	default:
		return 0
	}
	for _, jump := range []string{"break", "continue"} {
		if len(within(loop.File.Mentions(jump), loop.Span)) > 0 {
			return 0
		}
	}
	length := f.binary("-", f.eval(to, loop), from, loop)
	if n, isCount := length[0].count(); isCount && len(length) == 1 && !length[0].byDefault {
		return min(n+inclusive, mostTimes)
	}
	return 0
}
