package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/config/cyclone"
	"github.com/shmctl/shmctl/config/validate"
	"github.com/shmctl/shmctl/internal/finding"
)

type validateOptions struct {
	uri, manifest      string
	domain             uint32
	localhostOnly      bool
	fix, strict        bool
	settings, defaults bool
	version, format    *string
}

func newValidateCommand() *cobra.Command {
	var o validateOptions
	cmd := &cobra.Command{
		Use:   "validate [FILE...]",
		Short: "Judge Cyclone DDS and RouDi configuration as the real programs would",
		Long: `Judge Cyclone DDS and RouDi configuration as the real programs would.

An error is what they refuse or abort on. A warning is what they silently misread, or read and
then cannot work with. No verdict depends on this machine, but ${VARIABLE}, ROS_DOMAIN_ID and
ROS_LOCALHOST_ONLY come from the environment. With no argument, CYCLONEDDS_URI is judged.`,
		Example: `  shmctl validate cyclonedds.xml roudi.toml
  shmctl validate --uri 'file://robot.xml,<SharedMemory><Enable>true' --settings
  shmctl validate roudi.toml --manifest shm.toml`,
		RunE: o.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&o.uri, "uri", "", "judge `VALUE` as CYCLONEDDS_URI")
	flags.StringVar(&o.manifest, "manifest", "", "say which topics of `FILE` fit no pool")
	flags.Uint32Var(&o.domain, "domain", 0, "judge for this domain `ID` instead of ROS_DOMAIN_ID")
	flags.BoolVar(&o.localhostOnly, "localhost-only", false, "judge as with ROS_LOCALHOST_ONLY=1")
	flags.BoolVar(&o.fix, "fix", false, "make the safe repairs in the files first")
	flags.BoolVar(&o.strict, "strict", false, "fail on warnings too")
	flags.BoolVar(&o.settings, "settings", false, "print the settings in effect and where each was set")
	flags.BoolVar(&o.defaults, "defaults", false, "like --settings, with the defaults too")
	o.version = choiceFlag(cmd, "cyclone", "", "version of Cyclone DDS", string(cyclone.V010), string(cyclone.V11))
	o.format = formatFlag(cmd, "sarif", "github")
	return cmd
}

func (o *validateOptions) run(cmd *cobra.Command, paths []string) error {
	hasURI := cmd.Flags().Changed("uri")
	if !hasURI && len(paths) == 0 && o.manifest == "" {
		if o.uri = os.Getenv("CYCLONEDDS_URI"); o.uri == "" {
			return misuse("name a file or pass --uri; CYCLONEDDS_URI is not set")
		}
		hasURI = true
	}
	v := &validation{options: validate.Options{Env: os.Environ(), Version: cyclone.Version(*o.version)}, fix: o.fix}
	if cmd.Flags().Changed("domain") {
		v.options.Env = append(v.options.Env, fmt.Sprint("ROS_DOMAIN_ID=", o.domain))
	}
	if cmd.Flags().Changed("localhost-only") {
		v.options.Env = append(v.options.Env, "ROS_LOCALHOST_ONLY="+map[bool]string{false: "0", true: "1"}[o.localhostOnly])
	}
	if o.manifest != "" {
		v.manifests = append(v.manifests, o.manifest)
	}
	if hasURI {
		v.judge(func() validate.Report { return validate.URI(o.uri, v.options) })
	}
	for _, path := range paths {
		v.judgeFile(strings.TrimPrefix(path, "file://"))
	}
	for _, path := range v.manifests {
		v.judgeManifest(path)
	}

	if err := errors.Join(o.write(cmd.OutOrStdout(), v), v.err); err != nil {
		return err
	}
	if finding.Any(v.findings, finding.Error) || o.strict && finding.Any(v.findings, finding.Warning) {
		return statusFailed
	}
	return nil
}

// A validation gathers the verdicts of one run.
type validation struct {
	options   validate.Options
	fix       bool
	manifests []string

	reports  []validate.Report
	findings []finding.Finding
	repairs  []validate.Repair
	// err is what went wrong beside the verdicts, such as a repair that could not be saved.
	err error
}

func (v *validation) judge(read func() validate.Report) {
	report := read()
	if report.Kind == validate.Manifest {
		v.manifests = append(v.manifests, report.Name)
		return
	}
	if v.fix {
		repairs, err := validate.Fix(report, v.options)
		if v.repairs, v.err = append(v.repairs, repairs...), errors.Join(v.err, err); repairs != nil {
			report = read()
		}
	}
	v.reports, v.findings = append(v.reports, report), append(v.findings, report.Findings...)
}

func (v *validation) judgeFile(path string) {
	v.judge(func() validate.Report { return validate.File(path, v.options) })
}

// judgeManifest fits the topics into the pools that were named, or else into the project's own.
func (v *validation) judgeManifest(path string) {
	system, err := config.Load(path)
	if refusal, ok := errors.AsType[*config.Error](err); ok {
		v.findings = append(v.findings, refusal.Findings...)
		return
	} else if err != nil {
		v.err = errors.Join(v.err, err)
		return
	}
	if !slices.ContainsFunc(v.reports, func(r validate.Report) bool { return r.Kind == validate.RouDi }) {
		if system.RouDiConfig == "" {
			v.err = errors.Join(v.err, misuse("name the roudi.toml that the topics of %s should fit; shmctl check judges a manifest by itself", path))
			return
		}
		v.judgeFile(system.RouDiConfig)
	}
	v.findings = append(v.findings, validate.Topics(system, v.reports)...)
}
