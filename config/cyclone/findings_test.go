package cyclone_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/shmctl/shmctl/config/cyclone"
	"github.com/shmctl/shmctl/internal/finding"
	"github.com/shmctl/shmctl/internal/testenv"
)

const shmOn = "<SharedMemory><Enable>true</Enable></SharedMemory>"

// summary leaves out the advice that every plain shared-memory configuration gets.
func summary(findings []finding.Finding) string {
	var parts []string
	for _, found := range findings {
		if found.Rule != "cyclone-stall" {
			parts = append(parts, fmt.Sprintf("%s %s %d: %s", found.Severity, strings.TrimPrefix(found.Rule, "cyclone-"), found.Line, found.Fix))
		}
	}
	return strings.Join(parts, "\n")
}

// matches reports whether each line of got starts with its line of want.
func matches(got, want string) bool {
	return (got == "") == (want == "") && slices.EqualFunc(strings.Split(got, "\n"), strings.Split(want, "\n"), strings.HasPrefix)
}

var fileSamples = []struct{ text, want string }{
	{file(shmOn), ""},
	{"<!-- a -- b --><?xml?>\r\n<cyclonedds><DOMAIN id=“any”>" + shmOn + "</DOMAIN></cyclonedds><!-- end -->", ""},
	{"", "warning empty 1"},
	{"\ufeff" + file("\n<Nonsense/>"), "error byte-order-mark 1\nerror unknown 2"},
	{shmOn, "error unknown 1: wrap the settings"},
	{file(shmOn) + "\n" + file(shmOn), "error syntax 2: move it inside"},
	{file("\n# note\n" + shmOn), "error syntax 2: remove the text"},
	{file("\n<Tracing></tracing>"), "error syntax 2: close it with </Tracing>"},
	{file("<Discovery><Tag>\na & b</Tag></Discovery>"), "error syntax 2: write &amp;"},
	{"<CycloneDDS>\n<Domain>\n" + shmOn, "error syntax 2: add </Domain>"},
	{file("<SharedMemory><Enabled>true</Enabled></SharedMemory>"), "error unknown 1: did you mean Enable?"},
	{file("<Shared/>"), "error unknown 1: write SharedMemory in full"},
	{file("<Shm/>"), "error unknown 1: write <SharedMemory>"},
	{file("<General>" + shmOn + "</General>"), "error unknown 1: move it to Domain/SharedMemory"},
	{file(`<SharedMemory Enable="true"/>`), "error unknown 1: write it as the element <Enable>"},
	{file(`<General><Interfaces><PubSubMessageExchange/></Interfaces></General>`), "error unknown 1: only Cyclone 11 has it"},
	{file("<SharedMemory>true</SharedMemory>"), "error value 1: put the value in the element <Enable>"},
	{file(shmOn + "\n" + shmOn), "error repeated 2"},
	{file("<Discovery><Peers>\n<Peer/></Peers></Discovery>"), "error missing 2"},
	{file("<Internal><HeartbeatInterval>5</HeartbeatInterval></Internal>"), "error value 1: write a time, in ns, us"},
	{file("<SharedMemory><Enable>${SHM}</Enable></SharedMemory>"), "error value 1: set it for every process"},
	{file("<General><Transport>udp</Transport>\n<UseIPv6>true</UseIPv6></General>"), "error conflict 2"},
	{file("<SharedMemory/>"), "warning empty 1: put <Enable>true</Enable>"},
	{file("<SharedMemory><Enable/></SharedMemory>"), "warning empty 1"},
	{file("<SharedMemory><LogLevel>off</LogLevel></SharedMemory>"), "warning ignored 1: add <Enable>"},
	{file("<Discovery><LeaseDuration>10</LeaseDuration></Discovery>"), "warning unit 1: add the unit you mean, as in 10 s"},
	{file("<Discovery><Tag>$ROBOT</Tag></Discovery>"), "warning variable 1: write ${ROBOT}"},
	{file("<Discovery><Tag>${ROBOT-one}</Tag></Discovery>"), "warning variable 1: write ${ROBOT:-one}"},
	{"<CycloneDDS>\n<Domain Id='4'><Nonsense/></Domain></CycloneDDS>", "warning domain 2"},
	{file(shmOn + "\n<Id>4</Id>"), "info deprecated 2\nerror domain 2"},
	{"<CycloneDDS><Domain Id='0'>" + shmOn + "</Domain>\n<Domain><SharedMemory><Enable>false</Enable></SharedMemory></Domain></CycloneDDS>", "warning override 2"},
	{"<CycloneDDS><Domain>" + shmOn + "</Domain><Domain Id='0'><SharedMemory><Enable>false</Enable></SharedMemory></Domain></CycloneDDS>", ""},
	{"<CycloneDDS>" + shmOn + "</CycloneDDS>", "info deprecated 1: write it as Domain/SharedMemory"},
}

