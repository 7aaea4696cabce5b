package cyclone

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/beevik/etree"

	"github.com/shmctl/shmctl/config/cyclone/internal/dialect"
	"github.com/shmctl/shmctl/config/internal/source"
	"github.com/shmctl/shmctl/internal/terminal"
	"github.com/shmctl/shmctl/internal/textfile"
)

// Values of FileOptions.Interface that are not names.
const (
	// AnyInterface suits every machine that has a network. Cyclone does not start on one that has none.
	AnyInterface = "auto"
	// NoInterface leaves the choice to Cyclone, and works on every machine. On one with a network, data
	// goes over UDP as well.
	NoInterface = "none"
)

// FileOptions describe a configuration file to write.
type FileOptions struct {
	SharedMemory bool
	Version      Version
	// Header becomes the opening comment. Any text is safe.
	Header string
	// Base is the path of a file whose settings and comments are kept, or empty.
	Base string
	// Interface is the network interface to use if Base selects none: a name, AnyInterface or
	// NoInterface. Empty means NoInterface.
	Interface string
}

// Generated is a configuration file.
type Generated struct {
	Text []byte
	// Note, if not empty, tells the user which machines the file suits.
	Note string
	// Uncured is as in URI.
	Uncured string
}

var interfaceName = regexp.MustCompile(`^[^\s/$[:cntrl:]]{1,15}$`)

// Generate writes a configuration file. Its bytes depend only on the options and the base file, since
// the machine that writes a file is often not the one that uses it.
func Generate(options FileOptions) (Generated, error) {
	if options.Interface != "" && !interfaceName.MatchString(options.Interface) {
		return Generated{}, fmt.Errorf("%q is not the name of a network interface", options.Interface)
	}
	base, user, err := readBase(options)
	if err != nil {
		return Generated{}, err
	}
	document := etree.NewDocument()
	document.CreateProcInst("xml", `version="1.0" encoding="UTF-8"`)
	if header := strings.TrimSpace(options.Header); header != "" {
		document.CreateComment(" " + commentText(strings.ReplaceAll(terminal.Lines(header), "\n", "\n     ")) + " ")
	}
	added := overlay{root: copyBase(document, base, superseded(user, options)), explain: true, guarded: true}

	var generated Generated
	switch {
	case options.Version == V11:
		if options.SharedMemory {
			addPlugin(added, user)
		}
	case options.SharedMemory:
		chosen := cmp.Or(options.Interface, NoInterface)
		generated.Uncured = added.enable(user, site{network: func(bool) []etree.Attr { return selectInterface(chosen) }})
		if generated.Uncured == "" {
			generated.Note = suitability(user.configs[0], chosen)
		}
	default:
		added.disable()
	}
	document.Indent(2)
	generated.Text, err = document.WriteToBytes()
	return generated, err
}

// selectInterface makes a named interface a required one. Were it optional, a machine without it would
// run on loopback alone: cut off from its network, and with reliable UDP stalled.
func selectInterface(name string) []etree.Attr {
	switch name {
	case NoInterface, "lo":
		return nil
	case AnyInterface:
		return attrs("autodetermine", "true")
	}
	return attrs("name", name)
}

func suitability(base *Config, chosen string) string {
	selected := base.Interfaces()
	automatic := slices.ContainsFunc(selected, func(i Interface) bool { return i.Automatic })
	switch {
	case selected != nil && !automatic || base.top.is("General/RedundantNetworking", "true"):
		return ""
	case selectInterface(chosen) == nil:
		return "it works on any machine, but on one with a network data goes over UDP as well as shared memory; " +
			"to stop that, give --interface auto or the robot's interface"
	case automatic || chosen == AnyInterface:
		return "it suits any machine with a network; on one with none, Cyclone does not start"
	}
	return fmt.Sprintf("it suits a machine whose network interface is %s; on any other, Cyclone does not start", chosen)
}

// baseEnvironment supplies a base file's variables, less those that would make the result depend on the shell.
func baseEnvironment() []string {
	return append(os.Environ(), domainVariable+"=0", localhostVariable+"=0")
}

func readBase(options FileOptions) (dialect.Document, userConfig, error) {
	var text []byte
	if options.Base != "" {
		var err error
		if text, err = textfile.Read(options.Base, source.MaxBytes); err != nil {
			return dialect.Document{}, userConfig{}, err
		}
	}
	user, err := readUserConfig(baseEnvironment(), func(env []string) *Config {
		return CheckText(options.Base, text, Options{Env: env, Version: options.Version})
	})
	if err != nil {
		err = fmt.Errorf("the base file is not one that Cyclone %s accepts; shmctl validate --fix mends some of this:\n%w", cmp.Or(options.Version, V010), err)
	}
	return dialect.ParseFile(string(text)), user, err
}

// superseded returns the offsets of the base's elements that the added blocks replace.
func superseded(user userConfig, options FileOptions) map[int]bool {
	offsets := map[int]bool{}
	for _, config := range user.configs {
		paths := []string{"SharedMemory/Enable"}
		if options.Version == V11 {
			paths = append(paths, "SharedMemory/Prefix", "SharedMemory/LogLevel", "SharedMemory/Locator")
		} else if options.SharedMemory && config.top.is("General/RedundantNetworking", "false") {
			paths = append(paths, "General/RedundantNetworking")
		}
		for _, path := range paths {
			if old := config.top.get(path); old.isSet() {
				offsets[old.at.Offset] = true
			}
		}
		for _, plugin := range config.top.lists[pluginPath] {
			offsets[plugin.at.Offset] = !options.SharedMemory && isIceoryxPlugin(plugin)
		}
	}
	return offsets
}

// addPlugin writes Cyclone 11's form of the base's SharedMemory section. The instance keeps the name
// that 0.10 gives it, which is not the plugin's own default.
func addPlugin(added overlay, user userConfig) {
	top := user.configs[0].top
	if slices.ContainsFunc(top.lists[pluginPath], isIceoryxPlugin) {
		return
	}
	escape := strings.NewReplacer(`\`, `\\`, ";", `\;`).Replace
	options := "INSTANCE_NAME=" + escape(cmp.Or(top.get("SharedMemory/Prefix").text, defaultPrefix)) + ";"
	if level := top.get("SharedMemory/LogLevel"); level.isSet() {
		options += "LOG_LEVEL=" + strings.ToUpper(level.text) + ";"
	}
	if locator := top.get("SharedMemory/Locator").text; locator != "" {
		var packed strings.Builder
		for digits := range strings.SplitSeq(strings.Trim(locator, "[]"), ":") {
			fmt.Fprintf(&packed, "%02s", digits)
		}
		options += "LOCATOR=" + escape(packed.String()) + ";"
	}
	descend(added.block("any"), pluginPath).Attr = attrs("type", "iox", "config", options)
}
