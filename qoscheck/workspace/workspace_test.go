package workspace_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/shmctl/shmctl/qoscheck"
	"github.com/shmctl/shmctl/qoscheck/workspace"
)

const talker = "node.create_publisher(std_msgs.msg.Int32, 'count', 10)\n"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// tree writes files, given as names and texts in turn, into a new working folder.
func tree(t *testing.T, files ...string) {
	t.Chdir(t.TempDir())
	for file := range slices.Chunk(files, 2) {
		must(t, os.MkdirAll(filepath.Dir(file[0]), 0o755))
		must(t, os.WriteFile(file[0], []byte(file[1]), 0o644))
	}
}

// outcome lists the files with endpoints, and then the findings.
func outcome(t *testing.T, paths ...string) string {
	t.Helper()
	result, err := workspace.Check(t.Context(), paths, workspace.Options{})
	must(t, err)
	var lines []string
	for _, e := range result.Endpoints {
		lines = append(lines, e.File)
	}
	for _, f := range result.Findings {
		lines = append(lines, fmt.Sprintf("%s %s %s", f.File, f.Severity, f.Rule))
	}
	return strings.Join(lines, "\n")
}

func expect(t *testing.T, got string, want ...string) {
	t.Helper()
	if got != strings.Join(want, "\n") {
		t.Errorf("got\n%s\nwant\n%s", got, strings.Join(want, "\n"))
	}
}

func TestFoldersThatAreSkipped(t *testing.T) {
	tree(t, "build/a.py", talker, "install/a.py", talker, "log/a.py", talker, ".git/a.py", talker,
		"src/old/COLCON_IGNORE", "", "src/old/deep/a.py", talker,
		"src/builder/a.py", talker, "src/scripts/run", "#!/usr/bin/env python3\n"+talker, "src/scripts/shell", "#!/bin/sh\n"+talker)
	expect(t, outcome(t, "."), "src/builder/a.py", "src/scripts/run")
	expect(t, outcome(t, "build", "src/old"), "build/a.py", "src/old/deep/a.py")
}

func TestEachFileIsCheckedOnce(t *testing.T) {
	tree(t, "src/real/a.py", talker, "outside/b.py", talker)
	must(t, os.Symlink("real", "src/alias"))
	must(t, os.Symlink("real/a.py", "src/alias.py"))
	must(t, os.Symlink("../outside", "src/linked"))
	expect(t, outcome(t, "src/real/a.py", "src", "src/real", "./src/"), "src/real/a.py", "src/linked/b.py")
}

func TestBadInputNeverEndsTheRun(t *testing.T) {
	tree(t, "src/good.py", talker, "src/huge.cpp", "", "src/binary.cpp", "\x7fELF\x00\x00", "src/odd.py", "# \xff\xfe\x80\n"+talker, "src/locked/a.py", talker)
	must(t, os.Truncate("src/huge.cpp", 1<<40))
	must(t, os.Symlink("..", "src/up"))
	must(t, os.Symlink("circle", "src/circle"))
	must(t, os.Symlink("gone.cpp", "src/dangling.cpp"))
	must(t, unix.Mkfifo("src/pipe.cpp", 0o644))
	must(t, os.Chmod("src/locked", 0))
	t.Cleanup(func() { must(t, os.Chmod("src/locked", 0o755)) })
	if os.Geteuid() == 0 {
		// Root reads any folder. The walk runs on this thread, which for now is someone else's.
		must(t, os.Chmod("..", 0o755))
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		must(t, unix.Setfsuid(65534))
		defer func() { must(t, unix.Setfsuid(0)) }()
	}
	expect(t, outcome(t, "src"), "src/good.py", "src/odd.py",
		"src/binary.cpp warning unreadable", "src/circle warning unreadable", "src/dangling.cpp warning unreadable",
		"src/huge.cpp warning unreadable", "src/locked warning unreadable", "src/pipe.cpp warning unreadable", "src/up warning unreadable")
}

