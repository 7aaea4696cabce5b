//go:build manpages

// "make install" runs the program once with this tag. The installed one has no generator in it.

package main

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"
)

func init() { commandGroups = append(commandGroups, group("", newManpagesCommand)) }

func newManpagesCommand() *cobra.Command {
	return &cobra.Command{
		Use: "manpages DIR", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			helpToMarkdown(cmd.Root())
			return doc.GenManTree(cmd.Root(), &doc.GenManHeader{Source: "shmctl", Manual: "shmctl manual"}, args[0])
		},
	}
}

var markup = regexp.MustCompile(`[\\*_<>\[\]|]`)

func escapeMarkup(text string) string { return markup.ReplaceAllString(text, `\$0`) }

// helpToMarkdown rewrites plain help as the Markdown that the generator takes it for.
func helpToMarkdown(cmd *cobra.Command) {
	cmd.DisableAutoGenTag = true
	paragraphs := strings.Split(cmp.Or(cmd.Long, cmd.Short), "\n\n")
	for i, paragraph := range paragraphs {
		if strings.HasPrefix(paragraph, "  ") {
			paragraphs[i] = "```\n" + paragraph + "\n```"
		} else {
			paragraphs[i] = escapeMarkup(paragraph)
		}
	}
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()
	// The generator's own list of flags shows their defaults in place of their arguments.
	paragraphs = append(paragraphs, "# OPTIONS")
	for line := range strings.Lines(cmd.Flags().FlagUsages()) {
		flag, usage, _ := strings.Cut(escapeMarkup(strings.TrimSpace(line)), "  ")
		paragraphs = append(paragraphs, "**"+flag+"**\n: "+strings.TrimSpace(usage))
	}
	cmd.Use += " [flags]"
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { flag.Hidden = true })
	cmd.Long = strings.Join(paragraphs, "\n\n")
	for _, child := range cmd.Commands() {
		helpToMarkdown(child)
	}
}
