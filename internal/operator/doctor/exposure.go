package doctor

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"
)

// checkExposure contacts nothing. It goes by the URL and by this machine's table of sockets.
func (c *checker) checkExposure(context.Context) []Finding {
	const risk = "; signal-cli has no password, so whoever reaches it can read and send as the account"
	address, _ := url.Parse(c.DaemonURL) // the settings have checked it
	host := address.Hostname()
	switch {
	case host == "localhost" || net.ParseIP(host).IsLoopback():
	case address.Scheme == "https" && address.User != nil:
		return pass(host + " is reached with TLS and credentials")
	default:
		return warn(host+" is not loopback"+risk,
			"bind the daemon to 127.0.0.1 and reach it through an SSH tunnel, or make sure that nothing else is on its network")
	}
	port, err := net.LookupPort("tcp", cmp.Or(address.Port(), address.Scheme))
	if err == nil && listensEverywhere(port) {
		return warn(fmt.Sprintf("port %d is open on every interface of this machine%s", port, risk),
			fmt.Sprintf("start the daemon with --http 127.0.0.1:%d, or publish a container's port on 127.0.0.1 only", port))
	}
	return pass("the daemon is reached over loopback")
}

// listensEverywhere reads Linux's tables. Other systems have none, and give false.
func listensEverywhere(port int) bool {
	const listening = "0A"
	wildcard := fmt.Sprintf(":%04X", port)
	for _, path := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		table, _ := os.ReadFile(path)
		for row := range strings.Lines(string(table)) {
			// The local address is second and the state fourth, in hex. The wildcard is all zeros.
			fields := strings.Fields(row)
			if len(fields) > 3 && fields[3] == listening && strings.TrimLeft(fields[1], "0") == wildcard {
				return true
			}
		}
	}
	return false
}