func TestNothingToCheck(t *testing.T) {
	tree(t, "src/a.py", talker, "docs/README.md", "", "docs/ci.yaml", "on: push", "docs/package.xml", "<package/>", "stale/build/a.py", talker)
	for _, path := range []string{"docs", "docs/README.md", "docs/ci.yaml", "stale", "missing", ""} {
		expect(t, outcome(t, "src", path), "src/a.py", path+" error "+qoscheck.RuleNothingToCheck)
	}
	tree(t, "config/p.yaml", "n: {ros__parameters: {qos_overrides./t.publisher.depth: 1}}")
	expect(t, outcome(t, "config"), "config/p.yaml")
	expect(t, outcome(t, "config/p.yaml"), "config/p.yaml")
}

func TestOneFileSeesTheHeadersOfItsPackage(t *testing.T) {
	tree(t, "p/package.xml", "<package><name>p</name></package>",
		"p/include/p/depth.hpp", "constexpr int kDepth = 17;",
		"p/src/a.cpp", "#include <p/depth.hpp>\nauto p = n->create_publisher<M>(\"a\", rclcpp::QoS(kDepth).transient_local());")
	expect(t, outcome(t, "p/src/a.cpp"), "p/src/a.cpp", "p/src/a.cpp warning transient-local-depth")
}

func TestSourceErrorsNeedCertainty(t *testing.T) {
	const (
		lossy    = "n.create_publisher(a.msg.B, %q, qos_profile_sensor_data)\n"
		reliable = "n.create_publisher(a.msg.B, %q, 10)\n"
		reader   = "n.create_subscription(a.msg.B, %q, f, 10)\n"
	)
	for name, test := range map[string]struct{ topic, path, publishers, want string }{
		"absolute names":           {"/t", "other/w.py", lossy, "error"},
		"one package":              {"t", "own/w.py", lossy, "error"},
		"two packages":             {"t", "other/w.py", lossy, "warning"},
		"also a fitting publisher": {"t", "own/w.py", lossy + reliable, "warning"},
		"namesakes":                {"t", "other/w.py", lossy + reliable, ""},
		"a choice":                 {"/t", "own/w.py", "n.create_publisher(a.msg.B, %q, qos_profile_sensor_data if x else 1)\n", "warning"},
		"a parameter's default":    {"/t", "own/w.py", "n.create_publisher(a.msg.B, n.declare_parameter('p', %q).value, qos_profile_sensor_data)\n", "warning"},
		"an unknown QoS":           {"/t", "own/w.py", "n.create_publisher(a.msg.B, %q, given())\n", ""},
		"a test":                   {"/t", "own/test/w.py", lossy, ""},
	} {
		t.Run(name, func(t *testing.T) {
			quoted := fmt.Sprintf("%q", test.topic)
			tree(t, "own/package.xml", "", "other/package.xml", "", "own/r.py", fmt.Sprintf(reader, test.topic), test.path, strings.ReplaceAll(test.publishers, "%q", quoted))
			_, finding, _ := strings.Cut(outcome(t, "."), "own/r.py ")
			if got := strings.TrimSuffix(finding, " qos-incompatible"); got != test.want {
				t.Errorf("got %q, want %q", finding, test.want)
			}
		})
	}
}

func TestReadersOfANodeInSource(t *testing.T) {
	const loop = "for (int i = 0; i < %d; ++i) subs.push_back(create_subscription<M>(name(i), 1, f));"
	for _, test := range []struct {
		file, text string
		most       int
	}{
		{"n.cpp", `struct N : rclcpp::Node { N() : Node("n") {` + loop + "} };", 249},
		{"n.cpp", `struct N : rclcpp::Node { N() : Node("n") { rclcpp_action::create_client<A>(this, "a");` + loop + "} };", 244},
		{"n.cpp", `N::N() : LifecycleNode("n") {` + loop + "}", 244},
		{"n.py", "for i in range(%d): node.create_subscription(M, name(i), f, 1)", 250},
	} {
		for n, want := range map[int]string{test.most: "", test.most + 1: "\n" + test.file + " error listener-limit"} {
			tree(t, test.file, fmt.Sprintf(test.text, n))
			expect(t, outcome(t, "."), test.file+want)
		}
	}
}

