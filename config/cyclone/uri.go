package cyclone

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/beevik/etree"
)

// A Process is a program that is about to start on this machine with Cyclone 0.10.
type Process struct {
	// Env is its environment as KEY=VALUE, with the user's CYCLONEDDS_URI if there is one.
	Env []string
	// Dir is its working folder. Empty means ours.
	Dir          string
	SharedMemory bool
}

// A URI is a value for CYCLONEDDS_URI.
type URI struct {
	Value string
	// Uncured, if not empty, says why shared memory cannot be both reliable and free of UDP under the
	// user's settings. Value then gives up speed for reliability, as far as Cyclone starts at all.
	Uncured string
}

const uriMark = "shmctl"

// earlierOverlay matches the item that ProcessURI added.
var earlierOverlay = regexp.MustCompile(`,?<CycloneDDS><!--` + uriMark + `-->.*?</CycloneDDS>`)

// ProcessURI returns the user's CYCLONEDDS_URI followed by one item that turns shared memory on or
// off. It replaces the item of an earlier call. The result suits the network interfaces as they are
// now, so ask again for each start. It is an error if Cyclone would refuse the user's own value.
func ProcessURI(p Process) (URI, error) {
	links, err := thisMachine()
	if err != nil {
		return URI{}, fmt.Errorf("list the network interfaces: %w", err)
	}
	return processURI(p, links)
}

func processURI(p Process, links machine) (URI, error) {
	env := environment(p.Env)
	own := earlierOverlay.ReplaceAllString(env[uriVariable], "")
	user, err := readUserConfig(p.Env, func(env []string) *Config { return CheckURI(own, Options{Env: env, Dir: p.Dir}) })
	if err != nil {
		return URI{}, fmt.Errorf("%s is not a configuration that Cyclone %s accepts:\n%w", uriVariable, V010, err)
	}

	document := etree.NewDocument()
	// A launch file may yet set the variable. If it is 1 already, the user's configuration shows that.
	guarded := addsLocalhostFragment(env) && (env[localhostVariable] == "" || env[localhostVariable] == "0")
	added := overlay{root: document.CreateElement("CycloneDDS"), guarded: guarded}
	added.root.CreateComment(uriMark)
	var uri URI
	if p.SharedMemory {
		uri.Uncured = added.enable(user, site{links: links, network: func(ipv6 bool) []etree.Attr {
			if links.family(ipv6).choice() == "" {
				return nil
			}
			return attrs("autodetermine", "true")
		}})
	} else if slices.ContainsFunc(user.configs, (*Config).usesIceoryx) {
		// Only then, because a Cyclone built without iceoryx refuses the very section.
		added.disable()
	}
	if uri.Value, err = document.WriteToString(); err != nil {
		return URI{}, err
	}
	if own = strings.TrimLeft(own, ", \t\r\n"); own != "" {
		// A value that is still open would swallow the comma.
		uri.Value = own + strings.Repeat("</>", user.configs[0].openTags) + "," + uri.Value
	}
	if merged := CheckURI(uri.Value, Options{Env: p.Env, Dir: p.Dir}); !merged.Accepted() || merged.usesIceoryx() != p.SharedMemory {
		return URI{}, fmt.Errorf("nothing can be added to this %s: close its last element or comment, or merge its blocks into fewer", uriVariable)
	}
	return uri, nil
}

// FromProcessURI reports whether a value of CYCLONEDDS_URI has the item that ProcessURI adds.
func FromProcessURI(uri string) bool { return earlierOverlay.MatchString(uri) }
