package launch

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/internal/environ"
)

func TestAnchorURI(t *testing.T) {
	here, err := filepath.Abs(".")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ base, uri, want string }{
		{"", "", ""},
		{"", " a.xml,,file:///b.xml,<A x='1,2'/>", "file://HERE/a.xml,file:///b.xml,<A x='1,2'/>"},
		{"a.xml", "<A/>", "file://HERE/a.xml,<A/>"},
		{"a.xml", "file://./a.xml", "file://HERE/a.xml"},
	} {
		got := anchorURI(environ.List{uriVariable + "=" + c.uri}, config.Cyclone{Base: c.base}).Get(uriVariable)
		if want := strings.ReplaceAll(c.want, "HERE", here); got != want {
			t.Errorf("%q over %q: got %q, want %q", c.uri, c.base, got, want)
		}
	}
}

// A launch inside a launch, or a guest of one, sees its own output again.
func FuzzAnchoringTwiceChangesNothing(f *testing.F) {
	f.Add(" a.xml ,file://b,<A/>,c")
	f.Fuzz(func(t *testing.T, uri string) {
		once := anchorURI(environ.List{uriVariable + "=" + uri}, config.Cyclone{Base: "base.xml"})
		if twice := anchorURI(once, config.Cyclone{Base: "base.xml"}); twice.Get(uriVariable) != once.Get(uriVariable) {
			t.Errorf("%q became %q and then %q", uri, once, twice)
		}
	})
}

func TestAnAlarmRingsOnTimeAndDoesNotChatter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var a alarm
		now, rings := time.Now(), 0
		for _, used := range rapid.SliceOfN(rapid.Uint32Range(0, 10), 0, 100).Draw(t, "uses") {
			now = now.Add(watchInterval)
			if rang := a.rings(used, 10, now); rang != (used >= 8 && rings == 0) {
				t.Fatalf("with %d of 10 in use, after %d rings: %v", used, rings, rang)
			} else if rang {
				rings++
			}
		}
		a.rings(5, 10, now)
		if !a.rings(8, 10, now.Add(time.Minute)) || a.rings(10, 10, now.Add(time.Hour)) {
			t.Fatal("it should ring again after draining, and only then")
		}
	})
}
