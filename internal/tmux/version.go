package tmux

import (
	"context"
	"fmt"
	"strings"

	"pantheon/internal/proc"
)

// Mismatch is a running server that the installed tmux does not fit, as after an upgrade of tmux.
type Mismatch struct {
	// Server is empty if the server does not answer this client at all.
	Client, Server string
}

// Remedy tells a person how to resolve a Mismatch.
const Remedy = "Run `pantheon down` and `pantheon up` when no turn is running. The personas keep their conversations."

func (m Mismatch) String() string {
	if m.Server == "" {
		return "the running server does not answer " + m.Client + ", so it is frozen or of another version"
	}
	return fmt.Sprintf("the running server is %s and the installed program is %s, so `pantheon attach` may fail", m.Server, m.Client)
}

// Mismatch compares the running server with the installed tmux. It finds none if either is missing.
func (s Server) Mismatch(ctx context.Context) (mismatch Mismatch, found bool) {
	client, err := Version(ctx)
	if err != nil {
		return Mismatch{}, false
	}
	version, err := s.run(ctx, "", "display-message", "-p", "tmux #{version}")
	if err != nil {
		return Mismatch{Client: client}, proc.Listener(ctx, s.Socket) != 0
	}
	mismatch = Mismatch{Client: client, Server: strings.TrimSpace(version)}
	return mismatch, mismatch.Server != client
}
