package learn

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/config/plan"
	"github.com/shmctl/shmctl/ddsbridge/qos"
)

// An update merges a model into the user's manifest. It removes nothing and lowers no limit, since what
// was not seen this time may still happen. A value changes only if the system was seen to exceed it.
type update struct {
	*model
	*config.Editor
	result *Result
	// topics maps the model's to the manifest's, or to themselves if they are new.
	topics map[*config.Topic]*config.Topic
	// added has the names under which the model knows the entries that are new.
	added map[string]string
}

func (m *model) update(r *Result) (err error) {
	u := update{m, config.Edit(m.Existing), r, map[*config.Topic]*config.Topic{}, map[string]string{}}
	topics := u.mergeTopics()
	u.Append(topics, u.mergeProcesses())
	for _, gap := range m.gaps {
		if name, isNew := u.added[gap.Subject]; isNew {
			r.Gaps = append(r.Gaps, Gap{name, gap.What})
		}
	}
	r.Changed = len(r.Changes) > 0
	r.Text, r.System, err = u.Text()
	return err
}

func (u *update) changed(format string, args ...any) {
	u.result.Changes = append(u.result.Changes, fmt.Sprintf(format, args...))
}

func (u *update) mergeTopics() (added []*config.Topic) {
	existing := map[string]*config.Topic{}
	for _, topic := range u.Existing.Topics {
		existing[topic.Name] = topic
	}
	sizes, _ := plan.Measure(u.Existing) // a size that it cannot tell is not Known
	for _, seen := range u.Topics {
		have := cmp.Or(existing[seen.Name], u.plainNamesake(seen))
		if u.topics[seen] = cmp.Or(have, seen); have == nil {
			added, u.added[seen.Name] = append(added, seen), seen.Name
			u.changed("added the topic %s", seen.Name)
			continue
		}
		if have.Type != "" && seen.Type != "" && have.Type != seen.Type {
			u.result.Warnings = append(u.result.Warnings, fmt.Sprintf("%s: %s is declared as %s and runs as %s", have.At("type").Location(), have.Name, have.Type, seen.Type))
		}
		u.resize(have, sizes[have], seen)
	}
	return added
}

// plainNamesake finds a plain topic that the user has named by its event alone.
func (u *update) plainNamesake(seen *config.Topic) *config.Topic {
	if !seen.Plain {
		return nil
	}
	for _, have := range u.Existing.Topics {
		if have.Plain && lastPart(have.Name) == have.Name && have.Name == lastPart(seen.Name) {
			return have
		}
	}
	return nil
}

func (u *update) resize(have *config.Topic, size plan.Size, seen *config.Topic) {
	evidence := u.evidence[seen]
	if !evidence.seen {
		return
	}
	if u.RemoveComment(have.Source, Marker+ofSize) {
		u.changed("saw messages of %s, of up to %s", have.Name, config.FormatSize(evidence.proven()))
	}
	if evidence.smallest < have.MinSize {
		lower := u.lessHeadroom(evidence.smallest)
		u.SetSize(have, "min_size", lower)
		u.changed("lowered min_size of %s to %s", have.Name, config.FormatSize(lower))
	}
	if size.Known && evidence.proven() <= size.Max {
		return
	}
	for _, shorthand := range []string{"image", "cloud"} {
		if at, stated := have.Where(shorthand); stated {
			u.result.Warnings = append(u.result.Warnings, fmt.Sprintf("%s: %s had a message of %d bytes, more than this %s allows; correct it",
				at.Location(), have.Name, evidence.proven(), shorthand))
			return
		}
	}
	higher := u.withHeadroom(&evidence.sizes)
	u.SetSize(have, "max_size", higher)
	u.changed("raised max_size of %s to %s", have.Name, config.FormatSize(higher))
}

func (u *update) mergeProcesses() (added []*config.Process) {
	matches := u.matchProcesses()
	names := map[string]bool{"roudi": true, "shmctl": true}
	for _, have := range u.Existing.Processes {
		names[have.Name] = true
	}
	for _, seen := range u.Processes {
		for _, e := range seen.Endpoints {
			e.Topic = u.topics[e.Topic]
		}
		if have := matches[seen]; have != nil {
			u.mergeProcess(have, seen)
			continue
		}
		if len(seen.Endpoints) == 0 && u.startsOnlyWhatIsStarted(seen, matches) {
			continue
		}
		if starter := matches[seen.LaunchedBy]; starter != nil && takesPrefix(starter) {
			seen.LaunchedBy = starter
		} else if starter != nil {
			seen.LaunchedBy, seen.Node, seen.Executable, seen.Comment = nil, "", "", "Started by "+starter.Name+"."
		}
		name := unique(seen.Name, names)
		u.added[seen.Name], seen.Name, added = name, name, append(added, seen)
		u.changed("added the process %s", name)
	}
	return added
}

// startsOnlyWhatIsStarted reports whether the manifest itself starts each process of a launch file.
func (u *update) startsOnlyWhatIsStarted(starter *config.Process, matches map[*config.Process]*config.Process) bool {
	members := 0
	for member, by := range u.starters {
		if by != starter {
			continue
		}
		if have := matches[member]; have == nil || !have.Startable() && have.LaunchedBy == nil {
			return false
		}
		members++
	}
	return members > 0
}

func (u *update) mergeProcess(have, seen *config.Process) {
	for _, role := range []qos.Role{qos.Writer, qos.Reader} {
		unmatched := deepestFirst(have.Endpoints, role)
		var added []*config.Endpoint
		for _, e := range deepestFirst(seen.Endpoints, role) {
			if at := slices.IndexFunc(unmatched, func(h *config.Endpoint) bool { return h.Topic == e.Topic }); at >= 0 {
				u.mergeEndpoint(unmatched[at], e)
				unmatched = slices.Delete(unmatched, at, at+1)
			} else {
				added = append(added, e)
				u.changed("added a %s of %s to %s", role, e.Topic.Name, have.Name)
			}
		}
		u.AddEndpoints(have, role, added)
	}
	haveReaders, haveWriters := have.Entities.Ports()
	if readers, writers := seen.Entities.Ports(); readers > haveReaders || writers > haveWriters {
		u.SetCounts(have, seen.Entities)
		u.changed("raised the counts of nodes and services in %s", have.Name)
	}
}

func deepestFirst(endpoints []*config.Endpoint, role qos.Role) []*config.Endpoint {
	chosen := slices.DeleteFunc(slices.Clone(endpoints), func(e *config.Endpoint) bool { return e.Role != role })
	slices.SortStableFunc(chosen, func(a, b *config.Endpoint) int { return cmp.Compare(keeps(b), keeps(a)) })
	return chosen
}

func keeps(e *config.Endpoint) int {
	if !e.Topic.Plain && !e.QoS.Eligible(e.Role) {
		return 0
	}
	return kept(e.QoS, e.Role)
}

func (u *update) mergeEndpoint(have, seen *config.Endpoint) {
	profile, held := have.QoS, max(have.Held, seen.Held)
	if !u.offShm[seen] && keeps(seen) > keeps(have) {
		profile.History, profile.Depth, profile.Durability = qos.KeepLast, seen.QoS.Depth, seen.QoS.Durability
		u.changed("raised the depth of %s's %s of %s to %d", have.Process.Name, have.Role, have.Topic.Name, profile.Depth)
	}
	if held > have.Held {
		u.changed("raised to %d the messages that %s's %s of %s has in hand", held, have.Process.Name, have.Role, have.Topic.Name)
	}
	if profile != have.QoS || held != have.Held {
		u.SetEndpoint(have, profile, held)
	}
}
