package scan

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/internal/finding"
	"github.com/shmctl/shmctl/qoscheck"
)

// IsParameters reports whether a path has the extension of a parameter file.
func IsParameters(path string) bool { return extension(path) == ".yaml" || extension(path) == ".yml" }

// An overrideReader collects the qos_overrides of one parameter file.
type overrideReader struct {
	file File
	Result
	byEndpoint map[string]*qoscheck.Override
	// steps keeps aliases that refer to each other from multiplying the work.
	steps int
}

func scanParameters(file File, text []byte) Result {
	if !bytes.Contains(text, []byte("qos_overrides")) {
		return Result{}
	}
	r := overrideReader{file: file, byEndpoint: map[string]*qoscheck.Override{}, steps: stepsPerByte * len(text)}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return r.Result
		} else if err != nil {
			message := strings.TrimPrefix(err.Error(), "yaml: ")
			at := finding.Position{File: file.Path}
			if where, rest, placed := strings.Cut(message, ": "); placed && strings.HasPrefix(where, "line ") {
				at.Line, _ = strconv.Atoi(where[len("line "):])
				message = rest
			}
			r.warn(at, "this is not YAML, so its qos_overrides are not read: "+message)
			return r.Result
		}
		for _, root := range document.Content {
			r.walk(root, nil, nil)
		}
	}
}

func (r *overrideReader) warn(at finding.Position, message string) {
	r.Findings = append(r.Findings, finding.Finding{Rule: qoscheck.RuleSyntax, Severity: finding.Warning, Position: at, Message: message})
}

// walk visits each scalar with the keys that lead to it. ROS takes nesting and dots to mean the same.
func (r *overrideReader) walk(n *yaml.Node, keys []string, places []*yaml.Node) {
	const deepest = 32
	if r.steps--; r.steps < 0 || len(keys) > deepest {
		return
	}
	switch n = cmp.Or(n.Alias, n); n.Kind {
	case yaml.ScalarNode:
		r.parameter(keys, places, n)
	case yaml.MappingNode:
		for pair := range slices.Chunk(n.Content, 2) {
			parts := strings.Split(pair[0].Value, ".")
			r.walk(pair[1], slices.Concat(keys, parts), slices.Concat(places, slices.Repeat(pair[:1], len(parts))))
		}
	}
}

// parameter reads NODE, ros__parameters, qos_overrides, TOPIC, publisher or subscription, POLICY.
func (r *overrideReader) parameter(keys []string, places []*yaml.Node, setting *yaml.Node) {
	start := len(keys) - 4
	if start < 1 || keys[start] != "qos_overrides" || keys[start-1] != "ros__parameters" {
		return
	}
	// An id may follow the role, as in publisher_left.
	kind, _, _ := strings.Cut(keys[start+2], "_")
	role, isRole := map[string]qos.Role{"publisher": qos.Writer, "subscription": qos.Reader}[kind]
	policy := policyFields[keys[start+3]]
	if !isRole || policy == 0 {
		return
	}
	v := value{kind: text, text: setting.Value}
	if policyWords[policy] == nil {
		if v = numberValue(setting.Value); policy != qoscheck.Depth && v.kind == number {
			v.kind = duration
		}
	}
	override := r.override(keys[:len(keys)-1], role, places[start+2])
	override.QoS = override.QoS.With(policy, r.setting(policy, v, setting, keys[start+3]))
	override.Lines.Last = max(override.Lines.Last, setting.Line)
}

func (r *overrideReader) setting(policy qoscheck.Policies, v value, written *yaml.Node, key string) qoscheck.QoS {
	q := setting(policy, v)
	if q.Known == 0 && written.Value != "best_available" {
		r.warn(finding.Position{File: r.file.Path, Line: written.Line, Column: written.Column}, strconv.Quote(written.Value)+" is no value of "+key)
	}
	return q
}

func (r *overrideReader) override(keys []string, role qos.Role, place *yaml.Node) *qoscheck.Override {
	id := strings.Join(keys, ".")
	if r.byEndpoint[id] == nil {
		o := &qoscheck.Override{Role: role, Topic: "/" + strings.TrimPrefix(keys[len(keys)-2], "/")}
		o.Position, o.Test = finding.Position{File: r.file.Path, Line: place.Line, Column: place.Column}, r.file.Test
		o.Lines = qoscheck.Lines{First: place.Line, Last: place.Line}
		if node := path.Base(strings.Join(keys[:len(keys)-4], "/")); !strings.ContainsAny(node, "*.") {
			o.NodeName = node
		}
		if r.file.Package != nil {
			o.Package = r.file.Package.Name
		}
		r.byEndpoint[id], r.Overrides = o, append(r.Overrides, o)
	}
	return r.byEndpoint[id]
}
