package cyclone

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/shmctl/shmctl/internal/finding"
	"github.com/shmctl/shmctl/internal/testenv"
)

var oracleEnv = []string{"YES=true", "EMPTY=", "NUMBER=7"}

// An answer is what the installed libddsc made of one value of CYCLONEDDS_URI.
type answer struct {
	accepted bool
	log      string
}

func askCyclone(t *testing.T, uris ...string) []answer {
	t.Helper()
	cmd := testenv.Host{}.Command(t, testenv.Peer(t, "ddsconfig"))
	cmd.Env, cmd.Stdin = oracleEnv, strings.NewReader(strings.Join(uris, "\x00")+"\x00")
	output, err := cmd.Output()
	var answers []answer
	for log := range strings.SplitSeq(strings.TrimSuffix(string(output), "\x00"), "\x00") {
		answers = append(answers, answer{strings.HasSuffix(log, "\naccepted"), log})
	}
	if err != nil || len(answers) != len(uris) {
		t.Fatalf("%d answers to %d questions: %v", len(answers), len(uris), err)
	}
	return answers
}

var loggedSetting = regexp.MustCompile(`(?m)^config: Domain/([^:\n]*?)(?:/#text)?: (.*) \{[\d,]*\}$`)

// settings returns the log's settings under our names for them.
func (a answer) settings() map[string]string {
	settings := map[string]string{}
	for _, match := range loggedSetting.FindAllStringSubmatch(a.log, -1) {
		settings[strings.NewReplacer("[", "/", "]", "").Replace(match[1])] = match[2]
	}
	return settings
}

// fragmentFor returns inline text that gives one setting a value, with whatever its list item requires.
func fragmentFor(g *grammar, setting *rule, value string) string {
	var write func(r *rule, inItem bool) string
	write = func(r *rule, inItem bool) string {
		attributes, content := "", ""
		for _, part := range r.parts {
			if part.isMoved {
				continue
			}
			onPath := strings.HasPrefix(setting.path+"/", part.path+"/")
			needed := (inItem || r.isList) && (part.isRequired || part.name == "Authentication")
			if !onPath && !needed {
				continue
			}
			text := "recv" // a name that a thread may have too
			if part == setting {
				text = value
			}
			switch {
			case part.isAttribute:
				attributes += fmt.Sprintf(` %s="%s"`, part.name, text)
			case part == setting || part.isRequired:
				content += fmt.Sprintf("<%s>%s</%[1]s>", part.name, text)
			default:
				content += write(part, inItem || r.isList)
			}
		}
		return fmt.Sprintf("<%s%s>%s</%[1]s>", r.name, attributes, content)
	}
	return write(g.domain, false)
}

func valueRules(g *grammar) []*rule {
	return slices.DeleteFunc(slices.Clone(g.inOrder), func(r *rule) bool { return r.kind == nil })
}

func TestGrammarHasCyclonesSettingsAndDefaults(t *testing.T) {
	t.Parallel()
	if !testenv.Isolate(t) {
		return
	}
	g := grammars[V010]()
	var items, defaults []string
	for _, r := range valueRules(g) {
		if r.isRequired || r.path == interfacePath+"/@name" {
			items = append(items, fragmentFor(g, r, "recv"))
		}
	}
	listed := askCyclone(t, strings.Join(items, ","))[0].settings()
	if len(listed) < 150 {
		t.Fatalf("Cyclone listed only %v", listed)
	}
	for path := range listed {
		if g.byPath[path] == nil {
			t.Errorf("the grammar lacks %s", path)
		}
	}
	var tried []*rule
	for _, r := range valueRules(g) {
		if r.defaultValue != "" && r.deprecation == "" && r.path != "@Id" {
			tried, defaults = append(tried, r), append(defaults, fragmentFor(g, r, r.defaultValue))
		}
	}
	for i, got := range askCyclone(t, defaults...) {
		path := tried[i].path
		// Cyclone folds these into Transport and Category before it lists anything.
		folded := slices.Contains([]string{"General/UseIPv6", "TCP/Enable", "Tracing/Verbosity"}, path)
		if want, known := listed[path]; !got.accepted || known == folded || got.settings()[path] != want {
			t.Errorf("with our default, %s is %q; Cyclone's default is %q", path, got.settings()[path], want)
		}
	}
}

