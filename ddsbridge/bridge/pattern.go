package bridge

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/shmctl/shmctl/ddsbridge/rosname"
	"github.com/shmctl/shmctl/rmwshm"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

// A Pattern matches iceoryx services. In each of the three parts, * stands for any text and ? for one
// character. Cyclone's services and RouDi's own match only a pattern that spells out their first part.
type Pattern struct {
	text  rmwshm.Service
	parts [3]*regexp.Regexp
}

// NewPattern returns the pattern with these parts.
func NewPattern(name, instance, event string) (Pattern, error) {
	p := Pattern{text: rmwshm.Service{Name: name, Instance: instance, Event: event}}
	for i, part := range []string{name, instance, event} {
		if len(part) > limits.NameLength || strings.ContainsAny(part, ",\x00") {
			return Pattern{}, fmt.Errorf("%q cannot be part of a service, which has at most %d bytes and no comma", part, limits.NameLength)
		}
		expression, err := regexp.Compile(`(?s)^` + strings.NewReplacer(`\*`, `.*`, `\?`, `.`).Replace(regexp.QuoteMeta(part)) + `$`)
		if err != nil {
			return Pattern{}, fmt.Errorf("%q is not UTF-8", part)
		}
		p.parts[i] = expression
	}
	return p, nil
}

// UnmarshalTOML reads "NAME/INSTANCE/EVENT", or a list of three for parts that have a slash.
func (p *Pattern) UnmarshalTOML(value any) (err error) {
	var parts []string
	switch value := value.(type) {
	case string:
		parts = strings.Split(value, "/")
	case []any:
		for _, item := range value {
			part, isText := item.(string)
			if !isText {
				return fmt.Errorf("the parts of a service are strings, and %v is not", item)
			}
			parts = append(parts, part)
		}
	}
	if len(parts) != len(p.parts) {
		return errors.New(`a service has three parts: write "NAME/INSTANCE/EVENT" with * for any, or a list of three if one has a slash`)
	}
	*p, err = NewPattern(parts[0], parts[1], parts[2])
	return err
}

// Matches reports whether the pattern covers a service.
func (p Pattern) Matches(s rmwshm.Service) bool {
	if (s.Name == rosname.CycloneService || s.Instance == "RouDi_ID") && s.Name != p.text.Name {
		return false
	}
	return p.parts[0].MatchString(s.Name) && p.parts[1].MatchString(s.Instance) && p.parts[2].MatchString(s.Event)
}

// only returns the one service of a pattern without wildcards.
func (p Pattern) only() (rmwshm.Service, bool) {
	return p.text, !strings.ContainsAny(p.text.String(), "*?")
}
