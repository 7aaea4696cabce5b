package main

import (
	"fmt"
	"slices"

	"github.com/shmctl/shmctl/rmwshm"
)

func (p *puppet) discovery(label string, _ args) (commands, error) {
	d, err := rmwshm.NewDiscovery(p.rt)
	if err != nil {
		return nil, err
	}
	p.labels[d] = label
	return closing(d, commands{
		"attach": does(func() error { return p.waitSet.AttachEvent(d) }),
		"find": func(a args) string {
			var found []string
			for _, offer := range must(d.Find(a.service())) {
				if a.has("servers") && offer.Servers > 0 || !a.has("servers") && offer.Publishers > 0 {
					found = append(found, offer.Service.String())
				}
			}
			slices.Sort(found)
			return list(found)
		},
	}), nil
}

func (p *puppet) gateway(_ string, a args) (commands, error) {
	port, err := rmwshm.NewInterfacePort(p.rt, rmwshm.Interface(a.number("interface", 0)))
	if err != nil {
		return nil, err
	}
	return closing(port, commands{"next": func(a args) string {
		for {
			news, err := port.Next()
			if err != nil {
				return outcome(err)
			}
			if news.Service.Name == a["service"] {
				return fmt.Sprintf("%s %s %s from=%d", map[bool]string{true: "offered", false: "withdrawn"}[news.Offered],
					map[bool]string{true: "server", false: "publisher"}[news.Server], news.Service, news.From)
			}
		}
	}}), nil
}

func (p *puppet) node(label string, _ args) (commands, error) {
	node, err := rmwshm.NewNode(p.rt, label)
	if err != nil {
		return nil, err
	}
	return closing(node, commands{}), nil
}