func TestFileFindings(t *testing.T) {
	for _, sample := range fileSamples {
		if got := summary(cyclone.CheckText("f", []byte(sample.text), cyclone.Options{}).Findings); !matches(got, sample.want) {
			t.Errorf("%s\ngot  %s\nwant %s", sample.text, got, sample.want)
		}
	}
}

func TestURIFindings(t *testing.T) {
	dir := filepath.Dir(writeFile(t, "on.xml", file(shmOn)))
	for _, sample := range []struct {
		uri, env string
		enabled  bool
		want     string
	}{
		{uri: " ,file://on.xml,,", enabled: true},
		{uri: "on.xml,<Sh><E>false", want: "info override"},
		{uri: "<Sh><E>${ON:-false}", env: "ON=true", enabled: true},
		{uri: "<Domain Id='9'><Sh><E>true", env: "ROS_DOMAIN_ID=9", enabled: true},
		{uri: "on.xml ,", want: "error file 1: remove the white space"},
		{uri: "~/on.xml", want: "error file 1: write the path out"},
		{uri: ".", want: "warning empty"},
		{uri: "<S>", want: "error unknown 1: write one of Security, Sizing, SSL, SharedMemory"},
		{uri: "<Disc><Tag>one,on.xml", want: "warning misread"},
		{uri: "<Disc><Tag>one</>on,on.xml", enabled: true, want: "warning ignored"},
		{uri: strings.Repeat(writeFile(t, "none.xml", file(""))+",", 65), want: "error limit"},
		{uri: selecting(`name="lo"`), env: "ROS_LOCALHOST_ONLY=1", want: "warning start 1: remove one"},
		{uri: selecting(`name="lo"`), env: "ROS_LOCALHOST_ONLY=1 ROS_DISTRO=jazzy"},
		{uri: "<General><NetworkInterfaceAddress>eth0", env: "ROS_LOCALHOST_ONLY=1", want: "info deprecated\nerror conflict"},
	} {
		config := cyclone.CheckURI(sample.uri, cyclone.Options{Dir: dir, Env: strings.Fields(sample.env)})
		if got := summary(config.Findings); !matches(got, sample.want) || config.SharedMemory() != sample.enabled {
			t.Errorf("%s: shared memory %v\ngot  %s\nwant %s", sample.uri, config.SharedMemory(), got, sample.want)
		}
	}
}

func TestCyclone11(t *testing.T) {
	plugin := func(attributes string) string {
		return "<General><Interfaces><PubSubMessageExchange " + attributes + "/></Interfaces></General>"
	}
	for _, sample := range []struct {
		settings string
		enabled  bool
		want     string
	}{
		{plugin(`type="iox" config="LOG_LEVEL=INFO;INSTANCE_NAME=a\;b"`), true, ""},
		{plugin(`name="iox2"`), true, "info deprecated"},
		{plugin(`type="other" config="ANY=1"`), false, ""},
		{plugin(`type="iox" config="LOGLEVEL=INFO"`), true, "warning ignored"},
		{plugin(`type="iox" config="LOG_LEVEL=warning"`), true, "warning start"},
		{plugin(`type="iox" config="KEYED_TOPICS"`), true, "warning start 1: write KEY=VALUE"},
		{plugin(`type="iox" config="SERVICE_NAME=a;INSTANCE_NAME=b"`), true, "warning start"},
		{plugin(`type="iox" config="CYCLONEDDS_X=1"`), true, "warning start"},
		{plugin(`type="iox" config="LOCATOR=` + strings.Repeat("00:", 15) + `00"`), true, "warning start 1: write 32 hex"},
		{shmOn, true, "info deprecated"},
		{plugin(`type="iox"`) + shmOn, true, "info deprecated\nwarning override"},
		{plugin(`type="iox2"`) + shmOn, false, "info deprecated\nerror conflict"},
		{`<Threads><Thread Name="recvUC"><Scheduling><Affinity>0,1</Affinity></Scheduling></Thread></Threads>`, false, ""},
		{"<Internal><DDSI2DirectMaxThreads>1</DDSI2DirectMaxThreads></Internal>", false, "error unknown 1: only Cyclone 0.10"},
	} {
		config := cyclone.CheckText("f", []byte(file(sample.settings)), cyclone.Options{Version: cyclone.V11})
		if got := summary(config.Findings); !matches(got, sample.want) || config.SharedMemory() != sample.enabled {
			t.Errorf("%s: shared memory %v\ngot  %s\nwant %s", sample.settings, config.SharedMemory(), got, sample.want)
		}
	}
}

