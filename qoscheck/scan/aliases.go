package scan

import (
	"maps"
	"slices"

	"github.com/shmctl/shmctl/qoscheck/internal/syntax"
)

// changedThrough reports whether target is the variable, and alias, which refers to it from s on, is changed.
func (w *walker) changedThrough(alias string, target *syntax.Expr, s *syntax.Statement) bool {
	if fields, rooted := w.path(target); !rooted || len(fields) > 0 || alias == "" {
		return false
	}
	through := walker{frame: w.frame, variable: variable{name: alias}, bare: true, own: true}
	for _, offset := range within(s.File.Mentions(alias), syntax.Span{Start: s.End, End: w.body.End}) {
		exprs, _ := w.parse(s.File.At(offset))
		for _, top := range exprs {
			for e := range top.All() {
				fields, rooted := through.path(e.Of)
				if rooted && (e.Form == syntax.Assign && (len(fields) > 0 || s.File.Language == syntax.CPP) || e.Form == syntax.Call && isSetter(e.Of.Text, e.Args)) {
					return true
				}
			}
		}
	}
	return false
}

// escapes reports whether e holds the variable in a way that we do not follow: by its address, as one side
// of a choice, or in a Python container.
func (w *walker) escapes(e *syntax.Expr, s *syntax.Statement) bool {
	if e.Form == syntax.Address {
		return w.means(e.Of)
	}
	if e.Form == syntax.Choice {
		return slices.ContainsFunc(e.Args[:2], w.means)
	}
	return s.File.Language == syntax.Python && slices.ContainsFunc(e.Args, w.means)
}

// changingWords are the fields and the methods through which a profile is changed.
var changingWords = slices.Concat(slices.Sorted(maps.Keys(policyFields)), slices.Sorted(maps.Keys(fixedSetters)), []string{"keep_last"})

// changesSomeProfile reports whether a policy is set, from s on, on an object that may be the variable.
func (w *walker) changesSomeProfile(s *syntax.Statement) bool {
	rest := syntax.Span{Start: s.Start, End: w.body.End}
	for _, word := range changingWords {
		for _, offset := range within(s.File.Mentions(word), rest) {
			if w.steps--; w.steps < 0 {
				return true
			}
			exprs, _ := w.parse(s.File.At(offset))
			for _, top := range exprs {
				for e := range top.All() {
					sets := e.Form == syntax.Assign || e.Form == syntax.Call && isSetter(e.Of.Text, e.Args)
					if sets && e.Of.Form == syntax.Member && e.Of.Text == word && e.Of.Of.Form != syntax.Call && !e.Of.Of.IsSelf() && !w.means(e.Of.Of) {
						return true
					}
				}
			}
		}
	}
	return false
}
