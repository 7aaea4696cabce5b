package cyclone_test

import (
	"encoding/xml"
	"strings"
	"testing"

	"github.com/beevik/etree"
	"pgregory.net/rapid"

	"github.com/shmctl/shmctl/config/cyclone"
	"github.com/shmctl/shmctl/internal/finding"
)

func generate(t testing.TB, options cyclone.FileOptions) cyclone.Generated {
	t.Helper()
	generated, err := cyclone.Generate(options)
	if err != nil {
		t.Fatal(err)
	}
	return generated
}

func chosen(config *cyclone.Config) map[string]string {
	settings := map[string]string{}
	for _, setting := range config.Settings() {
		if setting.Origin != nil {
			settings[setting.Name] = setting.Value
		}
	}
	return settings
}

// requireKept requires that the user's settings survive, other than those that are ours to change.
func requireKept(t *testing.T, before, after *cyclone.Config) {
	t.Helper()
	const ours = "SharedMemory/Enable General/RedundantNetworking General/NetworkInterfaceAddress General/PreferMulticast"
	kept := chosen(after)
	for name, value := range chosen(before) {
		if kept[name] != value && !strings.Contains(ours, name) {
			t.Errorf("%s was %q and is %q", name, value, kept[name])
		}
	}
}

func TestGeneratedFilesAreCleanEverywhere(t *testing.T) {
	for _, version := range []cyclone.Version{cyclone.V010, cyclone.V11} {
		for _, name := range []string{"eth0", cyclone.AnyInterface, cyclone.NoInterface} {
			for _, on := range []bool{true, false} {
				text := generate(t, cyclone.FileOptions{SharedMemory: on, Version: version, Interface: name}).Text
				for _, env := range []string{"", "ROS_DOMAIN_ID=42", "ROS_LOCALHOST_ONLY=0", "ROS_LOCALHOST_ONLY=1"} {
					config := cyclone.CheckText("f", text, cyclone.Options{Version: version, Env: []string{env}})
					if config.Findings != nil || config.SharedMemory() != on {
						t.Errorf("with %q: %v in\n%s", env, config.Findings, text)
					}
				}
			}
		}
	}
}

func TestGenerateKeepsTheBase(t *testing.T) {
	base := writeFile(t, "base.xml", "\ufeff<!-- top -->\r\n<cyclonedds><Domain id=“any”><!-- lab & <field> -->"+
		"<Discovery><Tag>a&amp;b<!-- inside -->${TAG:-c}</Tag></Discovery><SharedMemory><!-- was off --><Enable>false</Enable></SharedMemory>"+
		selecting(`name="wlan0"`)+"</Domain></cyclonedds><!-- end -->")
	for _, on := range []bool{true, false} {
		text := generate(t, cyclone.FileOptions{SharedMemory: on, Base: base}).Text
		config := cyclone.CheckText("f", text, cyclone.Options{Env: []string{"TAG=d"}})
		if config.Findings != nil || config.SharedMemory() != on || chosen(config)["Discovery/Tag"] != "a&bd" || config.Interfaces()[0].Name != "wlan0" {
			t.Errorf("%v and %v in\n%s", config.Findings, chosen(config), text)
		}
		for _, comment := range []string{"top", "lab & <field>", "inside", "was off", "end"} {
			if !strings.Contains(string(text), "<!-- "+comment+" -->") {
				t.Errorf("the comment %q is lost from\n%s", comment, text)
			}
		}
		if err := xml.Unmarshal(text, new(struct{})); err != nil {
			t.Errorf("%v in\n%s", err, text)
		}
	}
}

func TestGenerateConvertsToCyclone11(t *testing.T) {
	base := writeFile(t, "base.xml", file("<SharedMemory><Enable>true</Enable><Prefix>a;b</Prefix><LogLevel>warn</LogLevel><Locator>[1:2:3:4:5:6:7:8:9:a:b:c:d:e:f:10]</Locator></SharedMemory>"))
	on := generate(t, cyclone.FileOptions{SharedMemory: true, Version: cyclone.V11, Base: base}).Text
	config := cyclone.CheckText("f", on, cyclone.Options{Version: cyclone.V11})
	want := `INSTANCE_NAME=a\;b;LOG_LEVEL=WARN;LOCATOR=0102030405060708090a0b0c0d0e0f10;`
	if got := chosen(config); config.Findings != nil || len(got) != 2 || got["General/Interfaces/PubSubMessageExchange[1]/@config"] != want {
		t.Errorf("%v in\n%s", config.Findings, on)
	}
	off := generate(t, cyclone.FileOptions{Version: cyclone.V11, Base: writeFile(t, "on.xml", string(on))}).Text
	if config := cyclone.CheckText("f", off, cyclone.Options{Version: cyclone.V11}); !config.Accepted() || config.SharedMemory() {
		t.Errorf("%v in\n%s", config.Findings, off)
	}
}

