package cyclone

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/shmctl/shmctl/config/cyclone/internal/dialect"
	"github.com/shmctl/shmctl/config/internal/source"
	"github.com/shmctl/shmctl/internal/suggest"
)

// galacticSettings left SharedMemory in Cyclone 0.9. Their values now follow from each endpoint's QoS.
var galacticSettings = []string{"SubQueueCapacity", "SubHistoryRequest", "PubHistoryCapacity"}

func (r *reader) unknown(parent *rule, name string, isAttribute bool, at source.Place, e *dialect.Element) {
	if parent == r.grammar.document {
		r.Error(at, "cyclone-unknown", fmt.Sprintf("the root element is %.60s, not CycloneDDS", name), "wrap the settings in <CycloneDDS><Domain>; only inline text may leave those out")
		return
	}
	noun := "element"
	if isAttribute {
		noun = "attribute"
	}
	fix := r.nameAdvice(parent, name, isAttribute)
	if e != nil && parent.path == "SharedMemory" && containsFold(galacticSettings, name) {
		fix = "remove it: since ROS 2 Galactic this follows from each endpoint's QoS"
		r.commentOut(e)
	}
	r.Error(at, "cyclone-unknown", fmt.Sprintf("Cyclone %s has no %s %.60s in %s", r.version, noun, name, parent.name), fix)
}

func (r *reader) nameAdvice(parent *rule, name string, isAttribute bool) string {
	if other, _ := parent.find(name, !isAttribute, false); other != nil {
		return "write it as " + other.example()
	}
	otherVersion := forVersion(r.version, V11, V010)
	if there := grammars[otherVersion]().byPath[parent.path]; parent != r.grammar.root && there != nil {
		if found, _ := there.find(name, isAttribute, false); found != nil {
			return fmt.Sprintf("only Cyclone %s has it: remove it, or pass --cyclone %[1]s", otherVersion)
		}
	}
	if containsFold([]string{"Shm", "Iceoryx", "Iox"}, name) {
		return "write <SharedMemory><Enable>true</Enable></SharedMemory> directly in Domain"
	}
	var homes []string
	for _, known := range r.grammar.inOrder {
		if known.isAttribute == isAttribute && strings.EqualFold(known.name, name) {
			homes = append(homes, "Domain/"+known.path)
		}
	}
	if homes != nil {
		return "move it to " + strings.Join(homes, " or ")
	}
	if found, _ := parent.find(name, isAttribute, true); found != nil {
		return fmt.Sprintf("write %s in full: only inline text may shorten names", found.name)
	}
	if nearest, ok := suggest.Nearest(name, names(parent.parts)); ok {
		return fmt.Sprintf("did you mean %s?", nearest)
	}
	return "remove it"
}

func (r *rule) example() string {
	if r.isAttribute {
		return fmt.Sprintf(`the attribute %s="…"`, r.name)
	}
	return fmt.Sprintf("the element <%s>…</%[1]s>", r.name)
}

func partsAdvice(parent *rule) string {
	if len(parent.parts) > 4 {
		return "remove the text; a comment is written <!-- like this -->"
	}
	if len(parent.parts) > 0 {
		return "put the value in " + parent.parts[0].example()
	}
	return "remove the text"
}

var bareVariable = regexp.MustCompile(`\$([A-Za-z_]\w*)`)

// read expands and reads what was written for a setting, and reports what is wrong with it.
func (r *reader) read(setting *rule, at source.Place, written dialect.Value) (text string, read reading, ok bool) {
	text, err := r.expand(written.Text)
	if err != nil {
		r.Error(at, "cyclone-variable", err.Error(), "set the variable, or write ${NAME}, ${NAME:-default}, ${NAME:+other} or ${NAME:?message}")
		return "", read, false
	}
	read = setting.kind(text)
	if read.expected != "" {
		message, fix := fmt.Sprintf("%.80q is not a value for %s", text, setting.name), "write "+read.expected
		if r.unset != nil {
			message, fix = fmt.Sprintf("%s, because %.60s is not set", message, r.unset[0]), unsetAdvice(r.unset[0])
		} else if read.repair != "" && text == written.Text {
			fix = "write " + read.repair
			r.replace(setting, written, read.repair)
		}
		r.Error(at, "cyclone-value", message, fix)
		return text, read, false
	}
	if r.unset != nil {
		r.Warn(at, "cyclone-variable", fmt.Sprintf("%.60s is not set, so it silently counts as empty in %s", r.unset[0], setting.name), unsetAdvice(r.unset[0]))
	}
	if !setting.isSecret && strings.Contains(written.Text, "$") {
		if bare := bareVariable.FindStringSubmatch(written.Text); bare != nil {
			r.Warn(at, "cyclone-variable", fmt.Sprintf("%.60s stays as it is: Cyclone expands a variable only in braces", bare[0]), fmt.Sprintf("write ${%.60s}", bare[1]))
		}
	}
	switch read.assumedUnit {
	case "":
	case "B":
		r.Info(at, "cyclone-unit", "a size with no unit is in bytes, and Cyclone warns about it at every start", fmt.Sprintf("write %.40s B", text))
	default:
		r.Warn(at, "cyclone-unit", fmt.Sprintf("with no unit, %s is %.40s %s", setting.name, text, read.assumedUnit), fmt.Sprintf("add the unit you mean, as in %.40s s", text))
	}
	return text, read, true
}

func unsetAdvice(variable string) string {
	if name, fallback, found := strings.Cut(variable, "-"); found {
		return fmt.Sprintf("write ${%.60s:-%.60s}, with a colon", name, fallback)
	}
	return fmt.Sprintf("set it for every process, or give it a default as in ${%.60s:-value}", variable)
}
