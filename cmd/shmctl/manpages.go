//go:build manpages

// "make install" runs the program once with this tag. The installed one has no generator in it.

package main

import (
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
	paragraphs := strings.Split(cmd.Long, "\n\n")
	for i, paragraph := range paragraphs {
		if strings.HasPrefix(paragraph, "  ") {
			paragraphs[i] = "```\n" + paragraph + "\n```"
		} else {
			paragraphs[i] = escapeMarkup(paragraph)
		}
	}
	cmd.Long = strings.Join(paragraphs, "\n\n")
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		placeholder, usage := pflag.UnquoteUsage(flag)
		// The generator shows a flag's default where the help shows what to give it.
		if flag.Usage = escapeMarkup(usage); strings.Contains(placeholder, "|") {
			flag.Usage += ": " + strings.ReplaceAll(placeholder, "|", ", ")
		}
	})
	for _, child := range cmd.Commands() {
		helpToMarkdown(child)
	}
}
