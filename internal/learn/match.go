package learn

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/internal/roslaunch"
	"github.com/shmctl/shmctl/internal/terminal"
)

// matchProcesses finds the user's entry for each of the model's, however it was renamed or rewritten.
// The closest pairs are made first.
func (u *update) matchProcesses() map[*config.Process]*config.Process {
	type pair struct {
		seen, have *config.Process
		likeness   int
	}
	var pairs []pair
	for _, seen := range u.Processes {
		for _, have := range u.Existing.Processes {
			if likeness := u.likeness(seen, have); likeness > 0 {
				pairs = append(pairs, pair{seen, have, likeness})
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return cmp.Compare(b.likeness, a.likeness) })
	matches, taken := map[*config.Process]*config.Process{}, map[*config.Process]bool{}
	for _, p := range pairs {
		if matches[p.seen] == nil && !taken[p.have] {
			matches[p.seen], taken[p.have] = p.have, true
		}
	}
	// Another launch file with the same nodes stands for the user's: up must not start both.
	for _, member := range u.Processes {
		starter, have := u.starters[member], matches[member]
		if starter != nil && matches[starter] == nil && have != nil && have.LaunchedBy != nil && !taken[have.LaunchedBy] {
			matches[starter], taken[have.LaunchedBy] = have.LaunchedBy, true
			u.result.Warnings = append(u.result.Warnings, fmt.Sprintf("%s: this ran as %s; the manifest keeps its own way to start it",
				have.LaunchedBy.Location(), terminal.Command(starter.Command...)))
		}
	}
	return matches
}

// likeness is 0 for entries that are not the same process. Each sign outweighs all that follow it.
func (u *update) likeness(seen, have *config.Process) (likeness int) {
	p := u.programs[seen]
	// Whatever a process starts inherits its name from up.
	startedAs := p != nil && seen.Startable() && have.Startable() && p.manifestName() == have.Name
	var sameCommand, sameNode, sameProgram bool
	if p != nil {
		identity := roslaunch.Identify(p.args)
		sameCommand = have.Startable() && seen.Startable() && slices.Equal(wordsOf(have), wordsOf(seen))
		sameNode = have.Node != "" && roslaunch.Pattern{Node: have.Node}.Fit(identity) > 0
		if p.isLaunch() {
			sameProgram = takesPrefix(have) && launchName(wordsOf(have)) == launchName(p.args)
		} else if words := wordsOf(have); len(words) > 0 && (have.Node == "" || sameNode) {
			sameProgram = words[0] == identity.Executable
		}
	}
	sameEndpoints := len(seen.Endpoints) > 0 && len(have.Endpoints) > 0 && !slices.ContainsFunc(have.Endpoints, func(h *config.Endpoint) bool {
		return !slices.ContainsFunc(seen.Endpoints, func(e *config.Endpoint) bool { return u.topics[e.Topic] == h.Topic && e.Role == h.Role })
	})
	sameName := have.Name == seen.Name
	// One program can run as many processes, and many can have the same endpoints, so it takes two such signs.
	onlyDescribed := len(wordsOf(have)) == 0 && have.Node == ""
	byName := sameName && (sameProgram || sameEndpoints || len(wordsOf(have)) == 0 || p == nil)
	byProgram := sameProgram && (sameEndpoints || len(have.Endpoints) == 0 || have.LaunchedBy != nil)
	byEndpoints := sameEndpoints && onlyDescribed
	if !slices.Contains([]bool{startedAs, sameCommand, sameNode, byName, byProgram, byEndpoints}, true) {
		return 0
	}
	for _, sign := range []bool{startedAs, sameCommand, sameNode, sameProgram, sameEndpoints, sameName} {
		if likeness *= 2; sign {
			likeness++
		}
	}
	return likeness
}

// wordsOf returns an entry's program, without its folder, and arguments.
func wordsOf(p *config.Process) []string {
	switch {
	case len(p.Command) > 3 && filepath.Base(p.Command[0]) == "ros2" && p.Command[1] == "run":
		return p.Command[3:]
	case len(p.Command) > 0:
		return append([]string{filepath.Base(p.Command[0])}, p.Command[1:]...)
	case p.Launch != "":
		return append([]string{"ros2", "launch", p.Launch}, p.Args...)
	case p.Executable != "":
		return append([]string{p.Executable}, p.Args...)
	}
	return nil
}

func lastPart(name string) string { return name[strings.LastIndexByte(name, '/')+1:] }