func TestStartFailuresAgreeWithCyclone(t *testing.T) {
	t.Parallel()
	if !testenv.Isolate(t) {
		return
	}
	setup{cables: 4}.build(t)
	startDaemon(t, testenv.Stock)
	locator := func(text string) string { return shmOn + "<Sh><Locator>" + text }
	four := selecting(`name="net0"`, `name="net1"`, `name="net2"`, `name="net3"`)
	for uri, starts := range map[string]bool{
		`<Threads><Thread Name="recv"/>`:                    true,
		`<Threads><Thread Name="recvUC"/>`:                  false,
		locator("[" + strings.Repeat("0a:", 15) + "F]"):     true,
		locator("00:11:22:33:44:55"):                        false,
		selecting(`name="lo"`, `address="127.0.0.1"`):       false,
		selecting(`priority="1"`):                           false,
		selecting(`name="lo" autodetermine="true"`):         false,
		"<General><NetworkInterfaceAddress>lo,lo,127.0.0.1": true,
		four:         true,
		four + shmOn: false,
		"<General><ExternalNetworkMask>255.0.0.0":                                  true,
		shmOn + "<General><ExternalNetworkMask>255.0.0.0":                          false,
		shmOn + "<Compat><ManySocketsMode>none":                                    false,
		shmOn + "<General><Transport>none":                                         false,
		"<Internal><Watermarks><WhcHigh>10 kB":                                     false,
		"<Internal><Watermarks><WhcHigh>10 kB</><WhcHighInit>default":              true,
		"<Internal><BuiltinEndpointSet>minimal</></><Compat><ManySocketsMode>many": false,
		"<Discovery><Ports><Base>65534":                                            true,
		"<Discovery><Ports><Base>65535":                                            false,
		"<Discovery><ExternalDomainId>233":                                         false,
	} {
		config := cyclone.CheckURI(uri, cyclone.Options{})
		predicted := !strings.Contains(summary(config.Findings), "warning start")
		peer := node{env: []string{"CYCLONEDDS_URI=" + uri}}.start(t, "sub count=0")
		if started := peer.Wait() == 0; !config.Accepted() || started != starts || predicted != starts {
			t.Errorf("%s: Cyclone started: %v; we found %s", uri, started, summary(config.Findings))
		}
	}
}

