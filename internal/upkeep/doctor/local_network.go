package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"
	"syscall"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/config"
	"pantheon/internal/launch"
	"pantheon/internal/warning"
)

const dialLimit = 3 * time.Second

// localAddresses returns the addresses on the local network that a persona uses. Each key says what uses the address,
// in words for a check's text, such as `its MCP server "notes"`.
func localAddresses(servers []agent.Configured, env config.Variables) map[string]string {
	addresses := map[string]string{}
	for _, server := range servers {
		addresses[fmt.Sprintf("its MCP server %q", server.Name)] = launch.LocalServerAddress(server.Definition, env)
	}
	for name, value := range env {
		if upper := strings.ToUpper(name); strings.HasSuffix(upper, "_URL") || strings.HasSuffix(upper, "_PROXY") {
			addresses["its "+name] = launch.LocalAddress(value)
		}
	}
	maps.DeleteFunc(addresses, func(_, address string) bool { return address == "" })
	return addresses
}

func dial(ctx context.Context, address string) error {
	conn, err := (&net.Dialer{Timeout: dialLimit}).DialContext(ctx, "tcp", address)
	if err != nil {
		return err
	}
	return conn.Close()
}

// checkLocalNetwork tries each address from this process. Under launchd that shows what the personas will meet after
// the next boot, even while they still run with the rights of the terminal that started them.
// It names no address, which may come from a secret.
func (f *findings) checkLocalNetwork(ctx context.Context, addresses map[string]string, underLaunchd bool, connect func(context.Context, string) error) {
	for _, user := range slices.Sorted(maps.Keys(addresses)) {
		switch err := connect(ctx, addresses[user]); {
		case errors.Is(err, syscall.EHOSTUNREACH):
			f.fail("local_network", "there is no route to "+user+" on the local network: its machine is off, or macOS denies access", warning.AllowLocalNetwork)
		case err != nil:
			f.warn("local_network", user+" is on the local network, and does not answer", "Check that it runs. "+warning.AllowLocalNetwork)
		case underLaunchd:
			f.pass("local_network", "the login service reaches "+user)
		default:
			f.warn("local_network", user+" is on the local network, which macOS 15 and later deny to a login service",
				"Run this again after `pantheon install`. "+warning.AllowLocalNetwork)
		}
	}
}
