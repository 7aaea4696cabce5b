package tomltree_test

import (
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
	reference "github.com/pelletier/go-toml/v2"

	"github.com/shmctl/shmctl/config/internal/tomltree"
)

func TestPlaces(t *testing.T) {
	root, err := tomltree.Parse([]byte("a = 1\r\n[[b]]\n[[b]]\n\t'é'.c = ['ü', { d = 2 }]\n[b.e]\n"))
	if err != nil {
		t.Fatal(err)
	}
	second := root.Get("b").Items[1]
	array := second.Get("é").Get("c")
	for value, want := range map[*tomltree.Value]tomltree.Place{
		root.Get("a"): {1, 1}, second: {3, 3}, array: {4, 6}, array.Items[0]: {4, 11},
		array.Items[1]: {4, 16}, array.Items[1].Get("d"): {4, 18}, second.Get("e"): {5, 4},
	} {
		if value.Place != want {
			t.Errorf("%s %s is at %v, want %v", value.Key, value.Kind, value.Place, want)
		}
	}
}

func TestNothingIsSetTwice(t *testing.T) {
	many := "a=1\nb=1\nc=1\nd=1\ne=1\nf=1\ng=1\nh=1\ni=1\nj=1\nk=1\nl=1\nm=1\nn=1\no=1\np=1\nq=1\nr=1\n"
	for _, text := range []string{"a=1\na=2", "[a]\n[a]", "[a]\n[[a]]", "[[a]]\n[a]", "a=[]\n[[a]]", "a=1\na.b=2", "a={b=1,b=2}", "a={}\n[a]", many + "a=2", many + "r=2"} {
		if _, err := tomltree.Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), "already set") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

// FuzzParse compares with whole decoders, on the documents that both of them take.
func FuzzParse(f *testing.F) {
	f.Add("a = 'x'\n[b.c]\nd = [1, [2.5], { e.f = true }]\n[b]\ng = 1979-05-27\n[[h]]\n[h.i]\n[[h]]\n[[h.j]]\n")
	f.Fuzz(func(t *testing.T, text string) {
		root, err := tomltree.Parse([]byte(text))
		var want map[string]any
		if len(text) > 500 || reference.Unmarshal([]byte(text), &want) != nil || toml.Unmarshal([]byte(text), new(any)) != nil {
			return
		}
		if err != nil && !strings.Contains(err.Error(), "nested") || err == nil && !same(root, want) {
			t.Errorf("%q: got %v, want %v", text, err, want)
		}
	})
}

func same(value *tomltree.Value, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		for key, member := range want {
			if value.Get(key) == nil || !same(value.Get(key), member) {
				return false
			}
		}
		return value.Kind == tomltree.Table && len(value.Items) == len(want)
	case []any:
		for i, element := range want {
			if i >= len(value.Items) || !same(value.Items[i], element) {
				return false
			}
		}
		return value.Kind == tomltree.Array && len(value.Items) == len(want)
	case string:
		return value.Kind == tomltree.String && value.Text == want
	}
	return value.Kind != tomltree.String && value.Text != ""
}
