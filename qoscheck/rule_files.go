package qoscheck

import "github.com/shmctl/shmctl/config"

// The rules of findings that are made while files are read.
const (
	RuleSyntax         = "syntax"
	RuleUnreadable     = "unreadable"
	RuleNothingToCheck = "nothing-to-check"
)

var manifestRule = &Rule{
	Name:    config.RuleManifest,
	Summary: "A manifest cannot be loaded.",
	Explanation: `It is not TOML, or has a key or a value that shmctl does not know. Nothing in it is checked.

It is an error.`,
}

var syntaxError = &Rule{
	Name:    RuleSyntax,
	Summary: "A file that may hold endpoints has a syntax error.",
	Explanation: `The rest of the file is still read, and an endpoint in a statement that does not parse is counted as
unknown. A macro can be the cause, since the preprocessor is not run.

It is a warning, once for each file.`,
}

var unreadable = &Rule{
	Name:    RuleUnreadable,
	Summary: "A file or a folder could not be checked.",
	Explanation: `It cannot be opened, is larger than 16 MiB, is not text, or is a symbolic link that leads nowhere or
in a circle. Everything else is still checked.

It is a warning, or an error for a manifest or a configuration file.`,
}

var nothingToCheck = &Rule{
	Name:    RuleNothingToCheck,
	Summary: "A path that was asked for is missing, or has nothing that can be checked.",
	Explanation: `A mistyped path, or a checkout that failed, would otherwise pass.

It is an error, which no setting, baseline or --fail-on hides.`,
}
