package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/internal/finding"
	"github.com/shmctl/shmctl/internal/suggest"
	"github.com/shmctl/shmctl/qoscheck"
	"github.com/shmctl/shmctl/qoscheck/workspace"
)

type checkFlags struct {
	format, failOn, daemon  *string
	explain                 string
	baseline, writeBaseline string
	rules                   []string
	listRules, quiet        bool
	options                 workspace.Options
}

func newCheckCommand() *cobra.Command {
	var flags checkFlags
	cmd := &cobra.Command{
		Use:   "check [PATH...]",
		Short: "Say how each topic travels, and what shared memory will break",
		Long: `Read manifests, C++ and Python source, parameter files and the configuration of Cyclone DDS
and RouDi. For each publisher and subscription, say whether messages go with zero copy, through
shared memory with a copy, over the network, or not at all. It needs no ROS and no build.

PATH is a file or a folder, and defaults to the current folder.`,
		Example: `  shmctl check src
  shmctl check shm.toml src --fail-on warning
  shmctl check --explain mixed-eligibility`,
		RunE: func(cmd *cobra.Command, paths []string) error { return runCheck(cmd, paths, &flags) },
	}
	flags.format = formatFlag(cmd, "sarif", "github")
	flags.failOn = choiceFlag(cmd, "fail-on", "", "the least severity that makes the exit status 1", "error", "warning", "info", "never")
	flags.daemon = choiceFlag(cmd, "daemon", "", "the RouDi that the project runs, if no manifest says so", string(config.OurDaemon), string(config.StockDaemon))
	set := cmd.Flags()
	set.BoolVar(&flags.options.Setup.Uncured, "own-xml", false, "the project runs with its own Cyclone configuration, not the generated one")
	set.BoolVar(&flags.options.Setup.Loans, "subscriber-loans", false, "the code runs with ROS_DISABLE_LOANED_MESSAGES=0")
	set.StringArrayVar(&flags.options.Interfaces, "interfaces", nil, "one more `DIR` of message definitions")
	set.StringSliceVar(&flags.rules, "rule", nil, "set a rule's severity: `RULE=LEVEL`, one of off, info, warning, error")
	set.StringVar(&flags.baseline, "baseline", "", "hide the findings that `FILE` records")
	set.StringVar(&flags.writeBaseline, "write-baseline", "", "record the present findings in `FILE`")
	set.BoolVarP(&flags.quiet, "quiet", "q", false, "leave out the verdicts and what is only information")
	set.StringVar(&flags.explain, "explain", "", "describe `RULE` and exit")
	set.BoolVar(&flags.listRules, "rules", false, "list the rules and exit")
	cmd.MarkFlagsMutuallyExclusive("baseline", "write-baseline")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("explain", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		return qoscheck.RuleNames(), cobra.ShellCompDirectiveNoFileComp
	}))
	return cmd
}

func runCheck(cmd *cobra.Command, paths []string, flags *checkFlags) error {
	out := cmd.OutOrStdout()
	if flags.listRules {
		return listRules(out)
	}
	if cmd.Flags().Changed("explain") {
		rule, err := ruleNamed(flags.explain)
		if err == nil {
			_, err = fmt.Fprintf(out, "%s: %s\n\n%s\n", rule.Name, rule.Summary, rule.Explanation)
		}
		return err
	}
	var err error
	if flags.options.Rules, err = parseRuleFlags(flags.rules); err != nil {
		return err
	}
	flags.options.Setup.StockDaemon = *flags.daemon == string(config.StockDaemon)
	if len(paths) == 0 {
		paths = []string{"."}
	}
	// A check is short and keeps most of what it allocates, so collecting often buys nothing.
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	result, err := workspace.Check(cmd.Context(), paths, flags.options)
	switch {
	case err != nil:
	case flags.writeBaseline != "" && !result.Fails(""):
		err = result.WriteBaseline(flags.writeBaseline)
	case flags.baseline != "":
		err = result.ApplyBaseline(flags.baseline)
	}
	if err != nil {
		return err
	}
	if err := writeCheck(out, result, flags); err != nil {
		return err
	}
	if result.Fails(finding.Severity(strings.TrimSuffix(*flags.failOn, "never"))) {
		return statusFailed
	}
	return nil
}

func writeCheck(out io.Writer, result *workspace.Result, flags *checkFlags) error {
	if *flags.format == "text" {
		return result.WriteText(out, flags.quiet)
	}
	if flags.quiet {
		shown := *result
		shown.Findings = slices.DeleteFunc(slices.Clone(result.Findings), func(f finding.Finding) bool { return f.Severity == finding.Info })
		result = &shown
	}
	switch *flags.format {
	case "json":
		return result.WriteJSON(out)
	case "github":
		return finding.WriteGitHub(out, fromWorkingFolder(result.Findings))
	}
	help := map[string]finding.RuleHelp{}
	for _, rule := range qoscheck.Rules() {
		help[rule.Name] = finding.RuleHelp{Summary: rule.Summary, Explanation: rule.Explanation}
	}
	return finding.WriteSARIF(out, fromWorkingFolder(result.Findings), help)
}

// fromWorkingFolder makes paths relative where it can, since GitHub matches them against the repository's.
func fromWorkingFolder(findings []finding.Finding) []finding.Finding {
	folder, _ := os.Getwd()
	shorten := func(at *finding.Position) {
		if relative, err := filepath.Rel(folder, at.File); err == nil && filepath.IsLocal(relative) {
			at.File = relative
		}
	}
	for i := range findings {
		shorten(&findings[i].Position)
		for j := range findings[i].Related {
			shorten(&findings[i].Related[j].Position)
		}
	}
	return findings
}

func listRules(out io.Writer) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, rule := range qoscheck.Rules() {
		fmt.Fprintf(table, "%s\t%s\n", rule.Name, rule.Summary)
	}
	return table.Flush()
}

func ruleNamed(name string) (*qoscheck.Rule, error) {
	names := qoscheck.RuleNames()
	if i := slices.Index(names, strings.ReplaceAll(strings.ToLower(name), "_", "-")); i >= 0 {
		return qoscheck.Rules()[i], nil
	}
	return nil, misuse("there is no rule %q%s (--rules lists them)", name, suggest.Hint(name, names))
}

func parseRuleFlags(settings []string) (config.Rules, error) {
	rules := config.Rules{}
	for _, setting := range settings {
		name, level, _ := strings.Cut(setting, "=")
		rule, err := ruleNamed(name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains([]string{"off", "info", "warning", "error"}, level) {
			return nil, misuse("--rule %s: write %s=off, =info, =warning or =error", setting, rule.Name)
		}
		rules[rule.Name] = config.RuleSetting{Severity: finding.Severity(strings.TrimSuffix(level, "off"))}
	}
	return rules, nil
}