func TestGenerateRefusals(t *testing.T) {
	for want, options := range map[string]cyclone.FileOptions{
		"base.xml:2: Cyclone 0.10 has no element Nonsense": {Base: writeFile(t, "base.xml", file("\n<Nonsense/>"))},
		"absent.xml: no such file":                         {Base: "absent.xml"},
		"not the name of a network interface":              {Interface: "${HOME}"},
	} {
		if _, err := cyclone.Generate(options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestUserTextStaysText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		markup := rapid.SampledFrom([]string{"-", "--", "-->", "<", ">", "&", `"`, "'", "\n", "\x00", "\xff", "é"})
		header := strings.Join(rapid.SliceOf(markup).Draw(t, "header"), "")
		name := rapid.StringMatching(`[<>&"'a-]{1,15}`).Draw(t, "interface")
		generated, err := cyclone.Generate(cyclone.FileOptions{SharedMemory: true, Header: header, Interface: name})
		if err == nil {
			err = etree.NewDocument().ReadFromBytes(generated.Text)
		}
		if config := cyclone.CheckText("f", generated.Text, cyclone.Options{}); err != nil || config.Findings != nil || config.Interfaces()[0].Name != name {
			t.Fatalf("%v, %v in\n%s", err, config.Findings, generated.Text)
		}
	})
}

func TestCured(t *testing.T) {
	two := selecting(`name="a"`, `name="b"`)
	for uri, want := range map[string]string{
		"":                            "",
		shmOn:                         "cyclone-stall",
		shmOn + selecting(`name="a"`): "cyclone-stall",
		shmOn + two:                   "",
		shmOn + two + "<Compat><ManySockets>many": "cyclone-stall",
		shmOn + "<General><Redundant>true":        "",
		shmOn + two + "<General><Redundant>true":  "cyclone-redundant",
	} {
		config, got := cyclone.CheckURI(uri, cyclone.Options{}), ""
		for _, found := range config.Findings {
			got += found.Rule
		}
		if got != want || config.Cured() != (want != "cyclone-stall") {
			t.Errorf("%s: cured %v with %q", uri, config.Cured(), got)
		}
	}
}

func TestUncuredSaysWhy(t *testing.T) {
	optional := ` presence_required="false"`
	for want, settings := range map[string]string{
		"selects 4 interfaces":  selecting(`name="a"`, `name="b"`, `name="c"`, `name="d"`),
		"3 optional interfaces": selecting(`name="a"`+optional, `name="b"`+optional, `name="c"`+optional),
		"ExternalNetworkMask":   "<General><ExternalNetworkMask>255.0.0.0</ExternalNetworkMask></General>",
		"the transport is tcp":  "<TCP><Enable>true</Enable></TCP>",
		"ManySocketsMode none":  "<Compatibility><ManySocketsMode>none</ManySocketsMode></Compatibility>",
	} {
		generated := generate(t, cyclone.FileOptions{SharedMemory: true, Interface: "eth0", Base: writeFile(t, "base.xml", file(settings))})
		if !strings.Contains(generated.Uncured, want) || strings.Contains(string(generated.Text), `"lo"`) {
			t.Errorf("got %q, want %q, in\n%s", generated.Uncured, want, generated.Text)
		}
	}
}

func processURI(user string, on bool) (cyclone.URI, error) {
	return cyclone.ProcessURI(cyclone.Process{Env: []string{"CYCLONEDDS_URI=" + user}, SharedMemory: on})
}

func TestProcessURIRefusesABrokenValue(t *testing.T) {
	if _, err := processURI("<Sh><E>1", true); err == nil || !strings.Contains(err.Error(), `"1" is not a value for Enable`) {
		t.Errorf("got %v", err)
	}
}

func TestProcessURIOffSuitsACycloneWithoutIceoryx(t *testing.T) {
	if uri, err := processURI("<Disc><Tag>a", false); err != nil || strings.Contains(uri.Value, "SharedMemory") {
		t.Errorf("got %v, %v", uri, err)
	}
}

// FuzzProcessURI requires that whatever the user has set survives, and that asking again changes nothing.
func FuzzProcessURI(f *testing.F) {
	for _, seed := range []string{
		"", "<Disc><Tag>open", "<Disc><Tag>a</>,<Tr><Out>x,", "<Sh><E>true", "<Sh>", "<Sh><E>false</></>,, ", "<Domain Id='3'><Sh><E>true</></></>",
		selecting(`name="eth7" priority="-2147483648"`), "<General><NetworkInterfaceAddress>10.1.1.1", "<Disc><Tag>a<!--c-->b", "<Disc><Tag>a</><!-- c -->",
	} {
		f.Add(seed, true)
		f.Add(seed, false)
	}
	f.Fuzz(func(t *testing.T, user string, on bool) {
		if strings.Contains(user, "/dev") || strings.Contains(user, "/proc") {
			t.Skip("reading such a file may block")
		}
		before := cyclone.CheckURI(user, cyclone.Options{})
		// An unclosed <! or <? swallows what is added, and then the only promise is a right value or an error.
		mayBeOpen := strings.ContainsAny(user, "?!")
		uri, err := processURI(user, on)
		if err != nil {
			if before.Accepted() && !finding.Any(before.Findings, finding.Warning) && !mayBeOpen {
				t.Fatal(err)
			}
			return
		}
		after := cyclone.CheckURI(uri.Value, cyclone.Options{})
		if !before.Accepted() || after.SharedMemory() != on {
			t.Fatalf("%v in %s", after.Findings, uri.Value)
		}
		requireKept(t, before, after)
		flipped, _ := processURI(uri.Value, !on)
		if again, err := processURI(flipped.Value, on); again != uri && !mayBeOpen {
			t.Fatalf("%v\nbecame\n%v, %v", uri, again, err)
		}
	})
}
