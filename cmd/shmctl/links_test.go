package main

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"github.com/shmctl/shmctl/internal/testenv"
)

func manualPages(t *testing.T) []string {
	top, _ := filepath.Glob(testenv.Path(t, "*.md"))
	docs, _ := filepath.Glob(testenv.Path(t, "docs", "*.md"))
	if len(top) == 0 || len(docs) == 0 {
		t.Fatal("the manual was not found")
	}
	return append(top, docs...)
}

func readPage(t *testing.T, path string) []byte {
	t.Helper()
	source, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return source
}

func markdownNodes(source []byte) (nodes []ast.Node) {
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // the walker returns no error
		if entering {
			nodes = append(nodes, node)
		}
		return ast.WalkContinue, nil
	})
	return nodes
}

var droppedFromAnchors = regexp.MustCompile(`\]\(.*?\)|[^\pL\pN _-]`)

// anchorsOf names a page's headings as GitHub does.
func anchorsOf(source []byte) (anchors []string) {
	seen := map[string]int{}
	for _, node := range markdownNodes(source) {
		if node.Kind() != ast.KindHeading {
			continue
		}
		title := strings.ToLower(string(node.Lines().Value(source)))
		anchor := strings.ReplaceAll(droppedFromAnchors.ReplaceAllString(title, ""), " ", "-")
		if seen[anchor]++; seen[anchor] > 1 {
			anchor = fmt.Sprint(anchor, "-", seen[anchor]-1)
		}
		anchors = append(anchors, anchor)
	}
	return anchors
}

func brokenLinks(t *testing.T, page string) (broken []string) {
	for _, node := range markdownNodes(readPage(t, page)) {
		var destination string
		switch node := node.(type) {
		case *ast.Link:
			destination = string(node.Destination)
		case *ast.Image:
			destination = string(node.Destination)
		default:
			continue
		}
		if link, err := url.Parse(destination); err != nil || !link.IsAbs() && !resolves(t, page, link) {
			broken = append(broken, destination)
		}
	}
	return broken
}

func resolves(t *testing.T, page string, link *url.URL) bool {
	if link.Path != "" {
		page = filepath.Join(filepath.Dir(page), link.Path)
	}
	_, err := os.Stat(page)
	return err == nil && (link.Fragment == "" || slices.Contains(anchorsOf(readPage(t, page)), link.Fragment))
}

func TestManualLinksResolve(t *testing.T) {
	for _, page := range manualPages(t) {
		for _, link := range brokenLinks(t, page) {
			t.Errorf("%s links to %s, which does not exist", filepath.Base(page), link)
		}
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	t.Chdir(t.TempDir())
	saveExample(t, "b.md", "# The `[[topic]]` table\n## Twice\n## Twice\n```\n# comment\n```\n")
	saveExample(t, "a.md", "[a](b.md#the-topic-table) [b](b.md#twice-1) [c](https://example.org) `[d](code)`\n"+
		"[e](b.md#comment) [f](#twice) ![g](c.png)\n")
	if got, want := brokenLinks(t, "a.md"), []string{"b.md#comment", "#twice", "c.png"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
