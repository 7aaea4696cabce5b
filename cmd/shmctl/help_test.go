package main

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/shmctl/shmctl/internal/testenv"
)

// visibleCommands returns cmd and all that the help lists below it.
func visibleCommands(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, child := range cmd.Commands() {
		if !child.Hidden {
			all = append(all, visibleCommands(child)...)
		}
	}
	return all
}

func argumentsOf(cmd *cobra.Command) []string { return strings.Fields(cmd.CommandPath())[1:] }

func capture(t *testing.T, args ...string) (status int, stdout, stderr string) {
	var out, errs bytes.Buffer
	status = run(t.Context(), args, strings.NewReader(""), &out, &errs)
	return status, out.String(), errs.String()
}

// commandsCalled returns the paths of the commands that a shell script calls, and fails the test for
// each call that would be refused before it starts.
func commandsCalled(t *testing.T, script string) (paths []string) {
	t.Helper()
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		t.Fatalf("%v in:\n%s", err, script)
	}
	for node := range syntax.Preorder(file) {
		call, ok := node.(*syntax.CallExpr)
		if !ok {
			continue
		}
		if len(call.Args) > 0 && call.Args[0].Lit() == "sudo" {
			call.Args = call.Args[1:]
		}
		if len(call.Args) == 0 || call.Args[0].Lit() != "shmctl" {
			continue
		}
		words, err := expand.Fields(nil, call.Args[1:]...)
		if err != nil {
			t.Fatalf("%v in:\n%s", err, script)
		}
		cmd, err := parseCall(words)
		if err != nil {
			t.Errorf("shmctl %q: %v", words, err)
		}
		paths = append(paths, cmd.CommandPath())
	}
	return paths
}

func parseCall(words []string) (*cobra.Command, error) {
	cmd, rest, err := newRootCommand().Find(words)
	if err != nil {
		return cmd, err
	}
	if err := cmd.ParseFlags(rest); err != nil {
		return cmd, err
	}
	return cmd, cmd.ValidateArgs(cmd.Flags().Args())
}

func TestEveryCommandHasHelpWithAnExample(t *testing.T) {
	for _, cmd := range visibleCommands(newRootCommand()) {
		t.Run(cmd.CommandPath(), func(t *testing.T) {
			status, help, stderr := capture(t, append(argumentsOf(cmd), "--help")...)
			if status != 0 || stderr != "" || !strings.Contains(help, "\nExamples:\n  ") {
				t.Errorf("--help ended with %d and printed:\n%s%s", status, help, stderr)
			}
			if _, other, _ := capture(t, append([]string{"help"}, argumentsOf(cmd)...)...); other != help {
				t.Errorf("help and --help differ:\n%s\n%s", other, help)
			}
			if cmd.Short == "" || strings.HasSuffix(cmd.Short, ".") {
				t.Errorf("the summary %q should be a phrase", cmd.Short)
			}
			if verb := strings.Fields(help)[0]; strings.HasSuffix(verb, "s") {
				t.Errorf("the help starts with %q, and should be in the imperative", verb)
			}
			own := func(path string) bool { return strings.HasPrefix(path, cmd.CommandPath()) }
			if !slices.ContainsFunc(commandsCalled(t, cmd.Example), own) {
				t.Errorf("the example does not call the command:\n%s", cmd.Example)
			}
		})
	}
}

func TestMisuseEndsWithStatus2(t *testing.T) {
	if !testenv.Isolate(t) { // a command that missed the mistake would start
		return
	}
	t.Chdir(t.TempDir())
	lines := [][]string{{"help", "topic", "nonesuch"}, {"completion", "csh"}, {"completion"}, {"topic"}, {"exec"}, {"up", "--"}}
	takeAnyNumber := []string{"check", "exec", "gen", "plan", "types", "validate"}
	for _, cmd := range visibleCommands(newRootCommand()) {
		lines = append(lines, append(argumentsOf(cmd), "--nonesuch"), append(argumentsOf(cmd), "--format", "nonesuch"))
		if cmd.HasSubCommands() {
			lines = append(lines, append(argumentsOf(cmd), "nonesuch"))
		}
		if !slices.Contains(takeAnyNumber, cmd.Name()) {
			lines = append(lines, append(argumentsOf(cmd), "far", "too", "many", "words"))
		}
	}
	for _, line := range lines {
		status, stdout, stderr := capture(t, line...)
		if status != 2 || stdout != "" || !strings.HasPrefix(stderr, "shmctl: ") || !strings.HasSuffix(stderr, " --help'.\n") {
			t.Errorf("shmctl %q ended with %d, printed %q and complained %q", line, status, stdout, stderr)
		}
	}
}

func TestAFailedJobEndsWithStatus1(t *testing.T) {
	if !testenv.Isolate(t) {
		return
	}
	t.Chdir(t.TempDir())
	for _, line := range []string{
		"bridge absent.toml", "check absent", "doctor absent.toml", "env", "exec -- true", "gen absent_msgs --import-path m",
		"learn --duration 1ms", "plan", "roudi -c absent.toml", "top", "topic info /absent", "types absent_msgs/msg/Absent", "up",
		"validate absent.xml",
	} {
		if status, stdout, stderr := capture(t, strings.Fields(line)...); status != 1 || stdout+stderr == "" {
			t.Errorf("shmctl %s ended with %d, printed %q and complained %q", line, status, stdout, stderr)
		}
	}
}

func TestALostResultEndsWithStatus1(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer full.Close()
	t.Chdir(t.TempDir())
	capture(t, "init")
	for _, line := range []string{
		"check", "check --rules", "completion bash", "env --shm off", "plan", "plan --shm-size", "plan --format json",
		"types std_msgs/msg/Bool", "validate --uri <General/>", "version",
	} {
		var stderr bytes.Buffer
		if status := run(t.Context(), strings.Fields(line), nil, full, &stderr); status != 1 || !strings.Contains(stderr.String(), "no space left") {
			t.Errorf("shmctl %s >/dev/full ended with %d and complained %q", line, status, &stderr)
		}
	}
}
