package approval

import (
	"slices"
	"strings"
)

var assents = []string{
	"y", "yes", "yeah", "yep", "yes please", "ok", "okay", "sure", "go", "go ahead", "do it", "allow", "approve", "approved", "always",
	"네", "넵", "예", "응", "ㅇㅇ", "ㅇㅋ", "그래", "좋아", "좋아요", "승인", "허용", "👍", ":+1:", ":thumbsup:",
}

// IsBareAssent reports whether a text says yes and nothing more.
// Such a text never approves a request; it is recognised only so that no turn is spent on it.
func IsBareAssent(text string) bool {
	return slices.Contains(assents, strings.ToLower(strings.Trim(text, " \t\n.!~")))
}
