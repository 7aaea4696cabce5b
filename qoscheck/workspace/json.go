package workspace

import (
	"encoding/json"
	"io"

	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/internal/finding"
	"github.com/shmctl/shmctl/qoscheck"
)

type jsonReport struct {
	Findings  []finding.Finding `json:"findings"`
	Endpoints []jsonEndpoint    `json:"endpoints"`
	Services  []jsonService     `json:"services"`
	Topics    []jsonTopic       `json:"topics"`
	Summary   summary           `json:"summary"`
}

type jsonEndpoint struct {
	Kind  qos.Role `json:"kind"`
	Topic *string  `json:"topic"`
	Type  *string  `json:"type"`
	jsonEnd
	QoS          qoscheck.QoS `json:"qos"`
	Alternatives int          `json:"alternatives"`
	Via          string       `json:"via,omitempty"`
	Test         bool         `json:"test,omitempty"`
	FromDefault  bool         `json:"from_default,omitempty"`
}

type jsonEnd struct {
	finding.Position
	Process string `json:"process,omitempty"`
}

type jsonService struct {
	Kind qoscheck.ServiceKind `json:"kind"`
	Name *string              `json:"name"`
	Type *string              `json:"type"`
	finding.Position
}

type jsonTopic struct {
	Name   string      `json:"name"`
	Routes []jsonRoute `json:"routes"`
}

type jsonRoute struct {
	Verdict       qoscheck.Verdict `json:"verdict"`
	Reason        string           `json:"reason"`
	Publishers    []jsonEnd        `json:"publishers"`
	Subscriptions []jsonEnd        `json:"subscriptions"`
}

// orNull is for a name that is empty when it is unknown.
func orNull(name string) *string {
	if name == "" {
		return nil
	}
	return &name
}

func endOf(e *qoscheck.Endpoint) jsonEnd {
	end := jsonEnd{Position: e.Position}
	if e.Process != nil {
		end.Process = e.Process.Name
	}
	return end
}

func endpointOf(e *qoscheck.Endpoint) jsonEndpoint {
	endpoint := jsonEndpoint{Kind: e.Role, Topic: orNull(e.Topic), Type: orNull(e.Type), jsonEnd: endOf(e), QoS: e.QoS, Alternatives: e.Alternatives}
	if site := e.Site; site != nil {
		endpoint.Via, endpoint.Test, endpoint.FromDefault = site.Via, site.Test, site.DefaultQoS || site.DefaultTopic
	}
	return endpoint
}

// each never returns nil, which JSON would write as null.
func each[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// WriteJSON writes all that the check found.
func (r *Result) WriteJSON(w io.Writer) error {
	return writeJSON(w, jsonReport{
		Findings:  append([]finding.Finding{}, r.Findings...),
		Endpoints: each(r.Endpoints, endpointOf),
		Services: each(r.Source.Services, func(s *qoscheck.Service) jsonService {
			return jsonService{s.Kind, orNull(s.Name), orNull(s.Type), s.Position}
		}),
		Topics: each(r.Topics, func(topic *qoscheck.Topic) jsonTopic {
			return jsonTopic{topic.Name, each(topic.Routes, func(route *qoscheck.Route) jsonRoute {
				return jsonRoute{route.Verdict, route.Reason, each(route.Publishers, endOf), each(route.Subscriptions, endOf)}
			})}
		}),
		Summary: r.summary(),
	})
}

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
