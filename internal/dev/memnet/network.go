// Package memnet is a network in memory. A goroutine that waits on a socket keeps
// the clock of [testing/synctest] from moving, and one that waits here does not.
package memnet

import (
	"context"
	"net"
	"net/netip"
	"sync"
	"syscall"
)

const (
	firstPort = 40000
	backlog   = 1024
)

// A Network is a set of ports. The zero value is ready for use.
type Network struct {
	mu        sync.Mutex
	listeners map[uint16]*listener
	assigned  uint16
}

// Listen is like [net.Listen] for an IP address and a port. Port 0 picks a free one.
func (n *Network) Listen(network, address string) (net.Listener, error) {
	at, err := netip.ParseAddrPort(address)
	if err != nil {
		return nil, err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if at.Port() == 0 {
		n.assigned++
		at = netip.AddrPortFrom(at.Addr(), firstPort+n.assigned)
	}
	if n.listeners[at.Port()] != nil {
		return nil, &net.OpError{Op: "listen", Net: network, Addr: net.TCPAddrFromAddrPort(at), Err: syscall.EADDRINUSE}
	}
	if n.listeners == nil {
		n.listeners = map[uint16]*listener{}
	}
	l := &listener{network: n, address: at, waiting: make(chan *Conn, backlog)}
	n.listeners[at.Port()] = l
	return l, nil
}

// Dial is like [net.Dialer.DialContext]. It is refused if nothing listens on the port.
func (n *Network) Dial(_ context.Context, network, address string) (net.Conn, error) {
	at, err := netip.ParseAddrPort(address)
	if err != nil {
		return nil, err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	l := n.listeners[at.Port()]
	if l == nil || len(l.waiting) == backlog {
		return nil, &net.OpError{Op: "dial", Net: network, Addr: net.TCPAddrFromAddrPort(at), Err: syscall.ECONNREFUSED}
	}
	client, server := Pipe()
	client.address, server.address = at, at
	l.waiting <- server
	return client, nil
}

type listener struct {
	network *Network
	address netip.AddrPort
	waiting chan *Conn
}

func (l *listener) Addr() net.Addr { return net.TCPAddrFromAddrPort(l.address) }

func (l *listener) Accept() (net.Conn, error) {
	if conn, open := <-l.waiting; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (l *listener) Close() error {
	l.network.mu.Lock()
	defer l.network.mu.Unlock()
	if l.network.listeners[l.address.Port()] != l {
		return net.ErrClosed
	}
	delete(l.network.listeners, l.address.Port())
	close(l.waiting)
	for conn := range l.waiting {
		conn.Close()
	}
	return nil
}
