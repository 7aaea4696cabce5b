package finding

import (
	"encoding/json"
	"io"
	"net/url"
	"path/filepath"
	"strings"
)

// A RuleHelp describes a rule to a SARIF viewer.
type RuleHelp struct {
	Summary     string
	Explanation string
}

type object = map[string]any

var (
	sarifLevels = map[Severity]string{Error: "error", Warning: "warning", Info: "note"}
	// In a SARIF message, brackets make links and braces make placeholders.
	sarifText = strings.NewReplacer("[", `\[`, "]", `\]`, `\`, `\\`, "{", "{{", "}", "}}")
)

// WriteSARIF prints findings as a SARIF 2.1.0 log. A rule that help lacks is listed by name alone.
func WriteSARIF(w io.Writer, findings []Finding, help map[string]RuleHelp) error {
	rules, results := []object{}, []object{}
	ruleIndex := map[string]int{}
	for _, f := range findings {
		if _, listed := ruleIndex[f.Rule]; !listed {
			ruleIndex[f.Rule] = len(rules)
			rules = append(rules, sarifRule(f.Rule, help[f.Rule]))
		}
		results = append(results, sarifResult(f, ruleIndex[f.Rule]))
	}
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(object{
		"$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
		"version": "2.1.0",
		"runs": []object{{
			"tool":       object{"driver": object{"name": "shmctl", "informationUri": "https://github.com/shmctl/shmctl", "rules": rules}},
			"columnKind": "unicodeCodePoints",
			"results":    results,
		}},
	})
}

func sarifRule(name string, help RuleHelp) object {
	rule := object{"id": name}
	if help.Summary != "" {
		rule["shortDescription"] = object{"text": help.Summary}
	}
	if help.Explanation != "" {
		rule["help"] = object{"text": help.Explanation}
	}
	return rule
}

func sarifResult(f Finding, ruleIndex int) object {
	message := []string{f.Message}
	var related []object
	for _, note := range f.Related {
		if note.File == "" {
			message = append(message, "See: "+note.Message)
			continue
		}
		location := sarifLocation(note.Position)
		location["id"], location["message"] = len(related), object{"text": sarifText.Replace(note.Message)}
		related = append(related, location)
	}
	if f.Fix != "" {
		message = append(message, "Fix: "+f.Fix)
	}
	result := object{"ruleId": f.Rule, "ruleIndex": ruleIndex, "level": sarifLevels[f.Severity], "message": object{"text": sarifText.Replace(strings.Join(message, "\n"))}}
	if f.File != "" {
		result["locations"] = []object{sarifLocation(f.Position)}
	}
	if related != nil {
		result["relatedLocations"] = related
	}
	return result
}

func sarifLocation(p Position) object {
	uri := url.URL{Path: filepath.ToSlash(p.File)}
	if filepath.IsAbs(p.File) {
		uri.Scheme = "file"
	}
	physical := object{"artifactLocation": object{"uri": uri.String()}}
	if p.Line > 0 {
		region := object{"startLine": p.Line}
		if p.Column > 0 {
			region["startColumn"] = p.Column
		}
		physical["region"] = region
	}
	return object{"physicalLocation": physical}
}
