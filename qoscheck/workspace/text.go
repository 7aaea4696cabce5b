package workspace

import (
	"bufio"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/shmctl/shmctl/internal/finding"
	"github.com/shmctl/shmctl/internal/terminal"
	"github.com/shmctl/shmctl/qoscheck"
)

type summary struct {
	Files int `json:"files"`
	// Sites counts the calls in code that create a publisher or a subscription, and Resolved those whose
	// reliability, durability and history are known.
	Sites        int `json:"sites"`
	Resolved     int `json:"resolved"`
	UnknownQoS   int `json:"unknown_qos"`
	UnknownTopic int `json:"unknown_topic"`
	UnknownType  int `json:"unknown_type"`
	Baselined    int `json:"baselined"`
}

func (r *Result) summary() summary {
	s := summary{Files: r.Files, Sites: len(r.Source.Sites), Baselined: r.Baselined}
	for _, site := range r.Source.Sites {
		if site.Resolved() {
			s.Resolved++
		}
		if slices.Contains(site.Topics, "") {
			s.UnknownTopic++
		}
		if site.Type == "" {
			s.UnknownType++
		}
	}
	s.UnknownQoS = s.Sites - s.Resolved
	return s
}

var verdictLabels = map[qoscheck.Verdict]struct {
	text  string
	style terminal.Style
}{
	qoscheck.ZeroCopy: {"zero copy", terminal.Green},
	qoscheck.Copy:     {"shm, copy", terminal.Cyan},
	qoscheck.Network:  {"network  ", terminal.Yellow},
	qoscheck.Lost:     {"lost     ", terminal.Red},
	qoscheck.Unknown:  {"unknown  ", terminal.Dim},
}

// WriteText writes the verdicts, the findings and a summary. With brief it leaves out the verdicts and
// what is only information.
func (r *Result) WriteText(w io.Writer, brief bool) error {
	findings := r.Findings
	if brief {
		findings = slices.DeleteFunc(slices.Clone(findings), func(f finding.Finding) bool { return f.Severity == finding.Info })
	} else if err := r.writeVerdicts(w); err != nil {
		return err
	}
	if err := finding.WriteText(w, findings); err != nil {
		return err
	}
	return r.WriteSummary(w)
}

func (r *Result) writeVerdicts(w io.Writer) error {
	colour := terminal.ColourFor(w)
	out := bufio.NewWriter(w)
	for _, topic := range r.Topics {
		fmt.Fprintln(out, colour.Paint(terminal.Bold, terminal.Text(topic.Name)))
		for _, route := range topic.Routes {
			label := verdictLabels[route.Verdict]
			ends := terminal.Text(describe(route.Publishers) + " -> " + describe(route.Subscriptions))
			fmt.Fprintf(out, "  %s  %s: %s\n", colour.Paint(label.style, label.text), ends, terminal.Text(route.Reason))
		}
	}
	if len(r.Topics) > 0 {
		fmt.Fprintln(out)
	}
	return out.Flush()
}

// describe names the first few endpoints: by process, or by file and line.
func describe(endpoints []*qoscheck.Endpoint) string {
	const mostNamed = 2
	var names []string
	for _, e := range endpoints[:min(len(endpoints), mostNamed)] {
		switch {
		case e.Process != nil:
			names = append(names, e.Process.Name)
		case e.Site != nil:
			names = append(names, fmt.Sprintf("%s:%d", filepath.Base(e.File), e.Line))
		}
	}
	if len(names) == 0 {
		return "(elsewhere)"
	}
	if more := len(endpoints) - mostNamed; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), more)
	}
	return strings.Join(names, ", ")
}

// WriteSummary writes what was checked, what stayed unknown, and how many findings there are.
func (r *Result) WriteSummary(w io.Writer) error {
	s := r.summary()
	var out strings.Builder
	if s.Sites > 0 {
		fmt.Fprintf(&out, "%s: QoS unknown in %d, topic in %d, type in %d\n", english.Plural(s.Sites, "call site", ""), s.UnknownQoS, s.UnknownTopic, s.UnknownType)
	}
	fmt.Fprintf(&out, "%s, %s: %s", english.Plural(s.Files, "file", ""), english.Plural(len(r.Topics), "topic", ""), finding.Summary(r.Findings))
	if r.Baselined > 0 {
		fmt.Fprintf(&out, "; %d more in the baseline", r.Baselined)
	}
	if r.Mended > 0 {
		fmt.Fprintf(&out, "; %d in the baseline no longer found", r.Mended)
	}
	_, err := fmt.Fprintln(w, out.String())
	return err
}