var sampleValues = []string{
	"", "x", "true", "FALSE", "default", "any", "auto", "none", "inf", "nan", "0", "-0", "1", "-1", "-2", "+7", " 7", "7 ", "1.5", "1e3", "0x10",
	"120", "121", "255", "256", "1000", "1001", "65535", "65536", "3600000", "3600001", "2147483647", "2147483648", "4294967295", "4294967296", "99999999999999999999",
	"0 s", "1s", "1  s", "1\ts", "1 S", "99 ms", "100ms", "1.000000001 s", "1 hr", "61 min", "2 day", "-0.4 ns", "-1 ms", ".5 s", "5. us", "1e400 s", "0x1p3 ms", "inf s", "0.0", "1e", "0x1ps",
	"64kB", "63 KiB", "1 KB", "1.99 GiB", "2 GB", "0x10B", "1 Mb",
	"udp6", "tcp", "raweth", "many", "minimal", "writers", "adaptive", "realtime", "strict", "fancy", "1.2", "warn", "warning", "finest",
	"spdp,ssm", "spdp, asm", "-asm", "true,", "default,spdp", "whc,all", "shm,-data", "*", "eth*", "lo,eth0",
	"${YES}", "${NUMBER}", "${EMPTY:-1}", "${YES:+1 s}", "${NO}", "${NO:?why}", "${NO-1}", "${NO:1}", "${NO", "$YES", "${NO:-${NO:-${NUMBER}}}", `${NO:-\}`,
}

var insertions = []string{
	"<", ">", "/", "</>", "<>", "/>", ",", " ", "\n", "\t", "\f", "\"", "'", "=", "“", "”", "&", "&amp;", "&#101;", "&#x65;", "&#;", "&nbsp;", "#", "x", "1", "é",
	"<!--", "-->", "<!-- c -->", "<?p?>", "<?", "<!D>", "<![CDATA[", "<![CDATA[ ]]>", "<![CDATA[]]>", "]]>", "${EMPTY}", "${", "file://",
	` Id="0"`, ` Id="1"`, ` id='any'`, ` xmlns="n"`, "<Id>0</Id>", "<Id>1</Id>", "<Domain>", "</Domain>", "<Domain/>", "</Domain><Domain>", `</Domain><Domain Id="3">`,
	"<CycloneDDS>", "</CycloneDDS>", "<DDSI2E/>", "<Unsupported/>", "<InternalX/>", "<Security/>", "<a><a><a><a><a><a><a/></a></a></a></a></a></a>",
	"<Enable>false</Enable>", "<SharedMemory><Enable>true</Enable></SharedMemory>", "<Sh><E>false</></>", "<Sh><E>true", "<TCP><Enable>true</Enable></TCP>",
	"<Internal><LeaseDuration>3</LeaseDuration><MinimumSocketReceiveBufferSize>1MB</MinimumSocketReceiveBufferSize></Internal>",
}

// A writer makes up configurations: mostly right, in all the forms that Cyclone takes.
type writer struct {
	*rand.Rand
	grammar *grammar
	rules   []*rule
	dir     string
	files   int
}

func (w *writer) block() string {
	var settings strings.Builder
	for range 1 + w.IntN(3) {
		r := w.rules[w.IntN(len(w.rules))]
		if w.IntN(3) == 0 {
			r = w.grammar.byPath["SharedMemory/Enable"]
		}
		value := r.defaultValue
		for range 30 {
			if candidate := sampleValues[w.IntN(len(sampleValues))]; r.kind(candidate).expected == "" {
				value = candidate
			}
		}
		_, inner, _ := strings.Cut(strings.TrimSuffix(fragmentFor(w.grammar, r, value), "</Domain>"), ">")
		settings.WriteString(inner)
	}
	if w.IntN(5) == 0 {
		return settings.String()
	}
	return fmt.Sprintf("<Domain%s>%s</Domain>", []string{"", "", ` Id="any"`, ` Id="0"`, ` Id="5"`}[w.IntN(5)], settings.String())
}

