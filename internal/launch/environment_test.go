package launch_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"pantheon/internal/config"
	"pantheon/internal/launch"
)

func TestAVariableIsNamedLikeASecretInAnyCase(t *testing.T) {
	p := config.Persona{Env: config.Variables{"API_KEY": "a", "db_password": "b", "STATE": "c"}}
	assert.Equal(t, []string{"API_KEY", "db_password"}, launch.SecretNames(p))
}