func TestSettingsAndOrigins(t *testing.T) {
	base := writeFile(t, "base.xml", file("\n<Tracing><Category>shm</Category></Tracing><SSL><KeyPassphrase>hunter2</KeyPassphrase></SSL>\n<Discovery><Peers><Peer address='a'/></Peers></Discovery>"))
	config := cyclone.CheckURI(base+",<Disc><Peers><Peer a='${PEER}'/></></><Tr><Cat>data</></><Int><MinimumSocketR>1.5MB", cyclone.Options{Env: []string{"PEER=b"}})
	var got []string
	for _, setting := range config.Settings() {
		if setting.Origin != nil {
			got = append(got, fmt.Sprint(setting.Name, " ", setting.Value, " ", setting.Number, " ", filepath.Base(setting.Origin.Location())))
		} else if setting.Name == "General/MaxMessageSize" {
			got = append(got, fmt.Sprint(setting.Name, " ", setting.Number))
		}
	}
	want := []string{
		"General/MaxMessageSize 14720",
		"Discovery/Peers/Peer[1]/@Address a 0 base.xml:3",
		"Discovery/Peers/Peer[2]/@Address b 0 CYCLONEDDS_URI:1",
		"Tracing/Category shm,data 0 CYCLONEDDS_URI:1",
		"Internal/SocketReceiveBufferSize/@min 1.5MB 1572864 CYCLONEDDS_URI:1",
		"SSL/KeyPassphrase (withheld) 0 base.xml:2",
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestFix(t *testing.T) {
	before := "\ufeff" + file("\r\n<SharedMemory><Enable> 1 </Enable><LogLevel>warning</LogLevel><SubQueueCapacity>256<!-- most --></SubQueueCapacity></SharedMemory>\r\n"+
		`<Internal><SocketReceiveBufferSize min="64KB"/></Internal><General><AllowMulticast>spdp, asm</AllowMulticast></General>`)
	want := file("\r\n<SharedMemory><Enable> true </Enable><LogLevel>warn</LogLevel><!-- <SubQueueCapacity>256<!- - most - -></SubQueueCapacity> --></SharedMemory>\r\n" +
		`<Internal><SocketReceiveBufferSize min="64kB"/></Internal><General><AllowMulticast>spdp,asm</AllowMulticast></General>`)
	got, repairs := cyclone.Fix([]byte(before), cyclone.Options{})
	if string(got) != want || len(repairs) != 6 || !cyclone.CheckText("f", got, cyclone.Options{}).SharedMemory() {
		t.Errorf("got %q after %q", got, repairs)
	}
}

func TestLimits(t *testing.T) {
	large := writeFile(t, "large.xml", "")
	if err := os.Truncate(large, 1<<30); err != nil {
		t.Fatal(err)
	}
	for uri, want := range map[string]string{
		large:                           "the limit is 1.0 MiB",
		strings.Repeat("<Domain>", 1e5): "nested",
		"<Disc><Tag>" + strings.Repeat("${A:-", 30) + strings.Repeat("}", 30): "nested too deeply",
		"<Disc><Tag>" + strings.Repeat("${BIG}", 200):                         "more than 10 MiB",
		"<Disc>" + strings.Repeat("<x/>", 1e4):                                "only the first 200",
		"<Domain Id='1'>" + strings.Repeat("<a>“</a>", 1e5) + "”":             "the quote is not closed",
	} {
		findings := cyclone.CheckURI(uri, cyclone.Options{Env: []string{"BIG=" + strings.Repeat("x", 1e5)}}).Findings
		if len(findings) > 201 || !slices.ContainsFunc(findings, func(f finding.Finding) bool { return strings.Contains(f.Message, want) }) {
			t.Errorf("%.40s: no %q in %d findings", uri, want, len(findings))
		}
	}
}

func FuzzCheckText(f *testing.F) {
	for _, sample := range fileSamples {
		f.Add([]byte(sample.text), false)
	}
	f.Add([]byte(file(`<General><Interfaces><PubSubMessageExchange type="iox" config="A=b;"/></Interfaces></General>`)), true)
	f.Fuzz(func(t *testing.T, raw []byte, eleven bool) {
		options := cyclone.Options{Version: map[bool]cyclone.Version{true: cyclone.V11}[eleven]}
		config := cyclone.CheckText("f", raw, options)
		config.Settings()
		for _, found := range config.Findings {
			if found.Line < 1 || found.Fix == "" {
				t.Fatalf("%+v has no place or no fix", found)
			}
		}
		if fixed, repairs := cyclone.Fix(raw, options); config.Accepted() && (repairs != nil || string(fixed) != string(raw)) {
			t.Fatalf("a good file was changed: %q", repairs)
		}
	})
}

func BenchmarkCheckText(b *testing.B) {
	for _, peers := range []int{10, 1000, 10000} {
		text := []byte(file(shmOn + "<Discovery><Peers>" + strings.Repeat("<Peer Address=\"192.168.1.20\"/>\n", peers) + "</Peers></Discovery>"))
		b.Run(fmt.Sprint(peers, " peers"), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				cyclone.CheckText("f", text, cyclone.Options{})
			}
		})
	}
}