var tagName = regexp.MustCompile(`</?\w+`)

func (w *writer) item(t *testing.T) string {
	text := w.block()
	inline := w.IntN(2) == 0
	if !inline || w.IntN(3) == 0 {
		text = "<CycloneDDS>" + text + strings.Repeat(w.block(), w.IntN(2)) + "</CycloneDDS>"
	}
	if inline && w.IntN(2) == 0 {
		text = tagName.ReplaceAllStringFunc(text, func(tag string) string {
			if tag[1] == '/' {
				return "</"
			}
			return tag[:min(len(tag), 2+w.IntN(30))]
		})
		text = strings.TrimSuffix(text, strings.Repeat("</>", w.IntN(4)))
	}
	for range w.IntN(4) / 2 * (1 + w.IntN(2)) {
		text = testenv.Mutate(w.Rand, text, insertions)
	}
	if inline {
		return text
	}
	w.files++
	path := filepath.Join(w.dir, fmt.Sprint(w.files, ".xml"))
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func requireAgreement(t *testing.T, uris []string) {
	t.Helper()
	accepted, disagreements := 0, 0
	for i, theirs := range askCyclone(t, uris...) {
		ours := CheckURI(uris[i], Options{Env: oracleEnv})
		agrees := ours.Accepted() == theirs.accepted
		// Cyclone lists no settings when it goes on to find them unusable, or has no file to trace to.
		if enabled, listed := theirs.settings()["SharedMemory/Enable"]; listed {
			agrees = agrees && fmt.Sprint(ours.SharedMemory()) == enabled
			accepted++
		} else if theirs.accepted && ours.top.get("Tracing/OutputFile").text != "" {
			agrees = agrees && slices.ContainsFunc(ours.Findings, func(f finding.Finding) bool { return f.Rule == "cyclone-start" })
		}
		if !agrees {
			text := uris[i]
			for _, path := range ours.Files {
				content, _ := os.ReadFile(path)
				text += "\n" + string(content)
			}
			t.Errorf("%s\nwe found %v\nCyclone (accepted: %v) said %.300s", text, ours.Findings, theirs.accepted, theirs.log)
			if disagreements++; disagreements == 10 {
				t.FailNow()
			}
		}
	}
	t.Logf("Cyclone accepted %d of %d", accepted, len(uris))
	if accepted < len(uris)/10 || accepted > len(uris)*9/10 {
		t.Error("the inputs hardly test both verdicts")
	}
}

func TestValuesAgreeWithCyclone(t *testing.T) {
	t.Parallel()
	if !testenv.Isolate(t) {
		return
	}
	g := grammars[V010]()
	var uris []string
	for _, r := range valueRules(g) {
		for _, value := range sampleValues {
			uris = append(uris, fragmentFor(g, r, value))
		}
	}
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(uris), func(i, j int) { uris[i], uris[j] = uris[j], uris[i] })
	requireAgreement(t, uris[:min(len(uris), testenv.Mutations(1000))])
}

func TestMutationsAgreeWithCyclone(t *testing.T) {
	t.Parallel()
	if !testenv.Isolate(t) {
		return
	}
	g := grammars[V010]()
	w := &writer{Rand: rand.New(rand.NewPCG(2, 2)), grammar: g, rules: valueRules(g), dir: t.TempDir()}
	uris := make([]string, testenv.Mutations(1000))
	for i := range uris {
		uris[i] = w.item(t)
		for w.IntN(4) == 0 {
			uris[i] += []string{",", ",", " ,, ", ""}[w.IntN(4)] + w.item(t)
		}
	}
	// Either side of the limits on blocks (the peer adds one) and on nesting.
	for _, blocks := range []int{31, 33} {
		uris = append(uris, strings.Repeat("<Sh><E>true</></>,", blocks))
	}
	for _, depth := range []int{6, 7} {
		uris = append(uris, `<Domain Id="1">`+strings.Repeat("<a>", depth))
	}
	requireAgreement(t, uris)
}