func TestCodeAgainstTheManifest(t *testing.T) {
	const manifest = `version = 1
topic = [{ name = "/count", type = "std_msgs/Int32" }]
process = [{ name = "a", package = "p", executable = "a", %s }]`
	for listed, want := range map[string]string{
		`publishes = ["/count"]`:                                  "",
		`publishes = ["/count"], subscribes = ["/count"]`:         "shm.toml warning manifest-mismatch",
		`publishes = [{ topic = "/count", qos = { depth = 1 } }]`: "p/a.py warning manifest-mismatch",
	} {
		tree(t, "shm.toml", fmt.Sprintf(manifest, listed), "p/package.xml", "<name>p</name>", "p/a.py", talker)
		_, findings, _ := strings.Cut(outcome(t, "."), "p/a.py")
		expect(t, strings.TrimSpace(findings), want)
	}
}

func TestOverrideReachesOnlyItsNode(t *testing.T) {
	const node = `class %[1]s(Node):
    def __init__(self):
        super().__init__('%[1]s')
        self.create_publisher(M, 't', 1, qos_overriding_options=QoSOverridingOptions([QoSPolicyKind.HISTORY]))
`
	tree(t, "n.py", fmt.Sprintf(node, "left")+fmt.Sprintf(node, "right"),
		"p.yaml", "/robot/left: {ros__parameters: {qos_overrides: {/t: {publisher: {history: keep_all}}}}}")
	result, err := workspace.Check(t.Context(), []string{"."}, workspace.Options{})
	must(t, err)
	expect(t, fmt.Sprint(result.Endpoints[0].QoS.History, result.Endpoints[1].QoS.History), "keep_all keep_last")
	expect(t, outcome(t, "."), "n.py", "n.py", "p.yaml warning history-keep-all")
}

func TestEachManifestTakesItsOwnCode(t *testing.T) {
	tree(t, "a/shm.toml", "version = 1\ncheck.sources = ['../shared']", "shared/n.py", talker,
		"b/shm.toml", "version = 1\ntopic = [{ name = '/count', type = 'std_msgs/Int32' }]", "b/n.py", talker)
	expect(t, outcome(t, "a/shm.toml"), "shared/n.py", "shared/n.py warning undeclared-topic")
	expect(t, outcome(t, "."), "shared/n.py", "b/n.py", "shared/n.py warning undeclared-topic")
}

func TestNamespacesThatTheCodeStatesKeepTopicsApart(t *testing.T) {
	const sends, takes = "create_publisher<std_msgs::msg::Int32>", "create_subscription<std_msgs::msg::Bool>"
	tree(t, "a.cpp", `
struct A : rclcpp::Node { A() : Node("a", "front") { `+sends+`("state", 1); `+sends+`("~/own", 1); } };
struct B : rclcpp::Node { B() : Node("b", "/rear", options) { `+takes+`("state", 1, f); } };
struct C : rclcpp::Node { C() : Node("c", "robot" + id) { `+takes+`("state", 1, f); `+sends+`("/all", 1); } };
struct D : rclcpp::Node { D() : Node("d", options) { `+takes+`("state", 1, f); } };
void one() { auto n = std::make_shared<rclcpp::Node>("e", "side"); n->`+sends+`("state", 1); }
void two() { auto n = rclcpp::Node::make_shared("f", "x"); rclcpp::Node m("g", "y"); n->`+sends+`("state", 1); m.`+takes+`("state", 1, f); }
`, "b.py", `
class E(Node):
    def __init__(self):
        super().__init__('e', namespace='left')
        self.create_publisher(std_msgs.msg.Int32, 'state', 1)
def main():
    node = rclpy.create_node('f', namespace=f'robot{n}')
    node.create_publisher(std_msgs.msg.Int32, 'state', 1)
`)
	result, err := workspace.Check(t.Context(), []string{"."}, workspace.Options{})
	must(t, err)
	var names []string
	for _, topic := range result.Topics {
		names = append(names, topic.Name)
	}
	expect(t, strings.Join(names, " "), "/all /front/a/own /front/state /left/state /rear/state /side/state /state")
	if len(result.Findings) > 0 {
		t.Errorf("findings: %v", result.Findings)
	}
}
