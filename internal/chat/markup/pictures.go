package markup

import (
	"regexp"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

// pictureSyntax finds where an image ends, which the parser does not tell.
var pictureSyntax = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^!\[((?:[^\[\]\n]|\[[^\[\]\n]*\])*)\]\( *(?:<[^<>\n]*>|(?:[^\s()]|\([^\s()]*\))+)(?: +"[^"\n]*")? *\)`)
})

// Picture is a Markdown image. Its caption is Markdown too.
type Picture struct{ Address, Caption string }

// TakePictures offers each image outside code to take, in order, and returns the Markdown without those that were taken.
// An image that shares its line with other text leaves its caption behind, so that the sentence stays whole.
func TakePictures(markdown string, take func(Picture) bool) string {
	if !strings.Contains(markdown, "![") || len(markdown) > maxSource {
		return markdown
	}
	var rest strings.Builder
	done := 0
	for _, image := range imagesIn(markdown) {
		start := image.Pos()
		if start < done {
			continue
		}
		match := pictureSyntax().FindStringSubmatch(markdown[start:])
		if match == nil || !take(Picture{Address: resolve(image.Destination), Caption: match[1]}) {
			continue
		}
		end := start + len(match[0])
		rest.WriteString(markdown[done:start])
		if sharesLine(markdown[:start], markdown[end:]) {
			rest.WriteString(match[1])
		}
		done = end
	}
	return rest.String() + markdown[done:]
}

func imagesIn(markdown string) (images []*ast.Image) {
	document := syntax.Parse(text.NewReader([]byte(markdown + "\n")))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // the visitor never fails
		if image, is := node.(*ast.Image); is && entering {
			images = append(images, image)
		}
		return ast.WalkContinue, nil
	})
	return images
}

// sharesLine reports whether the line on which before ends and after begins has any other text.
func sharesLine(before, after string) bool {
	lineStart := before[strings.LastIndex(before, "\n")+1:]
	lineEnd, _, _ := strings.Cut(after, "\n")
	return strings.TrimSpace(lineStart+lineEnd) != ""
}
