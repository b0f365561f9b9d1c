package markup_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"pantheon/internal/chat/markup"
)

func TestPicturesAreTakenFromTextButNotFromCode(t *testing.T) {
	for _, c := range []struct {
		markdown, rest string
		taken          []markup.Picture
	}{
		{"Here:\n![a *b*](x.png)\n", "Here:\n\n", []markup.Picture{{Address: "x.png", Caption: "a *b*"}}},
		{"- 보기 ![a](<x y.png> \"t\"), ![b](z(1).png).", "- 보기 a, b.", []markup.Picture{{Address: "x y.png", Caption: "a"}, {Address: "z(1).png", Caption: "b"}}},
		{"|h|\n|-|\n|![a](x.png)|", "|h|\n|-|\n|a|", []markup.Picture{{Address: "x.png", Caption: "a"}}},
		{"`![a](x.png)` ![a](x.png)", "`![a](x.png)` a", []markup.Picture{{Address: "x.png", Caption: "a"}}},
		{"```\n![a](x.png)\n```\n\n    ![a](x.png)", "```\n![a](x.png)\n```\n\n    ![a](x.png)", nil},
		{`\![a](x.png) ![b](unwanted)`, `\![a](x.png) ![b](unwanted)`, nil},
	} {
		var taken []markup.Picture
		rest := markup.TakePictures(c.markdown, func(picture markup.Picture) bool {
			if picture.Address == "unwanted" {
				return false
			}
			taken = append(taken, picture)
			return true
		})
		assert.Equal(t, c.rest, rest)
		assert.Equal(t, c.taken, taken, c.markdown)
	}
}
