package home

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestASecretIsMaskedAlsoWhenWrappedOrEscaped(t *testing.T) {
	spec := Spec{Env: []string{"KEY=sk-0123456789abcdefghij", `PASS=pa"ss`, "PLAIN=visible-value"}, Secrets: []string{"KEY", "PASS"}}
	assert.Equal(t, "use [KEY]\n  [KEY], [PASS] and 한 visible-value", spec.Redact("use sk-0123456789\n  abcdefghij, pa\\\"ss and 한 visible-value"))
}
