package cyclone

import (
	"math"

	"github.com/beevik/etree"

	"github.com/shmctl/shmctl/config/cyclone/internal/dialect"
)

// copyBase puts the elements and comments of base into document, less the elements that start at
// the omitted offsets, and returns the root.
func copyBase(document *etree.Document, base dialect.Document, omitted map[int]bool) *etree.Element {
	c := copier{comments: base.Comments, omitted: omitted}
	var root *etree.Element
	if base.Root != nil {
		root = c.element(&document.Element, base.Root)
	}
	c.commentsBefore(&document.Element, math.MaxInt)
	if root == nil {
		root = document.CreateElement("CycloneDDS")
		root.CreateAttr("xmlns", "https://cdds.io/config")
	}
	return root
}

type copier struct {
	comments []dialect.Comment // not yet copied
	omitted  map[int]bool
}

func (c *copier) commentsBefore(parent *etree.Element, offset int) {
	for ; len(c.comments) > 0 && c.comments[0].Offset < offset; c.comments = c.comments[1:] {
		parent.CreateComment(c.comments[0].Text)
	}
}

func (c *copier) element(parent *etree.Element, e *dialect.Element) *etree.Element {
	if c.commentsBefore(parent, e.Start); e.Text.Text != "" {
		c.commentsBefore(parent, e.End) // so that indenting them adds nothing to the text
	}
	if c.omitted[e.Start] {
		return nil
	}
	copied := parent.CreateElement(e.Name)
	for _, a := range e.Attributes {
		copied.CreateAttr(a.Name, a.Value.Text)
	}
	if e.Text.Text != "" {
		copied.SetText(e.Text.Text)
	}
	for _, child := range e.Children {
		c.element(copied, child)
	}
	c.commentsBefore(copied, e.End)
	// A section that held nothing but what was omitted would now look like a mistake.
	if len(e.Children) > 0 && len(copied.ChildElements()) == 0 && e.Attributes == nil && parent.Tag != "" {
		for len(copied.Child) > 0 {
			parent.InsertChildAt(copied.Index(), copied.Child[0])
		}
		parent.RemoveChild(copied)
	}
	return copied
}
