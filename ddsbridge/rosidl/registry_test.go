package rosidl

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestFolderLayouts(t *testing.T) {
	root := folder(t, map[string]string{
		"src/repo/Checkout/package.xml":        "<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?>\n<package><name> named </name><author>M\xfcller</author></package>",
		"src/repo/Checkout/msg/A.msg":          "",
		"src/repo/Checkout/msg/sub/B.msg":      "",
		"src/repo/Checkout/idl/vendor.idl":     "",
		"src/plain/srv/C.srv":                  "---",
		"src/plain/msg/._A.msg":                "",
		"src/plain/msg/A.msg.bak":              "",
		"src/template/package.xml":             "<package><name>{{",
		"src/old/COLCON_IGNORE":                "",
		"src/old/msg/Ignored.msg":              "",
		"install/COLCON_IGNORE":                "",
		"install/share/inst/msg/D.msg":         "bool from_msg",
		"install/share/inst/msg/D.idl":         "not read",
		"install/share/inst/srv/E.srv":         "---",
		"install/share/inst/srv/E_Request.msg": "",
		"elsewhere/linked/action/F.action":     "---\n---",
	})
	for link, target := range map[string]string{"src/linked": "../elsewhere/linked", "src/plain/loop": "..", "src/broken": "nowhere"} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Fatal(err)
		}
	}
	for dir, want := range map[string][]string{
		"src":                   {"linked/action/F", "named/msg/A", "named/msg/B", "plain/srv/C"},
		"src/repo/Checkout/msg": {"named/msg/A", "named/msg/B"},
		"install":               {"inst/msg/D", "inst/srv/E"},
		"install/share/inst":    {"inst/msg/D", "inst/srv/E"},
	} {
		t.Chdir(filepath.Join(root, dir))
		registry := open(t, ".")
		if got := registry.LocalNames(); !slices.Equal(got, want) {
			t.Errorf("%s has %v, want %v", dir, got, want)
		}
		for _, name := range want {
			describe(t, registry, name)
		}
	}
	if _, err := Open(filepath.Join(root, "absent")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing folder gives %v", err)
	}
}

func TestSearchOrder(t *testing.T) {
	defining := func(prefix, field string, names ...string) string {
		files := map[string]string{}
		for _, name := range names {
			files[prefix+"std_msgs/msg/"+name+".msg"] = "bool " + field
		}
		return folder(t, files)
	}
	t.Setenv("AMENT_PREFIX_PATH", defining("share/", "overlay", "Int8", "Int16", "Int32")+"::/absent:"+defining("share/", "underlay", "Int32", "Header"))
	registry, err := Open(defining("", "first", "Int8"), defining("", "second", "Int8", "Int16"))
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"Int8": "first", "Int16": "second", "Int32": "overlay", "Header": "underlay", "Int64": "data"} {
		if got := message(t, registry, "std_msgs/"+name).Fields[0].Name; got != want {
			t.Errorf("%s comes from %s, want %s", name, got, want)
		}
	}
	if !message(t, registry, "geometry_msgs/PoseStamped").POD() {
		t.Error("a built-in type does not use the user's Header")
	}
}

func TestTwoDefinitionsInOneFolderMustAgree(t *testing.T) {
	registry := open(t, folder(t, map[string]string{
		"a/p/msg/Same.msg": "bool x", "b/p/msg/Same.msg": "bool\tx # a copy\r\n", "a/p/msg/Other.msg": "bool x", "b/p/msg/Other.msg": "int8 x",
	}))
	message(t, registry, "p/Same")
	if _, err := registry.Message("p/Other"); err == nil || !strings.Contains(err.Error(), "a/p/msg/Other.msg") || !strings.Contains(err.Error(), "b/p/msg/Other.msg") {
		t.Errorf("got %v", err)
	}
}

func TestNames(t *testing.T) {
	registry := open(t)
	for _, name := range []string{"std_msgs/Bool", " std_msgs/msg/Bool", "::std_msgs::msg::Bool", "std_msgs.msg.Bool", "std_msgs::msg::dds_::Bool_"} {
		if got := message(t, registry, name).Name; got != "std_msgs/msg/Bool" {
			t.Errorf("%q is %s", name, got)
		}
	}
	for name, want := range map[string]string{
		"Image":                "is not a type name",
		"../../etc/msg/Passwd": "is not a type name",
		"std_srvs/SetBool":     `did you mean "std_srvs/srv/SetBool"?`,
		"std_srvs/srv/SetBool": "are std_srvs/srv/SetBool_Request, std_srvs/srv/SetBool_Response",
		"sensor_msgs/image":    `did you mean "sensor_msgs/msg/Image"?`,
		"sensor_msg/Image":     `did you mean "sensor_msgs/msg/Image"?`,
		"acme_msgs/Status":     "source the workspace",
		"acme_msgs/Image":      "source the workspace",
	} {
		if _, err := registry.Message(name); !errors.Is(err, ErrUnknownType) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
}
