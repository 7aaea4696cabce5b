package cyclone

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/beevik/etree"

	"github.com/shmctl/shmctl/config/internal/source"
)

const (
	// unlessLocalhostOnly, in front of a domain id, leaves the number as it is when the variable is 0
	// or unset, and makes it one that no process has when the variable is 1. It is the only way in
	// which a configuration can ask for the value of a variable.
	unlessLocalhostOnly = "${" + localhostVariable + ":-0}000"
	ownDomain           = "${CYCLONEDDS_DOMAIN_ID:-0}"
)

// A userConfig is the user's configuration as each domain that it distinguishes sees it. A program
// may choose its domain by itself, so ROS_DOMAIN_ID alone does not tell which blocks will apply.
type userConfig struct {
	// domains starts with the domain of the environment. It is nil if no block names a domain.
	domains []uint32
	configs []*Config
}

func readUserConfig(env []string, check func(env []string) *Config) (userConfig, error) {
	own := domainOf(environment(env))
	user := userConfig{configs: []*Config{check(env)}}
	if err := source.Refusal(user.configs[0].Findings); err != nil || user.configs[0].domains == nil {
		return user, err
	}
	user.domains = []uint32{own}
	for _, id := range slices.Sorted(slices.Values(user.configs[0].domains)) {
		if id == own {
			continue
		}
		// Where a domain's own block is broken, no process of that domain starts with or without us.
		if config := check(append(slices.Clip(env), fmt.Sprint(domainVariable, "=", id))); config.Accepted() {
			user.domains, user.configs = append(user.domains, id), append(user.configs, config)
		}
	}
	return user, nil
}

// An overlay is the Domain blocks that follow the user's own and so override them.
type overlay struct {
	root *etree.Element
	// explain adds comments.
	explain bool
	// guarded makes the added interfaces give way to ROS_LOCALHOST_ONLY=1.
	guarded bool
}

func (o overlay) comment(in *etree.Element, text string) {
	if o.explain {
		in.CreateComment(" " + text + " ")
	}
}

func (o overlay) block(id string) *etree.Element {
	block := o.root.CreateElement("Domain")
	block.CreateAttr("Id", id)
	return block
}

// descend returns the element at path below parent, and makes what is missing.
func descend(parent *etree.Element, path string) *etree.Element {
	for name := range strings.SplitSeq(path, "/") {
		child := parent.SelectElement(name)
		if child == nil {
			child = parent.CreateElement(name)
		}
		parent = child
	}
	return parent
}

func (o overlay) disable() { descend(o.block("any"), "SharedMemory/Enable").SetText("false") }

// enable turns shared memory on with the cure, and returns what stands in the cure's way, if anything.
func (o overlay) enable(user userConfig, where site) (obstacle string) {
	var cures []cure
	for _, config := range user.configs {
		cures = append(cures, where.cure(config))
		obstacle = cmp.Or(obstacle, cures[len(cures)-1].obstacle)
	}
	common := o.block("any")
	descend(common, "SharedMemory/Enable").SetText("true")
	baseline := user.domains != nil || cures[0].redundant || cures[0].baseline
	if baseline {
		o.comment(common, "With one interface, reliable UDP beside shared memory stalls without this.")
		descend(common, "General/RedundantNetworking").SetText("true")
	}
	for i, cure := range cures {
		if cure.redundant || cure.add == nil && !baseline {
			continue
		}
		id := "any"
		if user.domains != nil {
			id = strconv.FormatUint(uint64(user.domains[i]), 10)
		} else if o.guarded {
			id = ownDomain
			o.comment(o.root, "A program that names no domain gets domain 0, not the id below.")
			o.block(id)
		}
		if o.guarded {
			id = unlessLocalhostOnly + id
			o.comment(o.root, "This id is the process's own domain, unless "+localhostVariable+" is 1.")
		}
		o.addInterfaces(o.block(id), cure, baseline)
	}
	return obstacle
}

func (o overlay) addInterfaces(block *etree.Element, cure cure, baseline bool) {
	o.comment(block, "A second interface mends reliable UDP too, and keeps shared-memory data off it.")
	if baseline {
		descend(block, "General/RedundantNetworking").SetText("false")
	}
	if cure.replacesOld {
		descend(block, oldInterfacePath).SetText("auto")
		if slices.ContainsFunc(cure.add[0], func(a etree.Attr) bool { return a.Key == "prefer_multicast" }) {
			descend(block, "General/PreferMulticast").SetText("false")
		}
	}
	for _, attributes := range cure.add {
		descend(block, "General/Interfaces").CreateElement("NetworkInterface").Attr = attributes
	}
}
