package cyclone

import (
	"encoding/hex"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/shmctl/shmctl/config/internal/source"
	"github.com/shmctl/shmctl/internal/suggest"
)

// In Cyclone 11 shared memory is a plugin, whose options are checked only when it is loaded.
const (
	pluginPath = "General/Interfaces/PubSubMessageExchange"
	maxPlugins = 8
)

// pluginOption is KEY=VALUE; where a backslash escapes the next character of the value.
var pluginOption = regexp.MustCompile(`(?s)^([^=;\\]+)=((?:[^;\\]|\\.)*)(?:;|$)`)

func pluginLocator(text string) reading {
	if id, err := hex.DecodeString(text); err != nil || len(id) != 16 {
		return reading{expected: "32 hexadecimal digits with no colons"}
	}
	return reading{}
}

func pluginOptions(pluginType string) map[string]valueKind {
	options := map[string]valueKind{
		"INSTANCE_NAME": anyText, "SERVICE_NAME": anyText, "LOCATOR": pluginLocator,
		"KEYED_TOPICS": boolean, "ALLOW_NONDISCOVERED_WRITERS": boolean, "PRIORITY": anyText, "AFFINITY": anyText,
	}
	switch pluginType {
	case "iox":
		options["LOG_LEVEL"] = or(logLevel, "trace")
	case "iox2":
		options["LOGLEVEL"] = anyText
	default:
		return nil
	}
	return options
}

func (r *reader) judgePlugins() {
	top := r.config.top
	if locator := top.get("SharedMemory/Locator"); top.is("SharedMemory/Enable", "true") && locator.text != "" {
		if expected := pluginLocator(locator.text).expected; expected != "" {
			r.cannotStart(locator.at, "the Locator is not in the form that version 11 takes", "write "+expected)
		}
	}
	for i, plugin := range top.lists[pluginPath] {
		pluginType := plugin.get("@type").text
		if i == maxPlugins {
			r.cannotStart(plugin.at, fmt.Sprintf("it takes %d plugins", maxPlugins), "list fewer")
		}
		if pluginType == "" {
			r.cannotStart(plugin.at, "the plugin has no type", `add type="iox"`)
		}
		r.judgePluginOptions(plugin.get("@config").text, pluginOptions(pluginType), plugin.place("@config"))
	}
}

func (r *reader) judgePluginOptions(text string, known map[string]valueKind, at source.Place) {
	named := false
	for text != "" {
		option := pluginOption.FindStringSubmatch(text)
		if option == nil {
			r.cannotStart(at, fmt.Sprintf("%.40q is not an option", text), "write KEY=VALUE; for each option")
			return
		}
		text = text[len(option[0]):]
		key, value := option[1], option[2]
		isName := strings.HasPrefix(key, "INSTANCE_NAME") || strings.HasPrefix(key, "SERVICE_NAME")
		switch kind := known[key]; {
		case strings.HasPrefix(key, "CYCLONEDDS_"):
			r.cannotStart(at, "a key may not begin with CYCLONEDDS_", "remove the option")
		case isName && (named || value == ""):
			r.cannotStart(at, "the instance has two names, or an empty one", "give INSTANCE_NAME once, with a value")
		case kind == nil && known != nil:
			keys := slices.Sorted(maps.Keys(known))
			r.Warn(at, "cyclone-ignored", fmt.Sprintf("the plugin silently ignores the key %.40q%s", key, suggest.Hint(strings.TrimSpace(key), keys)), "use one of "+strings.Join(keys, ", ")+", with no spaces")
		case kind != nil && kind(value).expected != "":
			r.cannotStart(at, fmt.Sprintf("%.40q is not a value for %s", value, key), "write "+kind(value).expected)
		}
		named = named || isName
	}
}
